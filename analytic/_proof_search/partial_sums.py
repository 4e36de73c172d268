"""Propose formulas for the partial sums of a term."""

from collections.abc import Iterator

import sympy
from sympy.concrete.gosper import gosper_term
from sympy.logic.boolalg import Boolean

from analytic._certificates.views import SympyFacts
from analytic._checker.facts import Facts
from analytic._guess.atoms import fresh_index
from analytic._proof_search.gosper import partial_fractions, partial_sums
from analytic._proof_search.guessing import closed_form
from analytic._proof_search.neatening import collected
from chains._expressions.forms import parts_of
from chains._numbers.sympy_functions import Remainder

MAX_CUTS = 4
MAX_CLASSES = 6


def partial_sum(
    inside: SympyFacts, term: sympy.Expr, index: sympy.Symbol, low: sympy.Expr, effort: int
) -> sympy.Expr | None:
    """Guess a closed form for the sum of the terms up to `index`. Factors without the index are set aside first."""
    running = sympy.Dummy("running")
    factor, rest = term.as_independent(index, as_Add=False)
    if rest == 1 or term == 0:
        return term * (index - low + 1)
    if (found := _by_distance(inside, rest, index, low, effort)) is not None:
        return factor * found
    found = closed_form(sympy.Sum(rest.xreplace({index: running}), (running, low, index)), inside, effort, index)
    return None if found is None or found.has(sympy.Sum) else factor * found


def rational_partial_sum(
    inside: SympyFacts, term: sympy.Expr, index: sympy.Symbol, low: sympy.Expr
) -> sympy.Expr | None:
    """Return the partial sums of a rational term in harmonic numbers, if its poles are whole numbers out of range."""
    if not term.is_rational_function():
        return None
    total, running = sympy.S.Zero, sympy.Dummy()
    for factor, part in partial_fractions(term, index):
        base, power = part.as_base_exp()
        if part.is_polynomial(index):
            total += factor * sympy.factor(sympy.summation(part.xreplace({index: running}), (running, low, index)))
            continue
        way = base.diff(index)
        if way not in (1, -1) or not base.free_symbols <= inside.integers:
            return None
        if inside.implies(base <= -1):
            base, way, factor = -base, -way, factor * (-1) ** power
        elif not inside.implies(base >= 1):
            return None
        first = base.xreplace({index: low})
        most, least = (base, first) if way == 1 else (first, base)
        total += factor * (sympy.harmonic(most, -power) - sympy.harmonic(least - 1, -power))
    return collected(total)


def _by_distance(
    inside: SympyFacts, term: sympy.Expr, index: sympy.Symbol, low: sympy.Expr, effort: int
) -> sympy.Expr | None:
    """Guess the partial sums in one variable, if the term depends only on the way still to go, as H(n - j) does."""
    others, m = sorted(term.free_symbols & inside.integers - {index}, key=str), sympy.Symbol("_distance")
    if any(index in inner.variables for inner in term.atoms(sympy.Sum)):
        return None
    if len(others) != 1 or (plain := term.xreplace({index: others[0] - m})).has(others[0]):
        return None
    least = next((c for c in (2, 1, 0) if inside.implies(others[0] - index >= c)), None)
    if least is None:
        return None
    line = SympyFacts(Facts(frozenset([m.name]), inside.inert.reals)).also(
        m >= least, *(h for h in inside.hypotheses if h.has(*inside.reals))
    )
    total = closed_form(sympy.Sum(plain.xreplace({m: index}), (index, least, m)), line, 3 * effort)
    if total is None or total.has(sympy.Sum):
        return None
    return total.xreplace({m: others[0] - low}) - (total - plain).xreplace({m: others[0] - index})


def partial_sum_in_pieces(
    inside: SympyFacts, term: sympy.Expr, index: sympy.Symbol, low: sympy.Expr, effort: int
) -> sympy.Expr | None:
    """Guess the partial sums of a term with cases, such as faces below and above a mark, stretch by stretch."""
    term = term.replace(lambda part: isinstance(part, sympy.Lt | sympy.Le | sympy.Gt | sympy.Ge), _by_arguments)
    term = term.replace(lambda part: isinstance(part, sympy.Min | sympy.Max | sympy.Abs) and part.has(index), _as_cases)
    for test in sorted(term.atoms(sympy.Rel), key=str):  # such as that of the last move
        if not test.has(index) and test.free_symbols <= inside.integers:
            sides = [
                partial_sum_in_pieces(inside.also(side), term.xreplace({test: side == test}), index, low, effort)
                for side in (test, ~test)
                if not inside.implies(~side)
            ]
            if None in sides or not sides:
                return None
            return sympy.Piecewise((sides[0], test), (sides[-1], True))
    cuts = list(dict.fromkeys(cut for test in sorted(term.atoms(sympy.Rel), key=str) for cut in cuts_of(test, index)))
    if len(cuts) > MAX_CUTS:
        return None
    total = sympy.S.Zero
    for facts, firsts, lasts in _stretches(inside, index, cuts, [low], []):
        first = _greatest(inside, firsts)
        if cuts and facts.implies(sympy.Eq(index, first)):
            piece = facts.decided(term).xreplace({index: first})
        else:
            piece = _plain_sum(facts, facts.decided(term), index, first, effort)
        if piece is None:
            return None
        last = sympy.Min(index, *lasts, evaluate=False) if lasts else index
        reached = sympy.And(*(first <= end for end in (index, *lasts) if not inside.implies(first <= end)))
        total += sympy.Piecewise((piece.xreplace({index: last}), reached), (0, True))
    return total


