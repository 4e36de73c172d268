"""Random games, and their answers by routes that share nothing with the package."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

import networkx as nx
import sympy
from hypothesis import strategies as st

from chains import Chain

AMOUNTS = {
    "rising": [0, 0, 1, 2, 3, Fraction(1, 2)],
    "falling": [0, -1, -2, Fraction(-2, 3)],
    "mixed": [0, 0, 1, 2, -1, Fraction(3, 2)],
}


@dataclass
class Game:
    """moves[state] lists (target, probability, costs). The cost None counts steps."""

    moves: dict
    ends: set
    start: dict
    opening: dict = field(default_factory=lambda: {"a": 0, "b": 0})

    def chain(self):
        graph = nx.MultiDiGraph(opening_costs=self.opening)
        graph.add_nodes_from((state, {"ending": state in self.ends}) for state in self.moves)
        for state, moves in self.moves.items():
            graph.add_edges_from((state, to, {"probability": p, "costs": costs}) for to, p, costs in moves)
        return Chain.from_networkx(graph, self.start)

    def played(self, state):
        return [] if state in self.ends else self.moves[state]

    @cached_property
    def graph(self):
        return nx.DiGraph({state: [move[0] for move in self.played(state)] for state in self.moves})

    @cached_property
    def reachable(self):
        return set(self.start).union(*(nx.descendants(self.graph, state) for state in self.start))

    @cached_property
    def closed(self):
        return list(nx.attracting_components(self.graph))

    @cached_property
    def transient(self):
        return [state for state in self.moves if not any(state in part for part in self.closed)]

    @property
    def traps(self):
        return {frozenset(part) for part in self.closed if part <= self.reachable - self.ends}

    def matrix(self, weight, columns=None):
        def entry(i, j):
            return sum(p * weight(costs) for to, p, costs in self.moves[i] if to == j)

        columns = self.transient if columns is None else columns
        return sympy.Matrix(len(self.transient), len(columns), [entry(i, j) for i in self.transient for j in columns])

    @cached_property
    def fundamental(self):
        return (sympy.eye(len(self.transient)) - self.matrix(lambda _: 1)).inv()

    def solved(self, gain):
        side = [sum(p * gain(to, costs) for to, p, costs in self.moves[i]) for i in self.transient]
        values = self.fundamental * sympy.Matrix(len(side), 1, side)
        return dict.fromkeys(self.moves, sympy.S.Zero) | dict(zip(self.transient, values, strict=True))

    def from_start(self, values):
        return sum((share * values[state] for state, share in self.start.items()), sympy.S.Zero)

    def chances(self, goals):
        return self.solved(lambda to, _: int(to in goals)) | dict.fromkeys(goals, sympy.S.One)

    def remaining(self, name, order):
        """The moments of what is still to be charged, up to that order."""
        moments = [dict.fromkeys(self.moves, 1)]
        for n in range(1, order + 1):
            moments.append(
                self.solved(
                    lambda to, costs, n=n: sum(
                        sympy.binomial(n, k) * amount(costs, name) ** (n - k) * moments[k][to] for k in range(n)
                    )
                )
            )
        return moments

    def moment(self, name, order):
        opening, moments = self.opening.get(name, 0), self.remaining(name, order)
        terms = (sympy.binomial(order, k) * opening ** (order - k) * self.from_start(m) for k, m in enumerate(moments))
        return sum(terms)

    def signs(self, name, trap):
        """Which ways the total runs in a trap."""
        return {1} if name is None else {sympy.sign(amount(c, name)) for s in trap for *_, c in self.moves[s]} - {0}

    def runaway(self, name):
        return set().union(*(self.signs(name, trap) for trap in self.traps))

    def enumerated(self, name, depth, goals=None):
        """The law of the total over games of at most `depth` moves, and the probability of longer ones."""
        if goals is None:
            goals = self.ends.union(*(trap for trap in self.traps if not self.signs(name, trap)))
        law, live = defaultdict(Fraction), {(s, self.opening.get(name, 0)): p for s, p in self.start.items()}
        for _ in range(depth + 1):
            later = defaultdict(Fraction)
            for (state, total), mass in live.items():
                if state in goals:
                    law[total] += mass
                elif state in self.transient:
                    for to, p, costs in self.moves[state]:
                        later[to, total + amount(costs, name)] += mass * p
            live = later
        return dict(law), sum(live.values())

    def given(self, goals):
        """Bayes' rule, move by move."""
        h = {s: Fraction(p.p, p.q) for s, p in self.chances(goals & self.ends).items() if p}
        moves = {s: [(to, p * h[to] / h[s], c) for to, p, c in self.played(s) if to in h] for s in h}
        whole = sum(p * h.get(s, 0) for s, p in self.start.items())
        start = {s: p * h[s] / whole for s, p in self.start.items() if s in h}
        return Game(moves, goals & self.ends, start, self.opening) if start else None

    def until(self, ends):
        moves = {s: [] if s in ends else self.played(s) for s in self.moves}
        return replace(self, moves=moves, ends=ends & set(moves))

    def starting_at(self, state):
        return Game(self.moves, self.ends, {state: Fraction(1)})


