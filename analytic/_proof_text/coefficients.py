"""An identity in harmonic numbers, powers, sums and the like, as a few identities between their coefficients."""

from collections.abc import Sequence

import sympy

from analytic._certificates.views import SympyFacts, tree_of
from analytic._checker.normal_form import normal
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import ZERO

_ATOMS = (sympy.Sum, sympy.harmonic, sympy.fibonacci, sympy.binomial, sympy.factorial, sympy.floor)
MOST_ROWS = 8

Coefficients = dict[sympy.Expr, list[sympy.Expr]]
Letters = dict[sympy.Expr, sympy.Symbol]


def coefficients(facts: SympyFacts, sides: Sequence[sympy.Expr]) -> Coefficients | None:
    """Return each product of atoms with its coefficient on the left and in each term, if they all balance."""
    sides = _with_like_bases(sides)
    powers = sorted({p for side in sides for p in side.atoms(sympy.Pow) if not p.exp.is_number}, key=str)
    for split in (False, True)[: 1 + bool(powers)]:
        if split and not all(facts.implies(sympy.Ne(power.base, 0)) for power in powers):
            break
        letters: Letters = {}
        lettered = [_lettered(side, letters, None if split else powers) for side in sides]
        if all(side.is_rational_function() for side in lettered) and _balance(lettered):
            return _rows(lettered, letters)
    return None


def _with_like_bases(sides: Sequence[sympy.Expr]) -> list[sympy.Expr]:
    """Write (1 - 1/n)^k as (n/(n - 1))^-k, if that base comes first."""
    powers = [p for side in sides for p in sorted(side.atoms(sympy.Pow), key=str) if not p.exp.is_number]
    swaps: dict[sympy.Expr, sympy.Expr] = {}
    for number, power in enumerate(powers):
        bases = (other.base for other in powers[:number] if other not in swaps and other.base != power.base)
        alike = (b ** (sign * power.exp) for b in bases for sign in (1, -1) if _balance([power.base, b**sign]))
        if (other := next(alike, None)) is not None:
            swaps[power] = other
    return [side.xreplace(swaps) for side in sides]


def _balance(sides: Sequence[sympy.Expr]) -> bool:
    return normal(tree_of(sides[0] - sympy.Add(*sides[1:]))) == ZERO


def _rows(sides: Sequence[sympy.Expr], letters: Letters) -> Coefficients | None:
    fractions = [sympy.fraction(sympy.factor(as_sympy(normal(tree_of(side))))) for side in sides]
    divisors = [factor.as_base_exp()[0] for _, bottom in fractions for factor in sympy.Mul.make_args(bottom)]
    free = [x for x in letters.values() if not any(base != x and base.has(x) for base in divisors)]
    rows: Coefficients = {}
    for number, (top, bottom) in enumerate(fractions):
        scale, below = bottom.as_independent(*free, as_Add=False) if free else (bottom, sympy.S.One)
        for powers, coefficient in sympy.Poly(top, *free).terms() if free else [((), top)]:
            monomial = sympy.Mul(*(x**power for x, power in zip(free, powers, strict=True))) / below
            rows.setdefault(monomial, [sympy.S.Zero] * len(sides))[number] = sympy.factor(coefficient / scale)
    rows = {monomial: row for monomial, row in rows.items() if any(row)}
    if len(rows) > MOST_ROWS:
        return None
    # A divisor such as r^n - 1 that every term shares belongs with the atoms.
    first = next((entry for row in rows.values() for entry in row if entry != 0), sympy.S.One)
    shared = first.as_independent(*letters.values(), as_Add=False)[1] if letters else sympy.S.One
    if shared != 1 and not any((entry / shared).has(*letters.values()) for row in rows.values() for entry in row):
        rows = {monomial * shared: [entry / shared for entry in row] for monomial, row in rows.items()}
    atoms = {letter: atom for atom, letter in letters.items()}
    ordered = sorted(rows, key=lambda monomial: monomial == 1)
    return {sympy.powsimp(m.xreplace(atoms), combine="exp"): [c.xreplace(atoms) for c in rows[m]] for m in ordered}


def _lettered(expr: sympy.Expr, letters: Letters, powers: Sequence[sympy.Pow] | None) -> sympy.Expr:
    """Put a letter for each atom. A power becomes a multiple of the lowest like it among the `powers`.

    Without those, no base may be 0, and b^(2 x - 1) is the square of the letter for b^x, over b.
    """

    def letter(atom: sympy.Expr) -> sympy.Symbol:
        return letters.setdefault(atom, sympy.Symbol(f"#{len(letters)}"))

    if isinstance(expr, _ATOMS):
        return letter(expr)
    if expr.is_Pow and not expr.exp.is_number:
        if powers is not None:
            gaps = (sympy.expand(expr.exp - other.exp) for other in powers if other.base == expr.base)
            gap = max(gap for gap in gaps if gap.is_Integer)
            return expr.base**gap * letter(expr.base ** sympy.expand(expr.exp - gap))
        number, rest = sympy.expand(expr.exp).as_coeff_Add()
        is_small = expr.base.is_Rational and abs(expr.base.p) * expr.base.q < 10**6
        bases = sympy.factorrat(expr.base) if is_small else {expr.base: 1}
        parts = [term.as_coeff_Mul() for term in sympy.Add.make_args(rest)]
        split = (letter(sympy.Pow(base, x)) ** (c * count) for c, x in parts for base, count in bases.items())
        return expr.base**number * sympy.Mul(*split)
    if expr.is_Add or expr.is_Mul or expr.is_Pow:
        return expr.func(*(_lettered(part, letters, powers) for part in expr.args))
    return expr
