"""What every plot shares: its axes, its labels and its file."""

from __future__ import annotations

import io
from os import PathLike
from typing import TYPE_CHECKING, Any

from chains._base.errors import ChainError
from chains._base.quiet import warnings_ignored
from chains._documents.names import printable, quoted
from chains._documents.output import suffix_among, write_atomically

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIGURE_INCHES = (7.0, 4.0)
DOTS_PER_INCH = 150
# Without a date, the same plot gives the same bytes.
_METADATA: dict[str, dict[str, Any]] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


def new_axes(ax: Axes | None) -> Axes:
    """Return the axes given, or those of a new figure."""
    from matplotlib.axes import Axes

    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=FIGURE_INCHES, layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    elif not isinstance(ax, Axes):
        raise ChainError(f"`ax` must be matplotlib axes, as from pyplot.subplots(), not {quoted(ax)}.")
    return ax


def plain_label(text: str) -> str:
    r"""Escape the text so that matplotlib prints it as it stands.

    >>> print(plain_label("$5 or $x$"))
    \$5 or \$x\$
    """
    label = printable(text).replace("$", r"\$")
    return f" {label}" if label.startswith("_") else label  # a legend leaves out a label that begins with an underscore


def save_figure(ax: Axes, path: str | PathLike[str]) -> None:
    """Save the figure that holds the axes as .png, .svg or .pdf."""
    from matplotlib import rc_context

    image, suffix = io.BytesIO(), suffix_among(path, _METADATA)
    figure: Any = ax.figure
    with rc_context({"svg.hashsalt": "chains"}), warnings_ignored("Glyph .* missing from"):  # it is drawn as a box
        figure.figure.savefig(image, format=suffix[1:], dpi=DOTS_PER_INCH, metadata=_METADATA[suffix])
    write_atomically(path, image.getvalue())
