"""Proofs about Python functions, which are read on symbols into Rules, and about fixed chains."""
