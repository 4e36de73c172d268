import json
import random
from fractions import Fraction
from pathlib import Path

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational

import chains
from chains import Chain
from chains._expressions.parser import read_scalar
from chains._files import drn

QVBS = Path(__file__).parents[4] / "shared" / "qvbs"
PUBLISHED = json.loads((QVBS / "expected.json").read_text()) if QVBS.is_dir() else []
COIN = """// a coin
@type: DTMC
@parameters

@reward_models
time beer
@nr_states
2
@model
state 0 [1, 0] init
\taction 0 [2, 1/2]
\t\t0 : 3/4
\t\t1 : 0.25
state 1 [0, 0] goal "two words"
\taction 0 [0, 0]
\t\t1 : 1
"""
PROGRAM = """dtmc
const double p; const double q;
module game
  s : [0..3] init 0;
  [go] s=0 -> p*q : (s'=1) + (1-p*q) : (s'=2);
  [] s=1 -> p/(1+p) : (s'=3) + 1/(1+p) : (s'=0);
  [] s=2 -> 1/3 : (s'=3) + 1/3 : (s'=0) + 1/3 : (s'=1);
endmodule
rewards "fee" s=0 : 2; [go] true : 1/2; endrewards
rewards s=1 : 3; endrewards
label "goal" = s=3;
"""


@pytest.fixture
def storm():
    return pytest.importorskip("stormpy", reason="Storm is an optional peer")


def ask(storm, model, question):
    result = storm.model_checking(model, storm.parse_property(question))
    return result.get_value(model.initial_states[0])


def test_labels_and_both_kinds_of_reward(load):
    chain = load(COIN, ".drn")
    assert chain.labels == {"init": {0}, "goal": {1}, "two words": {1}}
    assert (chain.total("time").mean(), chain.total("beer").mean()) == (4 * 3, 2)
    assert chain.total("time").variance() == 9 * chain.steps().variance()


@pytest.mark.skipif(not PUBLISHED, reason="the benchmark set's files are not beside the project")
@pytest.mark.parametrize("case", PUBLISHED, ids=lambda case: case["file"])
def test_published_results(case, tmp_path):
    chain = chains.read(QVBS / case["file"]).until("goal")
    chain.write(tmp_path / "again.drn")
    for game in (chain, chains.read(tmp_path / "again.drn")):
        total = game.total(case["cost"]) if case["cost"] else game.steps()
        assert (game.probability("goal") if case["ask"] == "probability" else total.mean()) == Rational(case["exact"])


def test_storm_agrees_on_what_is_written(storm, tmp_path):
    def step(state):
        k, name = state
        for change, chance in ((1, Fraction(2, 5)), (-1, Fraction(1, 2)), (0, Fraction(1, 10))):
            yield (k + change, name), chance, {"rent": Fraction(k, 3), "other": 1}

    chain = Chain.explore((2, "x\ny"), step, until=lambda state: state[0] in (0, 6)).starting_at((3, "x\ny"))
    chain.write(tmp_path / "game.drn")
    model = storm.build_model_from_drn[storm.Rational](tmp_path / "game.drn")
    assert Rational(str(ask(storm, model, 'R{"rent"}=? [F "end"]'))) == chain.total("rent").mean()
    assert Rational(str(ask(storm, model, 'T=? [F "end"]'))) == chain.steps().mean()


def test_storm_agrees_on_symbols(storm, tmp_path):
    p = sympy.Symbol("p")
    up = (1 - p**2) / (3 + p)
    chain = Chain.explore(1, lambda k: [(k + 1, up, {"c": p / 2}), (k - 1, 1 - up, {"c": p / 2})], until={0, 3})
    chain.write(tmp_path / "game.drn")
    model = storm.build_model_from_drn[storm.RationalFunction](tmp_path / "game.drn")
    theirs = read_scalar(str(ask(storm, model, 'R{"c"}=? [F "end"]')))
    assert theirs == read_scalar(chain.total("c").mean())


def exported(storm, folder, program, kind):
    (folder / "game.pm").write_text(program)
    options = storm.BuilderOptions(build_full=True)
    model = storm.build_model[kind](storm.parse_prism_program(folder / "game.pm"), options=options)
    storm.io.export_to_drn(model, folder / "game.drn")
    return model


def test_what_storm_exports(storm, tmp_path):
    fixed = PROGRAM.replace("p; const double q;", "p = 1/3; const double q = 1/7;")
    model = exported(storm, tmp_path, fixed, storm.Rational)
    fee = Rational(str(ask(storm, model, 'R{"fee"}=? [F "goal"]')))
    exact = chains.read(tmp_path / "game.drn")
    assert (exact.costs, exact.total("fee").mean()) == (("reward", "fee"), fee)
    assert exact.total("reward").mean() == 3 * exact.visits()[1]

    exported(storm, tmp_path, PROGRAM, storm.RationalFunction)
    assert chains.read(tmp_path / "game.drn").subs(p="1/3", q="1/7").total("fee").mean() == fee

    exported(storm, tmp_path, fixed, float)
    with pytest.raises(chains.ChainError, match="--repair"):
        chains.read(tmp_path / "game.drn")
    assert chains.read(tmp_path / "game.drn", repair=True).total("fee").mean() == fee


