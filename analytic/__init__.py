"""A family of games: its formula, the proof, and verdicts on published answers.

Only the names in `__all__`, and `analytic.catalogue`, are public.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analytic._checker.certificate import Certificate
    from analytic._claims.audit import Audit, audit
    from analytic._claims.check import check
    from analytic._claims.verdict import Verdict
    from analytic._derive import derive
    from analytic._errors import NoClosedForm, NoProof, Refuted
    from analytic._formula import Formula
    from analytic._proof import Proof
    from analytic._prove import prove

__all__ = [
    "Audit",
    "Certificate",
    "Formula",
    "NoClosedForm",
    "NoProof",
    "Proof",
    "Refuted",
    "Verdict",
    "audit",
    "check",
    "derive",
    "prove",
]

# Loaded on first use, so that `chains --help` does not wait for sympy.
_HOMES = {
    "_checker.certificate": ("Certificate",),
    "_claims.audit": ("Audit", "audit"),
    "_claims.check": ("check",),
    "_claims.verdict": ("Verdict",),
    "_derive": ("derive",),
    "_errors": ("NoClosedForm", "NoProof", "Refuted"),
    "_formula": ("Formula",),
    "_proof": ("Proof",),
    "_prove": ("prove",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"analytic.{module}"), name)
    raise AttributeError(f"module 'analytic' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
