"""Time best play beside its peers, in processor seconds: python tests/benchmarks/choices.py

With a number, solve only two-player Pig to that goal: python tests/benchmarks/choices.py 100
Every tool starts from the same Python function of actions, and all must give the same exact value.
"""

import gc
import resource
import sys
import time
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

from analytic import catalogue
from chains import Game, decimal

REPEATS = 3
HALF, SIXTH = Fraction(1, 2), Fraction(1, 6)


class Workload(NamedTuple):
    """The aim is the total of the cost "c" if there is no `goal`, and else the chance of ending there."""

    start: object
    actions: Callable
    maximise: bool = True
    goal: object = None
    opponent: Callable | None = None


def cards(n):
    def actions(deck):
        if deck in ("over", (0, 0)):
            return {}
        red, black = deck
        draws = [((red - 1, black), Fraction(red, red + black), {"c": 1})] if red else []
        if black:
            draws.append(((red, black - 1), Fraction(black, red + black), {"c": -1}))
        return {"stop": [("over", 1)], "draw": draws}

    return Workload((n, n), actions)


def secretary(n):
    def actions(state):
        if isinstance(state, str):
            return {}
        k, leads = state
        hire = [("best", Fraction(k, n)), ("other", Fraction(n - k, n))] if leads else [("other", 1)]
        wait = [((k + 1, True), Fraction(1, k + 1)), ((k + 1, False), Fraction(k, k + 1))]
        return {"hire": hire, "pass": wait} if k < n else {"hire": hire}

    return Workload((1, True), actions, goal="best")


def stakes(tosses):
    """The players in turn stake 1 or 2 points on a fair toss. A tie is settled by one more."""

    def actions(state):
        if isinstance(state, str):
            return {}
        done, lead = state
        if done == tosses:
            return {"end": [("win" if lead > 0 else "lose", 1)] if lead else [("win", HALF), ("lose", HALF)]}
        return {k: [((done + 1, lead + k), HALF), ((done + 1, lead - k), HALF)] for k in (1, 2)}

    return Workload((0, 0), actions, goal="win", opponent=lambda state: state[0] % 2)


def pig_in_turns(goal, turns):
    """Reach the goal alone, within so many turns."""

    def actions(state):
        if isinstance(state, str):
            return {}
        left, score, points = state
        rolls = ["win" if score + points + face >= goal else (left, score, points + face) for face in range(2, 7)]
        bust, held = ((left - 1, total, 0) if left > 1 else "lose" for total in (score, score + points))
        return {"roll": [(target, SIXTH) for target in (bust, *rolls)], "hold": [(held, 1)]}

    return Workload((turns, 0, 0), actions, goal="win")


def solitaire_pig(goal):
    """Reach the goal in the fewest turns."""

    def actions(state):
        if state == "done":
            return {}
        score, points = state
        rolls = ["done" if score + points + face >= goal else (score, points + face) for face in range(2, 7)]
        roll = [((score, 0), SIXTH, {"c": 1}), *((target, SIXTH) for target in rolls)]
        return {"roll": roll, "hold": [((score + points, 0), 1, {"c": 1})]}

    return Workload((0, 0), actions, maximise=False)


def gambler(goal):
    win, lose = Fraction(2, 5), Fraction(3, 5)
    return Workload(
        goal // 3,
        lambda k: {bet: [(k + bet, win), (k - bet, lose)] for bet in range(1, min(k, goal - k) + 1)},
        goal=goal,
    )


def slippery_grid(n):
    """Cross a square in the fewest steps, though one in five goes sideways."""
    ahead, aside = Fraction(4, 5), Fraction(1, 10)

    def actions(state):
        x, y = state

        def move(dx, dy, chance):
            return (min(max(x + dx, 0), n - 1), min(max(y + dy, 0), n - 1)), chance, {"c": 1}

        ways = () if x == y == n - 1 else ((1, 0), (0, 1), (-1, 0), (0, -1))
        return {(a, b): [move(a, b, ahead), move(b, a, aside), move(-b, -a, aside)] for a, b in ways}

    return Workload((0, 0), actions, maximise=False)


