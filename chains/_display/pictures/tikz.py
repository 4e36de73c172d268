"""A diagram as TikZ, with its labels set as mathematics."""

from __future__ import annotations

from chains._display.pictures.scene import FAINT, lay_out
from chains._display.pictures.sketch import Sketch
from chains._documents.blocks import Line, Math
from chains._documents.escape import latex_text
from chains._documents.plain import line_text

LARGEST_TEX_PICTURE = 14_000
"""In points. TeX has no length above 16383."""


def _tex(line: Line) -> str:
    if isinstance(line, tuple):
        return "".join(map(_tex, line))
    if isinstance(line, Math):
        return f"${line.latex}$"
    return latex_text(line_text(line))


def _tex_colour(colour: str) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"{{rgb,255:red,{red};green,{green};blue,{blue}}}"


def _dashes(dashed: bool) -> str:
    return ", dashed" if dashed else ""


def to_tikz(sketch: Sketch, standalone: bool) -> str:
    scene = lay_out(sketch)
    scale = min(1, LARGEST_TEX_PICTURE / max(scene.width, scene.height))

    def at(x: float, y: float) -> str:
        return f"({x * scale:.1f},{y * scale:.1f})"

    faint = _tex_colour(FAINT)
    lines = [
        r"\begin{tikzpicture}[x=1pt, y=1pt, line width=0.7pt]",
        rf"\useasboundingbox (0,0) rectangle {at(scene.width, scene.height)};",
    ]
    for curve in scene.curves:
        first, *rest = (at(*point) for point in curve.points)
        route = "".join(f" .. controls {rest[k]} and {rest[k + 1]} .. {rest[k + 2]}" for k in range(0, len(rest), 3))
        lines.append(rf"\draw[draw={faint}{_dashes(curve.dashed)}] {first}{route};")
        lines.append(rf"\fill[fill={faint}] {' -- '.join(at(*point) for point in curve.head)} -- cycle;")
    for box in scene.boxes:
        (x, y), across, up = box.centre, box.width / 2, box.height / 2
        style = f"draw={_tex_colour(box.outline)}, fill={_tex_colour(box.fill)}{_dashes(box.dashed)}"
        corners = f"{at(x - across, y - up)} rectangle {at(x + across, y + up)}"
        lines.append(rf"\filldraw[{style}, rounded corners={box.radius * scale:.1f}pt] {corners};")
    for text in scene.texts:
        style = rf"text={_tex_colour(text.colour)}, font=\fontsize{{{text.size}}}{{{text.size}}}\selectfont"
        if text.backed:
            style += ", fill=white, inner sep=0.5pt"
        lines.append(rf"\node[{style}, scale={scale:.3g}] at {at(*text.centre)} {{{_tex(text.line)}}};")
    picture = "\n".join([*lines, "\\end{tikzpicture}%\n"])
    if not standalone:
        return picture
    paper = f"paperwidth={scene.width * scale + 2:.0f}pt, paperheight={scene.height * scale + 2:.0f}pt"
    return (
        "\\documentclass{article}\n\\usepackage[T1]{fontenc}\n\\usepackage{lmodern,amsmath,amssymb,tikz}\n"
        f"\\usepackage[{paper}, margin=0pt]{{geometry}}\n\\pagestyle{{empty}}\n"
        f"\\begin{{document}}\n\\noindent\n{picture}\\end{{document}}\n"
    )
