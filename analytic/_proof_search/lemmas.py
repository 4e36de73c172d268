"""Propose lemmas that evaluate the sums in an answer: telescoping, induction, or pairing with the mirror image.

Gosper's and Zeilberger's algorithms propose the first two. A term that needs several inductions is split into partial
fractions.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import fields
from itertools import accumulate, islice, product
from typing import Any

import sympy

from analytic._certificates.views import SympyFacts, tree_of
from analytic._checker import sums
from analytic._checker.certificate import Induction, Lemma, Pairing, Telescoping
from analytic._checker.steps import Unchecked
from analytic._checker.sums import Evaluated
from analytic._formula.hypergeometric import term_ratio
from analytic._formula.tidy import tidy
from analytic._guess.atoms import fresh_index
from analytic._guess.fit import ONE, Data, fit, fit_columns, monomials
from analytic._proof_search import gosper
from analytic._proof_search.budget import Budget
from analytic._proof_search.diagonals import Diagonal
from analytic._proof_search.guessing import closed_form, domain_of
from analytic._proof_search.named_sums import named_sum
from analytic._proof_search.partial_sums import (
    partial_sum,
    partial_sum_by_residues,
    partial_sum_in_pieces,
    rational_partial_sum,
)
from analytic._proof_search.rewrites import cancelled
from analytic._quantity.domain import Domain
from chains import ChainError
from chains._expressions.evaluate import compiled
from chains._expressions.forms import Conditional, parts_of
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import ZERO, Expr, Sum
from chains._numbers.sympy_functions import Remainder

MAX_LEMMAS = 8
MAX_COEFFICIENT = 10**12
EDGE = 2
"""How many terms at each end of a sum may break its pattern."""
_CASES = (sympy.Piecewise, Conditional)
_STEPPED = (*_CASES, sympy.floor, sympy.ceiling, Remainder, sympy.Min, sympy.Max, sympy.Abs)


def find_lemmas(
    facts: SympyFacts, expr: Expr, settled: set[sympy.Sum], budget: Budget, expected: sympy.Expr | None = None
) -> list[Evaluated]:
    """Rewrite each sum, outermost first. Those in `settled`, and those that a lemma brings, are left.

    If the whole is `expected` to have some value, that of its only sum need not be guessed, and a sum that one of the
    checker's laws evaluates needs no lemma.
    """
    lemmas: list[Evaluated] = []
    settled = set(map(_unnamed, settled))
    while len(lemmas) < MAX_LEMMAS and not budget.spent:
        rest = sums.with_lemmas(expr, lemmas)
        open_sums = [s for s in _closed_sums(facts, rest) if _unnamed(s) not in settled]
        open_sums = [s for s in open_sums if expected is None or not lemmas or not _is_named(s)]
        if not open_sums:
            break
        settled.add(_unnamed(open_sums[0]))
        is_alone = expected is not None and not expected.has(sympy.Sum) and len(as_sympy(rest).atoms(sympy.Sum)) == 1
        value = _solved_for(open_sums[0], as_sympy(rest), expected) if is_alone else None
        for lemma in _proposals(facts, open_sums[0], value):
            with suppress(Unchecked):
                lemmas.append(_checked(facts, lemma, rest))
                brought = sympy.S(lemma.value).atoms(sympy.Sum) if isinstance(lemma, Induction) else ()
                settled.update(map(_unnamed, brought))
                break
            if budget.spent:
                break
        else:
            lemmas += [] if value is None else _by_partial_fractions(facts, open_sums[0], rest, budget)
    return lemmas


def _unnamed(total: sympy.Sum) -> tuple[sympy.Expr, ...]:
    """Return the parts of a sum, which do not depend on the name of its index."""
    term, index, low, high = parts_of(total)
    return term.xreplace({index: sympy.Symbol("_index")}), low, high


def _is_named(total: sympy.Sum) -> bool:
    term, index, low, high = parts_of(total)
    return low == 0 and named_sum(term, index, high) is not None


def _checked(facts: SympyFacts, lemma: Lemma, about: Expr) -> Evaluated:
    """Check a lemma whose fields are sympy. Its sum is taken as it stands in `about`, since sympy may reshape it."""
    parts: dict[str, Any] = {
        f.name: (str if f.type == "str" else tree_of)(getattr(lemma, f.name)) for f in fields(lemma)
    }
    written = (part for part in about.walk() if isinstance(part, Sum) and as_sympy(part) == lemma.sum)
    parts["sum"] = next(written, parts["sum"])
    return sums.check_lemma(facts.inert, type(lemma)(**parts))


def _by_partial_fractions(facts: SympyFacts, total: sympy.Sum, about: Expr, budget: Budget) -> list[Evaluated]:
    """Return lemmas that split a sum into simpler ones and close each of those, or else none."""
    term, index, _, _ = parts_of(total)
    if len(parts := gosper.partial_fractions(term, index)) < 2:
        return []
    with suppress(Unchecked):
        split = _checked(facts, _split(facts, total, parts), about)
        closing = find_lemmas(facts, split.value, set(), budget)
        if not _closed_sums(facts, sums.with_lemmas(split.value, closing)):
            return [split, *closing]
    return []


def _split(facts: SympyFacts, total: sympy.Sum, parts: Iterable[tuple[sympy.Expr, sympy.Expr]]) -> Telescoping:
    """Return the lemma that sums each part alone, times its factor. A part with cases is summed in stretches."""
    _, index, low, high = parts_of(total)
    running, inside = fresh_index(total, index), facts.between(index, low, high)

    def partial(part: sympy.Expr) -> sympy.Expr:
        closed = partial_sum_in_pieces(inside, part, index, low, 40) if part.has(*_CASES) else None
        return sympy.Sum(part.xreplace({index: running}), (running, low, index)) if closed is None else closed

    return Telescoping(total, sympy.Add(*(factor * partial(part) for factor, part in parts)))


def _linear_parts(term: sympy.Expr, index: sympy.Symbol) -> list[tuple[sympy.Expr, sympy.Expr]]:
    """Return factors without the index and parts with it, whose products add up to the term."""
    if isinstance(term, sympy.Piecewise) and term.args[-1].cond == sympy.true and (usual := term.args[-1].expr) != 0:
        extra = sympy.Piecewise(*((sympy.factor_terms(value - usual), when) for value, when in term.args))
        return [*_linear_parts(usual, index), (sympy.S.One, extra)]
    factors: dict[sympy.Expr, sympy.Expr] = defaultdict(lambda: sympy.S.Zero)
    for pieces in product(*(sympy.Add.make_args(f) if f.has(index) else [f] for f in sympy.Mul.make_args(term))):
        factor, part = sympy.Mul(*pieces).as_independent(index, as_Add=False)
        factors[part] += factor
    return [(factor, part) for part, factor in factors.items()]


def bridging_lemma(facts: SympyFacts, formula: Expr, answer: Expr, budget: Budget) -> Evaluated | None:
    """Return a lemma that gives a sum of the formula through the other sums of the answer, if the two are equal."""
    own = set(_closed_sums(facts, answer))
    for total in (total for total in _closed_sums(facts, formula) if own and total not in own):
        if (value := _solved_for(total, as_sympy(formula), as_sympy(answer))) is not None:
            for lemma in budget.limiting(_inductions(facts, total, value)):
                with suppress(Unchecked):
                    return _checked(facts, lemma, formula)
    return None


def _solved_for(total: sympy.Sum, expr: sympy.Expr, value: sympy.Expr) -> sympy.Expr | None:
    """Return what the sum must be for an expression that is linear in it to have this value."""
    mark = sympy.Dummy()
    marked = expr.xreplace({total: mark})
    if marked.has(*_STEPPED) or value.has(*_STEPPED) or (slope := marked.diff(mark)) == 0 or slope.has(mark):
        return None
    return (value - marked.xreplace({mark: 0})) / slope


def _closed_sums(facts: SympyFacts, expr: Expr) -> list[sympy.Sum]:
    found = [as_sympy(part) for part in expr.walk() if isinstance(part, Sum) and part.names <= facts.inert.names]
    return [total for total in found if isinstance(total, sympy.Sum) and not _is_short(total)]


def _is_short(total: sympy.Sum) -> bool:
    _, _, low, high = parts_of(total)
    return bool(sympy.expand(high - low).is_Integer)


def _proposals(facts: SympyFacts, total: sympy.Sum, value: sympy.Expr | None) -> Iterator[Any]:
    """Yield lemmas with sympy in their fields. `value` is what the sum is thought to be."""
    term, index, low, high = parts_of(total)
    inside = facts.between(index, low, high)
    if value is None and Diagonal.of(term, index):  # It stands for powers of irrational numbers.
        return
    if not term.has(index):
        yield Telescoping(total, term * (index - low + 1))
    elif any(inner.has(index) for inner in term.atoms(sympy.Sum)):
        pair = term + term.xreplace({index: low + high - index})
        if (weight := closed_form(pair / pair.xreplace({index: low}), inside, 40, index)) is not None:
            yield Pairing(total, weight)
    elif term.has(sympy.Sum, *_STEPPED):
        is_polynomial = not term.has(sympy.Sum, sympy.binomial, sympy.factorial)
        if is_polynomial and (partial := _stepped_partial(facts, total)) is not None:
            yield Telescoping(total, partial)
        if (partial := partial_sum_by_residues(facts, term, index, low, high)) is not None:
            yield Telescoping(total, partial)
        if (parts := _linear_parts(term, index))[1:]:
            yield _split(facts, total, parts)
    if found := gosper.partial_sums(term, ONE, index, low):
        yield Telescoping(total, found[0])
        if (partial := _with_even_odds(term, index, low, found[0])) is not None:
            yield Telescoping(total, partial)
    if (partial := rational_partial_sum(inside, term, index, low)) is not None:
        yield Telescoping(total, partial)
    is_decided = _is_for_gosper(term, index)
    partial = None if is_decided else partial_sum(inside, term, index, low, 40)
    if partial is not None:
        yield Telescoping(total, partial)
    value = closed_form(total, facts) if value is None else value
    if value is None:  # then its partial sums have no formula either
        return
    yield from _inductions(facts, total, value)
    if partial is None and not is_decided and (harder := partial_sum(inside, term, index, low, 130)) is not None:
        yield Telescoping(total, harder)


def _with_even_odds(term: sympy.Expr, k: sympy.Symbol, low: sympy.Expr, partial: sympy.Expr) -> sympy.Expr | None:
    """Return the partial sums of a geometric series with a case for the ratio 1, at which they divide by 0."""
    plain = sympy.Mul(*(factor for factor in sympy.Mul.make_args(term) if factor.is_polynomial(k)))
    ratio = term_ratio(term / plain, k)
    if ratio is None or not ratio.free_symbols or ratio.has(k):
        return None
    even = gosper.partial_sums(plain * (term / plain).xreplace({k: low}), ONE, k, low)
    return even and sympy.Piecewise((even[0], sympy.Eq(*sympy.fraction(ratio))), (partial, True))


def _inductions(facts: SympyFacts, total: sympy.Sum, value: sympy.Expr) -> Iterator[Induction]:
    """Yield inductions by Zeilberger's algorithm, or with a recurrence read from the value and fitted partial sums."""
    term, index, low, high = parts_of(total)
    for n in sorted(high.free_symbols, key=str) if not _is_zero(facts, value - total) else ():
        bounds = [b for fact in facts.hypotheses if getattr(fact, "gts", None) == n for b in (fact.lts + 1, fact.lts)]
        first = next((bound for bound in bounds if facts.implies(n >= bound)), None)
        if first is None or low.has(n):
            continue
        inside = facts.between(index, low, high)
        growth, free = term_ratio(term, n), sympy.Dummy()
        if growth is not None and (found := gosper.partial_sums(term, growth - free, index, low, free)):
            yield Induction(total, value, n, first, found[1], found[0])
        for ratio in _ratios(facts, value, n):
            difference = term.xreplace({n: n + 1}) - ratio * term
            if (partial := _multiple_of_term(inside, difference, total)) is not None:
                yield Induction(total, value, n, first, ratio, partial)


