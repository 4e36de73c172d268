"""Read an edge list, which is a table with one move a line."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cache

from chains._base.errors import ChainError, placed
from chains._documents.names import quoted
from chains._files import roles
from chains._files.cells import CellReader, is_close, is_text, is_word, sum_of, sums_to_one, value_of
from chains._files.draft import Draft
from chains._files.grid import NOTES, Line, is_total_word, literal, loosely, number_text, repeated, state_in
from chains._files.margins import surely_adds_up
from chains._files.roles import LABEL
from chains._files.source import Options
from chains._numbers.ratio import Scalar

_MARKS = dict.fromkeys(("1", "true", "yes", "x"), True) | dict.fromkeys(("", "0", "false", "no"), False)
_FREE_TEXT = ("action", "event", "label", "name", "outcome", "reason", "type")


def _word(cell: str) -> str:
    """Return a heading's letters, without its unit. One that begins with an apostrophe is no keyword."""
    return cell if cell[:1] == "'" != cell[-1:] else re.sub(r"\([^()]*\)|[\W_]|(?<=:) [0-9]+$", "", cell.casefold())


def is_reserved(name: str) -> bool:
    """Tell whether a column of this name might not be read as a cost."""
    keyword = roles.proposed(name) or _word(name) in ("initial", "trap", "directed", *NOTES, *_FREE_TEXT)
    return bool(keyword) or name.casefold().startswith(LABEL)


def named_roles(line: Line, options: Options) -> set[str]:
    """Return the roles that a line would fill as a header, or none if it lacks a heading that `columns` gives."""
    given = {role: str(name).casefold() for role, name in (options.columns or {}).items() if name is not None}
    if not set(given.values()) <= set(map(str.casefold, line.cells)):
        return set()
    return {*given, *filter(None, (roles.proposed(c) for c in line.cells if c.casefold() not in given.values()))}


def heads_moves(line: Line, below: list[Line], options: Options) -> bool:
    """Tell whether a line heads a list of moves, and not a matrix with states called start, end and the like."""
    named, words = named_roles(line, options), set(map(_word, line.filled))
    if not named >= {"from", "to"} or (line.is_comment and "probability" not in named):
        return False
    if options.columns or words >= {"from", "to", "probability"}:
        return True
    rows = [row for row in below if len(row.filled) > 1 and not row.is_comment]
    sources, targets = (
        {row.at(j) for j, cell in enumerate(line.cells) if roles.proposed(cell) == role for row in rows}
        for role in ("from", "to")
    )
    firsts = {row.filled[0] for row in rows}
    if "probability" not in named and ("" in sources or "" in targets or not rows):
        return False
    # In a matrix, each row has a label of its own, which is among the headings or else differs in kind from the cells.
    if len(firsts) == len(rows) > 0 and (
        not firsts.isdisjoint(line.cells) or (all(map(is_text, firsts)) and not any(map(is_text, targets)))
    ):
        return False
    if len(rows) > len(line.filled) or any(is_word(cell) for row in rows for cell in row.filled):
        return True
    if rows and all(sums_to_one(row.filled) for row in rows):
        return False
    if words.isdisjoint(("start", "end")) or any(map(is_text, sources)):
        return True
    if options.weights and "probability" in named and len(rows) == len(line.filled):
        raise ChainError(
            f"line {line.number}: these may be the states of a matrix, or the headings of a list of moves. Name the "
            f"rows too if it is a matrix, or else pass {roles.advice({'from': line.filled[0]}, options)}."
        )
    return "probability" in named


def draft(above: list[Line], header: Line, below: list[Line], options: Options, points_may_group: bool) -> Draft:
    at = {cell: j for j, cell in enumerate(header.cells) if cell}
    for twin in map(str, repeated(header.filled)):
        raise ChainError(f"{header.place(at[twin])}: a second column is named {quoted(twin)}.")
    lines = [line for line in below if line.cells and not line.is_comment and line.cells != header.cells]
    ends = [name for role in ("from", "to", "probability") for name in roles.candidates(role, at, options)]
    found = roles.endpoints({name: [line.at(at[name]) for line in lines] for name in ends}, options)
    source, target = at.pop(found["from"]), at.pop(found["to"])
    for line in above:  # a sort can leave the header among the moves, and those above it must not pass for a title
        numbers = (re.fullmatch(r"[0-9.,/ %]+", line.at(j)) for j in at.values())
        if line.at(source) and line.at(target) and any(numbers) and not line.is_comment:
            raise ChainError(f"line {line.number}: this looks like a move, but it is above the header.")
    skipped = set(_totals_and_notes(lines, source, target, list(at.values())))
    lines = [line for line in lines if line.number not in skipped]
    marks = {name: at.pop(name) for name in list(at) if _is_mark(name, at[name], lines) and name not in ends}
    moves = [line for line in lines if line.at(target)]
    columns = {name: [_number(line, j, header) for line in moves] for name, j in at.items()}
    is_gephis = found["from"] == "Source"
    found |= roles.chance_and_action([line.at(source) for line in moves], columns, options, of_graph=is_gephis)
    others = [name for name in at if name not in found.values()]
    costs = [name for name in others if not _holds_remarks(name, set(columns[name]) - {""})]
    texts = (text for name in (found["probability"], *costs) for text in columns.get(name, ()))
    result = Draft(CellReader.suiting(texts, options.decimal_mark, points_may_group))
    result.describe("a list of moves", found, [*(n for n in others if n not in costs), *map("line {}".format, skipped)])
    result.opening_costs = dict.fromkeys(map(literal, costs), 0)
    result.equally_likely = found["probability"] is None
    roles.refuse_equal_odds(costs * result.equally_likely, options)
    columns.clear()
    _Reader(header, result, found, costs, marks).read(lines)
    if options.weights and not result.equally_likely:
        _refuse_total_as_target(result)
        _refuse_misspelt_source(result)
    return result


