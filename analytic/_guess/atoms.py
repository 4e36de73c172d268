"""Read from a recurrence the atoms that its solutions are made of."""

from collections.abc import Iterator
from itertools import combinations, islice

import sympy
from flint import fmpq_poly

from analytic._formula.hypergeometric import exponential, hypergeometric_term
from analytic._guess.fit import ONE, Data, fit
from analytic._guess.recurrence import Quotient, Recurrence, X, as_expr
from analytic._guess.symbols import holds_symbol
from analytic._quantity.domain import Point
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.ratio import Scalar, divide

LONGEST_PERIOD = 12
INDEX_NAMES = "kjimrst"


def fresh_index(*taken: sympy.Basic) -> sympy.Symbol:
    names = {symbol.name for expr in taken for symbol in expr.atoms(sympy.Symbol)}
    return sympy.Symbol(next(name for name in [*INDEX_NAMES, *(f"k{i}" for i in range(99))] if name not in names))


def root_atoms(factor: fmpq_poly, n: sympy.Expr) -> list[sympy.Expr]:
    """Return a basis with rational values for the nth powers of the roots of an irreducible polynomial.

    Empty where the roots make a period, which reads better as cases.
    """
    monic = factor / factor[factor.degree()]
    if monic.degree() == 1:
        return [exponential(to_sympy(-monic[0]), n)] if monic[0] else []
    if any((X**m % monic).degree() == 0 for m in range(2, LONGEST_PERIOD + 1)):
        return []
    total, product = to_sympy(-monic[1]), to_sympy(monic[0])
    if monic.degree() == 2 and total**2 > 4 * product:
        for m in range(1, 9):  # the roots are a multiple of a power of the golden ratio and its conjugate
            if total**2 / product == (-1) ** m * sympy.lucas(m) ** 2:
                scale = exponential(total / sympy.lucas(m), n)
                return [scale * sympy.fibonacci(m * n), scale * sympy.lucas(m * n)]
        if monic[1].height_bits() + monic[0].height_bits() < 80:
            root = sympy.sqrt(total**2 - 4 * product)
            high, low = ((total + root) / 2) ** n, ((total - root) / 2) ** n
            return [high + low, (high - low) * root.as_coeff_Mul()[1]]
    x = sympy.Symbol("x" if not n.has(sympy.Symbol("x")) else "y")
    return [
        sympy.RootSum(as_expr(monic.numer() + fmpq_poly(0), x), sympy.Lambda(x, x ** (n + j)), x, auto=False)
        for j in range(monic.degree())
    ]


def atom_sets(recurrence: Recurrence, n: sympy.Symbol, last_resort: bool) -> Iterator[list[sympy.Expr]]:
    """Yield ever richer sets of atoms, simplest atoms first."""
    powers = [atom for factor, _ in recurrence.characteristic().factor()[1] for atom in root_atoms(factor, n)]
    yield (powers := sorted(powers, key=sympy.count_ops))
    if not recurrence.degree:
        return
    quotients = recurrence.first_order_factors()
    k = fresh_index(n)
    terms = [_term(quotients[: j + 1], n) for j in range(len(quotients))]
    simple = _distinct([*powers, *(term for term in terms if term is not None)])
    harmonics, sums = [], []
    for i, j in combinations(range(len(quotients)), 2):
        outer, inner = terms[i], _term(quotients[i + 1 : j + 1], k)
        if outer is not None and inner is not None:
            poles = _poles(quotients[i + 1 : j + 1], k)
            harmonics += [outer * h for h in _harmonics(poles, k, n, j - i)] if inner == 1 else []
            sums += [outer * sympy.Sum(inner * f, (k, 1, n)) for f in _summands(poles, k, inner == 1)]
            weighted = [inner * sympy.harmonic(k) / k**m for m in range(2 if inner == 1 else 0, 3)] if j > i + 1 else []
            sums += [outer * sympy.Sum(term, (k, 1, n)) for term in weighted]
    yield simple
    yield from ([*simple, one] for one in _distinct(harmonics))
    yield (simple := _distinct([*simple, *harmonics]))
    yield from ([*simple, one] for one in _distinct(sums))
    if last_resort:
        yield from ([*simple, *two] for two in islice(combinations(_distinct(sums), 2), 30))
        yield [*simple, *_distinct(sums)]
        yield [*simple, *_nested(quotients, n)]


