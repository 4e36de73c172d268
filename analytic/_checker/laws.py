"""The laws by which a part of an equation may be rewritten.

Each takes a part that has a value, and perhaps hints. It requires what it needs, and gives an expression that has
the same value. To add one, write such a function, list it in LAWS, and name it in docs/proofs.md.
"""

from collections.abc import Callable

from flint import fmpz

from analytic._checker.facts import Facts
from analytic._checker.normal_form import constant
from analytic._checker.smt import binomial_polynomial
from analytic._checker.steps import Unchecked, quote
from chains._expressions.tree import ONE, TRUE, ZERO, Call, Expr, If, Mul, Number, Pow, Sum, call, product_of, sum_of

MAX_SHIFT = 200


def definition(facts: Facts, old: Expr) -> Expr | None:
    match old:
        case Call("ceil", (x,)):
            return -call("floor", -x)
        case Call("mod", (a, b)):
            return a - b * call("floor", a / b)
        case Call("abs", (x,)):
            return If(x >= 0, x, -x)
        case Call("min" | "max" as extreme, (first, *rest)):
            other = call(extreme, *rest) if rest[1:] else rest[0]
            return If(first <= other if extreme == "min" else first >= other, first, other)
        case Call("lucas", (n,)):
            return 2 * call("fibonacci", n + 1) - call("fibonacci", n)
        case Call("binomial", (n, k)):
            return If(
                (k >= 0) & (k <= n), call("factorial", n) / (call("factorial", k) * call("factorial", n - k)), ZERO
            )
        case Pow(Number(-1), exponent):
            return 1 - 2 * call("mod", exponent, 2)
    return None


def branch(facts: Facts, old: Expr, holds: Expr) -> Expr | None:
    if not isinstance(old, If):
        return None
    facts.require(old.condition if holds == TRUE else ~old.condition)
    return old.then if holds == TRUE else old.otherwise


def whole_part(facts: Facts, old: Expr, part: Expr) -> Expr | None:
    match old:
        case Call("floor", (x,)):
            facts.require_whole(part)
            return part + call("floor", x - part)
    return None


def polynomial(facts: Facts, old: Expr) -> Expr | None:
    match old:
        case Call("binomial", (n, k)):
            facts.require(n >= 0)
            return binomial_polynomial(n, k)
    return None


def shift(facts: Facts, old: Expr, lower: Expr) -> Expr | None:
    """Write a sequence at x through its value at `lower`, which is x less a fixed number."""
    if not isinstance(old, Call) or not old.arguments or _gap(old.arguments[0], lower) < 1:
        return None
    facts.require_number(call(old.function, lower, *old.arguments[1:]))
    return recurrence(old, lower)


def recurrence(old: Call, lower: Expr) -> Expr | None:
    """Return the right side of `shift`, which is true only if the sequence has a value at `lower`."""
    earlier, count = call(old.function, lower, *old.arguments[1:]), _gap(old.arguments[0], lower)
    places = [lower + i for i in range(1, count + 1)]
    match old:
        case Call("factorial"):
            return product_of([earlier, *places])
        case Call("harmonic", (_, *order)):
            return sum_of([earlier, *(1 / (place ** order[0] if order else place) for place in places)])
        case Call("fibonacci"):
            a, b = (Number(fmpz.fib_ui(i)) for i in (count - 1, count))
            return a * earlier + b * call("fibonacci", lower + 1)
    return None


def absorption(facts: Facts, old: Expr, top: Expr, bottom: Expr) -> Expr | None:
    """Write C(n, k) through C(top, bottom), higher above and lower below. Each step holds outside the range too."""
    match old:
        case Call("binomial", (n, k)) if min(_gap(top, n), _gap(k, bottom)) >= 0:
            facts.require_whole(top, bottom)
            facts.require((n >= 0) & (bottom >= 0))
            along = ((top - bottom - i) / (bottom + i + 1) for i in range(_gap(k, bottom)))
            down = ((top - i - k) / (top - i) for i in range(_gap(top, n)))
            return product_of([call("binomial", top, bottom), *along, *down])
    return None


def zero_base(facts: Facts, old: Expr) -> Expr | None:
    if not isinstance(old, Pow):
        return None
    facts.require(old.base.equals(0))
    return If(old.exponent.equals(0), ONE, ZERO)


def split_base(facts: Facts, old: Expr, *factors: Expr) -> Expr | None:
    """Write (a^2 b^-1)^x as (a^x)^2 (b^x)^-1."""
    powers = [factor for factor in factors if isinstance(factor, Pow)]
    if not isinstance(old, Pow):
        return None
    facts.require_number(*powers)
    facts.require(old.base.equals(product_of(powers)) & product_of(power.base for power in powers).differs(0))
    return product_of((power.base**old.exponent) ** power.exponent for power in powers)


def split_exponent(facts: Facts, old: Expr, *terms: Expr) -> Expr | None:
    """Write b^(2 x + 3 y) as (b^x)^2 (b^y)^3."""
    pairs = [term.factors for term in terms if isinstance(term, Mul) and len(term.factors) == 2]
    if not isinstance(old, Pow):
        return None
    facts.require_whole(*(part for pair in pairs for part in pair))
    facts.require(old.exponent.equals(sum_of(map(Mul, pairs))) & old.base.differs(0))
    return product_of((old.base**x) ** times for times, x in pairs)


def limits(facts: Facts, old: Expr, low: Expr, high: Expr) -> Expr | None:
    """Move the limits of a sum by fixed numbers, and make up for the terms that this gains or loses."""
    if not isinstance(old, Sum):
        return None
    below, above = _gap(low, old.low), _gap(old.high, high)
    lost = [*(old.low + i for i in range(below)), *(old.high - i for i in range(above))]
    gained = [*(low + i for i in range(-below)), *(high - i for i in range(-above))]
    new = sum_of([Sum(old.term, old.index, low, high), *map(old.at, lost), *(-old.at(place) for place in gained)])
    facts.require_number(old, new)
    return new


def cut(facts: Facts, old: Expr, middle: Expr) -> Expr | None:
    if not isinstance(old, Sum):
        return None
    new = Sum(old.term, old.index, old.low, middle) + Sum(old.term, old.index, middle + 1, old.high)
    facts.require_number(new)
    return new


def empty(facts: Facts, old: Expr) -> Expr | None:
    if not isinstance(old, Sum):
        return None
    facts.require(old.high < old.low)
    return ZERO


def _gap(a: Expr, b: Expr) -> int:
    gap = constant(a - b)
    if gap is None or abs(gap) > MAX_SHIFT:
        raise Unchecked(f"{quote(a)} and {quote(b)} must differ by a whole number of at most {MAX_SHIFT}")
    return gap


LAWS: dict[str, Callable[..., Expr | None]] = {
    law.__name__: law
    for law in (
        definition,
        branch,
        whole_part,
        polynomial,
        shift,
        absorption,
        zero_base,
        split_base,
        split_exponent,
        limits,
        cut,
        empty,
    )
}
