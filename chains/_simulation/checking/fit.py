"""Refuse a graph that games played by CPython do not fit.

There are two tests, and neither is statistical, so a right law passes both whatever is drawn. The same draws must
give the same result in the graph. And the games that gave a result must not be likelier, together, than the graph
lets that result be. The second needs no matching of draws, so it holds for any way of making the graph smaller.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from fractions import Fraction
from typing import Any, NoReturn

import sympy

from chains._base.deadline import check_time
from chains._base.errors import ChainError
from chains._documents.names import printable, quoted
from chains._numbers.ratio import Ratio
from chains._simulation.checking.cpython import Dealer, PlayedGame, SymbolValues
from chains._simulation.checking.follower import DrawsDiffer, Follower
from chains._simulation.results import WHOLE, Counted, Fields
from chains._simulation.running.costs import Charging
from chains._simulation.running.graph import Ending, Graph

LEAST_WORK, MOST_WORK, SHARE = 60, 2000, 0.05
"""The games make about this many draws and moves, and between those bounds this share of the moves explored."""
LONGEST_GAME = 300
"""However little work is due, a game may make this many draws."""
EDGES_A_MOVE = 5
ROUNDING = 1e-7

Chargings = Mapping[Hashable, Charging]


def check_fit(graph: Graph, chargings: Chargings, call: tuple[Callable[..., Any], tuple, dict], name: str) -> None:
    world = graph.machine.world
    table, work = Dealer(world, call), min(LEAST_WORK + SHARE * graph.moves, MOST_WORK)
    follower, chances = Follower(graph, chargings, table.samples), defaultdict[Hashable, float](float)
    problem = None
    while not problem and not table.is_exhausted and table.work + follower.work < work:
        check_time()
        if (game := table.play(max(work, LONGEST_GAME))) is None:
            continue
        if game.error is not None:
            problem = f"a game raises {type(game.error).__name__}: {printable(str(game.error)).rstrip('.')}"
        else:
            chances[game.result] += game.chance
            problem = _difference(game, follower, table.samples)
    if not problem and not table.samples:
        problem = _excess(chances, graph, chargings, EDGES_A_MOVE * work)
    if problem and _are_chances(graph, table.samples):
        _refuse(name, problem)


def _refuse(name: str, problem: str) -> NoReturn:
    raise ChainError(
        f"{name} was not read rightly: when Python itself plays it, {problem}. No law is given, since it would be "
        "wrong. Write the function more plainly, or give its moves to Chain.explore."
    )


def _are_chances(graph: Graph, samples: SymbolValues) -> bool:
    """Tell whether the law holds at the values that the symbols were given."""
    symbolic = {chance for edges in graph.edges for _, chance, _ in edges if type(chance) is Ratio}
    return all(type(number := samples.number(chance)) is Fraction and number > 0 for chance in symbolic)


def _difference(game: PlayedGame, follower: Follower, samples: SymbolValues) -> str | None:
    try:
        found = follower.follow(game.outcomes)
    except DrawsDiffer:
        return "a game makes other draws than were expected"
    if found is None or _agree(expected := _filled(*found), game.result, samples):
        return None
    return f"a game returns {quoted(game.result)}, where {quoted(expected)} was expected"


def _filled(label: Hashable, costs: Mapping[Hashable, Any]) -> Hashable:
    """Return the result at an ending, with the costs in the places of its counters."""
    if label is Counted.COST:
        return costs[WHOLE]
    if not isinstance(label, tuple):
        return label
    if isinstance(label, Fields):
        return Fields((key, costs[key] if part is Counted.COST else part) for key, part in label)
    return tuple(costs[key] if part is Counted.COST else part for key, part in enumerate(label))


def _agree(exact: Any, played: Any, samples: SymbolValues) -> bool:
    exact = samples.number(exact)
    if isinstance(exact, Fields | frozenset) and not _is_exact(played):  # Rounding may have reordered or merged keys.
        return type(played) is type(exact)
    if isinstance(exact, tuple) and isinstance(played, tuple):
        return len(exact) == len(played) and all(_agree(*pair, samples) for pair in zip(exact, played, strict=True))
    if isinstance(exact, int | Fraction | sympy.Expr) and not _is_exact(played):
        return isinstance(played, float | sympy.Expr) and math.isclose(exact, played, rel_tol=1e-6, abs_tol=1e-6)
    return bool(exact == played) or (isinstance(exact, frozenset) and not _is_exact(exact))


def _is_exact(label: Hashable) -> bool:
    if isinstance(label, tuple | frozenset):
        return all(map(_is_exact, label))
    return not isinstance(label, float | sympy.Expr)


def _excess(chances: Mapping[Hashable, float], graph: Graph, chargings: Chargings, work: float) -> str | None:
    """Say which result the games gave more often than the graph allows, if any. The chance is spread through the graph
    for a while, and what has not reached an ending might yet give any result.
    """
    ended, playing = defaultdict[Hashable, float](float), {(0, (0,) * len(chargings)): 1.0}
    while playing and work > 0:
        last, playing = playing, defaultdict(float)
        for (number, costs), chance in last.items():
            if isinstance(state := graph.states[number], Ending):
                ended[_filled(state.label, dict(zip(chargings, costs, strict=True)))] += chance
            elif work <= 0:
                playing[number, costs] += chance
                continue
            work -= len(graph.edges[number])
            for target, step, transfer in graph.edges[number]:
                if type(step) is Ratio:
                    return None
                charges = (charging.charge(target, transfer) for charging in chargings.values())
                playing[target, tuple(map(sum, zip(costs, charges, strict=True)))] += chance * float(step)
    if not all(map(_is_exact, ended)):
        return None
    undecided = sum(playing.values())
    for result, chance in chances.items():
        if _is_exact(result) and (
            chance > ended.get(result, 0) + undecided + ROUNDING or not (playing or result in ended)
        ):
            return f"games return {quoted(result)} more often than was expected"
    return None
