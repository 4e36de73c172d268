"""Equations evaluated exactly at sample points before they are printed, since the page's algebra is not trusted."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from random import Random

import sympy
from flint import fmpq

from analytic._certificates.views import SympyFacts
from chains import ChainError
from chains._documents.formulas import formula_text
from chains._expressions.evaluate import evaluator, value_at
from chains._expressions.parameters import described
from chains._numbers.ratio import Scalar

POINTS, TRIES = 3, 120
_WHOLE = (0, 1, 1, 2, 2, 3, 4, 5, 6, 7, -1)
_REAL = (fmpq(1, 3), fmpq(2, 7), fmpq(1, 2), fmpq(4, 5), fmpq(5, 2))


def confirm(facts: SympyFacts, *sides: sympy.Expr) -> None:
    """Raise ChainError if the sides differ at a small point where the facts hold."""
    for point in islice(_points(facts), POINTS):
        values = set()
        for side in sides:
            if {x.name for x in side.free_symbols} <= {*point}:
                with suppress(ChainError):
                    values.add(value_at(side, point))
        if len({value for value in values if value.is_Rational}) > 1:
            raise ChainError(
                f"The theorem is proved, but its page cannot be written: {' = '.join(map(formula_text, sides))} "
                f"fails at {described(point)}. This is a fault in analytic-chains; please report it."
            )


def _points(facts: SympyFacts) -> Iterator[dict[str, Scalar]]:
    known, random = facts.inert, Random(0)
    tests = [*map(evaluator, known.hypotheses)]
    for _ in range(TRIES):
        point = {x: random.choice(_REAL if x in known.reals else _WHOLE) for x in sorted(known.integers | known.reals)}
        with suppress(ChainError):
            if all(test(point) for test in tests):
                yield point
