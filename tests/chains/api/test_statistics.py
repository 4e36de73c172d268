"""Each statistic is defined once, and every kind of total that can answer it has it."""

import inspect

import pytest
import sympy

import chains
from analytic import NoProof, PythonPuzzle, catalogue, check, derive, prove
from analytic._command import main
from chains import Chain, ChainError, Result, RulesTotal, Total, Unbounded
from chains._api.statistics import STATISTICS, TOTAL_STATISTICS, Statistics, statistic


@pytest.fixture
def new_statistic(monkeypatch):
    @statistic("third central moment of {total}", "the third central moment of the {total}")
    def third(self):
        """Return the third central moment."""
        return (self - self.mean()).moment(3)

    monkeypatch.setattr(Statistics, "third", third, raising=False)
    yield
    del STATISTICS["third"]


def test_a_new_statistic_works_everywhere(new_statistic, capsys):
    flips = chains.Rules(
        parameters={"n": "integer"},
        start={"k": 0},
        until="k == n",
        moves=[{"to": {"k": "k + 1"}, "probability": "1/2"}, {"probability": "1/2"}],
    )
    question = flips.steps().third()
    assert flips(n=2).steps().third() == question(n=2) == 12  # Cumulants add, and a wait for heads has 6.
    assert derive(question).expr == 6 * sympy.Symbol("n")
    assert check("12", question, n=2).kind == "exact"
    with pytest.raises(NoProof, match="can be proved"):
        prove(question)
    assert main(["check", "coupon", "n=2", "6", "--ask", "third"]) == 0


@pytest.mark.parametrize("name", sorted({*TOTAL_STATISTICS} - {"support"}))
def test_every_total_has_the_same_method(name):
    methods = [getattr(kind, name) for kind in (Total, Result, RulesTotal)]
    assert all(map(inspect.getdoc, methods))
    assert {len(inspect.signature(method).parameters) for method in methods} == {1 + STATISTICS[name].takes_argument}


def test_the_help_lists_the_statistics(capsys):
    with pytest.raises(SystemExit):
        main(["derive", "--help"])
    assert ", ".join(TOTAL_STATISTICS) in " ".join(capsys.readouterr().out.split())


def test_a_chain_has_the_distribution_of_its_steps():
    wait = Chain.explore(0, lambda k: [(0, 0.5), (1, 0.5)], until=1)
    assert (wait.pmf(3), wait.cdf(t=2), wait.pgf(0.5)) == tuple(map(sympy.Rational, ("1/8", "3/4", "1/3")))
    assert catalogue.load("painting").pmf(1)(n=2) == 1


def test_an_unbounded_game_offers_only_what_it_can_answer():
    walk = Unbounded(1, lambda k: [(k + 1, 0.25), (k - 1, 0.75)], until=0)
    assert not callable(walk) and not {"pmf", "cdf", "pgf", "highest", "lowest"} & {*dir(walk)}
    assert not callable(walk.steps()) and not {"pmf", "cdf", "pgf", "median", "quantile"} & {*dir(walk.steps())}
    assert derive(2 * walk.steps() + 1).expr == 5


def heads(n):
    """The ending is (0, the number of heads in n flips)."""
    return Chain.explore((n, 0), lambda s: [((s[0] - 1, s[1] + h), 0.5) for h in (0, 1)], until=lambda s: s[0] < 1)


@pytest.mark.parametrize(
    ("quantity", "value"),
    [
        (lambda n: heads(n).probability((0, 2)), lambda n: sympy.binomial(n, 2) / 2**n),
        (lambda n: 1 - heads(n).probability({(0, 0), (0, 2)}), lambda n: 1 - (1 + sympy.binomial(n, 2)) / 2**n),
        (lambda n: heads(n).probability((0, n - 2)), lambda n: sympy.binomial(n, 2) / 2**n),
        (PythonPuzzle(heads, "Heads").probability((0, 2)), lambda n: sympy.binomial(n, 2) / 2**n),
    ],
)
def test_an_ending_that_only_other_sizes_reach_has_probability_0(quantity, value):
    formula = derive(quantity)
    assert [formula(n) for n in (1, 2, 30)] == [value(n) for n in (1, 2, 30)]


@pytest.mark.parametrize(
    "quantity",
    [
        lambda n: heads(n).probability((0, 0, 0)),
        lambda n: heads(n).probability({(0, 0), (0, n + 1)}),
        lambda n: heads(n).probability((0, 0)) + heads(n).probability("heads"),
        PythonPuzzle(heads, "Heads").probability((0, -1)),
    ],
)
def test_an_ending_that_no_size_has_is_told(quantity):
    with pytest.raises(ChainError, match=r"is not (an event|a state)"):
        derive(quantity)
