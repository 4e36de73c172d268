"""One small exercise for each way of finding a proof. The long ones are in tests/benchmarks/exercises.py."""

import pytest

from analytic import NoProof, prove
from analytic._proof_search.budget import Budget
from chains import Rules

pytestmark = pytest.mark.slow


def game(parameters, start, until, *moves, **others):
    kinds = {name: "real" if name == "p" else "integer" for name in parameters}
    listed = [{"to": to, "probability": chance, **dict(rest)} for to, chance, *rest in moves]
    return Rules(parameters=kinds, start=start, until=until, moves=listed, **others)


def tossing(until):
    return game("n", {"h": 0, "t": 0}, until, ({"h": "h + 1"}, "1/2"), ({"t": "t + 1"}, "1/2"))


BINS = game("nm", {"t": "m", "e": "n"}, "t == 0", ({"t": "t - 1", "e": "e - 1"}, "e/n"), ({"t": "t - 1"}, "1 - e/n"))
KEPT = ({"t": "t + 1", "k": "j"}, "C(k, j)/2^k", ("for_each", {"j": "0 .. k"}))
RING = game(
    "n", {"x": 0, "out": 0}, "out == 1 and x == 0", *(({"x": f"(x + {d}) % n", "out": 1}, "1/2") for d in (1, 2))
)
EXERCISES = {
    "a tie after 2n tosses": (tossing("h + t == 2*n").probability("h == t"), "C(2*n, n)/4^n", "path in a lattice"),
    "empty bins after m balls": (BINS.final("e").mean(), "n*(1 - 1/n)^m", "linear recurrence"),
    "coins kept for m rounds": (
        game("nm", {"t": 0, "k": "n"}, "t == m", KEPT).final("k").mean(),
        "n/2^m",
        "is binomial",
    ),
    "coins kept until none is left": (
        game("n", {"k": "n"}, "k == 0", ({"k": "j"}, *KEPT[1:])).steps().mean(),
        "sum((-1)^(j + 1)*C(n, j)/(1 - 2^(-j)), j, 1, n)",
        "tail-sum formula",
    ),
    "the winner's lead": (
        tossing("max(h, t) == n").final("abs(h - t)").mean(),
        "2*n*C(2*n, n)/4^n",
        "a sum that telescopes",
    ),
    "back at the start of a ring": (RING.steps().mean(), "n", "equally often"),
}
WITHOUT_SHORT_CUTS = {
    "a tie after 2n tosses": "along the boundary",
    "coins kept until none is left": "change the order of the two sums",
    "the winner's lead": "along the boundary",
}


@pytest.mark.parametrize("name", EXERCISES)
def test_it_is_proved_and_the_page_says_how(name, monkeypatch):
    question, formula, words = EXERCISES[name]
    proof = prove(question, formula)
    at = dict(zip(question.rules.parameters, (13, 17), strict=False))
    assert proof.formula.status == "proved"
    assert proof.formula(**at) == question(**at)
    assert words in proof.markdown()
    if name in WITHOUT_SHORT_CUTS:
        monkeypatch.setattr("analytic._proof_text.page.SHORT_CUTS", ())
        assert WITHOUT_SHORT_CUTS[name] in " ".join(proof._page(False).text().split())


@pytest.mark.parametrize("seconds", [15, 1e-9])
def test_more_time_is_suggested_only_if_it_was_short(monkeypatch, seconds):
    monkeypatch.setattr("analytic._proof_search.search.Budget", lambda _: Budget(seconds))
    monkeypatch.setattr("analytic._proof_search.solutions.guess", lambda *arguments: None)
    with pytest.raises(NoProof, match="no formula was found") as failure:
        prove(game("n", {"k": 0}, "k >= n", ({"k": "k + 1"}, "1/2"), ({"k": "k + 2"}, "1/2")).steps().mean())
    assert ("`seconds`" in str(failure.value)) == (seconds < 1)


def test_a_walk_toward_0_from_either_side():
    walk = game("a", {"k": "a"}, "k == 0", ({"k": "k - 1 if k > 0 else k + 1"}, "1"), assume="-100 <= a <= 100")
    assert prove(walk.steps().mean(), "abs(a)").formula(a=-70) == 70


def test_a_long_run_that_never_returns_to_its_start_is_refused():
    first = (({"k": k}, chance, ("when", "k == 0")) for k, chance in ((1, "1/(n + 1)"), (2, "n/(n + 1)")))
    with pytest.raises(NoProof, match="the game ends") as failure:
        prove(game("n", {"k": 0}, None, *first, ({}, "1", ("when", "k > 0"))).long_run("k"))
    assert "k=" in str(failure.value) and "moved" not in str(failure.value)
