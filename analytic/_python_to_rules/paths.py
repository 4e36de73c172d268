"""The ways through a piece of code: the conditions that select each, and the chance of its draws.

A draw is an interval, and a comparison cuts it in two. Unless the reading is `literal`, the cut is taken to fall
inside the interval. Where it does not, some move of the rules has a negative probability, or their sum is above 1,
and no proof accepts either.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import sympy

from analytic._python_to_rules.algebra import (
    Expr,
    both,
    cancelled,
    compared,
    constant,
    division,
    is_polynomial,
    is_whole,
    linear,
    negated,
    tidy,
)
from analytic._python_to_rules.containers import Kind, Member, Ranked
from analytic._python_to_rules.values import Range, Span, Unit, Unreadable
from analytic._quantity.examples import Undecided, example
from chains import ChainError
from chains._base.deadline import check_time
from chains._expressions import tree
from chains._expressions.parser import condition_tree
from chains._expressions.to_sympy import as_sympy

MAX_PATHS = 400
Outcome = TypeVar("Outcome")


@dataclass
class Setting:
    """The parameters, and the range in which the function is read. Real ones are added as they are met.

    `assumed_whole` has the names that the reading may have relied on to be integers. The `legend` says what the
    variables are of the rules that were last written.
    """

    integers: tuple[str, ...]
    assume: Expr
    literal: bool
    reals: list[str] = field(default_factory=list)
    taken: set[str] = field(default_factory=set)
    assumed_whole: set[str] = field(default_factory=set)
    legend: str = ""
    _possible: dict[Expr, bool] = field(default_factory=dict)

    def is_whole(self, number: Expr) -> bool:
        self.assumed_whole |= number.names
        return is_whole(number, self.reals)

    def fresh(self, wanted: str, also: Iterable[str] = ()) -> str:
        """Return a name of the notation that nothing else has."""
        try:
            condition_tree(f"{wanted} == 0", [wanted])
        except ChainError:
            wanted = "x"
        return tree.fresh_name(
            wanted if wanted[0].isalpha() else "x", {*self.integers, *self.reals, *self.taken, *also}
        )

    def is_possible(self, conditions: Iterable[Expr]) -> bool:
        """Tell whether the conditions may all hold. The answer is False only if they certainly cannot."""
        condition = both([self.assume, *conditions])
        if isinstance(condition, tree.Truth):
            return condition.value
        self.assumed_whole |= condition.names
        if condition not in self._possible:
            self._possible[condition] = self._has_example(condition)
        return self._possible[condition]

    def _has_example(self, condition: Expr) -> bool:
        names = sorted(condition.names)
        integers = tuple(sympy.Symbol(name) for name in names if name not in self.reals)
        reals = tuple(sympy.Symbol(name) for name in names if name in self.reals)
        try:
            return example(as_sympy(condition), integers, reals) is not None
        except Undecided:
            return True


class Path:
    """One way through the code. It is found by running the code again, with the `script` of options to take.

    Of the pool it knows the `members` that were met, the count of each of the `kinds`, the `ranks` of the items of a
    shuffled range, and the number and the value that a loop over the pool has `visited` in this turn.
    """

    def __init__(self, setting: Setting, script: list[list[int]], outer: Path | None) -> None:
        self.setting, self._script, self._passed = setting, script, 0
        self.known: list[Expr] = [*outer.known, *outer.conditions] if outer else []
        self.conditions: list[Expr] = []
        self.has_drawn = False
        self.members: list[Member] = [*outer.members] if outer else []
        self.kinds: dict[Kind, Expr] = outer.kinds if outer else {}
        self.ranks: dict[Ranked, Expr] | None = outer.ranks if outer else None
        self.visited: tuple[Expr, Member] | None = outer.visited if outer else None
        self._is_sure = True
        self._weights: list[Expr] = []
        self._shares: list[Expr] = []
        self.indices: dict[str, tuple[Expr, Expr, Expr]] = {}
        self._outer_indices: set[str] = outer.drawn_names() if outer else set()
        self._rounded: set[object] = set()
        self._units: dict[object, tuple[Expr, Expr]] = {}

    def drawn_names(self) -> set[str]:
        """Return the names of the draws on this path and on those around it."""
        return {*self._outer_indices, *self.indices}

    def _fork(self, count: int) -> int:
        if self._passed == len(self._script):
            self._script.append([0, count])
        self._passed += 1
        return self._script[self._passed - 1][0]

    def is_possible(self, condition: Expr) -> bool:
        """Tell whether a condition may hold on this path, without deciding it."""
        ranges = [(tree.Name(name), first, last) for name, (first, last, _) in self.indices.items()]
        bounds = [(first <= index) & (index <= last) for index, first, last in ranges]
        return self.setting.is_possible([*self.known, *self.conditions, *bounds, condition])

    def decide(self, condition: Expr) -> bool:
        if isinstance(condition, tree.Truth):
            return condition.value
        sides = [(True, condition), (False, negated(condition))]
        open_sides = [side for side in sides if self.setting.is_possible([*self.known, *self.conditions, side[1]])]
        if len(open_sides) == 1:
            return open_sides[0][0]
        holds, chosen = sides[self._fork(2)]
        self.conditions.append(chosen)
        return holds

    def choose(self, cases: Sequence[Expr]) -> int:
        """Return which of some conditions holds, of which exactly one does."""
        possible = [k for k, case in enumerate(cases) if self.is_possible(case)] or [0]
        chosen = possible[self._fork(len(possible))]
        if cases[chosen] != tree.TRUE and cases[chosen] not in self.conditions:
            self.conditions.append(cases[chosen])
        return chosen

    def require(self, condition: Expr) -> None:
        """Add a condition without which Python would fail. No move applies there, so a proof must rule that out."""
        if self.setting.is_possible([*self.known, *self.conditions, negated(condition)]):
            self.conditions.append(condition)

    def pick(self, weights: Sequence[Expr]) -> int:
        self.has_drawn = True
        total = tidy(tree.sum_of(weights))
        self.require(compared(">", total, tree.ZERO))
        chosen = self._fork(len(weights))
        self._is_sure &= not self.is_possible(compared("<", weights[chosen], tree.ZERO))
        if is_polynomial(total) and is_polynomial(weights[chosen]):
            self._shares += [weights[chosen] / total] if constant(total - weights[chosen]) != 0 else []
        else:
            self._weights.append(tidy(weights[chosen] / total))
        return chosen

    def index(self, wanted: str, first: Expr, last: Expr) -> tree.Name:
        """Draw a whole number evenly from a range."""
        if not self.setting.is_whole(first + last):
            raise Unreadable("the bounds of this draw are not plainly whole numbers")
        self.has_drawn = True
        self.require(compared("<=", first, last))
        self.indices[name := self.setting.fresh(wanted, self.drawn_names())] = first, last, tidy(last - first + 1)
        return tree.Name(name)

    def binomial(self, wanted: str, trials: Expr, success: Expr, failure: Expr) -> tree.Name:
        """Draw the number of successes in independent trials."""
        count, self._is_sure = self.index(wanted, tree.ZERO, trials), False
        self.indices[count.name] = tree.ZERO, trials, tree.ONE
        self._weights.append(tree.call("binomial", trials, count) * success**count * failure ** (trials - count))
        return count

    def divided(self, number: Expr, by: int) -> tuple[Expr, int] | None:
        """Return the quotient and the remainder, if the remainder is fixed once that of the latest draw is chosen."""
        number = self.pinned(number)
        name = None if division(number, by) else self._latest(number)
        if name and division(number - tree.Name(name), by):
            *ends, size = self.indices[name]
            low, high = (division(self.pinned(end), by) for end in ends)
            if low and high and size.names:
                rest, block = self._fork(by), tree.Name(self.setting.fresh(name, self.drawn_names()))
                value, indices = tidy(by * block + rest), list(self.indices.items())
                blocks = tidy(low[0] + int(rest < low[1])), tidy(high[0] - int(rest > high[1])), tree.ONE
                indices.insert(list(self.indices).index(name), (block.name, blocks))
                self.indices = dict(indices) | {name: (value, value, size)}
        return division(self.pinned(number), by)

    def unit(self) -> Unit:
        self.has_drawn, self._units[draw := object()] = True, (tree.ZERO, tree.ONE)
        return Unit(draw)

    def whole_parts(self, draw: Unit) -> Span:
        """Return the range of the whole part of `random() * n`, if that is all that is ever asked of the draw."""
        if self._interval(draw) != (tree.ZERO, tree.ONE) or draw.shift != tree.ZERO:
            raise Unreadable("a continuous draw is rounded. Draw the whole number with randint")
        self._rounded.add(draw.identity)
        return Span(tree.ZERO, tidy(draw.scale - 1))

    def _interval(self, draw: Unit) -> tuple[Expr, Expr]:
        if draw.identity not in self._units or draw.identity in self._rounded:
            raise Unreadable("a continuous draw is used again after rounding, or in a loop of varying length")
        return self._units[draw.identity]

    def is_below(self, draw: Unit, bound: Expr) -> bool:
        rising = self.decide(compared(">", draw.scale, tree.ZERO))
        cut, (low, high) = tidy((bound - draw.shift) / draw.scale), self._interval(draw)
        if compared("<=", cut, low) == tree.TRUE or compared(">=", cut, high) == tree.TRUE:
            return (compared(">=", cut, high) == tree.TRUE) == rising
        if self.setting.literal and (self.decide(compared("<=", cut, low)) or self.decide(compared(">=", cut, high))):
            return (not self.decide(compared("<=", cut, low))) == rising
        below, self._is_sure = self._fork(2) == 0, False
        self._units[draw.identity] = (low, cut) if below else (cut, high)
        return below == rising

    def compare(self, relation: str, left: Expr, right: Expr) -> Expr:
        """Return a comparison. If it bounds its latest index, that index's range is cut, and the result is known."""
        left, right = self.pinned(left), self.pinned(right)
        gap = left - right
        name = self._latest(gap)
        form = None if name is None or self.setting.literal else linear(gap, name)
        if name is None or not form or constant(form[0]) not in (1, -1) or not self.setting.is_whole(form[1]):
            return compared(relation, left, right)
        slope = constant(form[0])
        root, holds = tidy(form[1] * -slope), tree.RELATIONS[relation]
        first, last, size = self.indices[name]
        below, at, above = (holds(slope * side, 0) for side in (-1, 0, 1))
        if compared("<", root, first) == tree.TRUE or compared(">", root, last) == tree.TRUE:
            return tree.Truth(above if compared("<", root, first) == tree.TRUE else below)
        if below == above:
            pieces = [(root, root, at), (first, root - 1, below), (root + 1, last, above)]
        else:
            edge = root if at == below else root - 1
            pieces = [(first, edge, below), (edge + 1, last, above)]
        pieces = [piece for piece in pieces if constant(piece[1] - piece[0]) != -1]
        first, last, result = pieces[self._fork(len(pieces))]
        self.indices[name], self._is_sure = (tidy(first), tidy(last), size), False
        return tree.Truth(result)

    def _latest(self, expr: Expr) -> str | None:
        return next((name for name in reversed(self.indices) if name in expr.names), None)

    def pinned(self, expr: Expr) -> Expr:
        """Return the expression with the value put in for each index that has only one left."""
        for name, (first, last, _) in reversed(self.indices.items()):
            if name in expr.names and constant(last - first) == 0:
                expr = tidy(expr.substituted({name: first}))
        return expr

    def move(self, effects: dict[Any, Expr]) -> PathMove:
        """Return the move that this path makes. An index that nothing depends on is only counted."""
        effects = {key: self.pinned(effect) for key, effect in effects.items()}
        when = self.pinned(both(self.conditions))
        # Shares may be cancelled, since the move applies only where each total is positive.
        share = tidy(self._shares[0]) if len(self._shares) == 1 else cancelled(tree.product_of(self._shares))
        lengths = [high - low for low, high in self._units.values()]
        factors = [self.pinned(factor) for factor in (share, *self._weights, *lengths)]
        ranges: list[Range] = []
        for name, bounds in reversed(self.indices.items()):
            first, last, size = map(self.pinned, bounds)
            users = [when, *effects.values(), *factors, *(end for _, *ends in ranges for end in ends)]
            if any(name in user.names for user in users):
                ranges.insert(0, (name, first, last))
                factors.append(1 / size)
            elif constant(last - first + 1 - size) != 0:
                factors.append(tidy(last - first + 1) / size)
        return PathMove(tidy(tree.product_of(map(tidy, factors))), when, tuple(ranges), effects, self._is_sure)

    def inputs(self) -> frozenset[str]:
        """Return the names on which the path's conditions and chances depend."""
        bounds = [end for ends in (*self.indices.values(), *self._units.values()) for end in ends]
        return frozenset().union(*(part.names for part in (*self.conditions, *self._weights, *self._shares, *bounds)))


@dataclass(frozen=True)
class PathMove:
    probability: Expr
    when: Expr
    ranges: tuple[Range, ...]
    effects: dict[Any, Expr]
    is_sure: bool = False
    """Whether the probability is known not to be negative, in any state that the game reaches."""


def every_path(setting: Setting, run: Callable[[Path], Outcome], outer: Path | None) -> Iterator[tuple[Path, Outcome]]:
    script: list[list[int]] = []
    for _ in range(MAX_PATHS):
        check_time()
        path = Path(setting, script, outer)
        yield path, run(path)
        while script and script[-1][0] + 1 == script[-1][1]:
            script.pop()
        if not script:
            return
        script[-1][0] += 1
    raise Unreadable(f"there are more than {MAX_PATHS} ways through one move")