def _ratios(facts: SympyFacts, value: sympy.Expr, n: sympy.Symbol) -> list[sympy.Expr]:
    """Return how each part of the value grows with n, apart from its sums and harmonic numbers."""
    ratios = []
    for part in sympy.Add.make_args(sympy.expand_mul(value)):
        factor = part.as_independent(sympy.Sum, sympy.harmonic, as_Add=False)[0]
        with suppress(Unchecked, ChainError):
            ratio = as_sympy(cancelled(facts.inert, tree_of(factor.xreplace({n: n + 1}) / factor)))
            if ratio.is_rational_function():
                ratios.append(tidy(sympy.factor(ratio), dict.fromkeys(map(str, value.free_symbols), 100)))
    return list(dict.fromkeys([*ratios, ONE]))


def _multiple_of_term(inside: SympyFacts, difference: sympy.Expr, total: sympy.Sum) -> sympy.Expr | None:
    """Return the partial sums of `difference` as a rational multiple of the sum's term, plus a rational function."""
    term, index, low, _ = parts_of(total)
    if _is_zero(inside, difference):
        return sympy.S.Zero
    domain = domain_of(inside, [*sorted(total.free_symbols, key=str), index])
    if not domain.reals and not term.has(sympy.Sum):
        with suppress(ChainError):
            found = fit(_partial_data(domain, difference, low, 120), [ONE, term], spare=8)
            # Points on a grid allow chance fits. Their coefficients are huge, and would keep the checker busy.
            if found and all(abs(c.p) < MAX_COEFFICIENT for c in found.raw().atoms(sympy.Rational)):
                return tidy(
                    found.raw(), domain.values(max(islice(domain.points(), 40), key=lambda p: (len(set(p)), min(p))))
                )
    return None if _is_for_gosper(term, index) else partial_sum(inside, difference, index, low, 75)


