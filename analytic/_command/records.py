"""Results as JSON. Exact values are strings with every digit."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import sympy

from analytic._formula.errors import NoClosedForm, NoProof, Refuted
from analytic._formula.formula import Formula
from chains import ChainError, Estimate, Simulation
from chains._documents.formulas import formula_text
from chains._documents.names import state_name

if TYPE_CHECKING:
    from analytic._verdicts.audit import Audit
    from analytic._verdicts.verdict import Verdict

Record = dict[str, Any]


def exact(value: Any) -> str | None:
    if value is None:
        return None
    return formula_text(value, abbreviate=False) if isinstance(value, sympy.Basic) else str(value)


def parameters(at: Any) -> Record | None:
    return None if at is None else {name: v if isinstance(v, int) else exact(v) for name, v in at.items()}


def state(value: Any) -> str:
    return value if isinstance(value, str) else repr(value) if isinstance(value, tuple) else state_name(value)


def estimate(one: Estimate) -> Record:
    record = {"line": one.line, "trials": one.trials, "standard_error": one.standard_error}
    return {"value": None, "reason": one.reason, **record} if one.reason else {"value": exact(one.value), **record}


def simulation(run: Simulation) -> Record:
    return {key: str(value) for key, value in vars(run).items() if not key.startswith("exact")}


def formula(found: Formula) -> Record:
    return {
        "formula": exact(found.expr),
        "latex": found.latex(),
        "status": found.status,
        "range": found.range,
        "exceptions": {str(size): exact(value) for size, value in found.exceptions.items()},
        "fitted_at": found.fitted_at,
        "verified_at": found.verified_at,
    }


def verdict(judged: Verdict) -> Record:
    return {
        "claim": judged.claim,
        "kind": judged.kind,
        "reason": judged.reason,
        "claimed": exact(judged.claimed),
        "exact": exact(judged.exact),
        "error": exact(judged.error),
        "digits": judged.digits,
        "z": judged.z if judged.z is not None and math.isfinite(judged.z) else None,
        "counterexample": parameters(judged.counterexample),
        "formula": judged.formula and exact(judged.formula._everywhere()),
        "hints": judged.hints,
        "understood": judged.understood,
        "links": [{"left": k.left, "right": k.right, "kind": k.kind, "reason": k.reason} for k in judged.links],
        "notes": judged.notes,
    }


def audit(result: Audit) -> Record:
    puzzles = [
        {
            "title": report.title,
            "source": report.source,
            "formulas": {question: formula(found) for question, found in report.formulas.items()},
            "claims": [
                {
                    "question": f.question,
                    "at": parameters(f.at),
                    "trials": f.trials,
                    "note": f.note,
                    **verdict(f.verdict),
                }
                for f in report.findings
            ],
        }
        for report in result.reports
    ]
    return {"puzzles": puzzles, "checked": len(result.verdicts), "errors": len(result.wrong)}


def failure(error: ChainError) -> Record:
    record: Record = {"error": str(error)}
    if isinstance(error, NoClosedForm):
        record |= {"terms": {str(k): exact(v) for k, v in error.terms.items()}, "recurrence": exact(error.recurrence)}
        record["bounds"] = error.bounds and [exact(bound) for bound in error.bounds]
    if isinstance(error, NoProof):
        record |= {"step": error.step, "verified": error.formula and formula(error.formula)}
    if isinstance(error, Refuted):
        record |= {
            "counterexample": parameters(error.counterexample),
            "claimed": exact(error.claimed),
            "exact": exact(error.exact),
        }
    return record
