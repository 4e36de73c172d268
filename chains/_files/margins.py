"""Find the rows and columns of a matrix that are no states: totals, which are known by their sums, and notes."""

import math
import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from chains._base.errors import ChainError
from chains._documents.names import quoted
from chains._files.cells import is_close, is_text, is_word, sum_of, sums_to_one, value_of
from chains._files.grid import NOTES, is_measure, is_total_word, loosely
from chains._files.source import START
from chains._numbers.ratio import Ratio

Strip = Mapping[Any, Any]
"""A row's cells by column, or a column's by row. The empty ones are left out."""

COINCIDENCE = 100
"""Counts that add up by less luck than one in so many may do so by accident."""
OUTER_COLUMNS = 6
_ENDING = re.compile(
    r"\b(?:dea[dt]h?s?|die[ds]?|end|exit|out|done|over|absorb|w[io]n|los[est]|churn|default|fail|success|graduat|drop"
    r"|cure|recover|discharg|conver|left|quit|stop|finish|ruin|broke|goal|home)(?:e?d|ure|sion|ted|e|out)?\b"
)
_SIZE = re.compile(
    r"(?:n|num|number)(?:[ _].*)?|all|unnamed.*|users|customers"
    r"|(?:row.|sample.)?(?:counts?|freq\w*|n?obs(?:ervations)?|size)"
)
_DISTRIBUTION = re.compile(r"^init(?:ial|$)|distribution|vector|^(?:prior|pi0?|π0?)$")


def margins(down: list[Hashable], across: list[Hashable], rows: Mapping[int, Strip]) -> tuple[list[int], list[int]]:
    """Return the numbers of the rows, and of the columns, that are totals or notes."""
    own = {loosely(label): i for i, label in enumerate(down)}
    rowless = [j for j, label in enumerate(across) if loosely(label) not in own]
    skipped = [j for j in rowless if _is_notes(across[j], [str(row[j]) for row in rows.values() if j in row])]
    rows = {i: {j: row[j] for j in row if j not in skipped} for i, row in rows.items()} if skipped else rows
    # A total with a row of its own has totals in that row too, and they cannot all be probabilities.
    if not all(sums_to_one(rows[i].values()) for i in (rows if rowless else (0, len(rows) - 1))):
        outer = [j for j in dict.fromkeys(rowless[:1] + rowless[-OUTER_COLUMNS:]) if j not in skipped]
        skipped += [j for j in outer if _is_spare(across[j], rows.values(), j)]
        rows = {i: {j: row[j] for j in row if j not in skipped} for i, row in rows.items()} if skipped else rows
        kept = [j for j in range(len(across)) if j not in skipped]
        for j in {kept[0], kept[-1]} if len(kept) > 1 else ():
            i = own.get(loosely(across[j]))
            if i is None or _adds_up(_transposed(rows, set(kept) - {j}), i):
                both_ways = i is not None and len(kept) > 2
                if _is_total(across[j], [rows[k] for k in rows if k != i], j, both_ways):
                    skipped.append(j)
                elif both_ways and _odds_against(_transposed(rows, set(kept) - {j}), i) >= COINCIDENCE:
                    raise ChainError(
                        f"the row {quoted(across[j])} adds up the others, but its column does not. "
                        "Delete both if they are no state. If they are one, write probabilities in place of the counts."
                    )
        for j in set(outer).intersection(kept[2:-1]):
            if surely_adds_up(across[j], [{k: row[k] for k in row if k <= j} for row in rows.values()], j):
                raise ChainError(f"the column {quoted(across[j])} adds up those before it. Delete it and the rest.")
    kept = [j for j in range(len(across)) if j not in skipped]
    tops, totals = {loosely(across[j]) for j in kept}, []
    for i in {0, len(down) - 1} if len(down) > 1 else ():
        if loosely(down[i]) not in tops:
            worded = is_total_word(down[i]) and (i > 0 or not sums_to_one(rows[i].values()))  # "all" may be the start
            if worded or (_adds_up(_transposed(rows, kept), i) and _is_total(down[i], _transposed(rows, kept), i)):
                totals.append(i)
    return totals, skipped


def refuse_stray_start(states: Sequence[Hashable], targets: Sequence[Hashable]) -> None:
    """Refuse a top row that no column names, if it may be a starting distribution or a measurement."""
    first, *others = states
    is_extra = isinstance(first, str) and set(others) == set(targets)
    if first not in targets and others and (is_extra or is_measure(first) or _DISTRIBUTION.search(loosely(first))):
        raise ChainError(
            f"the top row {quoted(first)} has no column, so it may be no state. If it is one, and leaving it is a "
            f"step, name it with {START}. If not, delete it; in Python, `start` also takes a dict of probabilities."
        )


def refuse_stray_columns(
    states: Sequence[Hashable], targets: Sequence[Hashable], rows: Sequence[Strip], crossed: bool
) -> None:
    """Refuse a column of weights that has no row, if anything speaks against its being an ending.

    A table is `crossed` if it names both of its axes, and so says that its columns are states.
    """
    if all(sums_to_one(row.values()) or sum_of(row.values()) == 100 for row in rows):
        return
    own, columns = set(states), {state: j for j, state in enumerate(targets)}
    entered = {j for s, row in zip(states, rows, strict=True) for j in row if j != columns.get(s) and value_of(row[j])}
    reached = [(row, columns[state]) for state, row in zip(states, rows, strict=True) if columns.get(state) in entered]
    for j, label in enumerate(targets):
        values: list[Any] = [] if label in own else [value_of(row.get(j, 0)) for row in rows]
        if not any(values) or any(value is None or type(value) is Ratio for value in values):
            continue
        is_like_a_state = crossed or not isinstance(label, str) or _ENDING.search(label.casefold())
        is_extra = len(targets) == len(states) + 1 and not is_like_a_state
        is_size, *are_alike = (_SIZE.fullmatch(str(name).casefold()) for name in (label, *states))
        if any(not _parts(row, k) for row, k in reached):
            doubt = "another ending has one"
        elif is_extra and any(_rest(row, j) == value_of(row.get(k, 0)) for row, k in reached if row is not rows[0]):
            doubt = "the matrix is square and has an ending without it"
        elif is_measure(label) or (len(targets) > 2 and is_size and not any(are_alike)):
            doubt = "is named like a measurement"
        elif not (doubt := _oddity(values, rows, j, bool(is_like_a_state))):
            continue
        raise ChainError(
            f"the column {quoted(label)} has no row, and {doubt}. Delete it if it is no state, or add a row of "
            "zeros for it if the game ends there."
        )


