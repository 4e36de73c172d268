"""The display of a strategy, and its chart."""

import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from analytic import catalogue
from chains import ChainError, Game
from chains._display.state_parts import as_ranges


@pytest.fixture
def ax():
    return Figure().subplots()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@given(st.sets(st.tuples(*[st.integers(-1, 2)] * 3)))
def test_ranges_hold_just_the_states(states):
    spans = [re.findall(r"(-?\d)(?:\.\.(-?\d))?", text) for text in as_ranges(states)]
    boxes = [[range(int(first), int(last or first) + 1) for first, last in box] for box in spans]
    assert sorted(state for box in boxes for state in product(*box)) == sorted(states)


def test_the_display_shows_ties():
    text = repr(catalogue.load("cards").best(3))
    assert "The greatest mean winnings is 17/20 = 0.85" in text
    assert "in the states (red, black)" in text
    assert re.search(r"stop or draw +\(1,2\)", text)


def test_a_usual_action_is_only_counted():
    assert len(re.findall(r"roll +all \d+\n", repr(catalogue.load("pig").best(10)) + "\n")) == 2


def test_users_text_stays_text(ax):
    rules = {k: {"$a$|_": [("end", 1)], "\x1b%": [("end", 1)]} for k in ("<b>", "\\x")}
    best = Game.explore(dict.fromkeys(rules, 0.5), lambda state: rules.get(state, {})).minimum()
    assert "\x1b" not in repr(best) and "<b>" not in best.markdown() and r"\%" in best.latex()
    assert r"\$a\$|_" in [label.get_text() for label in best.plot(ax=ax).get_yticklabels()]


def test_a_grid_colours_each_state_by_its_action(ax):
    best = catalogue.load("cards").best(4)
    best.plot(ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel(), legend(ax)) == ("red", "black", ["draw", "stop", "a tie"])
    names = dict(zip((key.get_facecolor() for key in ax.get_legend().get_patches()), legend(ax), strict=False))
    drawn = {}
    for path, colour in zip(ax.collections[0].get_paths(), ax.collections[0].get_facecolors(), strict=True):
        drawn.setdefault(tuple(path.vertices[:4].mean(axis=0).round().tolist()), []).append(names[tuple(colour)])
    assert drawn == {state: list(best.ties(state)) for state in best.policy}


def test_one_variable_has_a_dot_for_each_best_action(ax):
    best = Game.explore(3, lambda k: {b: [(k + b, 0.4), (k - b, 0.6)] for b in range(1, min(k, 10 - k) + 1)})
    best = best.maximum(event=10)
    dots = {tuple(dot) for dots in best.plot(ax=ax).collections for dot in dots.get_offsets().tolist()}
    assert dots == {(k, bet) for k in range(2, 9) for bet in best.ties(k)}


def test_states_that_share_a_point_and_disagree(ax):
    assert "varies" in legend(catalogue.load("cards").best(4).plot("red", ax=ax))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "vary in own, other, points"),
        ({"x": "point"}, "Did you mean 'points'"),
        ({"x": 4}, "not a variable"),
        ({"where": lambda turn: turn.own > 99}, "no choice to draw"),
    ],
)
def test_refusals(arguments, words):
    with pytest.raises(ChainError, match=words):
        catalogue.load("pig").best(6).plot(**arguments)