def _by_arguments(test: sympy.Rel) -> Boolean:
    """Return max(x, j) <= k as x <= k and j <= k, and so on, which makes fewer stretches."""
    for turned in (test, test.reversed):
        if isinstance(turned.lhs, sympy.Min | sympy.Max):
            needs_all = isinstance(turned.lhs, sympy.Max) == (turned.lts == turned.lhs)
            return (sympy.And if needs_all else sympy.Or)(*(turned.func(x, turned.rhs) for x in turned.lhs.args))
    return test


def _as_cases(expr: sympy.Expr) -> sympy.Expr:
    first, *rest = expr.args
    other = expr.func(*rest) if rest else -first
    return sympy.Piecewise((first, first <= other if isinstance(expr, sympy.Min) else first >= other), (other, True))


def cuts_of(test: Boolean, index: sympy.Symbol) -> list[sympy.Expr]:
    """Return the values of the index after which a comparison may change."""
    form = sympy.expand(test.lhs - test.rhs)
    slope = form.coeff(index)
    if slope not in (1, -1) or (root := sympy.expand(index - form / slope)).has(index):
        return []
    if test.rel_op in ("==", "!="):
        return [root - 1, root]
    return [root - 1] if (test.rel_op in ("<", ">=")) == (slope == 1) else [root]


def _stretches(
    facts: SympyFacts, index: sympy.Symbol, cuts: list[sympy.Expr], firsts: list[sympy.Expr], lasts: list[sympy.Expr]
) -> Iterator[tuple[SympyFacts, list[sympy.Expr], list[sympy.Expr]]]:
    if not cuts:
        yield facts, firsts, lasts
        return
    cut, *rest = cuts
    if facts.implies(index <= cut) or facts.implies(index > cut):
        yield from _stretches(facts, index, rest, firsts, lasts)
    else:
        yield from _stretches(facts.also(index <= cut), index, rest, firsts, [*lasts, cut])
        yield from _stretches(facts.also(index > cut), index, rest, [*firsts, cut + 1], lasts)


def _greatest(facts: SympyFacts, values: list[sympy.Expr]) -> sympy.Expr:
    greatest = (value for value in values if facts.implies(sympy.And(*(value >= other for other in values))))
    return next(greatest, None) or sympy.Max(*values)


def _plain_sum(
    facts: SympyFacts, term: sympy.Expr, index: sympy.Symbol, low: sympy.Expr, effort: int
) -> sympy.Expr | None:
    """Return the partial sums of a term without cases. Polynomials and geometric terms need no guessing."""
    factor, rest = term.as_independent(index, as_Add=False)
    plain, others = sympy.S.Zero, sympy.S.Zero
    for part in sympy.Add.make_args(sympy.expand_mul(rest)) if term != 0 else ():
        scale, varying = part.as_independent(index, as_Add=False)
        if varying.is_polynomial(index):
            running = sympy.Dummy()
            plain += scale * sympy.factor(sympy.summation(varying.xreplace({index: running}), (running, low, index)))
        elif varying.is_Pow and not varying.base.has(index) and (ratio := gosper_term(varying, index)) is not None:
            plain += scale * ((ratio * varying).xreplace({index: index + 1}) - (ratio * varying).xreplace({index: low}))
        elif (by_parts := _by_parts(varying, index, low)) is not None:
            plain += scale * by_parts
        else:
            others += part
    if others != 0 and (whole := partial_sum(facts, term, index, low, effort)) is not None:
        return whole
    return factor * plain if others == 0 else None


def _by_parts(total: sympy.Expr, index: sympy.Symbol, low: sympy.Expr) -> sympy.Expr | None:
    """Return the partial sums of a sum that has the index in one limit alone, by summation by parts."""
    if not isinstance(total, sympy.Sum):
        return None
    term, k, first, last = parts_of(total)
    if term.has(index) or first.has(index) == last.has(index):
        return None
    growth = sympy.expand(last - first).coeff(index)
    if growth not in (1, -1):
        return None
    weighted = sympy.Sum(k * term, (k, first, last))
    moment = weighted - first * total if first.has(index) else last * total - weighted
    # Each sum is taken only at places where it is known to have a value.
    if growth == 1:
        return moment + total - moment.xreplace({index: low})
    return moment.xreplace({index: low - 1}) - moment


def partial_sum_by_residues(
    facts: SympyFacts, term: sympy.Expr, index: sympy.Symbol, low: sympy.Expr, high: sympy.Expr
) -> sympy.Expr | None:
    """Return the partial sums of a term that depends on a remainder, as a walk's return does, class by class."""
    moduli = [part.args[1] for part in term.atoms(Remainder) if part.has(index)]
    if not moduli or not low.is_Integer or not all(modulus.is_Integer for modulus in moduli):
        return None
    modulus, j, partial = int(sympy.lcm_list(moduli)), fresh_index(term, index, high), sympy.S.Zero
    for first in range(low, low + modulus) if modulus <= MAX_CLASSES else ():
        inside = facts.for_all(j).also(j >= 0, first + modulus * j <= high)
        plain = inside.decided(term.xreplace({index: first + modulus * j}))
        plain = plain.replace(sympy.binomial, lambda n, k: sympy.binomial(n.expand(), k.expand(), evaluate=False))
        if plain.has(sympy.Piecewise, Remainder):
            return None
        if plain != 0:
            last, found = sympy.floor((index - first) / modulus), partial_sums(plain, sympy.S.One, j, sympy.S.Zero)
            closed = found[0].xreplace({j: last}) if found else sympy.Sum(plain, (j, 0, last))
            partial += closed if first == low else sympy.Piecewise((closed, index >= first), (0, True))
    return partial if partial != 0 else None