def _is_for_gosper(term: sympy.Expr, index: sympy.Symbol) -> bool:
    """Tell whether no guess can beat Gosper's algorithm. For a rational term one can, by harmonic numbers."""
    return not term.is_rational_function(index) and term_ratio(term, index) is not None


def _is_zero(facts: SympyFacts, expr: sympy.Expr) -> bool:
    try:
        return cancelled(facts.inert, tree_of(expr)) == ZERO
    except (Unchecked, ChainError):
        return False


def _partial_data(domain: Domain, term: sympy.Expr, low: sympy.Expr, count: int) -> Data:
    """Return the partial sums of a term at some points. Its index is the last variable of the domain."""
    values = {}
    for point in islice(domain.points(), count):
        at = domain.values(point)
        values[point] = sum(compiled(term)(at | {domain.names[-1]: k}) for k in range(compiled(low)(at), point[-1] + 1))
    return Data(domain.integers, values)


def _stepped_partial(facts: SympyFacts, total: sympy.Sum) -> sympy.Expr | None:
    """Guess partial sums of floors and cases, as a polynomial with periodic coefficients, corrected at the ends."""
    term, index, low, high = parts_of(total)
    domain = domain_of(facts, sorted(total.free_symbols, key=str))
    if domain.reals or not domain.integers:
        return None
    sums_at = {}
    for point in islice((p for shell in domain.shells(8) for p in shell[:: len(shell) // 6 + 1]), 30):
        values = domain.values(point)
        indices = range(compiled(low)(values), compiled(high)(values) + 1)
        running = accumulate(compiled(term)(values | {index.name: k}) for k in indices)
        sums_at[point] = dict(zip(indices, running, strict=True))
    inner = {(*point, k): row[k] for point, row in sums_at.items() for k in list(row)[EDGE:-EDGE][:30]}
    partial = _periodic_polynomial(Data((*domain.integers, index), inner))
    if partial is None:
        return None
    for end in [*(low + i for i in range(EDGE)), *(high - i for i in range(EDGE))]:
        at_end = compiled(partial.xreplace({index: end}))
        gaps = {
            p: row[compiled(end)(domain.values(p))] - at_end(domain.values(p))
            for p, row in sums_at.items()
            if len(row) > 2 * EDGE
        }
        gap = _periodic_polynomial(Data(domain.integers, gaps))
        if gap is None:
            return None
        partial += sympy.Piecewise((gap, sympy.Eq(index, end)), (0, True))
    return partial


def _periodic_polynomial(data: Data) -> sympy.Expr | None:
    *sizes, x = data.variables
    for moduli, degree in ((m, d) for m in ((), (2,), (3,), (2, 4), (2, 3, 6)) for d in (2, 3)):
        forms = [(form, m) for m in moduli for form in (*sizes, x, *(x + c * s for s in sizes for c in range(1, m)))]
        atoms = [Remainder(form + j, m) for form, m in forms for j in range(m - 1)]
        above = [(ONE, k) for k in monomials(len(data.variables), degree)]
        above += [(atom, k) for k in monomials(len(data.variables), degree - 1) for atom in atoms]
        if len(above) + 8 < len(data) and (found := fit_columns(data, above, above[:1])):
            return found.raw()
    return None
