"""A picture of a chain."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike

from chains._display.pictures.dot import rendered, to_dot
from chains._display.pictures.sketch import Node, Sketch, sketch
from chains._display.pictures.tikz import to_tikz
from chains._documents.axes import DOTS_PER_INCH
from chains._documents.names import counted
from chains._documents.output import suffix_among, write_atomically
from chains._documents.plain import line_text
from chains._model.arguments import whole
from chains._model.model import Model

MAX_DRAWN = 200
PRINTED_ARROWS = 24
SCREEN_DOTS_PER_INCH = 96
MOST_PNG_ARROWS = 100


def draw(chain: Model, max_states: int) -> Diagram:
    return Diagram(sketch(chain, whole(max_states, "max_states", 1, MAX_DRAWN)))


@dataclass(frozen=True, repr=False)
class Diagram:
    """A picture of the states and moves of a chain. An ending has a double outline, and a trap is red and says so.

    >>> from chains import Chain
    >>> picture = Chain.from_matrix([[0.5, 0.5], [0, 1]], start="tails", states=["tails", "heads"]).diagram()
    >>> picture
    Diagram of 2 states. Save it with write("chain.svg").
      start -> tails
      tails -> tails: 1/2
      tails -> heads (ending): 1/2
    >>> picture.svg()[:4], picture.dot()[:7], picture.tikz()[:19]
    ('<svg', 'digraph', '\\\\begin{tikzpicture}')
    """

    _sketch: Sketch

    @property
    def notes(self) -> tuple[str, ...]:
        """Return the sentences that say what was lumped, abridged or rounded. The picture says the same."""
        return self._sketch.notes

    def svg(self) -> str:
        """Return an SVG image, on a white card."""
        image = rendered(self._sketch, "svg").decode()
        attributes = f'<svg role="img" aria-label="{self._title()}" style="max-width:100%;height:auto" '
        return attributes + image.partition("<svg ")[2]

    def dot(self) -> str:
        """Return the source for Graphviz."""
        return to_dot(self._sketch)

    def tikz(self, standalone: bool = False) -> str:
        r"""Return a tikzpicture to `\input`, which needs tikz and amsmath; or a whole LaTeX file."""
        return to_tikz(self._sketch, standalone)

    def write(self, path: str | PathLike[str], standalone: bool = True) -> None:
        """Save the picture as .svg, .dot, .tex, .png or .pdf. None of them needs another program."""
        texts = {".svg": self.svg, ".dot": self.dot, ".tex": lambda: self.tikz(standalone)}
        suffix = suffix_among(path, [*texts, ".png", ".pdf"])
        if suffix in texts:
            write_atomically(path, texts[suffix]())
        else:
            write_atomically(path, rendered(self._sketch, suffix[1:], DOTS_PER_INCH))

    def _title(self) -> str:
        count = sum(node.kind not in ("start", "rest") for node in self._sketch.nodes)
        return f"Diagram of {counted(count, 'state')}"

    def _repr_svg_(self) -> str:
        return self.svg()

    def _repr_png_(self) -> bytes | None:
        """Return a PNG too, since Jupyter hides SVG in a notebook that it does not yet trust."""
        if len(self._sketch.arrows) > MOST_PNG_ARROWS:  # slow to draw, and heavy in the notebook
            return None
        return rendered(self._sketch, "png", SCREEN_DOTS_PER_INCH)

    def __repr__(self) -> str:
        nodes, arrows = self._sketch.nodes, self._sketch.arrows
        lines = [" ".join([f"{self._title()}.", *self.notes, 'Save it with write("chain.svg").'])]
        for arrow in arrows[:PRINTED_ARROWS]:
            label = ": " + "; ".join(map(line_text, arrow.lines)) if arrow.lines else ""
            lines.append(f"  {_name(nodes[arrow.source])} -> {_name(nodes[arrow.target])}{label}")
        if len(arrows) > PRINTED_ARROWS:
            lines.append(f"  ... and {counted(len(arrows) - PRINTED_ARROWS, 'more arrow')}")
        return "\n".join(lines)


def _name(node: Node) -> str:
    name = " ".join(map(line_text, node.lines))
    return f"{name} (ending)" if node.kind == "ending" else name
