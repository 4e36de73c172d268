"""The trusted part of a proof. It takes a certificate from anywhere and believes nothing in it.

Read in this order: certificate (what is offered), facts (side conditions, by z3), normal_form and identities
(equations), arena (the invariant), ending (the game ends), equations (the solution), sums (closing the answer),
and check, which puts them together.
"""
