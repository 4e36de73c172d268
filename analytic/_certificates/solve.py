"""The solve of one fixed chain, which is the certificate of its answer."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

import sympy

from chains import Chain

Row = list[tuple[Hashable, sympy.Expr, sympy.Expr]]
"""Each move's target, its probability, and what it adds to the total."""


class Solve(NamedTuple):
    """A solve has the `values` from every state: of a probability, or of a mean and perhaps a second moment."""

    chain: Chain
    moves: Callable[[Hashable], Row]
    values: Sequence[Mapping[Hashable, sympy.Expr]]
    cost: str | None
    goals: Sequence[Hashable] | None
    opening: sympy.Expr
