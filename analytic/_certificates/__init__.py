"""The checker's certificates and facts as sympy, for the search and the page. Nothing here is trusted."""
