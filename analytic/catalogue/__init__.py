"""Published puzzles, to try and to learn from. Each holds its rules and what others claimed, never an answer."""

from pathlib import Path
from typing import cast

from analytic._quantity.python_puzzle import PythonPuzzle
from analytic.catalogue import _games, _models
from analytic.catalogue._game_puzzle import GamePuzzle, Objective
from chains import Rules, read
from chains._base.errors import unknown_name

__all__ = ["load", "names"]

_FOLDER = Path(__file__).parent
_FOUNDING = ("hop", "coupon", "glasses")
_MODELS = {
    "hop-literal": PythonPuzzle(_models.hop_literal, "Rock-paper-scissors-hop, second by second"),
    "glasses-patterns": PythonPuzzle(_models.glasses_patterns, "The drinking game, glass by glass"),
    "penney": PythonPuzzle(
        _models.penney, "Penney's game", "oeis.org/A238644", ({"ask": "probability", "event": "THTH", "value": "9/14"},)
    ),
    "yahtzee": PythonPuzzle(_models.yahtzee, "Yahtzee without a limit"),
    "sums": PythonPuzzle(_models.all_sums, "All sums of two dice", claims=({"value": "61.2173"},)),
    "painting": PythonPuzzle(_models.painting, "Painting balls"),
    "hanoi": PythonPuzzle(_models.hanoi, "The Tower of Hanoi at random", "oeis.org/A134939"),
    "cards": GamePuzzle(
        _games.cards,
        "Red and black cards, stopping at will",
        "gwern.net/problem-14",
        (
            {"cost": "winnings", "at": {"n": 26}, "value": "2.624475549"},
            {"cost": "winnings", "at": {"n": 26}, "value": "2.86", "note": "a first try, which its author withdraws"},
        ),
        objective=Objective(True, cost="winnings"),
    ),
    "secretary": GamePuzzle(
        _games.secretary,
        "The secretary problem",
        "oeis.org/A226243",
        (
            {"ask": "probability", "event": "best", "at": {"n": 4}, "value": "11/24"},
            {"ask": "probability", "event": "best", "at": {"n": 8}, "value": "459/1120"},
        ),
        objective=Objective(True, event="best"),
    ),
    "secretary-rank": GamePuzzle(
        _games.secretary_rank,
        "The secretary problem for the least rank",
        "oeis.org/A330250",
        (
            {"cost": "rank", "at": {"n": 10}, "value": "3223/1260"},
            {"cost": "rank", "at": {"n": 10}, "value": "2.558"},
        ),
        objective=Objective(False, cost="rank"),
    ),
    "pig": GamePuzzle(
        _games.pig, "Pig for two players", "cupola.gettysburg.edu/csfac/4", objective=Objective(True, event="win")
    ),
}


def names() -> list[str]:
    """Return every puzzle's name.

    >>> names()[:3]
    ['hop', 'coupon', 'glasses']
    """
    others = {*(path.stem for path in _FOLDER.glob("*.toml")), *_MODELS} - {*_FOUNDING}
    return [*_FOUNDING, *sorted(others)]


def load(name: str) -> Rules | PythonPuzzle:
    """Return the puzzle of that `name`, which gives a Chain when called with its parameters.

    It is Rules wherever they can express it.

    Where a player chooses, the chain is that of best play, and the puzzle also has `game(...)` and `best(...)`.

    >>> load("glasses")(n=6).steps().mean(), load("painting")(n=4).steps().mean()
    (416/5, 9)
    """
    if name not in names():
        raise unknown_name("puzzle", name, names())
    return _MODELS[name] if name in _MODELS else cast(Rules, read(_FOLDER / f"{name}.toml"))
