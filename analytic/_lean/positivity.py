"""Ways to write a polynomial as a sum of terms whose signs may be plain. The caller proves what they propose."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from itertools import combinations_with_replacement

from analytic._checker.normal_form import normal
from analytic._lean.linear import Arithmetic
from analytic._lean.scope import ProofContext
from analytic._lean.terms import Terms, unmarked
from chains._expressions.tree import ONE, ZERO, Add, Compare, Expr, Mul, Name, Number, Pow, all_of, product_of, sum_of

MAX_BOUNDS = 6
MAX_DEGREE = 4


def _monomials(polynomial: Expr) -> dict[Expr, Expr]:
    """Return the coefficient of each monomial of a polynomial."""
    found = {}
    for term in form.terms if isinstance(form := normal(polynomial), Add) else (form,):
        parts = term.factors if isinstance(term, Mul) else (term,)
        found[product_of(p for p in parts if p.names)] = normal(product_of(p for p in parts if not p.names))
    return found


def _degree(polynomial: Expr) -> int:
    match polynomial:
        case Pow(_, Number(int(power))):
            return power
        case Mul(factors):
            return sum(map(_degree, factors))
    return max(map(_degree, polynomial.parts), default=len(polynomial.names))


def completed_square(polynomial: Expr) -> list[Expr] | None:
    """Return a square and the rest, if the polynomial is a quadratic in some name with a positive number in front."""
    for x in map(Name, sorted(polynomial.names)):
        c, above, below = (polynomial.substituted({x.name: Number(at)}) for at in (0, 1, -1))
        a, b = normal((above + below) / 2 - c), normal((above - below) / 2)
        if isinstance(a, Number) and a.value > 0 and normal(polynomial - (a * x * x + b * x + c)) == ZERO:
            return [normal((2 * a * x + b) ** 2 / (4 * a)), normal(c - b * b / (4 * a))]
    return None


def products_of_bounds(scope: ProofContext, polynomial: Expr, strict: bool) -> list[Expr] | None:
    """Return Handelman's form: positive multiples of products of what the linear hypotheses show not to be negative."""
    if (degree := _degree(polynomial)) > MAX_DEGREE:
        return None
    bounds = _bounds(scope, polynomial.names)
    products = [*combinations_with_replacement([ONE, *bounds], degree)]
    weights = [Name(f"weight {place}") for place in range(len(products))]
    rows = defaultdict(list, {power: [-number] for power, number in _monomials(polynomial).items()})
    for weight, factors in zip(weights, products, strict=True):
        for power, number in _monomials(product_of(factors)).items():
            rows[power].append(number * weight)
    if any(not sum_of(row).names for row in rows.values()):
        return None
    conditions = [*(weight >= 0 for weight in weights), *(sum_of(row).equals(0) for row in rows.values())]
    if strict:
        positive = {ONE, *(bound for bound in bounds if scope.implies(bound > 0))}
        conditions.append(sum_of(w for w, factors in zip(weights, products, strict=True) if {*factors} <= positive) > 0)
    names = tuple(weight.name for weight in weights)
    with closing(Arithmetic(Terms(frozenset(names)))) as arithmetic:
        values = arithmetic.model((all_of(conditions),), names)
    if values is None:
        return None
    return [product_of([Number(value), *factors]) for value, factors in zip(values, products, strict=True) if value]


def _bounds(scope: ProofContext, names: frozenset[str]) -> Sequence[Expr]:
    """Return what the linear hypotheses show not to be negative, first those that bring in the fewest other names."""
    found = []
    for known in (*scope.linear("Int"), *scope.linear("Rat")):
        for test in (part for part in unmarked(known).walk() if isinstance(part, Compare) and part.names & names):
            gap = normal(test.left - test.right)
            if all(isinstance(part, Add | Mul | Name | Number) for part in gap.walk()) and gap.names:
                ways = map(normal, (gap - 1, -gap - 1, gap, -gap))
                found += [way for way in ways if scope.implies(way >= 0)][:1]
    return sorted(dict.fromkeys(found), key=lambda bound: len(bound.names - names))[:MAX_BOUNDS]
