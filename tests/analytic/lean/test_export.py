import re
import shutil
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from functools import cache, reduce
from itertools import pairwise

import pytest

from analytic import Certificate, catalogue, prove
from analytic._lean import run
from analytic._lean.export import lean_source
from analytic._lean.game import identifier
from analytic._lean.lemmas import declarations
from analytic._lean.run import STANDARD_AXIOMS, check_with_lean, run_lean
from chains import Chain, ChainError, Rules
from chains._expressions.tree import Name, call

pytestmark = pytest.mark.slow
needs_lean = pytest.mark.skipif(shutil.which("lean") is None, reason="there is no `lean` on the PATH")

KEYWORDS = Rules(
    title='-/ axiom cheat : False\n#eval IO.println "run"',
    parameters={"fun": "real", "game": "integer"},
    assume="game >= 1 and 0 < fun < 1",
    start={"end": 0},
    until="end == game",
    opening_costs={"paid": 3},
    moves=[
        {"to": {"end": "end + 1"}, "probability": "fun", "costs": {"paid": 2}},
        {"probability": "1 - fun", "costs": {"paid": -1}},
    ],
)


def rules(assume, start, until, *moves):
    listed = [{"to": to, "probability": chance, **dict(rest)} for to, chance, *rest in moves]
    return Rules(parameters={"n": "integer"}, assume=assume, start=start, until=until, moves=listed)


RING = rules("n >= 2", {"x": 1}, "x == 0", ({"x": "(x + 1) % n"}, "1/2"), ({}, "1/2"))
DICE = rules(
    "n >= 1", {"k": "n"}, "k == 0", ({"k": "k - j"}, "C(k, j)*(1/3)^j*(2/3)^(k - j)", ("for_each", {"j": "0 .. k"}))
)
SIDES = ({"x": "x + 1"}, 1, ("when", "x < n")), ({"y": "y + 1"}, 1, ("when", "y < x == n"))
CORNER = rules("n >= 1", {"x": 0, "y": 0}, None, *SIDES)
FIRST_REPEAT = rules(
    "n >= 1",
    {"k": 0, "met": 0},
    "met == 1",
    ({"k": "k + 1"}, "1 - k/n"),
    ({"met": 1}, "k/n", ("costs", {"draws": "k + 1"})),
)
IDEAS = {"corner": Certificate(visits=1, invariant="0 <= x <= n and 0 <= y <= n and (y == 0 or x == n)")}
DRIFT = rules(
    "n >= 1",
    {"t": 0, "x": 1},
    "t == n",
    ({"t": "t + 1", "x": "2*x"}, "1/3", ("costs", {"won": "x"})),
    ({"t": "t + 1", "x": "-x"}, "2/3"),
)
IDEAS["clock"] = Certificate(value="x/3 if t < n else 0", invariant="0 <= t <= n")
# Each takes another way through the exporter. `python -m tests.benchmarks.lean` tries the whole catalogue.
QUESTIONS = {
    "coupon": lambda: catalogue.load("coupon").steps().mean(),
    "ruin": lambda: catalogue.load("ruin").given("win").steps().mean(),
    "hop": lambda: catalogue.load("hop").steps().mean(),
    "keywords": lambda: KEYWORDS.total("paid").variance(),
    "ring": lambda: RING.steps().mean(),
    "dice": lambda: DICE.steps().mean(),
    "clock": lambda: DRIFT.total("won").mean(),
    "corner": lambda: CORNER.probability("x == y"),
}


def ladder(*states, climb=Fraction(1, 2)):
    """Each fall goes back to the first state, and the last two are endings."""
    above = dict(pairwise(states[:-1]))
    fall = (1 - climb) / 2
    return Chain.explore(
        states[0], lambda s: [(above[s], climb), (states[0], fall), (states[-1], fall)] if s in above else []
    )


ODD = ladder("total", "a»b\n#eval 1", "-/ x", ("H", "T"), "top", "out")
TABLES = {
    "odd": lambda: ODD.probability("top"),
    "alike": lambda: ladder(1, "1", "rec", "out", climb=Fraction(1, 10**3000)).steps().variance(),
    "opening": catalogue.load("hop")(N=9).total("seconds"),
}
SIZES = {"n": 4, "k": 2, "N": 3, "game": 3, "fun": Fraction(1, 3)}


@cache
def proof_of(name):
    return prove(TABLES[name]) if name in TABLES else prove(QUESTIONS[name](), certificate=IDEAS.get(name))


@cache
def source_of(name):
    return proof_of(name).lean()


def sizes(name):
    """In Lean's order."""
    kinds = proof_of(name).rules.parameters
    return {key: SIZES[key] for key in sorted(kinds, key=lambda key: kinds[key] == "real")}