def _oddity(values: list[Any], rows: Sequence[Strip], j: int, is_like_a_state: bool) -> str:
    """Return how the values of column j are unlike the other weights, or "" if they are not."""
    others = [_parts(row, j) for row in rows]
    if any(type(part) is Ratio for parts in others for part in parts) or not any(others):
        return ""
    if any(value.denominator > 1 for value in values) and all(p.denominator == 1 for parts in others for p in parts):
        return "is the only one that holds no counts"
    if len(rows) > 3 and values in (list(range(len(rows))), list(range(1, len(rows) + 1))):
        return "may number the rows"
    sums = [(value, sum(parts)) for value, parts in zip(values, others, strict=True) if len(parts) > 1]
    if len(sums) > 1 and not is_like_a_state and all(10 * abs(value - total) <= total for value, total in sums):
        return "is nearly the sum of the others in every row"
    is_huge = len(rows) > 1 and all(v >= max(100, 5 * sum(parts)) for v, parts in zip(values, others, strict=True))
    return "dwarfs the others in every row" * is_huge


def surely_adds_up(label: Hashable, lines: Collection[Strip], j: Hashable) -> bool:
    """Tell whether cell j of each line is the sum of the others, and its label or the odds rule out an accident."""
    return _adds_up(lines, j) and (is_total_word(label) or _odds_against(lines, j) >= COINCIDENCE)


def _is_total(label: Hashable, lines: Iterable[Strip], j: int, both_ways: bool = False) -> bool:
    lines = list(lines)
    if surely_adds_up(label, lines, j):
        return True
    if _adds_up(lines, j) and (_odds_against(lines, j) or both_ways):
        raise ChainError(
            f"{quoted(label)} is the sum of the others, so it may be a total or a state. "
            "Delete it if it is a total. If it is a state, write probabilities in place of the counts."
        )
    if is_total_word(label) and loosely(label) != "all":
        if any(_rest(line, j) is None for line in lines):
            return True  # The cell that is no number is the fault, and is refused when it is read.
        raise ChainError(
            f"{quoted(label)} is not the sum of the others, so it may be a wrong total or a state. "
            "Delete it if it is a total, and rename it if it is a state."
        )
    return False


def _is_notes(label: Hashable, cells: list[str]) -> bool:
    if loosely(label) in NOTES or (not cells and is_total_word(label) and loosely(label) != "all"):
        return True
    return all(map(is_text, cells)) and any(cell[0].isalpha() and value_of(cell) is None for cell in cells)


def _is_spare(label: Hashable, rows: Collection[Strip], j: int) -> bool:
    """Tell whether the rows are whole without a column of words or totals. One that may be an ending is refused."""
    rests = [_rest(row, j) for row in rows]
    if any(rest is None for rest in rests):
        return False
    cells = [str(row[j]) for row in rows if j in row]
    words = bool(cells) and all(is_word(cell) or cell in ("x", "X") for cell in cells)
    shared = any(len(_parts(row, j)) > 1 for row in rows)
    whole = shared and all(is_close(rest or 1, 1) for rest in rests)
    whole = whole or (shared and len(rows) > 1 and all(rest in (0, 100) for rest in rests))
    if whole and (words or _adds_up((row for row in rows if _rest(row, j)), j)):
        return True
    if (whole and not sums_to_one(max(rows, key=len).values())) or (words and Ratio not in map(type, rests)):
        raise ChainError(
            f"the column {quoted(label)} has no row, and does not fit the other probabilities. Delete it if it is no "
            "state, or add a row of zeros for it if the game ends there."
        )
    return False


def _adds_up(lines: Iterable[Strip], j: Hashable) -> bool:
    """Tell whether cell j of each line is the sum of the others: exactly, unless those may be rounded decimals."""
    for line in lines:
        rest, total = _rest(line, j), value_of(line.get(j, 0))
        if rest is None or total is None or not is_close(rest, total):
            return False
        if rest != total and all(str(cell).isdigit() for cell in line.values()):
            return False
    return True


def _odds_against(lines: Iterable[Strip], j: Hashable) -> Any:
    """Estimate the odds against sums that agree by accident: 0 if nothing is added, and 1 for a single sum."""
    sums = [parts for line in lines if len(parts := _parts(line, j)) > 1 and Ratio not in map(type, parts)]
    return math.prod(sum(parts) / min(parts) * len(set(parts)) for parts in sums[:20]) if len(sums) > 1 else len(sums)


def _parts(line: Strip, j: Hashable) -> list[Any]:
    return [value for k, cell in line.items() if k != j and (value := value_of(cell))]


def _rest(line: Strip, j: Hashable) -> Any:
    return sum_of(cell for k, cell in line.items() if k != j)


def _transposed(rows: Mapping[int, Strip], columns: Iterable[int]) -> Iterator[Strip]:
    return ({i: row[j] for i, row in rows.items() if j in row} for j in columns)
