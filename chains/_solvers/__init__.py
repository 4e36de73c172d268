"""Exact solvers for sparse, integer-indexed linear systems. `method.choose_methods` chooses among them."""
