"""Exact answers about games with infinitely many states."""
