"""Certificates and the checker's facts as sympy, for the search, the page and Lean. Nothing here is trusted."""
