from fractions import Fraction

import pytest

from analytic import audit, catalogue
from analytic._verdicts.keys import label, read_question
from chains import ChainError, Rules

MOVES = [
    {"to": {"k": "k + 1"}, "probability": "(n - k)/n", "costs": {"new": 1}},
    {"to": {"k": 0}, "probability": "otherwise"},
]


def streak(claims=()):
    return Rules(parameters={"n": "integer"}, start={"k": 0}, moves=MOVES, claims=claims)


@pytest.mark.parametrize(
    ("keys", "at", "answer", "words"),
    [
        ({"stopped_after": "m", "final": "k"}, {"m": 2}, 1, "mean final k stopped after m"),
        (
            {"stopped_after": 3, "highest": "k", "ask": "pmf", "of": 2},
            {},
            Fraction(1, 2),
            "P(highest k = 2) stopped after 3",
        ),
        ({"long_run": "k == 0"}, {}, Fraction(2, 5), "long-run average of k == 0"),
        ({"cost": "new", "ask": "rate"}, {}, Fraction(3, 5), "rate of new"),
        ({"until": "k == n", "ask": "cdf", "of": "t"}, {"t": 4}, Fraction(3, 4), "P(steps <= t) until k == n"),
        ({"until": "k == n", "ask": "pgf", "of": "z"}, {"z": "1/2"}, Fraction(1, 7), "pgf of steps at z until k == n"),
    ],
)
def test_keys_spell_questions(keys, at, answer, words):
    assert (read_question(streak(), keys)(n=2, **at), label(keys)) == (answer, words)


def test_an_audit_takes_them():
    claims = [{"long_run": "k == 0", "at": {"n": 2}, "value": value} for value in ("2/5", "1/3")]
    assert [bool(verdict) for verdict in audit(streak(claims)).verdicts] == [True, False]


def test_a_python_puzzle_takes_them():
    painting = catalogue.load("painting")
    question = read_question(painting, {"stopped_after": "m"})
    assert question(n=3, m=2) == 2 and question(n=3, m=3) == 3 - painting(n=3).steps().pmf(2)
    with pytest.raises(ChainError, match="above the limit"):
        painting(n=10**9)


@pytest.mark.parametrize(
    "keys", [{"final": "k", "cost": "new"}, {"long_run": "k", "ask": "median"}, {"ask": "long_run"}, {"final": "j"}]
)
def test_keys_that_do_not_fit_are_refused(keys):
    with pytest.raises(ChainError, match=r"final|long_run"):
        read_question(streak(), keys)
