"""A diagram of states with arrows between them, drawn for LaTeX without any package, and as SVG."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from html import escape
from typing import NamedTuple

from chains._documents.blocks import Math, Picture
from chains._documents.width import set_width

WIDEST = 340
"""In points, like every length here. That is the line of LaTeX's plainest article."""
HALF_HEIGHT, LETTER, LOOP, ROW, LABELLED_ROW = 9, 5.6, 20, 25, 52

Place = tuple[float, float]


class Drawing(NamedTuple):
    """A drawing has quadratic `curves`, `boxes` as centre, half width and state, and `labels` by their centres."""

    curves: list[tuple[Place, Place, Place]]
    boxes: list[tuple[Place, float, int]]
    labels: list[tuple[Place, Math]]
    width: float
    bottom: float
    top: float


def drawing(picture: Picture) -> Drawing:
    """Lay the states out in a row. Arrows to the right pass above it, and those to the left below.

    If all arrows point one way, the long ones or else the loops take the side that is free, as does the second of two
    arrows between the same states.
    """
    if picture.columns:
        return _in_columns(picture)
    pitch = min(64, WIDEST / len(picture.states))
    centres = [pitch * (place + 0.5) for place in range(len(picture.states))]
    curves: list[tuple[Place, Place, Place]] = []
    boxes, labels = [], []
    ways = {1 if a < b else -1 for a, b, _ in picture.arrows if a != b}
    leaps = [(a, b) for a, b, _ in picture.arrows if abs(a - b) > 1]
    loops = {a: _loop_side(a, leaps, ways) for a, b, _ in picture.arrows if a == b}
    for place, (x, state) in enumerate(zip(centres, picture.states, strict=True)):
        labels.append(((x, 0.0), state or Math(r"\cdots", "…")))
        if state:
            boxes.append(((x, 0.0), _half_width(state), place))
    for number, (source, target, label) in enumerate(picture.arrows):
        a, b, way, span = centres[source], centres[target], 1 if target >= source else -1, abs(target - source)
        is_second = (source, target) in (arrow[:2] for arrow in picture.arrows[:number])
        side = -way if is_second or (span > 1 and len(ways) == 1) else way
        if not span:
            side = loops[source]
            edge, apex = side * (HALF_HEIGHT + 1), side * (HALF_HEIGHT + 1 + LOOP)
            start, middle, end = (a - 2, edge), (a + 12, apex), (a + 2, edge)
            curves += [(start, (a - 12, apex), (a, apex)), ((a, apex), middle, end), *_head(middle, end)]
            labels += [((a, apex + side * 8), label)] if label else []
            continue
        # The shorter an arrow is, the nearer to the sides of its states it starts and ends, so that none meet.
        inset, edge, rise = way * max(13 - 5 * span, -8), side * (HALF_HEIGHT + 1), side * (9 + 19 * (span - 1) ** 0.8)
        rise += (
            side * LOOP * any(loops.get(place) == side for place in range(min(source, target) + 1, max(source, target)))
        )
        middle, end = ((a + b) / 2, edge + 2 * rise), (b - inset, edge)
        curves += [((a + inset, edge), middle, end), *_head(middle, end)]
        spot: Place = (a + b) / 2, edge + rise + side * 8
        beside = [(s, t) for s, t in leaps if len(ways) > 1 and (t > s) == (way > 0)]
        if span == 1 and any(
            min(leap) <= min(source, target) < max(leap) for leap in beside
        ):  # a longer arrow runs just outside
            spot = (a + b) / 2, side * HALF_HEIGHT
        elif span > 1:  # The label of a long arrow is near the end that fewer of the others pass.
            crowds = [sum(min(leap) <= end <= max(leap) for leap in leaps) for end in (source, target)]
            near, far = (b, a) if crowds[0] > crowds[1] else (a, b)
            spot = near + 0.2 * (far - near) - math.copysign(7, far - near), edge + 0.64 * rise + side * 6
        labels += [(spot, label)] if label else []
    heights = [y for (_, y), _ in labels] + [(p[1] + 2 * q[1] + r[1]) / 4 for p, q, r in curves]
    return Drawing(curves, boxes, labels, pitch * len(centres), min(*heights, -6) - 7, max(*heights, 6) + 7)


def _loop_side(place: int, leaps: Sequence[tuple[int, int]], ways: Collection[int]) -> int:
    """Return 1 for a loop above its state and -1 for one below, whichever has fewer long arrows to get in its way."""
    if len(ways) == 1:
        return min(ways) * (1 if leaps else -1)
    crowding = sum(1 if a < b else -1 for a, b in leaps if min(a, b) <= place <= max(a, b))
    return -1 if crowding > 0 else 1


