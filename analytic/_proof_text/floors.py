"""A sum of floors, one floor at a time."""

from collections.abc import Collection, Iterator, Sequence

import sympy

from analytic._certificates.views import tree_of
from analytic._proof_text.notation import Notation
from analytic._proof_text.residues import classes_for
from analytic._proof_text.series import FloorSum, Summed, UnevaluatedSum, with_floors
from analytic._proof_text.unevaluated import over_range, plus
from chains._documents.blocks import Block, Line, TextTable
from chains._documents.values import maths, prose
from chains._expressions.tree import Expr


def by_floors(series: UnevaluatedSum, parts: Sequence[Summed], notation: Notation) -> tuple[Expr, list[Block]] | None:
    """Return the value of a sum and its proof, with a row for each floor and a column for each residue class."""
    values = [with_floors(part.value) for part in parts]
    if (classes := classes_for(values, notation.space.parameters.integers)) is None:
        return None
    name = notation.function("GFW")
    totals = [each.value(sympy.Add(*values)) for each in classes]
    rows: list[list[Line]] = [
        [
            maths(part.term),
            maths(part.value.replace(FloorSum, name)),
            *(maths(notation.neat(each.value(value))) for each in classes),
        ]
        for part, value in zip(parts, values, strict=True)
    ]
    rows.append(["in all", "", *(maths(total) for total in totals)])
    columns = [("if ", each.name) if classes[1:] else "which is" for each in classes]
    needed = {floors for part in parts for floors in part.value.atoms(FloorSum)}
    blocks: list[Block] = [
        *_sums_of_floors(needed, name, notation),
        prose("We sum each part of the term by itself, for {} from {} to {}:", series.index, series.low, series.high),
        TextTable(["part", "its sum", *columns], rows),
        "The last row is the value that we claimed.",
    ]
    cases = [(total, each.condition) for total, each in zip(totals, classes, strict=True)]
    value = cases[0][0] if len(set(totals)) == 1 else sympy.Piecewise(*cases[:-1], (cases[-1][0], True))
    return tree_of(value), blocks


def _sums_of_floors(needed: Collection[FloorSum], name: type, notation: Notation) -> Iterator[Block]:
    """Yield the formula for a sum of floors."""
    i, x, m, q = (notation.spare(letters)[0] for letters in ("ilr", "xyu", "mML", "qsp"))
    a, b = notation.spare("abcdef", 2)
    yield prose(
        "For whole numbers {} and {}, let {} be the sum of {} for {} from 0 to {}, and let {}. In that sum the floor "
        "takes each of "
        "the values from 0 to {} exactly {} times, and then the value {} another {} times. So",
        *(x >= 0, m >= 1, name(x, m), sympy.floor(i / m), i, x - 1, sympy.Eq(q, sympy.floor(x / m))),
        *(q - 1, m, q, x - m * q),
    )
    notation.means(q, sympy.floor(x / m))
    notation.means(name(x, m), over_range(sympy.floor(i / m), i, sympy.S.Zero, x - 1))
    anywhere = notation.space.parameters.for_all(x, m).also(x >= 0, m >= 1)
    yield notation.display(name(x, m), q * x - m * q * (q + 1) / 2, where=anywhere)
    negative: Line = ()
    if not all(notation.space.parameters.implies(floors.args[0] >= 0) for floors in needed):
        negative = prose(
            "For negative {} we take this as the definition; it still grows by {} from {} to {}. ",
            *(x, sympy.floor(x / m), x, x + 1),
        )
    yield prose(
        "{}Hence the floors for {} from {} to {} add up to {}.",
        *(negative, i, a, b, plus([name(b + 1, m), -name(a, m)])),
    )
