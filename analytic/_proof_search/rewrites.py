"""Choose the laws that bring an expression to common atoms, so that an identity cancels.

Functions whose arguments differ by a constant are all written through the lowest of them, sums through the limits that
they share, and powers through irreducible bases.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import permutations

import sympy

from analytic._certificates.views import replaced, tree_of, trees_of
from analytic._checker.certificate import Rewrite
from analytic._checker.facts import Facts
from analytic._checker.identities import exposed, rewritten
from analytic._checker.normal_form import constant, factored, nesting, normal
from analytic._checker.smt import binomial_polynomial, is_whole
from analytic._checker.steps import Unchecked
from analytic._proof_search.diagonals import Diagonal
from analytic._proof_search.gosper import joint_partial_sums
from analytic._proof_search.named_sums import named_sum, thinned_sum
from chains import ChainError
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Add,
    Call,
    Div,
    Expr,
    If,
    Mul,
    Name,
    Number,
    Pow,
    Sum,
    call,
    fresh_name,
    product_of,
    sum_of,
)
from chains._numbers.convert import to_sympy

MINUS_ONE = Number(-1)
MAX_LOWERINGS = 8


def monomials(polynomial: Expr) -> Iterator[tuple[int, Expr]]:
    """Yield the coefficient and the rest of each term of a normal form that has no denominator."""
    for term in polynomial.terms if isinstance(polynomial, Add) else (polynomial,):
        first, *rest = term.factors if isinstance(term, Mul) else (term,)
        yield (int(first.value), product_of(rest)) if isinstance(first, Number) else (1, term)


def over_a_number(expr: Expr) -> tuple[Expr, int] | None:
    """Return the expression as a polynomial and a whole denominator, if it is such a quotient."""
    form = normal(expr)
    if not isinstance(form, Div):
        return None if isinstance(form, Number) else (form, 1)
    return (form.top, int(form.bottom.value)) if isinstance(form.bottom, Number) else None


class Rewriter:
    """A rewriter applies the checker's laws. `expr` is what the `rewrites` so far have led to."""

    def __init__(self, facts: Facts, expr: Expr) -> None:
        self.facts, self.expr = facts, expr
        self.rewrites: list[Rewrite] = []

    def apply(self, law: str, old: Expr, *hints: Expr) -> bool:
        """Apply a law if it applies, and tell whether it did."""
        with suppress(Unchecked):
            self.expr = rewritten(self.facts, self.expr, rewrite := Rewrite(law, old, hints))
            self.rewrites.append(rewrite)
            return True
        return False

    def parts(self, wanted: Callable[[Expr], bool]) -> list[Expr]:
        """Return the wanted parts that cancelling does not already make numbers."""
        found = dict.fromkeys(filter(wanted, exposed(self.expr)))
        return [part for part in found if not isinstance(normal(part), Number)]

    def calls(self, *functions: str) -> list[Call]:
        return [p for p in self.parts(lambda p: isinstance(p, Call)) if isinstance(p, Call) and p.function in functions]

    def powers(self) -> list[Pow]:
        found = self.parts(lambda part: isinstance(part, Pow) and bool(normal(part.exponent).names))
        return [power for power in found if isinstance(power, Pow)]

    def sums(self, depth: int) -> list[Sum]:
        return [p for p in self.parts(lambda p: isinstance(p, Sum)) if isinstance(p, Sum) and nesting(p) == depth]

    def simplify(self) -> Expr:
        for depth in range(nesting(self.expr), 0, -1):  # the terms of a sum may reveal shallower ones
            self._align_sums(depth)
        self._reduce_floors()
        for binomial in self.calls("binomial"):
            self._expand_binomial(binomial)
        self._absorb()
        for lucas in self.calls("lucas"):
            self.apply("definition", lucas)
        for function in ("factorial", "harmonic", "fibonacci"):
            self._shift(function)
        for power in self.powers():
            self._split_base(power)
        for power in self.powers():
            self._split_exponent(power)
        return self.expr

    def _reduce_floors(self) -> None:
        """Turn ceilings and remainders into floors, and move whole terms out of them."""
        count = -1
        while count < len(self.rewrites):
            count = len(self.rewrites)
            for rounded in self.calls("ceil", "mod"):
                self.apply("definition", rounded)
            for floor in self.calls("floor"):
                top, bottom = over_a_number(floor.arguments[0]) or (ZERO, 1)
                terms = [(c // bottom, x) for c, x in monomials(top) if is_whole(x, self.facts.integers)]
                if (part := sum_of(product_of([Number(c), x]) for c, x in terms if c)) != ZERO:
                    self.apply("whole_part", floor, part)

    def _expand_binomial(self, binomial: Call) -> None:
        n, k = binomial.arguments
        if binomial_polynomial(n, k) is not None and self.facts.implies(n >= 0):
            self.apply("polynomial", binomial)
            return
        inside = (k >= 0) & (k <= n)
        holds = TRUE if self.facts.implies(inside) else FALSE if self.facts.implies(~inside) else None
        if holds is not None and self.apply("definition", binomial):
            for choice in self.parts(lambda part: isinstance(part, If) and part.condition == inside):
                self.apply("branch", choice, holds)

    def _absorb(self) -> None:
        """Write binomials that may be outside their range through one neighbour, which saves the cases."""
        members = [binomial.arguments for binomial in self.calls("binomial")]
        for n, k in members:
            peers = [(top, bottom) for top, bottom in members if _is_near(top, n) and _is_near(bottom, k)]
            top, bottom = _furthest(n, [top for top, _ in peers], 1), _furthest(k, [bottom for _, bottom in peers], -1)
            if constant(top - n) or constant(k - bottom):
                self.apply("absorption", call("binomial", n, k), top, bottom)

    def _shift(self, function: str) -> None:
        members = self.calls(function)
        for member in members:
            peers = [other.arguments[0] for other in members if other.arguments[1:] == member.arguments[1:]]
            lowest = _furthest(member.arguments[0], peers, -1)
            if (constant(member.arguments[0] - lowest) or 0) > (1 if function == "fibonacci" else 0):
                self.apply("shift", member, lowest)

    def _split_base(self, power: Pow) -> None:
        if not self.facts.implies(power.base.differs(0)):
            if self.facts.implies(power.base.equals(0)):
                self.apply("zero_base", power)
            return
        scale, polynomials = factored(power.base)
        factors = []
        for polynomial, times in polynomials:
            if self.facts.implies(polynomial <= 0):  # 1 - p rather than p - 1, which would bring in (-1)^n
                polynomial, scale = normal(-polynomial), scale * (-1) ** (times % 2)
            factors.append(polynomial**times)
        factors += [Number(p) ** int(times) for p, times in sympy.factorrat(to_sympy(scale), limit=10**5).items()]
        if factors != [normal(power.base) ** 1] or (normal(power.base) == MINUS_ONE != power.base):
            self.apply("split_base", power, *factors)

    def _split_exponent(self, power: Pow) -> None:
        exponent = normal(power.exponent)
        if not is_whole(exponent, self.facts.integers) or not self.facts.implies(power.base.differs(0)):
            return
        terms = list(monomials(exponent))
        if power.base == MINUS_ONE:  # an even exponent is kept in one piece, whose sign is then known
            odd = [(1, x) for c, x in terms if c % 2]
            even = normal(exponent - sum_of(x for _, x in odd))
            self.apply("split_exponent", power, *(Number(c) * x for c, x in [*odd, (1, even)]))
            if even.names and self.apply("definition", MINUS_ONE**even):
                self._reduce_floors()
        elif terms != [(1, exponent)]:
            self.apply("split_exponent", power, *(Number(c) * x for c, x in terms))

    def _align_sums(self, depth: int) -> None:
        for total in self.sums(depth):
            self._unroll(total)
        if depth == 1:
            self._lower_diagonals()
        for total in self.sums(depth):
            self._evaluate_by_name(total)
        if len(self.sums(depth)) > 1:
            for total in self.sums(depth):
                self._take_out_factor(total)
        for family in self._families(depth):
            for total, first, second in permutations(family[:6], 3):
                if (
                    _is_near(total.low, first.low)
                    and _is_near(first.high, second.low)
                    and _is_near(second.high, total.high)
                ):
                    self.apply("cut", total, first.high)
        for family in self._families(depth):
            if not self._move_limits(family, 1):
                self._move_limits(family, -1)

    def _unroll(self, total: Sum) -> None:
        if constant(total.high - total.low) is not None and self.apply("limits", total, total.low, total.low - 1):
            self.apply("empty", replace(total, high=total.low - 1))
        elif self.facts.implies(total.high < total.low):
            self.apply("empty", total)

    def _evaluate_by_name(self, total: Sum) -> None:
        """Evaluate a sum by a named law, once it has taken in any end terms that it lacks."""
        tops = [p.arguments[0] for p in total.term.walk() if isinstance(p, Call) and p.function == "binomial"]
        if not tops or not _is_near(total.low, ZERO):
            return
        index = fresh_name(total.index, self.facts.names)
        for high in dict.fromkeys([total.high, *(top for top in tops if _is_near(top, total.high))]):
            with suppress(Unchecked, ChainError):
                series = as_sympy(total.at(Name(index))), sympy.Symbol(index), as_sympy(high)
                found = named_sum(*series)
                if not (hints := (found.a, found.b, *found.weights) if found else thinned_sum(*series)):
                    continue
                is_whole_row = normal(total.low) == ZERO and high == total.high
                if is_whole_row or (found and self.apply("limits", total, ZERO, high)):
                    row = total if is_whole_row else replace(total, low=ZERO, high=high)
                    self.apply(found.law if found else "thinning", row, *trees_of(hints))
                return

    def _lower_diagonals(self) -> None:
        """Write sums along Pascal's triangle by their recurrence, the latest first, until it relates none of them."""
        for _ in range(MAX_LOWERINGS):
            found = {}
            for total in self.sums(1):
                index = sympy.Symbol(fresh_name(total.index, self.facts.names))
                with suppress(Unchecked, ChainError):
                    if normal(total.low) == ZERO and (line := Diagonal.of(as_sympy(total.at(Name(index.name))), index)):
                        found[total] = line
            late = [
                (int(gap), total)
                for total, line in found.items()
                for other in found.values()
                if line[1:3] == other[1:3] and (gap := line.top - other.top).is_Integer and gap > line.slope
            ]
            if not late or not self._lower(total := max(late, key=lambda pair: pair[0])[1], found[total]):
                return

    def _lower(self, total: Sum, line: Diagonal) -> bool:
        first, second = (
            Sum(tree_of(line.term(rows)), line.index.name, total.low, total.high) for rows in (1, 1 + line.slope)
        )
        partial = tree_of(line.leftover).substituted({line.index.name: Name(total.index)})
        return self.apply("telescoping", total, partial, MINUS_ONE, first, tree_of(-line.ratio), second)

    def telescope_together(self) -> bool:
        """Evaluate sums over one range whose terms together telescope, and tell whether there were such."""
        totals, (left, right) = self.sums(1), self.expr.parts
        if len({(normal(total.low), normal(total.high)) for total in totals}) != 1:
            count = len(self.rewrites)
            are_near = all(_is_near(s.low, totals[0].low) and _is_near(s.high, totals[0].high) for s in totals)
            return are_near and self._move_limits(totals, 1) and len(self.rewrites) > count
        totals = list({normal(total): total for total in reversed(totals)}.values())
        with suppress(Unchecked, ChainError):
            factors = [_coefficient(normal(left - right), normal(total)) for total in totals]
            pairs = [(factor, total) for factor, total in zip(factors, totals, strict=True) if factor != ZERO]
            pairs.sort(key=lambda pair: not self.facts.implies(pair[0].differs(0)))
            if not pairs or any(nesting(factor) for factor, _ in pairs) or pairs[0][1].index in self.facts.names:
                return False
            (scale, first), *rest = pairs
            rest = [(normal(factor / scale), total) for factor, total in rest]
            index = Name(first.index)
            terms = [as_sympy(first.term), *(as_sympy(factor * total.at(index)) for factor, total in rest)]
            for partial in joint_partial_sums(terms, as_sympy(index), as_sympy(first.low)):
                if self.apply("telescoping", first, tree_of(partial), *(part for pair in rest for part in pair)):
                    return True
        return False

    def _take_out_factor(self, total: Sum) -> None:
        """Take a constant factor out of a sum. sympy also puts what is left in one form, however it was written."""
        index = fresh_name(total.index, self.facts.names)
        with suppress(Unchecked, ChainError):
            term = as_sympy(total.at(Name(index)))
            term = sympy.Mul(*(sympy.expand_power_exp(part, deep=False) for part in sympy.Mul.make_args(term)))
            factor, rest = term.as_independent(sympy.Symbol(index), as_Add=False)
            if any(power.base.has(sympy.Symbol(index)) and not power.exp.is_number for power in rest.atoms(sympy.Pow)):
                # So (k/n)^r and k k^(r - 1) both become multiples of k^r.
                scale, rest = sympy.expand_power_base(rest, force=True).as_independent(
                    sympy.Symbol(index), as_Add=False
                )
                factor, rest = factor * scale, sympy.powsimp(rest, combine="exp")
            other = Sum(tree_of(rest), index, total.low, total.high)
            if normal(other) != normal(total) and not self.apply("termwise", total, tree_of(factor), other):
                self.apply("termwise", total, ONE, replace(other, term=tree_of(factor * rest)))

    def _families(self, depth: int) -> list[list[Sum]]:
        """Return the sums, grouped by their terms."""
        families = defaultdict(list)
        for total in self.sums(depth):
            families[normal(total.at(Name("#")))].append(total)
        return list(families.values())

    def _move_limits(self, family: list[Sum], inward: int) -> bool:
        """Move all the sums or none to the range that they share, or cover if `inward` is -1, and tell which it was."""
        expr, count = self.expr, len(self.rewrites)
        for total in family:
            low = _furthest(total.low, [other.low for other in family], inward)
            high = _furthest(total.high, [other.high for other in family], -inward)
            if (constant(low - total.low) or constant(high - total.high)) and not self.apply(
                "limits", total, low, high
            ):
                self.expr, self.rewrites = expr, self.rewrites[:count]
                return False
        return True


def _coefficient(form: Expr, atom: Expr) -> Expr:
    """Return the coefficient of an atom in a normal form that is linear in it."""
    return normal(replaced(form, atom, ONE) - replaced(form, atom, ZERO))


def _is_near(a: Expr, b: Expr) -> bool:
    return constant(a - b) is not None


def _furthest(place: Expr, others: list[Expr], direction: int) -> Expr:
    """Return the furthest place in this direction, among those that differ from the given one by a constant."""
    near = [other for other in others if _is_near(other, place)]
    return max(near, key=lambda other: direction * (constant(other - place) or 0))


def cancelled(facts: Facts, expr: Expr) -> Expr:
    """Return the normal form, once all these laws are used."""
    return normal(Rewriter(facts, expr).simplify())
