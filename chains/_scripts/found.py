"""The estimates that a run has printed, and how they are displayed."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np
import sympy

from chains._api.exactly import Result
from chains._documents.formulas import formula_text
from chains._documents.names import printable
from chains._numbers.printing import decimal
from chains._scripts.counts import Count
from chains._scripts.limits import Lack, Limit, is_number, no_limit
from chains._scripts.one_game import Shown
from chains._scripts.output import Printed
from chains._scripts.run import Run
from chains._scripts.samples import Sample
from chains._scripts.trials import as_python
from chains._simulation.results import Counted

LONGEST_EXACT = 40
"""A longer exact value is shown by its first digits alone."""


@dataclass(frozen=True, repr=False)
class Estimate:
    """An estimate is one number that a script prints, with the exact `value` that it has at the trials' true means.

    `standard_error` is that of the script's own figure from its `trials`, or None if it is not known, as for a median.
    If the number has no limit, or it was not found, `value` is nan and `reason` says why. `law` is the Result of a
    number that a script prints about a single game.

    >>> import random
    >>> from chains import estimates
    >>> def sixes(n):
    ...     return sum(random.randint(1, 6) == 6 for _ in range(n)) / n
    >>> (share,) = estimates(sixes, 500)
    >>> share.value, share.trials, round(share.standard_error, 4)
    (1/6, 500, 0.0167)
    """

    value: sympy.Expr
    line: int
    trials: int
    reason: str = ""
    law: Result | None = field(default=None, compare=False)
    _limit: Limit | None = field(default=None, compare=False)

    def _variance(self) -> sympy.Expr | None:
        return self._limit.variance() if self._limit is not None else None

    def _has_unknown_noise(self) -> bool:
        """Tell whether a real run may miss the value, by an amount that no standard error measures."""
        if self._limit is None or self.trials == 1 or self._variance():
            return False
        return any(mean.terms or mean.is_seldom_reached for mean in self._limit.slopes)

    @property
    def standard_error(self) -> float | None:
        """Return the standard deviation of the script's own figure, to first order, or None if it is not known."""
        return None if (variance := self._variance()) is None else math.sqrt(variance)

    def __float__(self) -> float:
        return float(self.value)

    def _text(self, is_percent: bool = False) -> str:
        if self.reason:
            return f"[{self.reason}]"
        scale, sign = (100, "%") if is_percent else (1, "")
        value, error = self.value * scale, self.standard_error
        text, digits = formula_text(value), decimal(value, 7)
        if value.has(sympy.Float) or len(text) > LONGEST_EXACT:
            text = f"{digits}...{sign}"
        else:
            relation = "=" if sympy.Rational(digits) == value else "≈"
            text += sign if value.is_Integer else f"{sign} {relation} {digits}{sign}"
        if self.trials == 1:
            return f"[mean {text}, standard deviation {error * scale:.4g}{sign}]" if error else text
        if self._limit is not None and self._limit.is_seldom_reached():
            return f"{text} [in the limit: {self.trials:,} trials may well not reach it]"
        return f"{text} (± {_rough(error * scale)}{sign})" if error else text

    def __repr__(self) -> str:
        return self._text()


def _rough(number: float) -> str:
    return np.format_float_positional(number, 2, fractional=False, trim="-")


class Estimates(Sequence[Estimate]):
    """The estimates of a script, in order. They display as its own output, with exact values in place."""

    def __init__(self, pieces: Sequence[str | tuple[Estimate, bool]]) -> None:
        self._pieces = tuple(pieces)
        self._estimates = tuple(piece[0] for piece in pieces if not isinstance(piece, str))

    @overload
    def __getitem__(self, index: int) -> Estimate: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Estimate]: ...
    def __getitem__(self, index: Any) -> Any:
        return self._estimates[index]

    def __len__(self) -> int:
        return len(self._estimates)

    def __repr__(self) -> str:
        text = "".join(piece if isinstance(piece, str) else piece[0]._text(piece[1]) for piece in self._pieces)
        return "\n".join(printable(line.expandtabs()) for line in text.rstrip("\n").replace("\r", "\n").split("\n"))


def pieces_of(printed: Printed | str, run: Run) -> Iterator[str | tuple[Estimate, bool]]:
    """Yield the texts and estimates that stand for a printed value. Each estimate says whether it is a percentage."""
    if isinstance(printed, str):
        yield printed
        return
    value, line, is_percent = printed.value, printed.line or run.last_line, printed.spec.endswith("%")
    if isinstance(value, Limit) and value.is_whole and value.value == 0 and not value.is_smooth:
        value = no_limit("it is only noise, which grows as the trials go on")
    if isinstance(value, Shown):
        yield from _of_one_game(value, line)
    elif isinstance(value, Limit):
        yield Estimate(value.value, line, value.trials() or run.experiments[-1].trials, _limit=value), is_percent
        if value.value and value.value + value.rounding == 0:
            yield " [which the script rounds to 0]"
    elif value._lack is Lack.ASIDE:
        yield "..."
    else:
        reason = f"{'no limit' if value._lack is Lack.NO_LIMIT else 'not found'}: {value._reason}"
        yield Estimate(sympy.nan, line, run.experiments[-1].trials if run.experiments else 0, reason), False


def _of_one_game(shown: Shown, line: int) -> Iterator[str | tuple[Estimate, bool]]:
    sample = shown.sample
    if all(type(entry.item) is Count or is_number(entry.item) for entry in sample.entries):
        mean = sample.mean()
        yield Estimate(mean.value, line, 1, law=_law(sample), _limit=mean), False
        return
    for k, (label, count) in enumerate(sample.tally().items()):
        chance = Limit.of(count) / sample.length
        yield f"{', ' if k else '['}{label} with chance "
        yield Estimate(chance.value, line, 1), False
    yield "]"


def _law(sample: Sample) -> Result | None:
    """Return the Result of a number that one game prints, among the games that print it."""
    outcomes = {entry.outcome for entry in sample.entries}
    chain = sample.experiment.given(frozenset(outcomes))
    labels = {entry.outcome: Counted.COST if type(entry.item) is Count else entry.item for entry in sample.entries}
    first = sample.entries[0]
    for key, _ in first.outcome.ending:  # type: ignore[attr-defined]
        is_counted = all(e.item.counters() == [key] for e in sample.entries if type(e.item) is Count)
        if is_counted and all(as_python(dict(o.ending).get(key)) == label for o, label in labels.items()):  # type: ignore[call-overload]
            return Result(chain, sample.experiment.reading, key)
    return None
