"""The plot of a total's distribution, with its mean and quantiles."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy
from flint import fmpq

from chains._base.errors import ChainError
from chains._display.pictures.bars import Bars, bars
from chains._documents.axes import new_axes, plain_label
from chains._documents.names import quoted, shortened
from chains._model.arguments import exact, quantile_level
from chains._numbers.convert import to_sympy
from chains._numbers.printing import decimal
from chains._totals.law import Law
from chains._totals.support import Support

if TYPE_CHECKING:
    from matplotlib.axes import Axes


COVERAGE = fmpq(997, 1000)
SEPARATE_BARS, HISTOGRAM_BINS = 150, 60
EXACT, SIMULATED, MEAN, QUANTILE, PUBLISHED = "#8fbce6", "#e08214", "#d62728", "#66707a", "#8e44ad"
DASHES = ["--", "-.", ":"]


def plot_distribution(
    total: Law, ax: Axes | None, quantiles: Any, simulate: int | None, seed: int | None, published: Any
) -> Axes:
    # Whatever may be refused comes first, so that a refusal leaves no empty figure behind.
    levels = _levels(quantiles)
    claim = None if published is None else _published(published)
    shape = bars(total, _coverage(levels))
    marks = [(_percent(level), total.distribution.quantile(level)) for level in levels]
    mean, sample = total.mean(), None if simulate is None else total.sample(simulate, seed)

    ax = new_axes(ax)
    _draw_bars(ax, shape, _spacing(total.support()) if shape.single else "")
    if sample is not None:
        _draw_sample(ax, shape, sample)
    _mark(ax, "mean", mean, color=MEAN)
    for (name, value), dashes in zip(marks, cycle(DASHES)):
        _mark(ax, name, value, color=QUANTILE, linestyle=dashes, linewidth=1.2)
    if claim is not None:
        ax.axvline(claim[0], label=plain_label(f"published {claim[1]}"), color=PUBLISHED, linestyle=(0, (2, 1)))
    _label(ax, total, shape)
    return ax


def _levels(quantiles: Any) -> list[fmpq]:
    several = isinstance(quantiles, Iterable) and not isinstance(quantiles, str)
    given = quantiles if several else [] if quantiles is None else [quantiles]
    return [fmpq(quantile_level(level)) for level in given]


def _coverage(levels: list[fmpq]) -> fmpq:
    """Return the share of the games to draw, so that every quantile on either side is reached."""
    tails = [min(level, 1 - level) / 2 for level in levels if 0 < level < 1]
    return 1 - max(min([1 - COVERAGE, *tails]), fmpq(1, 10**6))


def _published(value: Any) -> tuple[float, str]:
    number = sympy.Float(value) if isinstance(value, float) else to_sympy(exact(value, "The published value"))
    if not number.is_number or not math.isfinite(number):
        raise ChainError(f"The published value must be a finite number, not {quoted(value)}.")
    return float(number), shortened(str(value), 24) if isinstance(value, str | float) else _short(number)


def _percent(level: fmpq) -> str:
    return "median" if 2 * level == 1 else f"{decimal(100 * level, 10)}% quantile"


def _short(value: sympy.Expr) -> str:
    """Return a short text for the value, marked as rounded unless it is exact."""
    if value.is_infinite:
        return "∞" if value > 0 else "−∞"
    if value.is_Integer and abs(value) < 10**12:
        return str(value)
    text = decimal(value, 6)
    if value.is_Rational and "e" not in text and sympy.Rational(text) == value:
        return text
    return f"{value} ≈ {text}" if value.is_Rational and abs(value.p) * value.q < 10**4 else f"≈ {text}"


def _mark(ax: Axes, name: str, value: sympy.Expr, **style: Any) -> None:
    label = f"{name} {_short(value)}"
    if math.isfinite(value):
        ax.axvline(float(value), label=label, **style)
    else:
        ax.plot([], [], linestyle="none", label=label)


def _spacing(support: Support) -> str:
    """Return words for the gaps between the values, since narrow bars do not show them."""
    if support.period == 2 and support.offset.is_integer:
        return f", {'odd' if support.offset else 'even'} values only"
    return "" if support.period in (0, 1) else f", in steps of {_short(support.period)}"


def _draw_bars(ax: Axes, shape: Bars, spacing: str) -> None:
    edges, heights = shape.edges, shape.masses
    if shape.single and len(heights) <= SEPARATE_BARS:
        edges = np.add.outer(edges[:-1], shape.width * np.array([0.1, 0.9])).ravel()
        heights = np.outer(heights, [1, 0]).ravel()[:-1]
    # The outline keeps a lone thin bar visible.
    ax.stairs(heights, edges, fill=True, fc=EXACT, ec=EXACT, linewidth=0.6, label=f"exact{spacing}")
    if len(shape.masses) < 5:
        ax.update_datalim([(edges[0] - 2 * shape.width, 0), (edges[-1] + 2 * shape.width, 0)])
        ax.autoscale_view()


def _draw_sample(ax: Axes, shape: Bars, sample: np.ndarray) -> None:
    """Draw simulated games. Each bin spans a whole number of bars, and shows the share of the games for each bar."""
    count = len(shape.masses)
    spiky = np.abs(np.diff(shape.masses)).max(initial=0) > shape.masses.max() / 2  # wide bins would flatten it
    each = 1 if spiky else math.ceil(count / HISTOGRAM_BINS)
    edges = shape.edges[0] + shape.width * each * np.arange(math.ceil(count / each) + 1)
    shares = np.histogram(sample[np.isfinite(sample)], edges)[0] / len(sample) / each
    ax.stairs(shares, edges, color=SIMULATED, linewidth=1.3, zorder=1.5, label=f"{len(sample):,} simulated games")


def _label(ax: Axes, total: Law, shape: Bars) -> None:
    from matplotlib.ticker import MaxNLocator

    support, finite = total.support(), total.distribution.finite
    if finite != 1:
        ax.plot([], [], linestyle="none", label=f"never ends: {_short(to_sympy(100 * (1 - finite)))}%")
    ax.set_xlabel(plain_label(shortened(total.name)))
    ax.set_ylabel("probability" if shape.single else f"probability per bin of {shape.width:.6g}")
    if shape.single and len(shape.masses) <= 10 and support.period != 1:
        ax.set_xticks(shape.edges[:-1] + shape.width / 2)
    elif support.period.is_integer and support.offset.is_integer:
        ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    ax.set_ylim(bottom=0)
    half = len(shape.masses) // 2
    leans_left = shape.masses[: half + 1].max() >= shape.masses[half:].max()
    ax.legend(loc="upper right" if leans_left else "upper left", fontsize="small", framealpha=0.95)
