"""The values that a total can take."""

from dataclasses import dataclass

import sympy
from flint import fmpq

from chains._documents.formulas import formula_text
from chains._numbers.convert import to_sympy
from chains._totals.charges import START, Charges


@dataclass(frozen=True)
class Support:
    """The values that a total can take.

    Every finite one lies between `minimum` and `maximum`, and is `offset` plus a multiple of `period`.

    Both bounds are attained unless infinite, and no longer period would do. `may_be_infinite` tells
    whether the total can also run away, in a game that never ends.

    >>> from chains import Chain
    >>> walk = Chain.explore(2, lambda k: [(k - 1, 0.5), (k + 1, 0.5)], until={0, 4})
    >>> walk.steps().support()
    Support(from 2 to oo, always even)
    """

    minimum: sympy.Expr
    maximum: sympy.Expr
    period: sympy.Expr
    offset: sympy.Expr
    may_be_infinite: bool

    def __str__(self) -> str:
        least, most, period = map(formula_text, (self.minimum, self.maximum, self.period))
        if self.minimum == self.maximum:
            text = f"always {least}"
        elif self.period == 2 and self.offset.is_integer:
            text = f"from {least} to {most}, always {'odd' if self.offset else 'even'}"
        elif self.period == 1:
            text = f"from {least} to {most}"
        else:
            text = f"from {least} to {most}, in steps of {period}"
        return f"{text}, unless it never ends" if self.may_be_infinite and self.offset.is_finite else text

    def __repr__(self) -> str:
        return f"Support({self})"


def support(charges: Charges, infinity: sympy.Expr | None) -> Support:
    if not charges.edges:
        return Support(infinity, infinity, sympy.S.Zero, infinity, True)
    least, most = charges.least_remaining(), charges.negated().least_remaining()
    example, gap = charges.spacing()
    return Support(
        to_sympy(fmpq(least[START], charges.scale)) if least else -sympy.oo,
        to_sympy(fmpq(-most[START], charges.scale)) if most else sympy.oo,
        to_sympy(fmpq(gap, charges.scale)),
        to_sympy(fmpq(example % gap if gap else example, charges.scale)),
        infinity is not None,
    )