def amount(costs, name):
    return 1 if name is None else costs.get(name, 0)


def total_of(chain, name):
    return chain.steps() if name is None else chain.total(name)


def shares(weights):
    return [Fraction(weight, sum(weights)) for weight in weights]


@st.composite
def games(draw, kinds=tuple(AMOUNTS), traps=True, loops=True, most=6):
    """With parallel moves and unreachable states. The last two states end the game."""
    rng = draw(st.randoms(use_true_random=True))
    size, amounts = rng.randint(1, most), AMOUNTS[rng.choice(kinds)]
    moves = {size: [], size + 1: []}
    for state in range(size):
        targets = [rng.randrange(0 if loops else state + 1, size + 2) for _ in range(rng.randint(1, 4))]
        if not traps:
            targets.append(rng.randrange(state + 1, size + 2))
        elif state and rng.random() < 0.15:
            targets = [state] * rng.randint(0, 2)
        chances = shares([rng.randint(1, 4) for _ in targets])
        moves[state] = [
            (to, p, {"a": rng.choice(amounts), "b": rng.choice(AMOUNTS["rising"])})
            for to, p in zip(targets, chances, strict=True)
        ]
    firsts = rng.sample(range(size + 2), rng.randint(2, 3)) if rng.random() < 0.4 else [0]
    start = dict(zip(firsts, shares([rng.randint(1, 3) for _ in firsts]), strict=True))
    opening = {"a": rng.choice([0, 0, 5, Fraction(-7, 4)]), "b": 0}
    return Game(dict(sorted(moves.items())), {size, size + 1}, start, opening)


def assert_agree(chain, game, names=(None, "a")):
    """The same means and variances, and the same probability of each ending."""
    for name in names:
        signs = game.runaway(name)
        if not signs:
            mean, total = game.moment(name, 1), total_of(chain, name)
            assert (total.mean(), total.variance()) == (mean, game.moment(name, 2) - mean**2)
        elif len(signs) == 1:
            assert total_of(chain, name).mean() == signs.pop() * sympy.oo
    for end in game.ends:
        assert chain.probability(end) == game.from_start(game.chances({end}))


def walk(size, start, p=Fraction(1, 2)):
    return Chain.explore(start, lambda k: [(k + 1, p), (k - 1, 1 - p)], until={0, size})


def glasses(n):
    return Chain.explore(0, lambda k: [(k + 1, Fraction(n - k, n)), (k - 1, Fraction(k, n))], until=n)


def patterns(n):
    def step(full):
        return [((*full[:i], 1 - full[i], *full[i + 1 :]), Fraction(1, n)) for i in range(n)]

    return Chain.explore((0,) * n, step, until=all)


def coupon(n, price=100):
    costs = {"coins": price}
    return Chain.explore(0, lambda k: [(k + 1, Fraction(n - k, n), costs), (k, Fraction(k, n), costs)], until=n)


def tries(p, miss=0, hit=0):
    """Repeat until a hit, of probability p."""
    return Chain.explore(0, lambda _: [(0, 1 - p, {"a": miss}), (1, p, {"a": hit})], until=1, opening_costs={"a": 0})


ODD_NAMES = ['a"b', "x\\y\\", "<b>&amp;", "$x$", "two\nlines", "🎲 é%_#", "\\input{x}", "\uffff\x1b"]


def oddly_named():
    """The first name starts the game, the fourth ends it, and the last two are a trap."""
    a, b, c, end, d, e, x, y = ODD_NAMES
    moves = {
        a: [(b, 1, {"$c_1$": 2}), (c, 2)],
        b: [(end, 1, {"$c_1$": Fraction(-1, 2)}), (end, 1), (x, 1), (a, 1)],
        **{state: [(to, 1)] for state, to in [(c, d), (d, e), (e, end), (x, y), (y, x)]},
    }
    return Chain.explore(a, moves.get, until=end, weights=True, opening_costs={"$c_1$": 5})
