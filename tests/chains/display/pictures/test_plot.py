from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import fmpq
from hypothesis import assume, given
from matplotlib import pyplot
from matplotlib.figure import Figure

from chains import Chain, ChainError
from chains._display.pictures.bars import bars
from chains._documents.axes import plain_label, save_figure
from tests.chains.reference import coupon, games, glasses, tries, walk

COVERAGE = fmpq(99, 100)


def plotted(total, **options):
    ax = Figure().subplots()
    assert total.plot(ax, **options) is ax
    return ax


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@given(games(kinds=["rising", "falling"]))
def test_each_bar_is_the_probability_between_its_edges(game):
    total = game.chain().total("a")
    assume(total.support().offset.is_finite)
    found = bars(total._law, COVERAGE)
    below = [total.cdf(Fraction(edge)) for edge in found.edges]
    assert found.masses == pytest.approx(np.diff(below).astype(float), abs=1e-12)
    assert found.masses.sum() >= 0.989 * (1 - total.pmf(sympy.oo) - total.pmf(-sympy.oo))


@pytest.mark.parametrize("miss", [1, -3])
def test_a_very_long_tail_is_gathered_into_bins(miss):
    found = bars(tries(Fraction(1, 10**9), miss).total("a")._law, COVERAGE)
    tails = np.exp(-np.abs(found.edges / miss) / 1e9)
    assert not found.single and found.masses == pytest.approx(np.abs(np.diff(tails)), rel=1e-5)


def test_the_drinking_game():
    ax = plotted(glasses(6).steps(), simulate=20_000, seed=1, published=85)
    assert legend(ax) == [
        "exact, even values only",
        "20,000 simulated games",
        "mean 83.2",
        "median 60",
        "90% quantile 184",
        "99% quantile 360",
        "published 85",
    ]
    assert [line.get_xdata()[0] for line in ax.lines] == [83.2, 60, 184, 360, 85]
    exact, simulated = (patch.get_data() for patch in ax.patches)
    assert exact.values[:2] == pytest.approx([5 / 324, 125 / 5832]) and list(exact.edges[:3]) == [5, 7, 9]
    areas = [data.values @ np.diff(data.edges) for data in (exact, simulated)]
    assert areas[0] == pytest.approx(areas[1], rel=0.01)


def test_the_prize_machine_shows_its_tail_and_not_its_empty_head():
    ax = plotted(coupon(331).steps(), quantiles=0.99, published=2112.059315570107)
    assert 900 < ax.get_xlim()[0] < 1300 and 3439 < ax.get_xlim()[1] < 4500
    assert legend(ax)[1:] == ["mean ≈ 2112.06", "99% quantile 3439", "published 2112.059315570107"]


def test_a_game_that_may_not_end():
    labels = legend(plotted(walk(4, 3).until(4).steps(), simulate=100, seed=1))
    assert {"mean ∞", "median 1", "90% quantile ∞", "never ends: 25%"} <= set(labels)


def test_a_name_is_never_mathtext(tmp_path):
    name = r"$\nosuchcommand$ 🎲"
    ax = Chain.explore(0, lambda _: [(1, 1, {name: 2})], until=1).total(name).plot()
    pyplot.close(ax.figure)
    assert ax.get_xlabel() == plain_label(name)
    for suffix, mark in {"png": b"PNG", "svg": b"<svg", "pdf": b"%PDF"}.items():
        save_figure(ax, path := tmp_path / f"plot.{suffix}")
        assert mark in path.read_bytes()[:300]
    with pytest.raises(ChainError, match="must end in"):
        save_figure(ax, tmp_path / "plot.txt")


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: tries(sympy.Symbol("p")).steps().plot(), "symbols"),
        (lambda: tries(0).steps().plot(), "never finite"),
        (lambda: tries(0.5, 10**400).total("a").plot(), "other units"),
        (lambda: tries(0.5, 1, 10**30).total("a").plot(), "other units|too many"),
        (lambda: walk(200, 1, 0.25).until(200).steps().plot(), "given"),
        (lambda: glasses(2).steps().plot(quantiles=[50]), "between 0 and 1"),
        (lambda: glasses(2).steps().plot(published="n"), "finite number"),
        (lambda: glasses(2).steps().plot(simulate=-1), "number of games"),
        (lambda: glasses(2).steps().plot("plot.png"), "axes"),
    ],
)
def test_a_refusal_leaves_no_figure(ask, message):
    before = pyplot.get_fignums()
    with pytest.raises(ChainError, match=message):
        ask()
    assert pyplot.get_fignums() == before