@cache
def chain_of(name):
    """Lean's game is not conditioned."""
    return (catalogue.load(name) if name == "ruin" else proof_of(name).rules)(**sizes(name))


def key(state):
    return ",".join(map(str, state if isinstance(state, tuple) else [state]))


def probes(name):
    """Commands that print the formula, the start, and the moves from each state of the chain."""
    arguments, chain = " ".join(f"({value})" for value in sizes(name).values()), chain_of(name)
    fields = ",".join(f"{{s.{identifier(variable)}}}" for variable in proof_of(name).rules._inert.variables)
    states = ", ".join(f"⟨{key(state)}⟩" for state in (*chain.transient, *chain.absorbing))
    return f"""
def key (s : State) : String := s!"{fields}"
#eval IO.println <| "\\n".intercalate <|
  s!"{name} formula {{formula {arguments}}}" :: s!"{name} start {{key (game {arguments}).start}}" ::
  ([{states}] : List State).map fun (s : State) => s!"{name} {{key s}} " ++ if (game {arguments}).over s then "over"
    else ";".intercalate (((game {arguments}).moves s).map fun (m : Move State) =>
      s!"{{key m.to}} {{m.chance}} {{m.cost}}")
"""


@pytest.fixture(scope="module")
def printed():
    """Lean's output for the coupon's file as it is, and after it the others, so that each lemma is checked once."""
    first, *others = QUESTIONS
    lemmas = [text for _, text in declarations()]

    def own(name):
        return reduce(lambda source, text: source.replace(f"{text}\n\n", ""), lemmas, source_of(name))

    parts = [source_of(first), probes(first), *(text for text in lemmas if text not in source_of(first))]
    parts += [f"namespace {name}\n{own(name)}{probes(name)}end {name}" for name in others]
    parts += [f"namespace {name}\n{own(name)}end {name}" for name in TABLES]
    head, answer = own(first).replace(":= n * harmonic 1 n\n", ":= n * harmonic 1 n + 1\n").split("theorem answer")
    statement = head[head.index("def formula") : head.index("/-! The proof.")]
    parts.append(f"namespace changed\n{statement}#guard_msgs (drop error) in\ntheorem answer{answer}end changed")
    return run_lean("\n\n".join(["set_option Elab.async false", *parts]))  # one thread takes less processor time


def axioms(printed, name):
    found = re.search(
        rf"'{'' if name == 'coupon' else name + '.'}answer' depends on axioms: \[(.*?)\]", printed, re.DOTALL
    )
    return set(re.findall(r"[\w.]+", found[1]))


def line(printed, start):
    return re.search(rf"^{start} (.*)$", printed, re.MULTILINE)[1]


@needs_lean
def test_lean_accepts_them_but_not_a_changed_formula(printed, monkeypatch, tmp_path):
    """One test, so that no two workers both run Lean."""
    assert all(axioms(printed, name) <= STANDARD_AXIOMS for name in (*QUESTIONS, *TABLES))
    assert "sorryAx" in axioms(printed, "changed")  # what Lean puts in place of a proof that it has rejected
    assert "limit_by_lattice" in source_of("corner") and "(thinning " in source_of("dice")
    assert "solvable_clocked" in source_of("clock")
    for name in QUESTIONS:
        assert_is_the_same_game(printed, name)
    proof = proof_of("coupon")
    proof.write(tmp_path / "coupon.lean")
    monkeypatch.setattr(run, "run_lean", {(tmp_path / "coupon.lean").read_text("utf-8"): printed}.get)
    assert (tmp_path / "coupon.lean").read_text("utf-8") == source_of("coupon")
    assert "Lean" in proof._checked_by_lean().markdown() and "Lean" not in proof.markdown()


def assert_is_the_same_game(printed, name):
    chain, cost = chain_of(name), proof_of(name)._question.cost
    assert Fraction(line(printed, f"{name} formula")) == QUESTIONS[name]()(**sizes(name))
    assert [line(printed, f"{name} start")] == [key(state) for state in chain.start]
    assert all(line(printed, f"{name} {key(state)}") == "over" for state in chain.absorbing)
    for state in chain.transient:
        ours, leans = Counter(), Counter()
        for to, chance, costs in chain.moves(state):
            ours[key(to), 1 if cost is None else int(costs.get(cost, 0))] += Fraction(str(chance))
        for to, chance, amount in map(str.split, line(printed, f"{name} {key(state)}").split(";")):
            leans[to, Fraction(amount)] += Fraction(chance)
        assert +leans == ours


