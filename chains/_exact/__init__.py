"""Exact scalars, and their conversion from and to what users write."""
