"""Follow the certificate's argument that two expressions are equal. Both must already be known to have values."""

from collections.abc import Callable, Iterator

from analytic._checker import laws
from analytic._checker.certificate import (
    Argument,
    Arithmetic,
    Cancel,
    Cases,
    Residues,
    Rewrite,
    Rewriting,
    Substitution,
)
from analytic._checker.facts import Facts
from analytic._checker.normal_form import normal, numerator
from analytic._checker.steps import Step, Unchecked, collected_steps, quote
from chains._expressions.tree import TRUE, ZERO, Add, Call, Compare, Expr, If, Name, Sum, all_of, call, sum_of


def require_equal(facts: Facts, left: Expr, *terms: Expr) -> Step:
    """Require that `left` is the sum of the terms, which are kept apart so that a page can show them."""
    equation = Compare("==", left, Add(terms or (ZERO,)))
    try:
        return _follow(facts, equation, facts.argue(facts, equation))
    except Unchecked as failure:
        if failure.witness is not None and not facts.fails_at(equation, failure.witness):
            failure.witness = None  # it is in other variables, or shows only that the argument is wrong
        raise


def _follow(facts: Facts, equation: Expr, argument: Argument) -> Step:
    left, right = equation.parts
    with collected_steps() as steps:
        match argument:
            case Cancel():
                if normal(left - right) != ZERO:
                    raise Unchecked(f"{quote(equation)} does not cancel")
            case Arithmetic():
                facts.require(numerator(left - right).equals(0), f"{quote(equation)} does not follow")
            case Rewriting(rewrites, then):
                changed = equation
                for rewrite in rewrites:
                    changed = rewritten(facts, changed, rewrite)
                _follow(facts, changed, then)
            case Cases(condition, then, otherwise):
                facts.require_condition(condition)
                _follow(facts.also(condition), equation, then)
                _follow(facts.also(~condition), equation, otherwise)
            case Substitution(name, value, then):
                facts.require_number(Name(name), value)
                facts.require(Name(name).equals(value))
                _follow(facts.at({name: value}), equation.substituted({name: value}), then)
            case Residues(name, cases) if name in facts.integers and cases:
                for residue, case in enumerate(cases):
                    values = {name: len(cases) * Name(name) + residue}
                    _follow(facts.at(values), equation.substituted(values), case)
            case _:
                raise Unchecked("this is no argument")
    return facts.step(type(argument).__name__.lower(), equation, steps)


def rewritten(facts: Facts, expr: Expr, rewrite: Rewrite) -> Expr:
    """Return the expression after a rewrite. Only exposed parts change, since those alone are known to have values."""
    old, law = rewrite.old, SUM_LAWS.get(rewrite.law) or laws.LAWS.get(rewrite.law)
    with collected_steps() as steps:
        new = law(facts, old, *rewrite.hints) if law and old in exposed(expr) else None
    if new is None:
        raise Unchecked(f"the law {rewrite.law} does not apply to {quote(old)}")
    facts.step(rewrite.law, old.equals(new), steps)
    return _replaced(expr, old, new)


def termwise(facts: Facts, old: Expr, factor: Expr, other: Expr) -> Expr | None:
    """Write a sum as a multiple of another, which it is if each of its terms is."""
    if not isinstance(old, Sum) or not isinstance(other, Sum):
        return None
    facts.require_number(factor, other)
    facts.require(old.low.equals(other.low) & old.high.equals(other.high))
    inside, index = facts.inside(old)
    require_equal(inside, old.at(index), factor * other.at(index))
    return factor * other


def binomial_theorem(facts: Facts, old: Expr, a: Expr, b: Expr, *weights: Expr) -> Expr | None:
    """Sum C(n, j) a^j b^(n - j) C(j, r) over j, to C(n, r) a^r (a + b)^(n - r). Weight r multiplies that."""
    if not isinstance(old, Sum):
        return None
    n = old.high
    facts.require_number(a, b)
    _require_weighted(facts, old, lambda j: call("binomial", n, j) * a**j * b ** (n - j), weights)
    return sum_of(
        If(n >= r, weight * call("binomial", n, r) * a**r * (a + b) ** (n - r), ZERO)
        for r, weight in enumerate(weights)
    )


