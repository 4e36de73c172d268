"""Horizons, final values, distributions and the long run go through `derive`, `check` and `prove`."""

import pytest
import sympy

from analytic import NoProof, Refuted, check, derive, prove
from chains import Rules

a, b, k, m, n, t, z = sympy.symbols("a b k m n t z")
FAIR = [{"to": {"x": f"x + {d}"}, "probability": 1} for d in (1, -1)]

ruin = Rules(
    parameters={"n": "integer", "k": "integer"},
    assume="0 < k < n",
    start={"x": "k"},
    until="x == 0 or x == n",
    weights=True,
    moves=FAIR,
)
boxes = Rules(
    parameters={"n": "integer", "m": "integer"},
    assume="n >= 2 and m >= 0",
    start={"full": 0},
    moves=[{"to": {"full": "full + 1"}, "probability": "(n - full)/n"}, {"probability": "otherwise"}],
)
weather = Rules(
    parameters={"a": "real", "b": "real"},
    assume="0 < a < 1 and 0 < b < 1",
    start={"sky": "sun"},
    moves=[
        {"when": "sky == sun", "to": {"sky": "rain"}, "probability": "a", "costs": {"storms": 1}},
        {"when": "sky == rain", "to": {"sky": "sun"}, "probability": "b"},
        {"probability": "otherwise"},
    ],
)
dry = weather.until("sky == rain")
machine = Rules(
    parameters={"m": "integer"},
    start={"up": 1},
    moves=[{"to": {"up": 0}, "probability": "up/2"}, {"probability": "otherwise", "costs": {"loss": "1 - up"}}],
)
reaching = ruin.declaring("k < t < n", t="integer").until("x == t")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("question", "formula"),
    [
        (boxes.stopped_after("m").final("full").mean(), n - n * ((n - 1) / n) ** m),
        (dry.declaring(t="integer").pmf("t").subs(b="1/2"), a * (1 - a) ** (t - 1)),
        (dry.pgf().subs(b="1/2"), a * z / (1 - (1 - a) * z)),
        (weather.long_run("sky == rain"), a / (a + b)),
        (machine.stopped_after("m").total("loss").mean(), m - 2 + 2 / 2**m),
        (reaching.probability("x == t"), k / t),
        (reaching.given("x == t").steps().mean(), (t**2 - k**2) / 3),
        (weather.total("storms").rate(), a * b / (a + b)),
    ],
)
def test_they_are_proved(question, formula):
    assert sympy.simplify(prove(question).formula.expr - formula) == 0


@pytest.mark.slow
def test_a_wrong_long_run_is_not_proved():
    with pytest.raises((Refuted, NoProof)):
        prove(weather.long_run("sky == rain"), "b/(a + b)")


@pytest.mark.slow
def test_a_record_is_derived_and_checked():
    highest = ruin.highest("x").mean()
    assert derive(highest.subs(k=1))(n=4) == sympy.Rational(25, 12) and check("H(n)", highest.subs(k=1))
