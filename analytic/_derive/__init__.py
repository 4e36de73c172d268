"""`derive`: which terms to fetch, whether a guess stands, and what to say if none does."""