def _refuse_total_as_target(draft: Draft) -> None:
    """Refuse moves whose weights add up the others, as when a matrix with totals is melted into a list."""
    rows = [row.moves for row in draft.rows.values() if row.moves]
    whole = sum(weight for _, weight, _ in rows[0]) if rows else 0
    for target in [target for moves in rows[:1] for target, weight, _ in moves if 2 * weight == whole]:
        if surely_adds_up(target, [{t: weight for t, weight, _ in moves} for moves in rows], target):
            raise ChainError(
                f"the weights of the moves to {quoted(target)} are the sums of the others. Delete those lines if they "
                "are totals. If it is a state, write probabilities in place of the counts."
            )


def _refuse_misspelt_source(draft: Draft) -> None:
    """Refuse a state that nothing enters and that is spelt almost like another, since no sum would show the slip."""
    entered = dict.fromkeys(target for row in draft.rows.values() for target, _, _ in row.moves)
    strays = [state for state in draft.rows if state not in entered and isinstance(state, str)]
    known = {loosely(state): state for state in entered} if strays else {}
    for state in (state for state in strays if loosely(state) in known):
        raise ChainError(
            f"{draft.rows[state].place}: no move leads to {quoted(state)}, and it is spelt almost like "
            f"{quoted(known[loosely(state)])}. Spell them alike, or add a move to it with the weight 0."
        )


def _number(line: Line, column: int, header: Line) -> str:
    """Return the text of a cell's number, which is a percentage under a heading such as "chance (%)"."""
    text = number_text(line.at(column))
    return text + "%" if "%" in header.cells[column] and text[-1:].isdigit() else text


def _is_mark(heading: str, column: int, lines: list[Line]) -> bool:
    """Tell whether a column describes the `from` state, or says which edges go both ways, as Gephi's Type does."""
    if _word(heading) in ("initial", "trap") or heading.casefold().startswith(LABEL):
        return True
    flags = ("true", "false", "yes", "no") if _word(heading) == "directed" else ()
    return any(line.at(column).casefold() in ("directed", "undirected", *flags) for line in lines[:100])


def _holds_remarks(heading: str, cells: set[str]) -> bool:
    """Tell whether a column holds no costs: it has no number, and its words are no formulas."""
    if _word(heading) in NOTES:
        return True
    if not cells or not all(map(is_text, cells)):
        return False
    wordy = _word(heading) in _FREE_TEXT or (roles.proposed(heading) and all(map(is_word, cells)))
    return bool(wordy) or any(cell[0].isalpha() and value_of(cell) is None for cell in cells)


def _totals_and_notes(lines: list[Line], source: int, target: int, others: list[int]) -> Iterator[int]:
    """Yield the numbers of the lines that name no state of any move, and are totals or closing notes."""
    moves = [line for line in lines if line.at(source) and line.at(target)]
    uses = Counter(line.at(j) for line in moves for j in (source, target))
    last, previous = max((line.number for line in moves), default=0), 0

    @cache
    def total(column: int) -> Scalar | None:
        return sum_of(line.at(column) for line in moves)

    for i, line in enumerate(lines):
        one, other = line.at(source), line.at(target)
        is_move = bool(one and other)
        if uses[one or other] > 2 * is_move or (is_move and one != other):
            continue
        first, run, previous = line.filled[0], lines[previous:i], i + 1
        amounts = [(j, amount) for j in others if (amount := value_of(line.at(j)))]
        if is_move:  # such as All,All,20
            is_sum = len(moves) > 2 and any(a != 1 and total(j) == 2 * a for j, a in amounts)
        else:
            parts = [(a, total(j), sum_of(row.at(j) for row in run) if len(run) > 1 else 0) for j, a in amounts]
            sums = [(a, s) for a, *both in parts for s in both if s and not line.at(target)]
            is_sum = bool(amounts and is_total_word(first)) or any(is_close(*pair) for pair in sums)
            is_sum = is_sum and "0" not in map(line.at, others[:1])  # we write a state with no moves so
        if is_sum or (len(line.filled) == 1 and line.number > last and re.split(r"[\t;|, ]", first)[0] not in uses):
            yield line.number


