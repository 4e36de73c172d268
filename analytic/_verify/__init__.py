"""Holding a formula against exact solves, at small sizes and wherever trouble is likely."""
