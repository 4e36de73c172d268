"""What was released keeps working.

`interface.json` and the files were written by commits 38b2003 and 6afa1d1. No stored file ever changes. A name leaves
`interface.json` only with an upgrade step in the changelog. tests/test_docs.py runs the examples in `manual`.
"""

import json
from itertools import product
from pathlib import Path

import pytest
from sympy import Rational

import chains
from tests.released import interface, stored

FOLDER = Path(__file__).parent
RELEASED = json.loads((FOLDER / "interface.json").read_text(encoding="utf-8"))
GAMES = stored.games()
NEW_DEFAULTS = {("analytic.prove", "seconds"): "40.0"}
"""Each has its upgrade step in the changelog."""


@pytest.fixture(scope="module")
def today():
    return interface.describe()


def assert_takes_every_old_call(old, new, name):
    if old is None:
        return
    by_name = {argument[0]: argument for argument in new}
    for place, (argument, kind, default) in enumerate(old):
        if argument.startswith("_"):  # No manual has shown a private field of a dataclass.
            continue
        if kind.startswith("VAR_"):
            assert kind in [other[1] for other in new], name
            continue
        assert argument in by_name, f"{name} has lost {argument}"
        assert kind == "KEYWORD_ONLY" or new[place][:2] == [argument, kind], f"{name} has moved {argument}"
        default = NEW_DEFAULTS.get((name, argument), default)
        # None stands for "the usual value", which the tests of behaviour hold.
        assert default == "required" or by_name[argument][2] in (default, "None"), f"{name}: new default for {argument}"
    added = [new for name, new in by_name.items() if name not in [argument[0] for argument in old]]
    assert all(default != "required" or kind.startswith("VAR_") for _, kind, default in added), name


def test_names(today):
    for name, old in RELEASED["names"].items():
        assert_takes_every_old_call(old, today["names"][name], name)


@pytest.mark.parametrize("kind", RELEASED["members"])
def test_members(kind, today):
    for name, old in RELEASED["members"][kind].items():
        assert_takes_every_old_call(old, today["members"][kind][name], f"{kind}.{name}")


def test_flags(today):
    for command, flags in RELEASED["flags"].items():
        for flag, choices in flags.items():
            assert set(choices) <= set(today["flags"][command][flag])


def test_catalogue(today):
    assert RELEASED["catalogue"].items() <= today["catalogue"].items()


@pytest.mark.parametrize(("name", "suffix"), [(name, s) for name, (_, suffixes) in GAMES.items() for s in suffixes])
def test_a_stored_chain_opens_whole(name, suffix):
    chain, back = GAMES[name][0], chains.read(FOLDER / "files" / f"{name}{suffix}")
    assert stored.whole(back) == stored.whole(chain)
    assert dict(chain.labels).items() <= dict(back.labels).items()


def test_a_stored_puzzle_opens_whole():
    rules, back = stored.puzzle(), chains.read(FOLDER / "files" / "puzzle.toml")
    for part in ("title", "description", "source", "parameters", "claims"):
        assert getattr(back, part) == getattr(rules, part)
    for n in (2, 5):
        assert stored.whole(back(n)) == stored.whole(rules(n))
        assert back(n).labels == rules(n).labels
    assert back.total("pips").mean()(n=3, p=Rational(1, 2)) == Rational(2345, 216)


def test_puzzles_of_format_2_open():
    named, weights = (chains.read(FOLDER / "files" / name) for name in ("named.toml", "weights.toml"))
    assert named(s=Rational(1, 3)).endings() == {("A", "A"): Rational(2, 3), ("B", "B"): Rational(1, 3)}
    assert weights().steps().mean() == Rational(3, 2) + Rational(9, 4)


def test_a_stored_puzzle_of_format_2_opens_whole():
    rules, back = stored.puzzle_of_format_2(), chains.read(FOLDER / "files" / "serve.toml")
    assert (back.title, back.parameters) == (rules.title, rules.parameters)
    assert (stored.whole(back(3)), back(3).labels) == (stored.whole(rules(3)), rules(3).labels)


def test_a_stored_game_with_choices_opens_whole():
    game, back = stored.game_with_choices(), chains.read(FOLDER / "files" / "choices.drn")
    assert [(s, back.actions(s)) for s in back.states] == [(s, game.actions(s)) for s in game.states]
    for policy in product(game.actions(("a", 1)), game.actions(0)):
        played = [one.play(dict(zip([("a", 1), 0], policy, strict=True))) for one in (game, back)]
        assert stored.whole(played[0]) == stored.whole(played[1])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("word", ["café", "Größe", "£5 – 2", "naïve €", "año", "Ærø", "plain"])
def test_released_encodings(encoding, word, tmp_path):
    path = tmp_path / "moves.csv"
    path.write_bytes(f"from,to,probability\nin,in,1/2\nin,{word},1/2\n".encode(encoding))
    assert chains.read(path).states == ("in", word)
