"""How large a formula and its numbers may be."""

from chains._base.errors import TooLarge

MAX_BITS = 2**25
"""Of a value that the evaluator computes: about ten million digits."""
MAX_WRITTEN_BITS = 350_000
"""Of a number inside a formula, which sympy handles far more slowly: about 100,000 digits."""
MAX_IRRATIONAL_BITS = 3000
MAX_RADICAND_BITS = 256
MAX_ARGUMENT = 20_000
MAX_DEGREE = 1000
MAX_CASES = 120
MAX_TERMS = 1_000_000
MAX_IRRATIONAL_TERMS = 1000


def too_large(what: str) -> TooLarge:
    return TooLarge(f"this is past the limit of magnitude: {what}")
