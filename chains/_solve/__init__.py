"""Exact solvers for sparse, integer-indexed linear systems. `system.py` chooses among them."""
