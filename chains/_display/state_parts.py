"""States as tuples of variables, so that many can be listed as ranges or placed on axes."""

from collections.abc import Hashable, Iterable
from dataclasses import fields, is_dataclass

from chains._documents.names import state_name

Box = tuple[Hashable, ...]
"""Some states: each part is a value or a range of them."""


def parts(state: Hashable) -> tuple[Hashable, ...]:
    if is_dataclass(state):
        return tuple(getattr(state, field.name) for field in fields(state))
    return tuple(state) if isinstance(state, tuple) else (state,)


def part_names(state: Hashable) -> tuple[str, ...]:
    """Return the names of the state's fields, if it has any."""
    return tuple(field.name for field in fields(state)) if is_dataclass(state) else getattr(state, "_fields", ())


def as_ranges(states: Iterable[Hashable]) -> list[str]:
    """Return the states in few words.

    >>> as_ranges([(1, 5), (1, 6), (2, 6), (2, 5), (3, 1), "start", 7, 8, 9])
    ['(1..2,5..6)', '(3,1)', 'start', '7..9']
    """
    by_size: dict[int, list[Box]] = {}
    for state in states:
        box = tuple(range(part, part + 1) if type(part) is int else part for part in parts(state))
        by_size.setdefault(len(box), []).append(box)
    texts = []
    for size, boxes in by_size.items():
        while size and len(fewest := min((_joined(boxes, axis) for axis in range(size)), key=len)) < len(boxes):
            boxes = fewest
        texts += [_text(box) for box in sorted(boxes, key=lambda box: [*map(_rank, box)])]
    return texts


def _joined(boxes: list[Box], axis: int) -> list[Box]:
    """Return the boxes with neighbours along one axis made one."""
    lines: dict[Box, list[Hashable]] = {}
    for box in boxes:
        lines.setdefault((*box[:axis], *box[axis + 1 :]), []).append(box[axis])
    joined = []
    for rest, spans in lines.items():
        runs: list[Hashable] = []
        for span in sorted(spans, key=_rank):
            if runs and type(span) is range and type(runs[-1]) is range and runs[-1].stop == span.start:
                runs[-1] = range(runs[-1].start, span.stop)
            else:
                runs.append(span)
        joined += [(*rest[:axis], run, *rest[axis:]) for run in runs]
    return joined


def _rank(part: Hashable) -> tuple[bool, int]:
    """Return a key that sorts numbers in order, after anything else, which stays as it was met."""
    return (True, part.start) if type(part) is range else (False, 0)


def _text(box: Box) -> str:
    texts = [_span(part) if type(part) is range else state_name(part) for part in box]
    return texts[0] if len(texts) == 1 else f"({','.join(texts)})"


def _span(span: range) -> str:
    first, last = state_name(span.start), state_name(span.stop - 1)
    return first if span.start + 1 == span.stop else f"{first}..{last}"
