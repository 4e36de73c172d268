"""The law of one trial, and the means and standard errors of what it gives.

A number that a trial gives is held as `Terms`: for each outcome, a sum of products of the counters that the outcome
leaves open. A factor is a counter to a power, or the test that it has a certain value.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import sympy

from chains._api.chain import Chain
from chains._api.total import Total
from chains._scripts.limits import Limit, Unread, exact
from chains._simulation.results import cost_name


class Factor(NamedTuple):
    counter: Hashable
    power: int
    at: Any = None


Product = frozenset[Factor]
Terms = dict[Product, Any]
ONE: Product = frozenset()


def added(*sums: Terms) -> Terms:
    total: Terms = {}
    for product, factor in (item for terms in sums for item in terms.items()):
        total[product] = total[product] + factor if product in total else factor
    return {product: factor for product, factor in total.items() if type(factor) is Limit or factor != 0}


def times(left: Terms, right: Terms) -> Terms:
    return added(*(_product(p, q, a * b) for p, a in left.items() for q, b in right.items()))


def _product(left: Product, right: Product, factor: Any) -> Terms:
    merged = {one.counter: one for one in left}
    for one in right:
        if (other := merged.get(one.counter)) is None:
            merged[one.counter] = one
        elif one.power and other.power:
            merged[one.counter] = Factor(one.counter, one.power + other.power)
        elif one.power or other.power:
            merged[one.counter] = test = other if one.power else one
            factor = factor * test.at ** (one.power + other.power)
        elif one.at != other.at:
            return {}
    return {frozenset(merged.values()): factor}


@dataclass(frozen=True, eq=False)
class Outcome:
    """One ending of a turn that starts in one carried state, and leaves another."""

    start: int
    chain: Chain
    ending: Hashable
    chance: sympy.Expr
    target: int


@dataclass(frozen=True, eq=False)
class Mean:
    experiment: Experiment
    terms: dict[Outcome, Terms]
    is_seldom_reached: bool = False  # It marks an extreme that a run of so many trials may well miss.


class Experiment:
    """So many turns of a loop. `shares` has the long-run share of the turns that start in each carried state.

    Two experiments that have no `draws` in common are independent. One that `is_sparse` tallies its turns in so many
    places that none gets more than a few. `siblings` are the runs of the same loop whose results an outer one gathers.
    """

    def __init__(self, outcomes: list[Outcome], trials: int) -> None:
        self.trials, self.shares = trials, {0: sympy.S.One}
        self.draws: set[Any] = {self}
        self.is_sparse = False
        self.is_rounded = False  # Rounded floats have been added up over its turns.
        self.has_drawn_keys = False  # A tally gets its keys in the order in which they turn up.
        self.siblings: list[Experiment] = []
        self.reading: Any = None
        self.total = cache(self._total)
        self.given = cache(self._conditioned)
        self._moves: dict[int, list[tuple[int, Any]]] = defaultdict(list)
        for outcome in outcomes:
            self._moves[outcome.start].append((outcome.target, outcome.chance))
        self.is_carried = len(self._moves) > 1
        if self.is_carried:
            self.shares = {
                s: share for s, share in Chain.explore(0, self._moves.__getitem__).long_run().items() if share
            }
            if len(Chain.explore(min(self.shares), self._moves.__getitem__).states) < len(self.shares):
                raise Unread("its long run depends on how the first turns fall. Start each trial afresh")
        self.outcomes = [outcome for outcome in outcomes if outcome.start in self.shares]

    def is_repeated(self) -> bool:
        """Tell whether an outer loop has run what seems to be the same experiment again."""
        return any(o is not self and o.trials == self.trials and o._likeness == self._likeness for o in self.siblings)

    @cached_property
    def _likeness(self) -> list[Any]:
        chains = dict.fromkeys(outcome.chain for outcome in self.outcomes)
        means = [chain.total(cost).mean() for chain in chains for cost in chain.costs]
        return [*((outcome.ending, outcome.chance) for outcome in self.outcomes), *means]

    def settling_time(self) -> sympy.Expr:
        """Return the mean number of turns before the first that starts in a state of the long run."""
        if 0 in self.shares:
            return sympy.S.Zero
        moves = {state: [(to, chance, {"turns": 1}) for to, chance in row] for state, row in self._moves.items()}
        return Chain.explore(0, moves.__getitem__, until=set(self.shares)).total("turns").mean()

    def _conditioned(self, outcomes: frozenset[Outcome]) -> Chain:
        chain = next(iter(outcomes)).chain
        return chain if len(outcomes) == len(chain.absorbing) else chain.given({o.ending for o in outcomes})

    def _total(self, outcomes: frozenset[Outcome], counter: Hashable) -> Total:
        return self.given(outcomes).total(cost_name(counter))

    def _moment(self, outcomes: frozenset[Outcome], product: Product) -> sympy.Expr:
        totals = [(self.total(outcomes, one.counter), one) for one in product]
        match totals:
            case []:
                return sympy.S.One
            case [(total, one)]:
                return total.moment(one.power) if one.power else total.pmf(one.at)
            case [(first, Factor(power=1)), (second, Factor(power=1))]:
                return first.covariance(second) + first.mean() * second.mean()
        raise Unread("it needs the joint law of two counters. Work out what you want to know within the trial")

    def _by_start(self, terms: dict[Outcome, Terms]) -> dict[int, sympy.Expr]:
        """Return the mean from each carried state. Outcomes with a term in common share one solve."""
        groups = defaultdict(list)
        for outcome, sum_ in terms.items():
            for product, factor in sum_.items():
                groups[outcome.start, product, factor].append(outcome)
        means: dict[int, sympy.Expr] = defaultdict(lambda: sympy.S.Zero)
        for (start, product, factor), outcomes in groups.items():
            means[start] += factor * sum(o.chance for o in outcomes) * self._moment(frozenset(outcomes), product)
        return means

    def expected(self, terms: dict[Outcome, Terms]) -> sympy.Expr:
        return sum((self.shares[start] * mean for start, mean in self._by_start(terms).items()), sympy.S.Zero)

    def mean(self, parts: Iterable[tuple[Outcome, Terms]]) -> Limit:
        """Return the average over the trials of the sum of the parts. Their factors may be estimates themselves."""
        plain: dict[Outcome, Terms] = {}
        rest = Limit.of(0)
        for outcome, terms in parts:
            for product, factor in terms.items():
                if type(factor) is Limit:
                    rest += factor * self.mean([(outcome, {product: 1})])
                else:
                    sum_ = plain.setdefault(outcome, {})
                    sum_[product] = sum_.get(product, 0) + exact(factor)
        return Limit(self.expected(plain), {Mean(self, plain): 1}, True) + rest

    def is_constant(self, mean: Limit) -> bool:
        """Tell whether every trial gives the same, so that the mean does not depend on the draws."""
        own, *others = mean.slopes
        if others or own.experiment is not self:
            return False
        return all(added(own.terms.get(outcome, {}), {ONE: -mean.value}) == {} for outcome in self.outcomes)

    def variance(self, slopes: dict[Mean, Any]) -> sympy.Expr:
        """Return the variance of a weighted sum of means, as far as they are this experiment's."""
        terms: dict[Outcome, Terms] = {outcome: {} for outcome in self.outcomes}
        for mean, slope in slopes.items():
            for outcome, sum_ in mean.terms.items() if mean.experiment is self else ():
                terms[outcome] = added(terms[outcome], {p: _rational(slope * factor) for p, factor in sum_.items()})
        means, average = self._by_start(terms), self.expected(terms)
        lead = self._leads({start: means[start] - average for start in self.shares})
        gaps = {o: added(sum_, {ONE: lead[o.target] - lead[o.start] - average}) for o, sum_ in terms.items()}
        return self.expected({outcome: times(gap, gap) for outcome, gap in gaps.items()}) / self.trials

    def _leads(self, excess: dict[int, sympy.Expr]) -> dict[int, Any]:
        """Solve Poisson's equation: how far ahead of the average a start in each state leaves the total."""
        home = min(self.shares)
        if len(self.shares) == 1 or not any(excess.values()):
            return dict.fromkeys(self.shares, 0)

        def step(state: int) -> list:
            return [(-1 if to == home else to, chance, {"lead": excess[state]}) for to, chance in self._moves[state]]

        return dict(Chain.explore(home, step, until={-1}).total("lead").means())


def _rational(number: Any) -> sympy.Expr:
    number = exact(number)
    return number if number.is_Rational else sympy.Rational(str(number.evalf(20)))
