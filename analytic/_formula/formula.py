"""A closed form, with its range and the evidence for it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import sympy

from analytic._formula.conventions import with_our_conventions, with_sympys_classes
from analytic._formula.enclosure import sure_decimal
from analytic._formula.growth import Growth
from analytic._formula.plot import plot_formula
from analytic._formula.section import Section, substituted
from analytic._formula.textbook import textbook
from analytic._formula.threshold import first_reaching
from analytic._quantity.domain import Domain, Point
from analytic._quantity.evidence import summary
from chains import ChainError, Document, decimal
from chains._base.errors import Undefined, place
from chains._documents.blocks import Line, Strong, joined
from chains._documents.document import Displayed
from chains._documents.formulas import formula_latex, formula_text
from chains._documents.plain import line_text
from chains._documents.values import equation, maths
from chains._expressions.evaluate import value_at
from chains._expressions.meaning import Values
from chains._expressions.parameters import admits, by_name, described
from chains._expressions.parser import read_scalar
from chains._numbers.arithmetic import whole
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Scalar

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@contextmanager
def _at(values: Values) -> Iterator[None]:
    try:
        yield
    except Undefined as error:
        raise ChainError(f"The formula has no value at {described(values)}: {error}.") from None


@dataclass(frozen=True, repr=False, eq=False)
class Formula(Displayed):
    """A closed form, whose sympy expression is `expr`. Its `status` is "verified" (equal to exact solves that took no
    part in finding it) or "proved" (true for every admitted value).

    >>> from analytic import derive
    >>> seconds = derive(lambda N: sympy.Rational(N * N + 7 * N - 1, 2))
    >>> str(seconds), seconds.status, seconds(N=8), seconds.first(at_least=1800)
    ('(N^2 + 7*N - 1)/2', 'verified', 119/2, 57)
    >>> seconds.fitted_at, seconds.verified_at[:3], seconds.exceptions, seconds.range
    ((1, 2, 3, 4, 5, 6), (7, 8, 9), {}, 'N >= 1')
    >>> seconds.asymptotic(2), seconds.asymptotic_error(2, N=100), seconds.plot().get_xlabel()
    (N**2/2 + 7*N/2, 0.500000000000000, 'N')
    """

    expr: sympy.Expr
    status: str
    _domain: Domain
    _fitted: tuple[Point, ...]
    _verified: tuple[Point, ...]
    _solved: Mapping[Point, sympy.Expr]
    _exceptions: Mapping[Point, sympy.Expr] = field(default_factory=dict)
    _caveat: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "expr", with_our_conventions(self.expr, self._domain))

    @property
    def parameters(self) -> tuple[sympy.Symbol, ...]:
        """Return the symbols of `expr`: the integers, and then any real ones."""
        return (*self._domain.integers, *self._domain.reals)

    @property
    def range(self) -> str:
        """Say in words which arguments the formula takes."""
        return line_text(self._domain.phrase())

    @property
    def fitted_at(self) -> tuple[Any, ...]:
        """Return the sizes from which the formula was found: ints, or tuples for several parameters."""
        return tuple(map(self._domain.key, self._fitted))

    @property
    def verified_at(self) -> tuple[Any, ...]:
        """Return the other sizes at which the formula equals an exact solve."""
        return tuple(map(self._domain.key, self._verified))

    @property
    def exceptions(self) -> dict[Any, sympy.Expr]:
        """Return the true values at the small sizes where `expr` does not hold. Calling the formula gives these."""
        return {self._domain.key(point): value for point, value in self._exceptions.items()}

    def __call__(self, *arguments: Any, **named: Any) -> sympy.Expr:
        """Return the exact value. A real parameter that is left out stays symbolic."""
        point, reals = self._bind(arguments, named)
        values = self._domain.values(point) | reals
        expr, open_reals = (
            self._exceptions.get(point, self.expr),
            [x for x in self._domain.reals if x.name not in reals],
        )
        if any(order.has(*open_reals) for order in expr.atoms(sympy.Lt, sympy.Le, sympy.Gt, sympy.Ge)):
            return substituted(expr, {name: to_sympy(value) for name, value in values.items()})
        with _at(values):
            return value_at(expr, values)

    def decimal(self, digits: int = 12, *arguments: Any, **named: Any) -> str:
        """Return so many significant digits of the value, all sure, even where the exact value is too long to hold.

        >>> from analytic import derive
        >>> derive(lambda n: sympy.harmonic(n)).decimal(12, n=10**14 - 1)
        '32.8134069668'
        """
        point, reals = self._bind(arguments, named)
        if missing := [real.name for real in self._domain.reals if real.name not in reals]:
            raise ChainError(f"The digits depend on {missing[0]}. Give it a value, as in {missing[0]}=0.4.")
        values = self._domain.values(point) | reals
        with _at(values):
            return sure_decimal(self._exceptions.get(point, self.expr), values, digits)

    def _bind(self, arguments: tuple[Any, ...], named: Mapping[str, Any]) -> tuple[Point, dict[str, Scalar]]:
        domain, values = self._domain, {}
        kinds = {symbol.name: "real" if symbol in domain.reals else "integer" for symbol in self.parameters}
        for name, value in by_name(kinds, arguments, named).items():
            with place(f"The parameter {name}"):
                values[name] = whole(read_scalar(value)) if name in domain.names else read_scalar(value)
        point = tuple(whole(values[name]) for name in domain.names)
        reals = {name: value for name, value in values.items() if name not in domain.names}
        if not domain.admits(point, reals):
            raise ChainError(f"The formula holds for {self.range}; {described(values)} is outside that range.")
        if not admits(sympy.to_nnf(~domain.unsolved), domain.values(point) | reals):
            raise ChainError(
                f"At {described(reals)} a move vanishes and the game may not end, so the formula does not hold. "
                "Solve that game itself."
            )
        return point, reals

    def _everywhere(self) -> sympy.Expr:
        """Return `expr` with its exceptions as cases."""
        cases = [
            (value, sympy.And(*map(sympy.Eq, self._domain.integers, point)))
            for point, value in self._exceptions.items()
        ]
        expr = with_sympys_classes(self.expr)
        return sympy.Piecewise(*cases, (expr, True)) if cases else expr

    def _section(self, fixed: Mapping[str, Any]) -> Section:
        return Section.of(self.expr, self._domain, self, fixed, self._exceptions.keys())

    def first(self, *, at_least: Any = None, at_most: Any = None, **fixed: Any) -> int:
        """Return the smallest argument at which the value reaches a bound. The formula need not be monotonic.

        With several parameters, give values to all but one.
        """
        if (at_least is None) == (at_most is None):
            raise ChainError("Give one bound, as in first(at_least=1800) or first(at_most=0.01).")
        return first_reaching(self._section(fixed), at_least if at_most is None else at_most, at_most is None)

    def limit(self, size: str | sympy.Symbol | None = None, /, *, where: Any = None, **fixed: Any) -> sympy.Expr:
        """Return the limit as an integer grows, in cases where it depends on a symbol.

        Args:
            size: The name of the integer that grows, if more than one could.
            where: The range of a real symbol. By default it takes every value that makes a game, or else 0 to 1.
            fixed: Values for other parameters. Those that are left out stay symbols.

        >>> from analytic import derive
        >>> p = sympy.Symbol("p")
        >>> derive(lambda n: p**n / (p**n + (1 - p) ** n)).limit()
        Piecewise((0, p < 1/2), (1/2, Eq(p, 1/2)), (1, True))
        """
        return Growth.of(self.expr, self._domain, size, where, fixed).limit()

    def asymptotic(
        self, terms: int = 3, size: str | sympy.Symbol | None = None, *, where: Any = None, **fixed: Any
    ) -> sympy.Expr:
        """Return so many leading `terms` of the expansion for a large argument. The rest is as in `limit`."""
        return Growth.of(self.expr, self._domain, size, where, fixed).leading_terms(terms)

    def asymptotic_error(self, terms: int = 3, *, digits: int = 15, **arguments: Any) -> sympy.Float:
        """Return the expansion less the exact value, at these arguments. The first integer is the large one."""
        exact, large = self(**arguments), self._domain.names[0]
        expansion = self.asymptotic(terms, **{name: value for name, value in arguments.items() if name != large})
        return sympy.Float(decimal(expansion.subs(self.parameters[0], arguments[large]) - exact, digits), digits)

    def plot(self, ax: Axes | None = None, *, up_to: int | None = None, terms: int = 2, **fixed: Any) -> Axes:
        """Draw the formula, the exact solves and its asymptotic form of so many `terms` (0 for none)."""
        return plot_formula(self._section(fixed), self.status, self._solved, ax, up_to, terms)

    def latex(self) -> str:
        """Return `expr` in LaTeX, without dollar signs."""
        return formula_latex(textbook(self.expr))

    def __str__(self) -> str:
        return formula_text(textbook(self.expr))

    def _evidence(self) -> Line:
        domain = self._domain
        if not domain.integers and self._caveat and self.status == "verified":
            return Strong("Verified"), (" for ", domain.phrase()) if domain.reals else (), ", but not proved."
        if not domain.integers:
            return Strong(self.status.title()), ": this is the exact solve itself."
        if self.status == "proved":
            return Strong("Proved"), " for ", domain.phrase(), "."
        found = f"found from {summary(domain, self._fitted)}, and " if self._fitted else ""
        evidence = f", but not proved: {found}equal to exact solves at {summary(domain, self._verified)}."
        positive = " It holds where every move's probability is positive." if self._unbounded_symbols() else ""
        return Strong("Verified"), " for ", domain.phrase(), evidence, positive

    def _unbounded_symbols(self) -> bool:
        return bool(self._domain.reals) and not self._domain.condition.has(*self._domain.reals)

    def _document(self) -> Document:
        exceptions = [(maths(value), f" at {self._domain.label(point)}") for point, value in self._exceptions.items()]
        notes: list[Line] = [(Strong("Exceptions:"), " ", joined(exceptions, "; "), ".")] if exceptions else []
        remarks = (self._domain.remark, self._caveat if self.status == "verified" else "")
        notes += filter(None, remarks)
        return Document([equation(textbook(self.expr)), self._evidence(), *notes])
