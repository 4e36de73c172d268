"""A diagram as DOT, and as the images that Graphviz makes of that."""

import os
import subprocess
import sys
import textwrap
from collections.abc import Sequence

from chains._base.errors import ChainError
from chains._display.pictures.scene import COLOURS, FAINT, INK, SPACING, best_plan, returning_arrows
from chains._display.pictures.sketch import Sketch
from chains._documents.blocks import Line
from chains._documents.names import printable
from chains._documents.plain import line_text

NOTE_WIDTH = 60
LARGEST_IMAGE = 40
"""In inches."""

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\ufffe": "[U+FFFE]", "\uffff": "[U+FFFF]"})
_OUTLINES = {"ending": ", peripheries=2", "rest": ', style="rounded,dashed"'}
_DRAW = """import sys, pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot", args=sys.argv[2]))"""


def _label(lines: Sequence[Line]) -> str:
    return '"' + r"\n".join(line_text(line).translate(_ESCAPES) for line in lines) + '"'


def to_dot(sketch: Sketch, to_draw: bool = False) -> str:
    """Return the sketch as DOT. With `to_draw` it looks better, but some of its edges are reversed."""
    direction = best_plan(sketch)["rankdir"]
    notes = [line for note in sketch.notes for line in textwrap.wrap(note, NOTE_WIDTH)]
    lines = [
        f"rankdir={direction}; {SPACING}; pad=0.12;",
        f'fontname="Helvetica"; fontsize=10; fontcolor="{FAINT}"; label={_label(notes)};',
        f'node [shape=box, style="rounded,filled", fontname="Helvetica", fontsize=12, fontcolor="{INK}"];',
        "node [width=0.4, height=0.4];",
        f'edge [fontname="Helvetica", fontsize=10, fontcolor="{INK}", color="{FAINT}", arrowsize=0.7];',
    ]
    for number, node in enumerate(sketch.nodes):
        look = 'shape=plain, style=""'
        if node.kind != "start":
            outline, fill = COLOURS[node.kind]
            look = f'color="{outline}", fillcolor="{fill}"{_OUTLINES.get(node.kind, "")}'
        lines.append(f"n{number} [label={_label(node.lines)}, {look}];")
    returning = returning_arrows(sketch) if to_draw else set()
    gap = "  " if to_draw and direction == "TB" else ""  # Graphviz sets such labels hard against the next arrow
    for arrow in sketch.arrows:
        ends, look = (arrow.source, arrow.target), f"label={_label([(gap, line, gap) for line in arrow.lines])}"
        if arrow.dashed:
            look += ", style=dashed"
        if ends in returning:
            ends, look = ends[::-1], f"{look}, dir=back"
        lines.append(f"n{ends[0]} -> n{ends[1]} [{look}];")
    return "digraph chain {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def rendered(sketch: Sketch, kind: str, dots_per_inch: int = 72) -> bytes:
    """Return the sketch as an image of this kind: "svg", "png" or "pdf".

    Graphviz runs in a process of its own, since its font library writes warnings straight to the terminal. That
    process is also shown matplotlib's fonts, for machines that have none.
    """
    from matplotlib import get_data_path

    options = f"-Gdpi={dots_per_inch} -Gsize={LARGEST_IMAGE}" if kind == "png" else ""
    source = to_dot(sketch, to_draw=True)
    command = [sys.executable, "-P", "-c", _DRAW, kind, options]
    run = subprocess.run(
        command, input=source.encode(), capture_output=True, env={**os.environ, "XDG_DATA_HOME": get_data_path()}
    )
    if run.returncode:
        reason = printable(run.stderr.decode(errors="replace").strip().rpartition("\n")[2])
        raise ChainError(f"Graphviz could not draw the diagram: {reason}. Write a .dot or .tex file instead.")
    return run.stdout