def corridor(n):
    """A fair walk with a prize at one end. Stopping pays too, and more the nearer the prize is."""

    def actions(k):
        if k in ("stopped", 0, n):
            return {}
        walk = [(k + 1, HALF, {"c": 3 * n * (k + 1 == n)}), (k - 1, HALF)]
        return {"walk": walk, "stop": [("stopped", 1, {"c": k + n // 3})]}

    return Workload(n // 2, actions)


def throws(dice):
    """Each sorted throw of so many dice, with the number of ways in which it comes."""
    return Counter(tuple(sorted(faces)) for faces in product(range(1, 7), repeat=dice))


def yahtzee(rolls):
    """One turn, for the best of chance, full house, a straight and five alike. The peer values each kept set once."""
    ways = [throws(dice) for dice in range(6)]
    chances = [[(faces, Fraction(count, 6**dice)) for faces, count in ways[dice].items()] for dice in range(6)]

    def subsets(hand):
        return {kept for size in range(6) for kept in combinations(hand, size)}

    def points(hand):
        run = max(size for size in range(6) for low in range(1, 7) if set(range(low, low + size)) <= set(hand))
        pattern = tuple(sorted(map(hand.count, set(hand))))
        return max(sum(hand), {(5,): 50, (2, 3): 25}.get(pattern, 0), {4: 30, 5: 40}.get(run, 0))

    def actions(state):
        if state == "scored":
            return {}
        left, hand = state
        if left == 0:
            return {"score": [("scored", 1, {"c": points(hand)})]}
        return {
            kept: [((left - 1, tuple(sorted(kept + faces))), p) for faces, p in chances[5 - len(kept)]]
            for kept in subsets(hand)
        }

    def by_hand(_):
        @cache
        def rolling(left, kept):
            dice = 5 - len(kept)
            total = sum(count * holding(left - 1, tuple(sorted(kept + faces))) for faces, count in ways[dice].items())
            return Fraction(total, 6**dice)

        @cache
        def holding(left, hand):
            return max(rolling(left, kept) for kept in subsets(hand)) if left else points(hand)

        return rolling(rolls, ())

    return Workload({(rolls - 1, hand): p for hand, p in chances[5]}, actions), by_hand


def shut_the_box(tiles):
    """Shut tiles that sum to the roll of two dice. The peer values each set of open tiles once."""
    rolls = [(total, Fraction(6 - abs(total - 7), 36)) for total in range(2, 13)]
    sets = [frozenset(chosen) for size in range(1, 5) for chosen in combinations(range(1, tiles + 1), size)]
    shuttable = {total: [chosen for chosen in sets if sum(chosen) == total] for total, _ in rolls}
    every = frozenset(range(1, tiles + 1))

    def actions(state):
        if state == "shut":
            return {}
        up, roll = state
        rests = {chosen: up - chosen for chosen in shuttable[roll] if chosen <= up}
        return {c: [((rest, total), p) for total, p in rolls] if rest else [("shut", 1)] for c, rest in rests.items()}

    def by_hand(_):
        @cache
        def value(up):
            best = (p * max((value(up - c) for c in shuttable[roll] if c <= up), default=0) for roll, p in rolls)
            return sum(best) if up else 1

        return value(every)

    return Workload({(every, total): p for total, p in rolls}, actions, goal="shut"), by_hand


def ours(work):
    game = Game.explore(work.start, work.actions, opponent=work.opponent)
    ask = game.maximum if work.maximise else game.minimum
    value = (ask("c") if work.goal is None else ask(event=work.goal)).value
    return Fraction(value.p, value.q)


def backward_induction(work):
    @cache
    def value(state):
        offered = work.actions(state)
        if not offered:
            return int(state == work.goal)
        best = max if work.maximise != bool(work.opponent and work.opponent(state)) else min
        return best(
            sum(move[1] * (value(move[0]) + move[2]["c"] if len(move) > 2 else value(move[0])) for move in moves)
            for moves in offered.values()
        )

    return value(work.start)


def storm(work):
    import stormpy

    number = cache(lambda top, bottom: stormpy.Rational(f"{top}/{bottom}"))
    builder = stormpy.datastructures.SparseMatrixBuilder[stormpy.Rational](0, 0, 0, False, True)
    states, index, ends, rewards = [work.start], {work.start: 0}, [], []
    rows, columns, chances, groups = [], [], [], []
    for i, state in enumerate(states):
        groups.append(len(rewards))
        offered = work.actions(state)
        if not offered and work.goal in (None, state):
            ends.append(i)
        for moves in offered.values() or [[(state, 1)]]:
            row, reward = {}, 0
            for move in moves:
                j = index.setdefault(move[0], len(states))
                if j == len(states):
                    states.append(move[0])
                row[j] = row[j] + move[1] if j in row else move[1]
                if len(move) > 2:
                    reward += move[1] * move[2]["c"]
            for j in sorted(row):
                rows.append(len(rewards))
                columns.append(j)
                chances.append(number(*row[j].as_integer_ratio()))
            rewards.append(number(*reward.as_integer_ratio()))
    builder.add_next_values(rows, columns, chances, groups)
    labels = stormpy.models.StateLabeling(len(states))
    for name, members in (("init", [0]), ("end", ends)):
        labels.add_label(name)
        for i in members:
            labels.add_label_to_state(name, i)
    costs = {"c": stormpy.models.SparseRewardModel[stormpy.Rational](None, rewards)}
    parts = stormpy.models.SparseModelComponents[stormpy.Rational](builder.build(), labels, costs)
    model = stormpy.models.SparseMdp[stormpy.Rational](parts)
    question = f'{"R" if work.goal is None else "P"}{"max" if work.maximise else "min"}=? [F "end"]'
    environment = stormpy.environments.exact()
    result = stormpy.model_checking(
        model, stormpy.parse_property(question), only_initial_states=True, environment=environment
    )
    return Fraction(str(result.get_value(0)))


PEERS = {backward_induction: "backward induction", storm: "exact Storm"}
WORKLOADS = {
    "52 red and black cards": (cards(26), backward_induction),
    "400 red and black cards": (cards(200), backward_induction),
    "The secretary problem, n = 2,000": (secretary(2000), backward_induction),
    "100 tosses for stakes of 1 or 2, two players": (stakes(100), backward_induction),
    "Pig to 100 within 10 turns": (pig_in_turns(100, 10), backward_induction),
    "The best turn of Yahtzee": yahtzee(3),
    "Shut the box with 12 tiles": shut_the_box(12),
    "Pig to 100 in the fewest turns": (solitaire_pig(100), storm),
    "Any bet, up to 200 coins": (gambler(200), storm),
    "A slippery grid, 20 by 20": (slippery_grid(20), storm),
    "When to stop in a corridor of 3,000": (corridor(3000), storm),
}


def timed(solve, work):
    gc.collect()
    began = time.process_time()
    return solve(work), time.process_time() - began


def beside_peers():
    sys.setrecursionlimit(100_000)
    ours(slippery_grid(21)), storm(gambler(4))  # imports are not timed
    print("| Game | chains | Peer | Its time | Lead |\n|---|---|---|---|---|")
    for name, (work, peer) in WORKLOADS.items():
        runs = [(timed(ours, work), timed(peer, work)) for _ in range(REPEATS)]
        assert len({value for pair in runs for value, _ in pair}) == 1, name
        own, other = (min(seconds for _, seconds in column) for column in zip(*runs, strict=True))
        print(
            f"| {name} | {own:.2g} | {PEERS.get(peer, 'recursion by hand')} | {other:.2g} | {other / own:.2g}× |",
            flush=True,
        )


def pig(goal):
    began = time.process_time()
    game = catalogue.load("pig").game(goal)
    print(f"Pig to {goal}: {len(game.states):,} states, explored in {time.process_time() - began:.1f} s", flush=True)
    value = game.maximum(event="win").value
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{decimal(value)}, {value.q.bit_length():,} bits: {time.process_time() - began:.1f} s in all, {peak:.2f} GB")


if __name__ == "__main__":
    if sys.argv[1:]:
        pig(int(sys.argv[1]))
    else:
        beside_peers()
        pig(50)
