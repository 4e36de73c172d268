"""Answers whose numbers are too long for sympy to print, or to factor under a root."""

import math
from collections.abc import Sequence
from typing import Any

import sympy
from flint import fmpq
from sympy.polys.matrices import DomainMatrix

from chains._base.collector import collector_paused
from chains._documents.values import maths
from chains._numbers.convert import polynomial_expr, to_sympy
from chains._numbers.printing import LONGEST_PRINTABLE_BITS
from chains._numbers.ratio import Ratio, Scalar, symbols_of

FACTORED_BITS = 1500
FEW_ROOTS = 3


def answer(value: Scalar) -> sympy.Expr:
    """Return the value as a sympy expression that a user can always print."""
    expr = _over_a_whole_number(value) if type(value) is Ratio and _has_only_roots(value) else to_sympy(value)
    return _abbreviated(expr) if _longest(expr) > LONGEST_PRINTABLE_BITS else expr


def _has_only_roots(value: Ratio) -> bool:
    atoms = symbols_of(value.top)
    return len(atoms) <= FEW_ROOTS and all(a.is_Pow and a.base.is_Integer and a.exp == sympy.S.Half for a in atoms)


def _over_a_whole_number(value: Ratio) -> sympy.Expr:
    """Return the number with no square root below the line, which is the one form that it has."""
    top, bottom = (polynomial_expr(part, symbols_of(part)) for part in (value.top, value.bottom))
    return (top * sympy.radsimp(1 / bottom, max_terms=2**FEW_ROOTS)).expand()


@collector_paused()
def matrix_answer(rows: Sequence[Sequence[Scalar]]) -> sympy.ImmutableMatrix:
    """Return a square matrix of values as a sympy matrix that can always be printed."""
    if rows and sympy.QQ.dtype is fmpq and all(map(_are_short_fractions, rows)):
        return _rational_matrix(rows)
    entries = [[*map(answer, row)] for row in rows]
    if all(_longest(entry) <= LONGEST_PRINTABLE_BITS for row in entries for entry in row):
        return sympy.ImmutableMatrix(entries)
    # In the domain of raw expressions, sympy keeps the entries as they are, and so printable.
    return sympy.ImmutableMatrix._fromrep(DomainMatrix(entries, (len(rows), len(rows)), sympy.EXRAW).to_sparse())


def _rational_matrix(rows: Sequence[Sequence[Any]]) -> sympy.ImmutableMatrix:
    """Build a matrix with both of sympy's forms of its entries, since converting would reduce each entry again."""
    shape, rational = (len(rows), len(rows)), sympy.Rational.from_coprime_ints
    filled = {i: {j: value for j, value in enumerate(row) if value} for i, row in enumerate(rows)}
    entries = [[rational(int(value.p), int(value.q)) for value in row] for row in rows]
    matrix = sympy.ImmutableMatrix._fromrep(DomainMatrix(entries, shape, sympy.EXRAW))
    matrix._rep = DomainMatrix(filled, shape, sympy.QQ)
    return matrix


def _are_short_fractions(row: Sequence[Any]) -> bool:
    return set(map(type, row)) == {fmpq} and max(map(fmpq.height_bits, row)) <= LONGEST_PRINTABLE_BITS


class LongRoot(sympy.Function):
    """The square root of a value that is not negative.

    sympy's own factors a long number again in every calculation, which takes minutes.
    """

    is_nonnegative = is_real = True

    @classmethod
    def eval(cls, value: sympy.Expr) -> sympy.Expr | None:
        if _longest(value) <= FACTORED_BITS:
            return sympy.sqrt(value)
        if value.is_Rational and value.p > 0:
            top, bottom = math.isqrt(value.p), math.isqrt(value.q)
            if (top**2, bottom**2) == (value.p, value.q):
                return to_sympy(fmpq(top, bottom))
        return None

    def _eval_is_positive(self) -> bool | None:
        return self.args[0].is_positive

    def _eval_power(self, exponent: sympy.Expr) -> sympy.Expr | None:
        return self.args[0] ** (exponent / 2) if exponent.is_even else None

    def _eval_evalf(self, bits: int) -> sympy.Expr | None:
        return sympy.sqrt(self.args[0]._evalf(bits + 10)) if self.is_number else None

    def _eval_derivative(self, symbol: sympy.Symbol) -> sympy.Expr:
        return self.args[0].diff(symbol) / (2 * self)

    def _sympystr(self, printer: Any) -> str:
        return f"sqrt({printer._print(self.args[0])})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return rf"\sqrt{{{printer._print(self.args[0])}}}" + ("" if exp is None else f"^{{{exp}}}")

    def _pretty(self, printer: Any) -> Any:
        return printer._print(str(self))


def _longest(expr: sympy.Expr) -> int:
    numbers = [expr] if expr.is_Rational else expr.atoms(sympy.Rational)
    return max((max(abs(n.p), n.q).bit_length() for n in numbers), default=0)


def _as_written(kind: type, args: tuple) -> Any:
    expr = sympy.Expr.__new__(kind, *args)
    expr.is_commutative = True
    return expr


def _plain(expr: Any) -> sympy.Expr:
    return _as_written(expr.func, expr.args) if isinstance(expr, _Abbreviated) else expr


def _abbreviated(expr: sympy.Expr) -> sympy.Expr:
    kind = {sympy.Add: _Sum, sympy.Mul: _Product, sympy.Pow: _Power}.get(type(expr))
    return expr if kind is None else _as_written(kind, expr.args)


class _Abbreviated:
    """An expression that prints briefly. It equals the plain one, which replaces it in any calculation."""

    __slots__ = ()
    args: tuple
    func: Any

    def __eq__(self, other: object) -> bool:
        return bool(_plain(self) == _plain(other))

    def __hash__(self) -> int:
        return hash(_plain(self))

    def __reduce_ex__(self, protocol: Any) -> tuple:
        return _as_written, (type(self), self.args)

    def _sympystr(self, printer: Any) -> str:
        return maths(_plain(self)).text.replace("^", "**")

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        latex = maths(_plain(self)).latex
        return latex if exp is None else rf"\left({latex}\right)^{{{exp}}}"

    def _pretty(self, printer: Any) -> Any:
        return printer._print(self._sympystr(printer))


class _Sum(_Abbreviated, sympy.Add):
    __slots__ = ()
    func = sympy.Add


class _Product(_Abbreviated, sympy.Mul):
    __slots__ = ()
    func = sympy.Mul


class _Power(_Abbreviated, sympy.Pow):
    __slots__ = ()
    func = sympy.Pow
