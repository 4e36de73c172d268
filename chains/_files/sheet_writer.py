"""Write a chain as a list of moves, in which no cell runs as a spreadsheet's formula."""

import csv
import io
import numbers
import re
from collections.abc import Hashable, Iterator

from chains._base.errors import ChainError
from chains._documents.names import quoted
from chains._files.cells import CellWriter
from chains._files.edges import is_reserved
from chains._files.grid import state_in
from chains._files.roles import LABEL
from chains._model.model import Model
from chains._numbers.printing import full_text

LONGEST_CELL = 131_072
"""What Python's csv module reads unless its process-wide limit is changed."""
# Where semicolons part the cells, a spreadsheet would begin a formula after one, whatever the quotes.
_UNSAFE = re.compile(r"""[\x00-\x08\x0b-\x1f\x7f-\x9f]|[;\t\n][\s"]*[-=+@]""")


def written(chain: Model, delimiter: str) -> str:
    for name, cost in chain.table.costs.items():
        if cost.opening:
            raise _cannot(f"the opening cost of {quoted(name)}")
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, lineterminator="\n")
    for row in _rows(chain):
        if max(map(len, row)) > LONGEST_CELL:
            raise _cannot(f"a cell of over {LONGEST_CELL:,} characters")
        writer.writerow(row)
    text = out.getvalue()
    return text if text.isascii() else "\ufeff" + text  # without the mark, Excel takes UTF-8 for Windows-1252


def _cannot(what: str) -> ChainError:
    return ChainError(f"a spreadsheet cannot hold {what}. Write a .json file.")


def _rows(chain: Model) -> Iterator[list[str]]:
    table, texts = chain.table, CellWriter()
    names = [_state_cell(state) for state in chain.states]
    moves = [table.merged_moves(i) for i in range(len(table))]
    marks: dict[str, dict[int, str]] = {}
    if dict(table.start) != {0: 1}:
        marks["initial"] = {i: _number_cell(texts(share)) for i, share in table.start.items()}
    if traps := [i for i, row in enumerate(moves) if not table.ended[i] and all(j == i for j, _, _ in row)]:
        marks["trap"] = dict.fromkeys(traps, "1")
    for label, members in chain.labels.items():
        marks[LABEL + _text_cell(label)] = {i: "1" for i, state in enumerate(chain.states) if state in members}
    costs = [_text_cell(name, is_reserved(name)) for name in chain.costs]
    yield ["from", "to", "probability", *costs, *marks]
    for i, row in enumerate(moves):
        about = [column.get(i, "") for column in marks.values()]
        if not row:
            yield [names[i], "", "0", *[""] * len(costs), *about]
        for j, chance, amounts in row:
            values = [chance, *(amounts.get(name, 0) for name in chain.costs)]
            yield [names[i], names[j], *(_number_cell(texts(value)) for value in values), *about]


def _number_cell(text: str) -> str:
    return "'" + text if text.startswith("-") and not text[1:].isdigit() else text


def _state_cell(state: Hashable) -> str:
    if isinstance(state, str):
        return _text_cell(state, state_in(state) != state)
    if _is_whole(state):
        return full_text(state)
    if isinstance(state, tuple) and state and all(map(_is_whole, state)):
        return "(" + ", ".join(map(full_text, state)) + "," * (len(state) == 1) + ")"
    raise _cannot(f"the state {quoted(state)}, which is not text, an integer or a tuple of integers")


def _is_whole(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def _text_cell(text: str, misread: bool = False) -> str:
    """Return text as a cell. An apostrophe in front keeps it text, and one behind keeps what would be trimmed."""
    if _UNSAFE.search(text):
        raise _cannot(f"the name {quoted(text)} safely")
    if text[-1:] == "'" or not text[-1:].isprintable() or text[-1:].isspace():
        return f"'{text}'"
    return "'" + text if misread or not (text[:1].isalnum() or text[:1] in tuple("([{<_")) else text
