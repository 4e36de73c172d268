"""Place a sketch on the page, as a few kinds of shape for TikZ to draw.

Graphviz is shown only the sizes of the labels. So users' text never reaches it, and it needs no fonts.
"""

import json
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

from chains._display.pictures.sketch import Kind, Node, Sketch
from chains._documents.blocks import Line
from chains._documents.escape import latex_text
from chains._documents.plain import line_text

Point = tuple[float, float]
"""In points, from the bottom left."""

STATE_SIZE, LABEL_SIZE, LEADING, MARGIN = 12, 10, 1.25, 10
PAGE = (900, 1000)
SPACING = "nodesep=0.25; ranksep=0.3; nslimit=5; mclimit=0.5"
"""The limits on Graphviz's searches keep a tangled graph from taking minutes."""
INK, FAINT, PAPER = "#1f2933", "#5f6b76", "#ffffff"
COLOURS: dict[Kind, tuple[str, str]] = {  # outline, fill
    "state": ("#33608c", "#eaf2fa"),
    "ending": ("#23733c", "#e4f5e8"),
    "trap": ("#b3261e", "#fcebe9"),
    "rest": (FAINT, PAPER),
}


@dataclass(frozen=True)
class Box:
    centre: Point
    width: float
    height: float
    radius: float
    outline: str
    fill: str
    dashed: bool


@dataclass(frozen=True)
class Curve:
    """Cubic Bézier pieces, and the triangle at their end."""

    points: Sequence[Point]
    head: Sequence[Point]
    dashed: bool


@dataclass(frozen=True)
class Text:
    centre: Point
    line: Line
    size: int
    colour: str = INK

    @property
    def backed(self) -> bool:
        """Tell whether the text needs paper behind it, in case another arrow runs through."""
        return self.size == LABEL_SIZE


@dataclass
class Scene:
    width: float
    height: float
    boxes: list[Box] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)


def lay_out(sketch: Sketch) -> Scene:
    plan = best_plan(sketch)
    width, height = _numbers(plan["bb"])[2:]
    notes = [line for note in sketch.notes for line in textwrap.wrap(note, max(48, int(width / 6.5)))]
    notes_width, notes_height = _extent(notes, LABEL_SIZE)
    below = notes_height + (MARGIN if notes else 0)
    scene = Scene(max(width, notes_width) + 2 * MARGIN, height + below + 2 * MARGIN)

    def place(text: str) -> Point:
        x, y = _numbers(text)
        return x + (scene.width - width) / 2, y + MARGIN + below

    for placed in plan["objects"]:
        node, centre = sketch.nodes[int(placed["name"])], place(placed["pos"])
        scene.boxes += _boxes(node, centre, *_node_size(node))
        scene.texts += _stacked(node.lines, centre, STATE_SIZE)
    for placed in plan["edges"]:
        arrow = sketch.arrows[int(placed["id"])]
        end, _, route = placed["pos"].partition(",")
        tip, *points = map(place, route.split())
        points = points[::-1] if end == "s" else points
        scene.curves.append(Curve(points, _head(points[-1], tip), arrow.dashed))
        scene.texts += _stacked(arrow.lines, place(placed["lp"]), LABEL_SIZE) if arrow.lines else []
    scene.texts += _stacked(notes, (scene.width / 2, MARGIN + notes_height / 2), LABEL_SIZE, FAINT)
    return scene


def best_plan(sketch: Sketch) -> dict:
    """Return Graphviz's layout from left to right, or downward if that fits a page better."""
    plan = _plan(sketch, "LR")
    return min(plan, _plan(sketch, "TB"), key=_overflow) if _overflow(plan) > 1 else plan


def _plan(sketch: Sketch, direction: str) -> dict:
    import pygraphviz

    lines = [f"digraph {{ rankdir={direction}; {SPACING}"]
    lines.append('node [label="", shape=box, fixedsize=true]; edge [arrowsize=0.7]')
    for number, node in enumerate(sketch.nodes):
        width, height = _node_size(node)
        shape = "ellipse" if width == height else "box"
        lines.append(f"{number} [shape={shape}, width={width / 72}, height={height / 72}]")
    returning = returning_arrows(sketch)
    for number, arrow in enumerate(sketch.arrows):
        width, height = _extent(arrow.lines, LABEL_SIZE)
        size = f'width="{round(width) + 8}" height="{round(height) + 2}"'
        label = f', label=<<table border="0" cellspacing="0" cellpadding="0" {size}><tr><td></td></tr></table>>'
        ends = arrow.source, arrow.target
        (tail, head), way = (ends[::-1], "back") if ends in returning else (ends, "forward")
        lines.append(f"{tail} -> {head} [id={number}, dir={way}{label if arrow.lines else ''}]")
    graph = pygraphviz.AGraph(string="\n".join([*lines, "}"]))
    return json.loads(graph.draw(format="json0", prog="dot"))


def returning_arrows(sketch: Sketch) -> set[tuple[int, int]]:
    """Return, of each two opposite arrows, the one that leads toward the start.

    Left to choose, Graphviz follows such pairs depth first, and strings a cube out into a snake.
    """
    import networkx as nx

    graph = nx.DiGraph((arrow.source, arrow.target) for arrow in sketch.arrows)
    starts = [number for number in graph if sketch.nodes[number].kind == "start"]
    depth = {number: k for k, layer in enumerate(nx.bfs_layers(graph, starts)) for number in layer}
    return {(a, b) for a, b in graph.edges if graph.has_edge(b, a) and depth.get(b, 0) < depth.get(a, 0)}


def _numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def _overflow(plan: dict) -> float:
    return max(extent / room for extent, room in zip(_numbers(plan["bb"])[2:], PAGE, strict=True))


def _extent(lines: Sequence[Line], size: int) -> Point:
    widths = [sum(map(_ems, line_text(line))) for line in lines]
    return max(widths, default=0) * size, len(lines) * size * LEADING


def _ems(character: str) -> float:
    if "U+" in latex_text(character):  # it is spelt out as a code point
        return 6.0
    if character in "mwMW@%":
        return 1.0
    if character in " fijlrtI!'(),./:;[\\]|":
        return 0.38
    return 0.64 if character.isascii() and (character.islower() or character.isdigit()) else 0.8


def _node_size(node: Node) -> Point:
    width, height = _extent(node.lines, STATE_SIZE)
    if node.kind == "start":
        return width + 6, height + 4
    ring = 6 if node.kind == "ending" else 0
    return max(width + 14, height + 15) + ring, height + 15 + ring


def _boxes(node: Node, centre: Point, width: float, height: float) -> list[Box]:
    if node.kind == "start":
        return []
    radius = height / 2 if width == height else 9
    return [
        Box(centre, width - 2 * gap, height - 2 * gap, radius - gap, *COLOURS[node.kind], node.kind == "rest")
        for gap in ((0, 3) if node.kind == "ending" else (0,))
    ]


def _stacked(lines: Sequence[Line], centre: Point, size: int, colour: str = INK) -> list[Text]:
    x, top = centre[0], centre[1] + (len(lines) - 1) * size * LEADING / 2
    return [Text((x, top - k * size * LEADING), line, size, colour) for k, line in enumerate(lines)]


def _head(base: Point, tip: Point) -> list[Point]:
    (x, y), angle = base, math.atan2(tip[1] - base[1], tip[0] - base[0])
    across, up = -2.8 * math.sin(angle), 2.8 * math.cos(angle)
    return [tip, (x + across, y + up), (x - across, y - up)]
