"""Games as DRN files: published results, and Storm's answers on what we write."""

import json
import random
from fractions import Fraction
from pathlib import Path

import pytest
from sympy import Rational, oo

import chains
from analytic import catalogue
from chains import ChainError, Game

QVBS = Path(__file__).parents[4] / "shared" / "qvbs"
PUBLISHED = json.loads((QVBS / "expected-choices.json").read_text()) if QVBS.is_dir() else []
DOOR = """@type: MDP
@reward_models
time
@nr_states
2
@model
state 0 [1] init
\taction push [1]
\t\t0 : 2/3
\t\t1 : 1/3
\taction push [4]
\t\t1 : 1
\taction __NOLABEL__ [0]
\t\t0 : 1
state 1 [7] out
\taction 0 [0]
\t\t1 : 1
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.drn"


@pytest.mark.skipif(not PUBLISHED, reason="the benchmark set's files are not beside the project")
@pytest.mark.parametrize("case", PUBLISHED, ids=lambda case: case["file"])
def test_published_results(case, path):
    game = chains.read(QVBS / case["file"]).until("goal")
    game.write(path)
    aim = {"event": "goal"} if case["ask"] == "probability" else {"cost": case["cost"]}
    for one in (game, chains.read(path)):
        assert (one.maximum if case["goal"] == "max" else one.minimum)(**aim).value == Rational(case["exact"])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_storm_agrees_on_what_is_written(seed, path):
    storm = pytest.importorskip("stormpy", reason="Storm is an optional peer")
    rng = random.Random(seed)

    def actions(k):
        near = [j if 0 < j < 250 else "top" if j > 0 else "bottom" for j in range(k - 4, k + 7)]
        return {
            name: [(target, rng.randint(1, 3), {"c": rng.randint(1, 4)}) for target in rng.choices(near, k=3)]
            for name in ("go", "two words", (1, 2))[: rng.randint(2, 3)]
        }

    Game.explore(20, actions, until={"top", "bottom"}, weights=True).write(path)
    game, model = chains.read(path), storm.build_model_from_drn[storm.Rational](path)
    for question, best in {
        'Pmax=? [F "top"]': game.maximum(event="top"),
        'Pmin=? [F "top"]': game.minimum(event="top"),
        'R{"c"}min=? [F "end"]': game.minimum("c"),
    }.items():
        result = storm.model_checking(model, storm.parse_property(question), environment=storm.environments.exact())
        assert [Rational(str(result.get_value(i))) for i in range(len(game.states))] == list(best.values.values())


def test_a_round_trip_keeps_names_traps_and_each_move_s_cost(path):
    rules = {
        ("a", 1): {"bet": [("end", "1/3", {"c": 5}), ("end", "2/3", {"c": -1})], (2, "x y"): [("pit", 1)], -1: {0: 1}},
        "pit": {"stay": [("pit", 1)]},
    }
    game = Game.explore(("a", 1), lambda state: rules.get(state, {})).until("end")
    game.write(path)
    again = chains.read(path)
    assert {s: again.actions(s) for s in again.states} == {s: game.actions(s) for s in game.states}
    assert dict(again.minimum("c", must_end=True).values) == {("a", 1): 1, "end": 0, "pit": oo, 0: oo}
    assert again.minimum("c", must_end=True).chain.total("c").variance() == 8
    path.write_text(path.read_text().replace("bet [1]", "bet [2]"))
    with pytest.raises(ChainError, match="not the mean of the costs in the comments"):
        chains.read(path)


def test_actions_with_one_label_or_none(path):
    path.write_text(DOOR)
    game = chains.read(path)
    assert (game.actions(0), game.actions(1), game.labels["out"]) == ((("push", 0), ("push", 1), 2), (), {1})
    assert game.minimum("time").action_values(0) == {("push", 0): Fraction(16, 3), ("push", 1): 5, 2: 6}
    assert chains.read(path, start=1).minimum("time").value == 0


def test_faults_name_the_line_the_state_and_the_action(path):
    path.write_text(DOOR.replace("2/3", "0.666").replace("1/3", "0.333").replace("push [1]", "lean [1]"))
    with pytest.raises(ChainError, match="line 8: the probabilities from state 0 by the action 'lean' sum to"):
        chains.read(path)
    assert chains.read(path, repair=True).minimum("time").action_values(0)["lean"] == Fraction(16, 3)
    path.write_text(DOOR.replace("[4]\n\t\t1 : 1", "[4]"))
    with pytest.raises(ChainError, match="line 11: state 0 by the action 'push' has no moves"):
        chains.read(path)


def test_missing_actions_are_noticed(path):
    path.write_text(DOOR.replace("@model", "@nr_choices\n5\n@model"))
    with pytest.raises(ChainError, match="@nr_choices is 5, but the file has 4 actions"):
        chains.read(path)


def test_an_opponent_cannot_be_written(path):
    with pytest.raises(ChainError, match="cannot hold an opponent"):
        catalogue.load("pig").game(3).write(path)
    assert not path.exists()