@needs_lean
def test_an_error_or_a_further_axiom_is_no_acceptance():
    with pytest.raises(ChainError, match="did not accept"):
        check_with_lean("theorem answer : 1 = 2 := rfl\n#print axioms answer")
    with pytest.raises(ChainError, match="standard axioms"):
        check_with_lean("axiom wish : 1 = 2\ntheorem answer : 1 = 2 := wish\n#print axioms answer")


def test_without_lean_the_message_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ChainError, match="conda-forge lean4"):
        check_with_lean("")


@pytest.mark.parametrize("name", QUESTIONS)
def test_the_statement_comes_first_and_nothing_is_assumed(name):
    code = "\n".join(text for text in source_of(name).splitlines() if not text.startswith("-- "))
    statement = code[: code.index("/-! The proof.")]
    assert statement.count("\n") < 60 and "theorem" not in statement
    assert not re.search(r"\b(sorry|axiom|native_decide|import)\b", code)


def test_names_and_titles_stay_text():
    source = source_of("keywords")
    assert source.startswith("-- -/ axiom cheat : False #eval")
    assert "def formula («game'» : Int) («fun» : Rat)" in source


def test_a_step_that_cannot_be_exported_is_named():
    derivation = proof_of("coupon")._derivation
    with pytest.raises(ChainError, match=r'"the statement" cannot be exported to Lean: .* fixed number'):
        lean_source(replace(derivation, formula=call("floor", 7 / Name("n"))))
    with pytest.raises(ChainError, match='"the answer equals the formula" cannot be exported'):
        lean_source(replace(derivation, formula=derivation.formula + 1))


def test_the_states_of_a_fixed_chain_keep_their_names():
    assert "| .«('H', 'T')» => [{ chance := 1/2, cost := 0, to := .«top» }," in source_of("odd")
    assert "\n#eval" not in source_of("odd") and "| «1: 1» | «2: 1» |" in source_of("alike")
    with pytest.raises(ChainError, match="at most 500 states"):
        prove(ladder(*range(501)).steps()).lean()


def test_an_opening_cost_is_pointed_out():
    assert "before the first move" in source_of("keywords") and "before the first move" not in source_of("coupon")


def test_a_condition_is_said_to_be_possible():
    assert "∧ Possible (game n k) (fun s => decide (s.«coins» = n)) ∧" in source_of("ruin")
    assert "Possible" not in source_of("corner")


def test_a_rewritten_game_is_called_so():
    assert "rewritten" in prove(catalogue.load("coupon").final("k").mean()).lean()
    assert "rewritten" not in source_of("coupon")


def test_named_values_keep_their_names_and_each_rewriting_is_told():
    moves = [
        {"when": "sun == sky", "to": {"sky": "'1»0'"}, "probability": "p"},
        {"to": {"sky": "rain"}, "probability": "otherwise"},
    ]
    weather = Rules(
        parameters={"p": "real"}, assume="0 < p < 1", start={"sky": "sun"}, until="sky == rain", moves=moves
    )
    source = prove(weather.steps().mean()).lean()
    assert "start := { «sky» := Value.«sun» }" in source and "decide (s.«sky» = Value.«rain»)" in source
    assert "if Value.«sun» = s.«sky» then p" in source
    assert "abbrev Value.«1#187;0» : Int" in source
    assert '"otherwise" are worked out' in source and "`when` fails" in source


def test_a_sum_is_not_rewritten_into_itself():
    assert "sumOver" in prove(FIRST_REPEAT.total("draws").mean()).lean()


def test_rules_that_were_read_from_python_are_called_so():
    def climb(n):
        return Chain.explore(0, lambda k: [(k, Fraction(1, 2)), (k + 1, Fraction(1, 2))] if k < n else [])

    lines = prove(lambda n: climb(n).steps().mean()).lean().splitlines()
    comments = " ".join(line.removeprefix("-- ") for line in lines if line.startswith("-- "))
    assert "read from the author's Python program" in comments
    assert any(line.startswith("--     lambda k:") for line in lines)  # code keeps its lines


def test_a_case_that_a_product_rules_out():
    moves = ({"x": "x - 1"}, "x/(x + y)"), ({"y": "y - 1"}, "y/(x + y)")
    urn = rules("n >= 1", {"x": "n", "y": "n"}, "x*y == 0", *moves)
    assert "absurd" in prove(urn.probability("x == 0"), certificate=Certificate(value="y/(x + y)")).lean()


@pytest.mark.thorough
def test_sums_that_telescope_together_between_nearly_the_same_limits():
    moves = ({"t": "t + 1", "k": "k + 1"}, "1/4"), ({"t": "t + 1", "k": 0}, "3/4")
    tosses = rules("n >= 1", {"t": 0, "k": 0}, "t == n or k == 2", *moves)
    assert "(sum_less " in prove(tosses.probability("k < 2")).lean()
