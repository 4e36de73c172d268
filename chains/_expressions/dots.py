"""What the dots in a sum or a product stand for.

A pattern is taken only if it gives every term that is written and reaches the last in whole steps, and no other does.
Terms are compared by their exact values at a few points.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import sympy

from chains._base.errors import ChainError
from chains._documents.formulas import formula_text
from chains._expressions.evaluate import value_at
from chains._expressions.from_sympy import as_tree
from chains._expressions.meaning import NotRational, evaluator
from chains._expressions.patterns import GeneralTerm, from_ends, from_general_term, from_neighbours, is_linear, shape
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Expr, Name, Neg, Number, fresh_name, is_condition

_SAMPLES = (29, 36, 40)
"""Values for the names, of mixed remainders. Each further name is given a smaller one."""
_SEARCHED_STEPS = 70
"""How far a number is looked for where it cannot be solved for, as 1024 among the powers of 2."""
MOST_WRITTEN_TERMS = 40

UNCLEAR = "the pattern before the dots is unclear. Write more of its terms, or use \\sum or \\prod"


@dataclass(frozen=True)
class Run:
    """A run is the `term` for each value of the `index` from `low` to `high`, which is None if there is no end.

    `before` and `after` hold the written terms that are no part of it.
    """

    term: Expr
    index: str
    low: Expr
    high: Expr | None
    before: tuple[Expr, ...] = ()
    after: tuple[Expr, ...] = ()

    def at(self, place: Expr) -> Expr:
        return self.term.substituted({self.index: place})

    def text(self, operation: str) -> str:
        high = "∞" if self.high is None else _text(self.high)
        return f"{operation}({_text(self.term)}, {self.index}, {_text(self.low)}, {high})"


def _text(expr: Expr) -> str:
    return formula_text(as_sympy(expr))


def find_run(lead: Sequence[Expr], trail: Sequence[Expr]) -> Run:
    """Return the run that dots stand for, given the terms before them and those after."""
    if len(lead) + len(trail) > MOST_WRITTEN_TERMS:
        raise ChainError(f"this is past the limit of {MOST_WRITTEN_TERMS} terms around the dots")
    names = frozenset().union(*(term.names for term in (*lead, *trail)))
    index = Name(next((name for name in "kjim" if name not in names), fresh_name("k", names)))
    runs = _distinct([run for pattern in _proposals(lead, trail, index) for run in _runs(pattern, lead, trail, index)])
    if trail and not trail[0].names - lead[-1].names:  # 1 + 2 + ... + 64 counts, though it could double
        runs = [run for run in runs if _counts(run)] or runs
    elif trail:  # 1/2 + 1/4 + ... + 1/2^n halves, though it could run through the even numbers
        runs = [run for run in runs if _counts(run) or (run.high is not None and is_linear(run.high))] or runs
    if not runs:
        raise ChainError(UNCLEAR)
    if runs[1:]:
        terms = " or ".join(_text(_shifted(run).term) for run in runs[:2])
        raise ChainError(f"the pattern before the dots is unclear: its term may be {terms}. Write one more term")
    return _shifted(runs[0])


def _proposals(lead: Sequence[Expr], trail: Sequence[Expr], index: Name) -> Iterator[GeneralTerm]:
    if trail:
        yield from from_general_term(trail[0], index)
        yield from (GeneralTerm(term, 0) for term in from_ends(lead[-1], trail[0], index))
    for steps_back, (second, first) in enumerate(pairwise(reversed(lead[-3:])), 1):
        with suppress(ChainError):
            yield from (GeneralTerm(term, steps_back) for term in from_neighbours(first, second, index))


def _runs(pattern: GeneralTerm, lead: Sequence[Expr], trail: Sequence[Expr], index: Name) -> Iterator[Run]:
    """Yield the runs of this pattern that the written terms bear out."""
    run = Run(pattern.term, index.name, Number(pattern.position), None)
    fitted = _fitting(run, reversed(lead), run.low, -1)
    before = tuple(lead[: len(lead) - fitted])
    # Terms before the run must be of another form, or they would speak against it.
    if not fitted or (before and (fitted < 2 or _form(before[-1]) in map(_form, lead[-fitted:]))):
        return
    run = replace(run, low=Number(pattern.position - fitted + 1), before=before)
    if index.name not in run.term.names:
        return
    if not trail:
        if fitted >= 3:
            yield run
        return
    for last in _ends(run, pattern.position, trail[0]):
        ending = _fitting(run, trail, last, 1)
        if ending and (fitted + ending >= 3 or last.names):
            yield replace(run, high=_plain(last + (ending - 1)), after=tuple(trail[ending:]))


def _form(term: Expr) -> Expr:
    return shape(term.operand if isinstance(term, Neg) else term)


def _fitting(run: Run, terms: Iterable[Expr], place: Expr, step: int) -> int:
    """Count the terms in a row that the run gives, from this value of its index on."""
    count = 0
    for term in terms:
        if not _agree(run.at(place + step * count), term):
            break
        count += 1
    return count


def _ends(run: Run, position: int, last: Expr) -> Iterator[Expr]:
    """Yield the values of the index that make a linear part of the term a part of the last, and so may give it."""
    k = sympy.Symbol(run.index)
    targets = {sympy.S.One, *(as_sympy(part) for part in last.walk() if not is_condition(part))}
    lines = {as_sympy(part) for part in run.term.walk() if run.index in part.names and is_linear(part)}
    ends = {sympy.expand(k - (line - goal) / line.diff(k)) for line in lines if line.has(k) for goal in targets}
    if not last.names - run.term.names:
        ends |= {*map(sympy.Integer, range(position + 1, position + _SEARCHED_STEPS))}
    ends |= {end + shift for end in ends if end.free_symbols for shift in (-2, -1, 1, 2)}
    for end in sorted(ends, key=sympy.default_sort_key):
        with suppress(ChainError):
            tree = as_tree(end)
            values = [_value(tree, point) for point in _points(tree.names)]
            if all(getattr(value, "denominator", 0) == 1 for value in values) and _may_exceed(tree, position):
                yield tree


def _may_exceed(end: Expr, position: int) -> bool:
    """Tell whether the end lies beyond the written terms, at least where one of its names is large."""
    small = dict.fromkeys(end.names, 2)
    points = [{**small, name: _SAMPLES[-1]} for name in end.names]
    return any(_value(end, point) > position for point in points or [small])


def _points(names: frozenset[str]) -> list[dict[str, int]]:
    ordered = sorted(names, reverse=True)
    return [{name: max(top - 11 * n, 3 + n + top % 5) for n, name in enumerate(ordered)} for top in _SAMPLES]


def _value(expr: Expr, point: dict[str, int]) -> Any:
    try:
        return evaluator(expr)(point)
    except NotRational:
        return value_at(as_sympy(expr), point)


def _agree(first: Expr, second: Expr) -> bool:
    """Tell whether two terms are equal at the trial points where the second has a value, and there is such a point."""
    compared = False
    for point in _points(first.names | second.names):
        try:
            expected = _value(second, point)
        except ChainError:
            continue
        try:
            if _value(first, point) != expected:
                return False
        except ChainError:
            return False
        compared = True
    return compared


def _distinct(runs: list[Run]) -> list[Run]:
    """Return each run once, in its shortest spelling, since several patterns may spell the same one."""
    kept: list[Run] = []
    for run in sorted(runs, key=lambda run: (len(run.before), len(run.after), len(_text(_shifted(run).term)))):
        if not any(_same_terms(run, other) for other in kept):
            kept.append(run)
    return kept


def _same_terms(first: Run, second: Run) -> bool:
    offset = len(first.before) - len(second.before)
    lengths = [r.high - r.low + len(r.before) + len(r.after) for r in (first, second) if r.high is not None]
    if lengths and not _agree(*lengths):
        return False
    steps = range(7)
    if isinstance(first.high, Number) and isinstance(first.low, Number):
        steps = steps[: int(first.high.value - first.low.value) + 1]
    return all(_agree(first.at(first.low + step), second.at(second.low + (step + offset))) for step in steps)


def _counts(run: Run) -> bool:
    """Tell whether the index only ever goes up or down by 1, and is in no exponent."""
    k = sympy.Symbol(run.index)
    term = as_sympy(run.term)
    if any(power.exp.has(k) or (power.base.has(k) and abs(power.exp) != 1) for power in term.atoms(sympy.Pow)):
        return False
    return all(abs(as_sympy(part).diff(k)) <= 1 for part in run.term.walk() if is_linear(part))


def _plain(expr: Expr) -> Expr:
    """Collect the terms of each linear part of the expression."""
    if is_linear(expr):
        return as_tree(sympy.expand(as_sympy(expr)))
    return expr.mapped(_plain)


def _shifted(run: Run) -> Run:
    """Shift the index so that the term is shortest: 1/k from 1, and not 1/(k + 2) from -1."""
    k = sympy.Symbol(run.index)
    lines = [as_sympy(part) for part in run.term.walk() if run.index in part.names and is_linear(part)]
    offsets = [line.as_coeff_Add()[0] / line.diff(k) for line in lines if line.has(k)]
    start = int(as_sympy(run.low))
    shifts = {-start, 1 - start, *(int(offset) for offset in offsets if offset.is_Integer and start + offset >= 0)}
    spellings = [
        replace(
            run,
            term=as_tree(sympy.powsimp(as_sympy(_plain(run.at(Name(run.index) - shift))))),
            low=Number(start + shift),
            high=None if run.high is None else as_tree(sympy.expand(as_sympy(run.high) + shift)),
        )
        for shift in sorted(shifts)
    ]
    return min(spellings, key=lambda spelling: len(spelling.text("")))