def vandermonde(facts: Facts, old: Expr, a: Expr, b: Expr, *weights: Expr) -> Expr | None:
    """Sum C(a, j) C(b, n - j) C(j, r) over j, to C(a, r) C(a + b - r, n - r). Weight r multiplies that."""
    if not isinstance(old, Sum):
        return None
    n = old.high
    facts.require_whole(a, b)
    facts.require((a >= 0) & (b >= 0))
    _require_weighted(facts, old, lambda j: call("binomial", a, j) * call("binomial", b, n - j), weights)
    return sum_of(
        weight * call("binomial", a, r) * call("binomial", a + b - r, n - r) for r, weight in enumerate(weights)
    )


def _require_weighted(facts: Facts, total: Sum, plain: Callable[[Expr], Expr], weights: tuple[Expr, ...]) -> None:
    """Require that the sum runs from 0, and its term is the plain one times the weighted C(j, 0), C(j, 1), ..."""
    facts.require_number(*weights)
    facts.require(total.low.equals(0) & (total.high >= 0))
    inside, j = facts.inside(total)
    polynomial = sum_of(weight * call("binomial", j, r) for r, weight in enumerate(weights))
    require_equal(inside, total.at(j), plain(j) * polynomial)


def thinning(facts: Facts, old: Expr, chance: Expr, counts_down: Expr, plain: Expr, weights: Expr) -> Expr | None:
    """If n things are each kept with some chance, and m are kept, the mean of C(m, r) is C(n, r) chance^r.

    The sum is the mean of `plain` plus each term of `weights` times its C(m, r). Its index is m, or else n - m.
    """
    if not isinstance(old, Sum) or not isinstance(weights, Sum):
        return None
    n = old.high
    facts.require_number(chance, plain, weights)
    facts.require(old.low.equals(0) & (n >= 0) & (weights.low >= 0))
    inside, j = facts.inside(old)
    m, r = n - j if counts_down == TRUE else j, inside.inside(weights)[1]

    def weighted(term: Expr) -> Expr:
        return plain + Sum(weights.at(r) * term, r.name, weights.low, weights.high)

    law = call("binomial", n, j) * chance**m * (1 - chance) ** (n - m)
    require_equal(inside, old.at(j), law * weighted(call("binomial", m, r)))
    return weighted(call("binomial", n, r) * chance**r)


def telescoping(facts: Facts, old: Expr, partial: Expr, *others: Expr) -> Expr | None:
    """A sum telescopes once multiples of others over its range are added. `others` has a factor, then a sum, and so on.

    `partial`, in the sum's own index, is the total of the terms up to that one.
    """
    pairs = [
        (factor, total) for factor, total in zip(others[::2], others[1::2], strict=False) if isinstance(total, Sum)
    ]
    if not isinstance(old, Sum):
        return None
    facts.require_number(*others)
    facts.require(all_of([old.low <= old.high, *(old.low.equals(s.low) & old.high.equals(s.high) for _, s in pairs)]))
    inside, j = facts.inside(old)
    upto = Sum(partial, old.index, old.low, old.high).at
    inside.require_number(upto(j))
    terms = [old.at(j), *(factor * total.at(j) for factor, total in pairs)]
    require_equal(inside, upto(j) - If(j > old.low, upto(j - 1), ZERO), *terms)
    return upto(old.high) - sum_of(factor * total for factor, total in pairs)


SUM_LAWS: dict[str, Callable[..., Expr | None]] = {
    law.__name__: law for law in (termwise, binomial_theorem, vandermonde, thinning, telescoping)
}
"""Like those of `laws`, but each rests on an identity between terms."""


def exposed(expr: Expr) -> Iterator[Expr]:
    """Yield the parts that have a value wherever the whole has one, outermost first."""
    yield expr
    for part in () if isinstance(expr, If) else (expr.low, expr.high) if isinstance(expr, Sum) else expr.parts:
        yield from exposed(part)


def branching(expr: Expr) -> Expr | None:
    """Return the first exposed `if`, minimum, maximum or absolute value."""
    for part in exposed(expr):
        if isinstance(part, If) or (isinstance(part, Call) and part.function in ("min", "max", "abs")):
            return part
    return None


def _replaced(expr: Expr, old: Expr, new: Expr) -> Expr:
    if expr == old:
        return new
    if isinstance(expr, If) or not old.names <= expr.names:
        return expr
    if isinstance(expr, Sum):
        return Sum(expr.term, expr.index, _replaced(expr.low, old, new), _replaced(expr.high, old, new))
    return expr.mapped(lambda part: _replaced(part, old, new))
