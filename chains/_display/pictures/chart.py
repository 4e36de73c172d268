"""The chart of a strategy: the best action over one or two variables of the state."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import pairwise
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from chains._base.errors import ChainError, unknown_name
from chains._choices.optimum import OptimalPlay
from chains._display.state_parts import part_names, parts
from chains._display.strategies import aim_phrase
from chains._documents.axes import new_axes, plain_label
from chains._documents.names import listed, quoted, shortened, state_name
from chains._model.arguments import hashable

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

COLOURS = ("#4c8fd0", "#f0a03c", "#3f9d6b", "#d1524f", "#8e6bbf", "#8c613c", "#e58fc4", "#b5b536", "#4cc3cf", "#23395b")
VARIES = "#d0d0d0"
LABELLED_TICKS, SPARSEST = 16, 12
"""Whole numbers keep their distances on an axis unless they fill less than one place in SPARSEST."""

Cells = dict[tuple[Hashable, ...], tuple[Hashable, ...]]
"""The actions that are best in every state at a point of the chart. There may be none."""


class _Variable(NamedTuple):
    name: str
    read: Callable[[Any], Any]


def plot_strategy(best: OptimalPlay, x: Any, y: Any, where: Any, ax: Axes | None) -> Axes:
    process = best.process
    chosen = ~process.opponent if where is None else process.naming.mask(where, process.deciding)
    numbers = {process.states[i]: i for i in np.flatnonzero(chosen & process.deciding).tolist()}
    if not numbers:
        raise ChainError("There is no choice to draw: none of those states has two actions.")
    states, variables = _variables(list(numbers), [given for given in (x, y) if given is not None])
    cells: Cells = {}
    for state in states:
        point = tuple(variable.read(state) for variable in variables)
        if not hashable(point):
            raise ChainError(f"A variable must be a number or a name, but {quoted(state)} gives {quoted(point)}.")
        ties = tuple(process.actions[choice] for choice in best.ties(numbers[state]))
        cells[point] = tuple(action for action in cells.get(point, ties) if action in ties)
    ax = new_axes(ax)
    (_draw_line if len(variables) == 1 else _draw_grid)(ax, cells)
    ax.set_xlabel(_label(variables[0].name))
    ax.set_ylabel(_label(variables[1].name) if variables[1:] else "best action")
    ax.set_title(plain_label(shortened(f"Best play for the {aim_phrase(best.aim)}")), fontsize="medium")
    return ax


def _variables(states: list[Hashable], given: list[Any]) -> tuple[list[Hashable], list[_Variable]]:
    """Return the states to draw, and their variables. Fields are read only from the commonest kind of state."""
    if not given or not all(map(callable, given)):
        kind = Counter(map(_kind, states)).most_common(1)[0][0]
        states = [state for state in states if _kind(state) == kind]
    size = len(parts(states[0]))
    names = part_names(states[0]) or (["state"] if size == 1 else [f"state[{i}]" for i in range(size)])
    if not given:
        given = [i for i, column in enumerate(zip(*map(parts, states), strict=True)) if len(set(column)) > 1] or [0]
        if len(given) > 2:
            raise ChainError(
                f"The states vary in {listed(names[i] for i in given)}, but a chart has two axes. Choose them, as in "
                f"plot({given[0]}, {given[1]}), and fix the rest with where=lambda state: ..."
            )
    return states, [_variable(one, names) for one in given]


def _kind(state: Hashable) -> tuple[type, int]:
    return (Real if isinstance(state, Real) else type(state)), len(parts(state))


def _variable(given: Any, names: Sequence[str]) -> _Variable:
    if callable(given):
        return _Variable(getattr(given, "__name__", "").replace("<lambda>", ""), given)
    if isinstance(given, str):
        if given not in names:
            raise unknown_name("variable", given, names)
        given = names.index(given)
    if not isinstance(given, int) or not -len(names) <= given < len(names):
        raise ChainError(
            f"{quoted(given)} is not a variable. Give a field's name, a position below {len(names)} or a function."
        )
    return _Variable(names[given], lambda state: parts(state)[given])


def _label(value: Hashable) -> str:
    text = str(value) if isinstance(value, Real) or value == "" else state_name(value)
    return plain_label(shortened(text, 30))


def _in_order(values: Iterable[Any]) -> list[Any]:
    distinct = list(dict.fromkeys(values))
    return sorted(distinct) if all(isinstance(value, Real) for value in distinct) else distinct


def _places(axis: Axis, values: Iterable[Any]) -> dict[Any, int]:
    """Give the axis its ticks, and return where each value lies on it."""
    from matplotlib.ticker import MaxNLocator

    ordered = _in_order(values)
    whole = all(isinstance(value, Integral) and not isinstance(value, bool) for value in ordered)
    if whole and ordered and max(-ordered[0], ordered[-1]) < 10**9 and np.ptp(ordered) < SPARSEST * len(ordered):
        axis.set_major_locator(MaxNLocator(LABELLED_TICKS, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
        return {value: int(value) for value in ordered}
    ticks = range(0, len(ordered), len(ordered) // LABELLED_TICKS + 1)
    labels = [_label(ordered[tick]) for tick in ticks]
    crowded = axis is axis.axes.xaxis and sum(map(len, labels)) > 50
    axis.set_ticks(ticks, labels, rotation=90 if crowded else 0)
    return {value: place for place, value in enumerate(ordered)}


def _draw_line(ax: Axes, cells: Cells) -> None:
    """Draw a dot for each best action."""
    across = _places(ax.xaxis, (x for (x,) in cells))
    up = _places(ax.yaxis, (action for actions in cells.values() for action in actions))
    size = float(np.clip(1500 / len(cells), 6, 40))
    for name, colour, tied in (("best", COLOURS[0], False), ("tied for best", COLOURS[1], True)):
        dots = [(across[x], up[a]) for (x,), actions in cells.items() if (len(actions) > 1) == tied for a in actions]
        if dots:
            ax.scatter([x for x, _ in dots], [y for _, y in dots], size, color=colour, label=name)
    for number, x in enumerate(x for (x,), actions in cells.items() if not actions):
        ax.axvspan(across[x] - 0.5, across[x] + 0.5, color=VARIES, lw=0, label=None if number else "varies")
    ax.set_ylim(min(up.values(), default=0) - 0.7, max(up.values(), default=0) + 0.7)
    if any(len(actions) != 1 for actions in cells.values()):
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _draw_grid(ax: Axes, cells: Cells) -> None:
    """Draw a colour for each action. A tie splits its cell into stripes, and is marked with a dot."""
    from matplotlib import colormaps
    from matplotlib.collections import PolyCollection
    from matplotlib.patches import Patch

    across, up = _places(ax.xaxis, (x for x, _ in cells)), _places(ax.yaxis, (y for _, y in cells))
    actions = _in_order(action for tied in cells.values() for action in tied)
    palette = COLOURS if len(actions) <= len(COLOURS) else colormaps["viridis"](np.linspace(0, 1, len(actions)))
    colours = dict(zip(actions, palette, strict=False))
    stripes, fills = [], []
    for (x, y), tied in cells.items():
        shades = [colours[action] for action in tied] or [VARIES]
        edges, low, high = across[x] + np.linspace(-0.5, 0.5, len(shades) + 1), up[y] - 0.5, up[y] + 0.5
        stripes += [[(a, low), (b, low), (b, high), (a, high)] for a, b in pairwise(edges)]
        fills += shades
    ruled = max(len(across), len(up)) <= 40
    ax.add_collection(PolyCollection(stripes, facecolors=fills, edgecolors="white" if ruled else "face", lw=0.3))
    ax.set_xlim(min(across.values()) - 0.5, max(across.values()) + 0.5)
    ax.set_ylim(min(up.values()) - 0.5, max(up.values()) + 0.5)
    keys: list[Artist] = [
        Patch(color=colours[a], label=_label(a)) for a in actions[:: len(actions) // LABELLED_TICKS + 1]
    ]
    if not all(cells.values()):
        keys.append(Patch(color=VARIES, label="varies"))
    if ties := [(across[x], up[y]) for (x, y), tied in cells.items() if len(tied) > 1]:
        keys += ax.plot(*np.transpose(ties), "o", color="black", markersize=3 if ruled else 1, label="a tie")
    ax.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
