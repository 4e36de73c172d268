"""Exact solvers for sparse, integer-indexed linear systems. `choose.choose_methods` chooses among them."""
