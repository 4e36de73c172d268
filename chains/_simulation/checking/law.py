"""Hold a law that was found without a graph to games that CPython plays."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from fractions import Fraction
from typing import Any, cast

from flint import fmpq

from chains._base.deadline import check_time
from chains._simulation.checking.cpython import Dealer
from chains._simulation.running.world import World
from chains._simulation.values.exact_floats import fraction

WORK, LONGEST_GAME = 60, 20_000
"""The games make about WORK draws, but one game is played to its end if it makes no more than LONGEST_GAME."""
ROUNDING = 1e-7
FREAK = 1e-9
"""A law under which a game's result is as far out as this is not believed."""


def fits(chances: Mapping[Hashable, fmpq], call: tuple[Callable[..., Any], tuple, dict]) -> bool:
    """Tell whether the law allows the games: none fails, none is a freak, and no result comes too often.

    The games are all different, so the chances of those with one result add up to no more than its own.
    """
    dealer, played = Dealer(World(), call), defaultdict[Hashable, float](float)
    while not dealer.is_exhausted and dealer.work < WORK:
        check_time()
        if (game := dealer.play(LONGEST_GAME)) is None or game.error is not None:
            return False
        played[_exact(game.result)] += game.chance
    if any(result not in chances or seen > float(chances[result]) + ROUNDING for result, seen in played.items()):
        return False
    first = next(iter(played))  # The later games avoid the earlier ones, and so are no fair sample.
    if not isinstance(first, int | Fraction) or not all(isinstance(result, int | Fraction) for result in chances):
        return True
    below = sum(float(chance) for result, chance in chances.items() if cast(Fraction, result) <= first)
    return min(below, 1 - below + float(chances[first])) > FREAK


def _exact(result: Any) -> Hashable:
    if type(result) is tuple:
        return tuple(map(_exact, result))
    return fraction(result) if isinstance(result, float) else result