@pytest.mark.parametrize(
    ("old", "new", "costs"),
    [
        ("init", "init !(b) (x=1)", {"time": 12, "beer": 2}),
        ("\taction 0 [2, 1/2]\n", "", {"time": 4, "beer": 0}),
        ("[2, 1/2]", "[2]", {"time": 12, "beer": 0}),
        ("[1, 0]", "[1, 0, 5]", {"time": 12, "beer": 2, "rew2": 20}),
        ("time beer", "", {"reward": 12, "rew1": 2}),
        ("\taction 0 [0, 0]\n\t\t1 : 1\n", "", {"time": 12, "beer": 2}),
    ],
)
def test_what_storm_lets_pass(storm, load, tmp_path, old, new, costs):
    chain = load(COIN.replace(old, new), ".drn")
    assert {name: chain.total(name).mean() for name in chain.costs} == costs
    model = storm.build_model_from_drn[storm.Rational](tmp_path / "game.drn")
    assert set(chain.labels) == model.labeling.get_labels()
    for name, rewards in model.reward_models.items():
        once = rewards.state_rewards[0] if rewards.has_state_rewards else 0
        more = rewards.state_action_rewards[0] if rewards.has_state_action_rewards else 0
        assert costs[name or "reward"] == 4 * (Rational(str(once)) + Rational(str(more)))


def test_several_starts_need_a_choice(load, refusal):
    text = COIN.replace("goal", "init")
    assert "several states are labelled init (0, 1)" in refusal(text, ".drn")
    assert load(text, ".drn", start="0").steps().mean() == 4


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        *(("DTMC", kind, f"line 2: the model's type is '{kind}'") for kind in ("CTMC", "POMDP", "MA")),
        ("@parameters", "@value_type: double-interval\n@parameters", "interval model"),
        ("3/4", "[0.5, 0.8]", "line 12: '[0.5, 0.8]' is an interval"),
        ("\t\t1 : 0.25", "\taction 1", "line 13: state 0 has a second action"),
        ("0.25", "0.2", "line 10: the probabilities from state 0 sum to 19/20"),
        ("0.25", "x", "line 13: Cannot read"),
        ("0.25", "$1", "not among the @placeholders"),
        ("1 : 0.25", "2 : 0.25", "line 13: there is no state 2"),
        ("\n2\n", "\n3\n", "@nr_states is 3, but the file has 2 states"),
        ("\t\t1 : 1\n", "", "line 14: state 1 has no moves"),
        ("state 1", "state 0", "line 14: state 1 is expected"),
        ("time beer", "time time", "line 10: two rewards have one name"),
        (" init", "", "no state is labelled init"),
        ("@model", "", "@model is missing"),
        ("// a coin", '// chains: {"format": 2}', "reads format 1"),
    ],
)
def test_refusals_name_the_place(refusal, old, new, words):
    assert words in refusal(COIN.replace(old, new), ".drn")


PATTERNS = [
    " [1]\n\taction 0 [0]\n\t\t@ : 1/3\n\t\t@ : 2/3",
    " [0] odd\n//[x=@]\n\taction 0 [p]\n\t\t@ : p\n\t\t@ : 1-p",
    ' [2] goal "two words"\n\taction 0 [0]\n\t\t@ : 1',
]
SLIPS = [
    ("", ""),
    (" : 1\n", " : 1\n\t\t3 : 0\n"),
    (" : 1/3\n", " : 0\n  0 : 1/3\n"),
    (" : 1/3\n", " : 1/4\n"),
    (" : 1/3\n", "0 : 1/3\n"),
    ("\n\t\t", "\n\t\t\t"),
    ("odd", "init"),
    ("state 7 ", "state 8 "),
    ("state 7 ", " state 7 "),
    ("\n20\n", "\n21\n"),
]


@pytest.mark.parametrize("slip", SLIPS)
@settings(max_examples=4)
@given(st.integers(0, 10**6))
def test_reading_each_pattern_once_is_the_same_as_reading_every_line(tmp_path_factory, slip, seed):
    rng, path = random.Random(seed), tmp_path_factory.mktemp("patterns") / "game.drn"
    states = [" [0] init\n\taction 0 [0]\n\t\t@ : 1", *rng.choices(PATTERNS, k=19)]
    text = "@type: DTMC\n@parameters\np\n@reward_models\ntime\n@nr_states\n20\n@model\n"
    for i, pattern in enumerate(states):
        text += f"state {i}{pattern}\n"
        while "@" in text[text.rindex("state") :]:
            text = str(rng.choice([i, rng.randrange(20)])).join(text.rsplit("@", 1))
    path.write_text(text.replace(*slip, 1))

    def read():
        try:
            chain = chains.read(path)
        except chains.ChainError as error:
            return str(error)
        return dict(chain.start), chain.absorbing, dict(chain.labels), chain.costs, [*map(chain.moves, chain.states)]

    with pytest.MonkeyPatch.context() as patch:
        if slip == ("", ""):
            patch.delattr(drn.Draft, "built")
        found = read()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(drn, "_read_by_patterns", lambda *_: None)
        assert found == read()


def test_placeholders_stand_for_their_formulas(load):
    text = COIN.replace("@parameters\n", "@parameters\np\n@placeholders\n$0 : p\n$1 : 1-p")
    text = text.replace(": 3/4", ": $1").replace(": 0.25", ": $0")
    assert load(text, ".drn").steps().mean() == 1 / sympy.Symbol("p")
