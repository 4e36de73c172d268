"""Whether to call scipy, which takes longer to import than most games take to solve."""

import sys

IMPORT_SECONDS = 0.2
_forgone = 0.0


def scipy_pays(saving: float) -> bool:
    """For a job that scipy would do about so many seconds sooner than numpy, with an equally good result.

    It is imported once the savings forgone add up to its cost. So at most that much is ever lost.
    """
    global _forgone
    _forgone += saving
    return _forgone > IMPORT_SECONDS or "scipy.sparse.linalg" in sys.modules