def _half_width(state: Math | None) -> float:
    return max(HALF_HEIGHT, LETTER * set_width(state.latex if state else "") / 2 + 4)


def _in_columns(picture: Picture) -> Drawing:
    """Lay the states out in columns, with straight arrows from each column to the next."""
    pitch = min(96, WIDEST / len(picture.columns))
    row = LABELLED_ROW if any(label for _, _, label in picture.arrows) else ROW
    places = {
        state: (pitch * (across + 0.5), row * ((len(column) - 1) / 2 - down))
        for across, column in enumerate(picture.columns)
        for down, state in enumerate(column)
    }
    halves = [*map(_half_width, picture.states)]
    labels = [(places[number], state) for number, state in enumerate(picture.states) if state]
    curves: list[tuple[Place, Place, Place]] = []
    for source, target, label in picture.arrows:
        (a, y), (b, z) = places[source], places[target]
        slant = 4 * ((z > y) - (z < y))
        start, end = (a + halves[source] + 1, y + slant), (b - halves[target] - 2, z - slant)
        middle = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
        curves += [(start, middle, end), *_head(middle, end)]
        # A level arrow may run between two others from its state, so its label is further on, where they have parted.
        along = 0.6 if z == y else 0.25
        spot = (
            start[0] + along * (end[0] - start[0]),
            start[1] + along * (end[1] - start[1]) + (-10 if z < y or z == y < 0 else 10),
        )
        labels += [(spot, label)] if label else []
    top = max(y for _, y in places.values()) + 18
    boxes = [(places[state], halves[state], state) for state in places]
    return Drawing(curves, boxes, labels, pitch * len(picture.columns), -top, top)


def _head(origin: Place, tip: Place) -> Iterator[tuple[Place, Place, Place]]:
    angle = math.atan2(origin[1] - tip[1], origin[0] - tip[0])
    for turn in (-0.4, 0.4):
        across, up = math.cos(angle + turn), math.sin(angle + turn)
        yield tip, (tip[0] + 2.5 * across, tip[1] + 2.5 * up), (tip[0] + 5 * across, tip[1] + 5 * up)


def picture_latex(picture: Picture) -> str:
    drawn = drawing(picture)
    lines = [rf"\begin{{picture}}({drawn.width:.0f},{drawn.top - drawn.bottom:.0f})(0,{drawn.bottom:.0f})"]
    for (x, y), half, place in drawn.boxes:
        pen = r"\thicklines\linethickness{1.3pt}" * (place == picture.start)
        for more in (0, 3) if place in picture.ends else (0,):
            lines.append(rf"\put({x:.1f},{y:.1f}){{{pen}\oval({2 * half + more:.1f},{2 * HALF_HEIGHT + more})}}")
    lines += [r"\qbezier" + "".join(f"({x:.1f},{y:.1f})" for x, y in curve) for curve in drawn.curves]
    lines += [rf"\put({x:.1f},{y:.1f}){{\makebox(0,0){{${label.latex}$}}}}" for (x, y), label in drawn.labels]
    return "\n".join([r"{\setlength{\unitlength}{1pt}\footnotesize", *lines, r"\end{picture}}"])


def _compact(label: Math) -> str:
    """Return a formula as short text. A state's own name is left as it is."""
    return label.text if label.latex.startswith(r"\text") else re.sub(r"[* ]", "", label.text).replace("-", "−")


def picture_svg(picture: Picture) -> str:
    drawn = drawing(picture)
    height = drawn.top - drawn.bottom
    shapes = [
        f'<rect x="{x - half - more:.1f}" y="{-y - HALF_HEIGHT - more}" width="{2 * (half + more):.1f}" '
        f'height="{2 * (HALF_HEIGHT + more)}" rx="{HALF_HEIGHT + more}" '
        f'stroke-width="{1.4 if place == picture.start else 0.5}"/>'
        for (x, y), half, place in drawn.boxes
        for more in ((0, 1.5) if place in picture.ends else (0,))
    ]
    path = "".join("M{} Q{} {}".format(*(f"{x:.1f},{-y:.1f}" for x, y in curve)) for curve in drawn.curves)
    texts = [f'<text x="{x:.1f}" y="{3 - y:.1f}">{escape(_compact(label))}</text>' for (x, y), label in drawn.labels]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{1.6 * drawn.width:.0f}" height="{1.6 * height:.0f}" '
        f'viewBox="0 {-drawn.top:.0f} {drawn.width:.0f} {height:.0f}" style="background:white">'
        f'<g fill="none" stroke="black" stroke-width="0.5">{"".join(shapes)}<path d="{path}"/></g>'
        f'<g font-family="serif" font-size="8" text-anchor="middle">{"".join(texts)}</g></svg>'
    )
