"""A sentence that explains the less familiar notation on a page."""

import re
from collections.abc import Sequence

from chains._documents.blocks import Block, Line, Math, Statement, TextTable, joined
from chains._documents.document import Document
from chains._documents.values import prose

_BY_MARK = {
    r"\\left\[": prose("{} is 1 if the condition holds and 0 if not", Math(r"[\ldots]", "[...]")),
    r"H_\{": prose("{} is a harmonic number", Math(r"H_m = \sum_{i=1}^m 1/i", "H(m) = 1 + 1/2 + ... + 1/m")),
    r"\}\^\{\(2\)": prose("{} sums the reciprocal squares", Math(r"H_m^{(2)} = \sum_{i=1}^m 1/i^2", "H(m, 2)")),
    r"\}\^\{\((?!2\))": prose("{} sums the reciprocal powers", Math(r"H_m^{(r)} = \sum_{i=1}^m 1/i^r", "H(m, r)")),
    r"F_\{": prose(
        "{} is a Fibonacci number, with {}", Math("F_m", "fibonacci(m)"), Math("F_1 = F_2 = 1", "1 at m = 1, 2")
    ),
}


def explained(blocks: Sequence[Block]) -> list[Block]:
    """Return the blocks with a sentence that says what their notation means.

    That comes before the first statement, or before the paragraph that opens an earlier table which needs it.
    """
    lines = _meanings(blocks)
    place = next((number for number, block in enumerate(blocks) if isinstance(block, Statement)), len(blocks))
    tables = (
        number for number, block in enumerate(blocks[:place]) if isinstance(block, TextTable) and _meanings([block])
    )
    place = max(next(tables, place + 1) - 1, 0)
    sentence = [prose("Throughout, {}.", joined(lines, ", ", ", and "))] if lines else []
    return [*blocks[:place], *sentence, *blocks[place:]]


def _meanings(blocks: Sequence[Block]) -> list[Line]:
    latex = Document(blocks).latex(standalone=False)
    return [line for mark, line in _BY_MARK.items() if re.search(mark, latex)]
