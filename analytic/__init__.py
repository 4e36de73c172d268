"""A family of games: its formula, the proof, and verdicts on published answers.

Only the names in `__all__`, and `analytic.catalogue`, are public. They are listed in `__init__.pyi`, and loaded on
first use, so that `chains --help` does not wait for sympy.
"""

import lazy_loader

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name != "catalogue"]