class _Reader:
    def __init__(self, header: Line, draft: Draft, found: roles.Roles, costs: list[str], marks: dict[str, int]):
        self.header, self.draft, self.marks = header, draft, marks
        self.at = {role: header.cells.index(name) for role, name in found.items() if name}
        self.costs = {literal(name): header.cells.index(name) for name in costs}
        self.labels = {name: literal(name[len(LABEL) :].strip()) for name in marks if name.casefold().startswith(LABEL)}
        self.traps: set[Hashable] = set()
        draft.labels = {label: [] for label in self.labels.values()}

    def read(self, lines: list[Line]) -> None:
        draft, header, state_of = self.draft, self.header, cache(state_in)
        source, target, chance, action = map(self.at.get, ("from", "to", "probability", "action"))
        assert source is not None and target is not None
        # A nameless column before the others numbers the rows, unless the probabilities may be in it.
        first = min(self.at.values()) if chance is not None or all(line.at(0).isdigit() for line in lines) else -1
        unnamed = [j for j, cell in enumerate(header.cells) if not cell and j > first]
        targets: dict[Hashable, Line] = {}
        moveless: dict[Hashable, Line] = {}
        for line in lines:
            for j in filter(line.at, (*unnamed, *range(len(header.cells), len(line.cells)))):
                raise ChainError(
                    f"{line.place(j)}: {quoted(line.at(j))} is under no heading. "
                    "Name the column, or put quotes around a cell that holds the delimiter."
                )
            if not line.at(source):
                raise ChainError(f"{line.place(source)}: the state to move from is missing.")
            state, place = state_of(line.at(source)), f"line {line.number}"
            text = "1" if chance is None else _number(line, chance, header) or "0"
            share = 1 if chance is None else self._value(line, chance, text)
            costs = {name: self._value(line, j, t) for name, j in self.costs.items() if (t := number_text(line.at(j)))}
            both_ways = [self._mark(state, line, name, j) for name, j in self.marks.items()]
            if not line.at(target):
                if (share and chance is not None) or any(costs.values()):
                    raise ChainError(f"{line.place(target)}: the state to move to is missing.")
                draft.row(state, place)
                moveless[state] = line
                continue
            other, choice = state_of(line.at(target)), None if action is None else state_of(line.at(action))
            for one, to in [(state, other), (other, state)][: 1 + (any(both_ways) and state != other)]:
                targets.setdefault(to, line)
                draft.row(one, place, choice).add(to, share, costs, text)
        for state, line in moveless.items():
            if draft.rows[state].moves or (len(line.filled) == 1 and state not in targets):
                raise ChainError(
                    f"line {line.number}: {quoted(line.at(source))} needs a state to move to and a "
                    "probability. If the line is a comment, begin it with #."
                )
        self._check_spellings(targets)
        draft.assume_endings(targets)
        if self.traps:
            draft.ends = draft.dead_ends() - self.traps

    def _value(self, line: Line, column: int, text: str) -> Scalar:
        is_cost = column in self.costs.values()
        try:
            return self.draft.cells.amount(text) if is_cost else self.draft.cells.chance(text)
        except ChainError as error:
            placed(error, f"{line.place(column)} ({quoted(self.header.cells[column])})")
            error.args = (f"{error}{' If the column holds remarks and no cost, head it notes.' * is_cost}",)
            raise

    def _mark(self, state: Hashable, line: Line, heading: str, column: int) -> bool:
        """Take what a column says of the line's `from` state, and tell whether it makes the move go both ways."""
        word, cell = "label" if heading in self.labels else _word(heading), line.at(column).casefold()
        if word == "initial":
            if text := number_text(line.at(column)):
                share = self._value(line, column, text)
                if self.draft.start.setdefault(state, share) != share:
                    raise ChainError(f"{line.place(column)}: an earlier line gives this state another.")
            return False
        if word not in ("label", "trap"):
            if cell not in ("directed", "undirected", *_MARKS):
                raise ChainError(f"{line.place(column)}: write directed or undirected, not {quoted(line.at(column))}.")
            return cell in ("undirected", "false", "no")
        if cell not in _MARKS:
            raise ChainError(f"{line.place(column)}: write 1 for yes and 0 for no, not {quoted(line.at(column))}.")
        if _MARKS[cell]:
            (self.traps.add if word == "trap" else self.draft.labels[self.labels[heading]].append)(state)
        return False

    def _check_spellings(self, targets: dict[Hashable, Line]) -> None:
        """Refuse a state that has no line and is spelt almost like another, since it would end the game."""
        strays = {state: line for state, line in targets.items() if state not in self.draft.rows}
        known = {loosely(state): state for state in self.draft.rows} if strays else {}
        for state, line in strays.items():
            if (twin := known.setdefault(loosely(state), state)) != state:
                raise ChainError(
                    f"{line.place(self.at['to'])}: {quoted(state)} has no moves, and is spelt almost like "
                    f"{quoted(twin)}. Spell them alike, or give it a move to itself with probability 1."
                )
