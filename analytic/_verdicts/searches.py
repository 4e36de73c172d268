"""Judge a claim about a root, an optimum or the first size that reaches a bound."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy

from analytic._claims.claim import read_line
from analytic._claims.reading import Claim, Reading
from analytic._parameters.first import First
from analytic._parameters.optimum import Optimum
from analytic._parameters.roots import Roots
from analytic._verdicts.links import judge_line, remoteness
from analytic._verdicts.values import AtOneSize, Subject
from analytic._verdicts.verdict import Verdict
from chains import decimal
from chains._documents.names import listed

Found = Roots | Optimum | First


def judge_found(
    claim: Any, found: Found, letters: Mapping[str, Any] | None, answers: Sequence[sympy.Expr] | None = None
) -> Verdict:
    """Judge a claim, which may be any of the `answers`. An optimum's are its value, or after "p =" its places."""
    readings = read_line(claim, (), letters)
    if answers is not None:
        return _with_remarks(_among(readings, answers), found)
    if not isinstance(found, Optimum):
        answers = list(found) if isinstance(found, Roots) else [sympy.Integer(int(found))]
        return _with_remarks(_among(readings, answers), found)
    (name,) = found.at
    if readings[0].subject.removeprefix("\\").rstrip("^*{}") == name:
        return _with_remarks(_among(readings, found.ties), found)
    verdict = _among(readings, [found.value])
    if not verdict and _among(readings, found.ties):
        hint = f'It was judged as the best value. As the {name} that gives it, it is right: write "{name} = ...".'
        verdict = replace(verdict, hints=(hint,))
    return _with_remarks(verdict, found)


def _among(readings: Sequence[Reading], answers: Sequence[sympy.Expr]) -> Verdict:
    """Judge a claim by the nearest of the answers."""
    if not answers:
        claim = Claim(readings[0].text, readings[0].sides[-1].expr)
        return Verdict("wrong", "There is no solution in the admitted range.", claim, _reading=readings[0])
    verdicts = [judge_line(readings, AtOneSize(Subject(lambda at: sympy.nan), {}, answer)) for answer in answers]
    chosen = min(verdicts, key=lambda verdict: (not verdict, remoteness(verdict)))
    if not answers[1:]:
        return chosen
    others = listed([decimal(verdict.exact, 6) for verdict in verdicts if verdict is not chosen])
    note = f"It is held against the nearest of {len(answers)} answers. Apart from that one: {others}."
    return replace(chosen, notes=(*chosen.notes, note))


def _with_remarks(verdict: Verdict, found: Found) -> Verdict:
    if isinstance(found, First) and found.assumes:
        return replace(verdict, notes=(*verdict.notes, found.assumes))
    if isinstance(found, Optimum) and not found.attained:
        return replace(verdict, notes=(*verdict.notes, "The best value is only approached, and never reached."))
    return verdict
