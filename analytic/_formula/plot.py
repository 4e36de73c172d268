"""A formula drawn against the exact solves and its asymptotic form."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice, takewhile
from typing import TYPE_CHECKING

import sympy

from analytic._formula.growth import Growth
from analytic._formula.section import Section
from analytic._formula.series import NoExpansion
from analytic._quantity.domain import Point
from chains import ChainError
from chains._documents.axes import new_axes, plain_label
from chains._documents.formulas import formula_latex, formula_text
from chains._documents.plain import line_text
from chains._numbers.convert import to_sympy

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LONGEST_LABEL = 45
USUAL_SIZES, MOST_POINTS, MOST_SIZES = 30, 400, 100_000


def plot_formula(
    section: Section, status: str, solves: Mapping[Point, sympy.Expr], ax: Axes | None, up_to: int | None, terms: int
) -> Axes:
    section.require_numbers()
    n = section.variable
    sizes = list(
        islice(
            takewhile(lambda size: up_to is None or size <= up_to, section.sizes()),
            MOST_SIZES + 1 if up_to else USUAL_SIZES,
        )
    )
    if not 0 < len(sizes) <= MOST_SIZES:
        admitted = line_text(section.domain.phrase())
        raise ChainError(f"`up_to` must leave from 1 to {MOST_SIZES:,} sizes in the formula's range, {admitted}.")
    drawn = sorted({*sizes[:: len(sizes) // MOST_POINTS + 1], sizes[-1]})
    values = [float(section(size)) for size in drawn]
    ax = new_axes(ax)
    ax.plot(drawn, values, label=f"{_label(section.expr) or 'the formula'} ({status})")
    if solved := [size for size in sizes if section.point(size) in solves]:
        reals = {p: to_sympy(section.fixed[p.name]) for p in section.domain.reals if p.name in section.fixed}
        exact = [float(solves[section.point(size)].xreplace(reals)) for size in solved]
        ax.plot(solved, exact, "o", markersize=4, label="exact solves")
    if terms and next(section.sizes(10 * sizes[-1] + 1000), None):  # only where the argument can grow
        with suppress(NoExpansion):
            expansion = Growth(section.expr, n).leading_terms(terms)
            curve = [_real(expansion.xreplace({n: sympy.Integer(size)})) for size in drawn]
            ax.plot(drawn, curve, "--", label=f"asymptotic form {_label(expansion)}".strip())
    if min(values) > 0 and values[-1] > 1000 * values[len(values) // 2]:
        ax.set_yscale("log")
    ax.set_xlabel(plain_label(n.name))
    ax.locator_params(axis="x", integer=True)
    ax.legend(frameon=False)
    return ax


def _label(expr: sympy.Expr) -> str:
    """Return a formula for a legend, as maths if matplotlib can set it. The label is empty if it is too long."""
    from matplotlib.mathtext import MathTextParser

    text, latex = formula_text(expr), f"${formula_latex(expr)}$"
    if len(text) > LONGEST_LABEL:
        return ""
    with suppress(ValueError):
        MathTextParser("path").parse(latex)
        return latex
    return plain_label(text)


def _real(value: sympy.Expr) -> float:
    number = value.evalf()
    return float(number) if number.is_real else math.nan
