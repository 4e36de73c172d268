"""The values that a total can take."""

from dataclasses import dataclass

import sympy

from chains._totals.charges import START, Charges


@dataclass(frozen=True)
class Support:
    """Every finite value lies between `minimum` and `maximum`, and is `offset` plus a multiple of `period`.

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
        if self.minimum == self.maximum:
            text = f"always {self.minimum}"
        elif self.period == 2 and self.offset.is_integer:
            text = f"from {self.minimum} to {self.maximum}, always {'odd' if self.offset else 'even'}"
        else:
            text = f"from {self.minimum} to {self.maximum}" + f", in steps of {self.period}" * (
                self.period != 1
            )
        return text + ", unless it never ends" * (self.may_be_infinite and bool(self.offset.is_finite))

    def __repr__(self) -> str:
        return f"Support({self})"


def support(charges: Charges, infinity: sympy.Expr | None) -> Support:
    if not charges.edges:
        return Support(infinity, infinity, sympy.S.Zero, infinity, True)
    least, most = charges.least_remaining(), charges.negated().least_remaining()
    example, gap = charges.spacing()
    return Support(
        sympy.Rational(least[START], charges.scale) if least else -sympy.oo,
        sympy.Rational(-most[START], charges.scale) if most else sympy.oo,
        sympy.Rational(gap, charges.scale),
        sympy.Rational(example % gap if gap else example, charges.scale),
        infinity is not None,
    )