def _distinct(atoms: list[sympy.Expr]) -> list[sympy.Expr]:
    return sorted(dict.fromkeys(atoms), key=sympy.count_ops)


def _ratio(quotients: list[Quotient], n: sympy.Symbol) -> Scalar:
    ratio: Scalar = 1
    for top, bottom in quotients:
        ratio = divide(ratio * to_scalar(as_expr(top, n)), to_scalar(as_expr(bottom, n)))
    return ratio


def _term(quotients: list[Quotient], n: sympy.Symbol) -> sympy.Expr | None:
    return hypergeometric_term({n: _ratio(quotients, n)})


def _poles(quotients: list[Quotient], k: sympy.Symbol) -> dict[sympy.Expr, int]:
    """Return the denominators that a summand may have, one for each class of shifts, with their highest powers."""
    poles = {k: 1}
    for top, _ in quotients:
        for factor, power in top.factor()[1]:
            if factor.degree() <= 2:
                # Shift it so that its roots centre on [0, 1), and it first matters at k = 1. A symbol stays.
                centre = -factor[factor.degree() - 1] / factor[factor.degree()] / factor.degree()
                pole = as_expr(factor, k)
                pole = pole if holds_symbol(pole) else as_expr(factor(X + centre.floor()), k)
                poles[pole] = max(poles.get(pole, 0), int(power))
    return poles


def _harmonics(poles: dict[sympy.Expr, int], k: sympy.Symbol, n: sympy.Symbol, depth: int) -> list[sympy.Expr]:
    linear = {int(pole.coeff(k)): power for pole, power in poles.items() if sympy.degree(pole, k) == 1}
    scales = {d: max(p for e, p in linear.items() if e % d == 0) for e in linear if e <= 12 for d in sympy.divisors(e)}
    orders = [(d, m) for d, power in scales.items() for m in range(1, power + depth)]
    atoms = [sympy.harmonic(d * n, m) for d, m in orders]
    return atoms + [sympy.harmonic(n) ** power for power in range(2, depth + 1)]


def _summands(poles: dict[sympy.Expr, int], k: sympy.Symbol, rational: bool) -> list[sympy.Expr]:
    """Return factors for the summand. For a rational one, give just those that harmonic numbers do not cover."""
    fractions = [1 / pole**m for pole, power in poles.items() for m in range(1, power + 1) if not rational or pole != k]
    fractions += [k / pole for pole in poles if sympy.degree(pole, k) == 2]
    return fractions if rational else [ONE, *fractions, k, 1 / k**2]


def _nested(quotients: list[Quotient], n: sympy.Symbol) -> list[sympy.Expr]:
    """Return the solutions just as the factors give them: h1 sum(h2), h1 sum(h2 sum(h3)), ..."""
    indices = [n]
    for _ in quotients[1:3]:
        indices.append(fresh_index(*indices))
    terms = [_exact_term(quotient, index) for quotient, index in zip(quotients, indices, strict=False)]
    atoms = []
    for depth in range(1, len(terms)):
        if all(term is not None for term in terms[: depth + 1]):
            atom = terms[depth]
            for level in reversed(range(depth)):
                atom = terms[level] * sympy.Sum(atom, (indices[level + 1], 1, indices[level] - 1))
            atoms.append(atom)
    return atoms


def _exact_term(quotient: Quotient, k: sympy.Symbol) -> sympy.Expr | None:
    kernel = _term([quotient], k)
    values: dict[Point, Scalar] = {}
    value: Scalar = 1
    for size in range(50, 90):  # beyond any root of the quotient that could matter
        values[size,], value = value, divide(value * quotient[0](size), quotient[1](size) or 1)
    found = kernel is not None and fit(Data((k,), values), [kernel])
    return sympy.factor(found.raw()).as_coeff_Mul()[1] if found else None
