"""Exact solvers for sparse linear systems. `system` is the way in, `method` lists the methods, and `choose` picks."""
