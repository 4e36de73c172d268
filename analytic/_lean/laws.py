"""The laws that rewrite a part that is not arithmetic, one step at a time, toward the atoms already met."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import UnionType

from flint import fmpq, fmpz

from analytic._checker.normal_form import constant, factored, normal
from analytic._checker.steps import quote
from analytic._lean.linear import kind_of
from analytic._lean.scope import ProofContext, Split
from analytic._lean.terms import Stuck, unmarked, whole
from chains._expressions.tree import ONE, ZERO, Add, Call, Div, Expr, If, Name, Number, Pow, Sum, call, product_of

MAX_SHIFT = 24
MAX_MODULUS = 12
MAX_FACTORED = 10**12


@dataclass(frozen=True)
class ProvedRewrite:
    """A proof that the old part equals `new`."""

    new: Expr
    proof: str


def law_for(scope: ProofContext, old: Expr, atoms: Sequence[Expr]) -> ProvedRewrite | None:
    """Return the next rewrite of a part, or None if it is an atom."""
    match old:
        case If(condition, then, otherwise):
            holds, proof = decided(scope, condition)
            return ProvedRewrite(then if holds else otherwise, f"(if_{'pos' if holds else 'neg'} {proof})")
        case Name(name) if name in scope.terms.reals:
            if (equation := scope.equations("Rat").get(name)) is None:
                return None
            value = equation[1] / equation[0]
            return ProvedRewrite(value, scope.holds(old.equals(value)))
        case Name() | Call("floor" | "mod" | "remainder"):
            return _integer(scope, old)
        case Call("binomial", (n, k)):
            ratio = call("factorial", n) / (call("factorial", k) * call("factorial", n - k))
            holds, proof = decided(scope, (Number(0) <= k) & (k <= n))
            return ProvedRewrite(ratio if holds else ZERO, f"binomial_{'inside' if holds else 'outside'} {proof}")
        case Call("harmonic" | "factorial"):
            return _sequence(scope, old, atoms)
        case Call("fibonacci", (x,)):
            return _fibonacci(scope, x, atoms)
        case Pow(base, Call("whole", (exponent,)) | (Name() as exponent)):
            return _power(scope, base, exponent)
        case Sum():
            return _sum(scope, old, atoms)
    raise Stuck(f"no law is known for {quote(unmarked(old))}")


def decided(scope: ProofContext, condition: Expr) -> tuple[bool, str]:
    """Return whether the condition holds, and a proof of it or of its negation."""
    if kind_of(scope.terms, condition) is not None:
        if scope.is_open(condition):
            raise Split(condition)
        holds = scope.allows(condition)
        return holds, scope.holds(condition if holds else ~condition)
    try:
        return True, scope.holds(condition)
    except Stuck as failure:
        try:
            return False, scope.holds(~condition)
        except Stuck:
            raise failure if isinstance(failure, Split) else Split(condition) from None


def affine(scope: ProofContext, integer: Expr) -> Expr:
    """Return a linear integer in normal form: without cases or floors, and in the variables that are still free."""
    if kind_of(scope.terms, integer.equals(0)) != "Int":
        raise Stuck(f"{quote(unmarked(integer))} is not linear")
    return scope.simplified(_resolved(scope, integer))


def _resolved(scope: ProofContext, integer: Expr) -> Expr:
    match integer:
        case Call("whole", (inner,)):
            return _resolved(scope, inner)
        case If(condition, then, otherwise):
            return _resolved(scope, then if decided(scope, condition)[0] else otherwise)
        case Call("remainder"):
            if (cases := scope.expanded(integer)) is None:
                raise Stuck(f"{quote(unmarked(integer))} may have too many quotients")
            return _resolved(scope, cases)
        case Call("floor", (Div(top, Number(int(bottom))),)) | Call("mod", (top, Number(int(bottom)))):
            if scope.implies(integer.equals(value := scope.example(integer))):
                return value
            if bottom > MAX_MODULUS:
                raise Stuck(f"{quote(unmarked(integer))} has too many remainders")
            inner, remainder = _resolved(scope, top), call("mod", top, bottom)
            value = scope.example(remainder)
            decided(scope, remainder.equals(value))
            return (inner - value) / bottom if integer.function == "floor" else value
    return integer.mapped(lambda part: _resolved(scope, part))


def _integer(scope: ProofContext, old: Expr) -> ProvedRewrite | None:
    if isinstance(old, Name) and old.name not in scope.equations("Int"):
        return None
    match affine(scope, old):
        case Div(top, bottom):
            pass
        case Number(value):
            top, bottom = Number(int(value.numerator)), Number(int(value.denominator))
        case top:
            bottom = ONE
    if bottom == ONE:
        return ProvedRewrite(whole(top), f"congrArg Int.cast {scope.holds(old.equals(top))}")
    proof = scope.holds((bottom * old).equals(top) & bottom.differs(0))
    return ProvedRewrite(whole(top) / whole(bottom), f"cast_scaled _ {proof}")


def _gap(scope: ProofContext, a: Expr, b: Expr) -> int | None:
    gap = constant(affine(scope, a - b))
    return gap if gap is not None and abs(gap) <= MAX_SHIFT else None


def _sequence(scope: ProofContext, old: Call, atoms: Sequence[Expr]) -> ProvedRewrite | None:
    if old in atoms:
        return None
    name, (x, *order) = old.function, old.arguments
    met = [a.arguments[0] for a in atoms if isinstance(a, Call) and a.function == name and [*a.arguments[1:]] == order]
    for target in (ZERO, *met):
        if (gap := _gap(scope, x, target)) is None:
            continue
        if gap == 0 and target == ZERO:
            start, zero = (ZERO, x.equals(0)) if order else (ONE, x <= 0)
            return ProvedRewrite(start, f"{name}_zero {scope.holds(zero)}")
        if gap == 0:
            return ProvedRewrite(call(name, target, *order), f"{name}_same _ {scope.holds(x.equals(target))}")
        y = x - 1 if gap > 0 else x + 1
        upper, lower = (x, y) if gap > 0 else (y, x)
        proof = f"{name}_{'down' if gap > 0 else 'up'} _ {scope.holds((upper >= 1) & lower.equals(upper - 1))}"
        other = call(name, y, *order)
        if order:
            step = 1 / whole(upper) ** order[0]
            return ProvedRewrite(other + step if gap > 0 else other - step, proof)
        return ProvedRewrite(other * whole(upper) if gap > 0 else other / whole(upper), proof)
    return None


def _fibonacci(scope: ProofContext, x: Expr, atoms: Sequence[Expr]) -> ProvedRewrite | None:
    """Rewrite a Fibonacci number toward an atom, which is the first of them that was met or the one after it."""
    met = [atom.arguments[0] for atom in atoms if isinstance(atom, Call) and atom.function == "fibonacci"]
    for target in (ZERO, *met):
        if (gap := _gap(scope, x, target)) is None:
            continue
        if gap in (0, 1):
            if target == ZERO:
                return ProvedRewrite(Number(gap), f"fibonacci_{'one' if gap else 'zero'} {scope.holds(x.equals(gap))}")
            y = target + 1 if gap else target
            return (
                None if x == y else ProvedRewrite(call("fibonacci", y), f"fibonacci_same _ {scope.holds(x.equals(y))}")
            )
        low, middle, high = (x - 2, x - 1, x) if gap > 0 else (x, x + 1, x + 2)
        a, b, c = (call("fibonacci", place) for place in (low, middle, high))
        proof = scope.holds(middle.equals(low + 1) & high.equals(low + 2))
        places = " ".join(scope.terms.as_int(place) for place in (low, middle, high) if place is not x)
        return ProvedRewrite(a + b if gap > 0 else c - b, f"fibonacci_{'down' if gap > 0 else 'up'} {places} {proof}")
    return None


def _power(scope: ProofContext, base: Expr, exponent: Expr) -> ProvedRewrite | None:
    """Rewrite a power toward atoms, each a prime or an irreducible polynomial to the power of one variable."""
    form = affine(scope, exponent)
    if form == ZERO:
        return ProvedRewrite(ONE, f"power_zero {scope.holds(exponent.equals(0))}")
    if form == ONE:
        return ProvedRewrite(base, f"power_one {scope.holds(exponent.equals(1))}")
    if _holds_any(base, Call | If | Sum):
        if _holds_any(base, Sum) or _holds_any(resolved := _resolved(scope, base), Call):
            raise Stuck(f"the base {quote(unmarked(base))} is not a quotient of polynomials")
        return ProvedRewrite(resolved ** whole(exponent), f"power_base {scope.equal(base, resolved)}")
    plain = scope.simplified(base)
    if plain == ZERO:
        return ProvedRewrite(ZERO, f"power_of_zero {scope.equal(base, ZERO)} {scope.holds(exponent > 0)}")
    if plain == ONE:
        return ProvedRewrite(ONE, f"power_of_one {scope.equal(base, ONE)}")
    if plain == Number(-1):
        sign = If(call("mod", exponent, 2).equals(0), ONE, plain)
        return ProvedRewrite(sign, f"power_of_minus_one {scope.equal(base, plain)}")
    if not isinstance(form, Name) or form != exponent:
        return _split_exponent(scope, base, exponent, form)
    (first, times), *rest = _factors(scope, plain)
    if times < 0:
        other = normal(plain * first)
        proofs = f"{scope.signed(first, 'nonzero')} {scope.equal(other, base * first)}"
        return ProvedRewrite(other**exponent / first**exponent, f"power_div {proofs}")
    if rest or times > 1:
        other = normal(plain / first)
        return ProvedRewrite(first**exponent * other**exponent, f"power_mul {scope.equal(base, first * other)}")
    return None if base == first else ProvedRewrite(first**exponent, f"power_base {scope.equal(base, first)}")


def _holds_any(expr: Expr, kinds: type | UnionType) -> bool:
    return any(isinstance(part, kinds) for part in unmarked(expr).walk())


def _factors(scope: ProofContext, value: Expr) -> list[tuple[Expr, int]]:
    """Return the factors, those below the line first. Each is written so that, as a base, it is its own only factor."""
    number, polynomials = factored(value)
    if max(abs(number.numerator), number.denominator) > MAX_FACTORED:
        raise Stuck(f"the base {quote(value)} is too large")
    factors: list[tuple[Expr, int]] = []
    for polynomial, times in polynomials:
        if scope.implies(polynomial <= 0):  # 1 - p, rather than -1 times p - 1
            polynomial, number = normal(-polynomial), number * fmpq(-1) ** times
        factors.append((polynomial, times))
    for place, (polynomial, times) in enumerate(factors):
        if number < 0 and times % 2 and not scope.implies(polynomial >= 0):
            factors[place], number = (normal(-polynomial), times), -number
    for part, sign in ((number.numerator, 1), (number.denominator, -1)):
        factors += [(Number(prime), sign * times) for prime, times in fmpz(abs(part)).factor()]
    if number < 0:
        factors.append((Number(-1), 1))
    return sorted(factors, key=lambda factor: factor[1] > 0)


def _split_exponent(scope: ProofContext, base: Expr, exponent: Expr, form: Expr) -> ProvedRewrite:
    if not scope.terms.is_integer(form):
        raise Stuck(f"the exponent {quote(unmarked(exponent))} is a fraction of a variable")
    first = form.terms[0] if isinstance(form, Add) else form
    x = product_of(map(Name, first.names))
    times = constant(first / x) or 0
    rest, count = normal(form - first), Number(abs(times))
    nonzero = scope.signed(base, "nonzero")
    arguments = f"{abs(times)} {scope.terms.as_int(x)} {scope.terms.as_int(rest)} {nonzero}"
    power, other = (base ** whole(x)) ** count, base ** whole(rest)
    if times > 0:
        return ProvedRewrite(power * other, f"power_add {arguments} {scope.holds(exponent.equals(count * x + rest))}")
    return ProvedRewrite(other / power, f"power_sub {arguments} {scope.holds(rest.equals(count * x + exponent))}")


def _sum(scope: ProofContext, old: Sum, atoms: Sequence[Expr]) -> ProvedRewrite | None:
    if old in atoms:
        return None
    if scope.implies(old.high < old.low):
        return ProvedRewrite(ZERO, f"sum_empty {scope.holds(old.high < old.low)}")
    if _gap(scope, old.high, old.low) is not None:
        return _moved(scope, old, 0, 1)
    values = {known.sum: known for known in scope.sums}
    if old in values:
        return ProvedRewrite(values[old].value, values[old].proof)

    def is_alike(other: Expr) -> bool:
        return isinstance(other, Sum) and same_terms(scope, old, other)

    # A sum whose known value holds one like itself would lead back here.
    onward = (
        total for total, known in values.items() if is_alike(total) and not any(map(is_alike, known.value.walk()))
    )
    for other in (*onward, *(atom for atom in atoms if isinstance(atom, Sum) and is_alike(atom))):
        below, above = _gap(scope, old.low, other.low), _gap(scope, old.high, other.high)
        if below is None or above is None:
            continue
        if below or above:
            return _moved(scope, old, below, above)
        return ProvedRewrite(1 * other, termwise(scope, old, other))
    return None


def same_terms(scope: ProofContext, a: Sum, b: Sum) -> bool:
    return scope.simplified(a.at(Name("?")) - b.at(Name("?"))) == ZERO


def termwise(scope: ProofContext, old: Sum, other: Sum, factor: Expr = ONE) -> str:
    """Prove that old = factor * other, where both have the same limits, and the same holds of their terms."""
    limits = scope.holds(old.low.equals(other.low) & old.high.equals(other.high))
    terms = scope.for_each(old.low, old.high, lambda inner, i: inner.identity(old.at(i), factor * other.at(i)))
    return f"sum_scaled {scope.terms.rat(factor)} {scope.terms.function(other.index, other.term)} {limits} {terms}"


def _moved(scope: ProofContext, old: Sum, below: int, above: int) -> ProvedRewrite:
    """Move one limit of a sum by 1, against its excess. The sum grows first, so it never has fewer than 0 terms."""
    term, index, low, high = old.term, old.index, old.low, old.high
    if above < 0:
        proof = scope.holds((low <= high + 1) & high.equals((high + 1) - 1))
        return ProvedRewrite(Sum(term, index, low, high + 1) - old.at(whole(high + 1)), f"sum_beyond _ {proof}")
    if below > 0:
        proof = scope.holds((low - 1 <= high) & low.equals((low - 1) + 1))
        return ProvedRewrite(Sum(term, index, low - 1, high) - old.at(whole(low - 1)), f"sum_before _ {proof}")
    if above > 0:
        proof = scope.holds((low <= high) & (high - 1).equals(high - 1))
        return ProvedRewrite(Sum(term, index, low, high - 1) + old.at(whole(high)), f"sum_last _ {proof}")
    proof = scope.holds((low <= high) & (low + 1).equals(low + 1))
    return ProvedRewrite(Sum(term, index, low + 1, high) + old.at(whole(low)), f"sum_first _ {proof}")
