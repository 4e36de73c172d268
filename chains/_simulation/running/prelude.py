"""Library functions written out in Python. They are interpreted, so their progress is part of the state."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np


def each(items: Iterable) -> Iterator:
    yield from items


def elements(counts: dict) -> Iterator:
    for item, count in counts.items():
        for _ in range(count):
            yield item


def enumerated(iterable: Iterable, start: int = 0) -> Iterator:
    number = start - 1
    for item in iterable:
        number += 1
        yield number, item


def zipped(*iterables: Iterable, strict: bool = False) -> Iterator:
    sources = tuple([iter(source) for source in iterables])
    while sources:
        row: tuple = ()
        for source in sources:
            for item in source:
                row = (*row, item)
                break
            else:
                if strict and (row or any(True for rest in sources for _ in rest)):
                    raise ValueError("the arguments of zip() differ in length")
                return
        yield row


def mapped(function: Callable, *iterables: Iterable) -> Iterator:
    for row in zip(*iterables, strict=False):
        yield function(*row)


def filtered(function: Callable | None, items: Iterable) -> Iterator:
    for item in items:
        if item if function is None else function(item):
            yield item


def backwards(items: Any, count: int) -> Iterator:
    for position in range(count - 1, -1, -1):
        if position >= len(items):
            return
        yield items[position]


def counted(start: Any = 0, step: Any = 1) -> Iterator:
    while True:
        yield start
        start += step


def cycled(iterable: Iterable) -> Iterator:
    items: tuple = ()
    for item in iterable:
        items = (*items, item)
        yield item
    while items:
        yield from items


def repeated(item: Any, times: int | None = None) -> Iterator:
    for _ in itertools.count() if times is None else range(times):
        yield item


def chained(*iterables: Iterable) -> Iterator:
    for items in iterables:
        yield from items


def flattened(iterables: Iterable) -> Iterator:
    for items in iterables:
        yield from items


def sliced(iterable: Iterable, *bounds: int | None) -> Iterator:
    part, position = slice(*bounds), 0
    start = part.start or 0
    end = None if part.stop is None else max(start, part.stop)
    if end != 0:
        for item in iterable:
            if position >= start and (position - start) % (part.step or 1) == 0:
                yield item
            position += 1
            if position == end:
                return


def paired(iterable: Iterable) -> Iterator:
    last: tuple = ()
    for item in iterable:
        last = (*last[-1:], item)
        if len(last) == 2:
            yield last


def accumulated(iterable: Iterable, func: Callable = operator.add, *, initial: Any = None) -> Iterator:
    total, has_begun = initial, initial is not None
    if has_begun:
        yield total
    for item in iterable:
        total, has_begun = func(total, item) if has_begun else item, True
        yield total


def folded(function: Callable, iterable: Iterable, *total: Any) -> Any:
    for item in iterable:
        total = (function(total[0], item),) if total else (item,)
    if not total:
        raise TypeError("reduce() is given no items, and no initial value")
    return total[0]


def grouped(iterable: Iterable, key: Callable | None = None) -> Iterator:
    """Yield groups that share one source. `ahead` holds the key and the item that were read and not yet given."""
    source, ahead, label = iter(iterable), [], ()  # type: tuple[Iterator, list, tuple]
    while True:
        while not ahead or ahead[0] in label:
            if not _read_ahead(source, key, ahead):
                return
        label, is_current = (ahead[0],), [True]
        yield label[0], _group(source, key, ahead, label, is_current)
        is_current[0] = False


def _group(source: Iterator, key: Callable | None, ahead: list, label: tuple, is_current: list) -> Iterator:
    while is_current[0] and (ahead or _read_ahead(source, key, ahead)) and ahead[0] in label:
        item, ahead[:] = ahead[1], ()
        yield item


def _read_ahead(source: Iterator, key: Callable | None, ahead: list) -> bool:
    for item in source:
        ahead[:] = item if key is None else key(item), item
        return True
    return False


def exhausted(function: Callable, items: Iterable, keywords: dict) -> Any:
    """Call a function that reads all its items, with a pause after each item that draws."""
    if function is sum:
        return sum(item for item in items)
    return function([item for item in items], **keywords)  # noqa: C416


def sorted_in_place(items: list, reverse: bool, put_in_place: Callable) -> None:
    put_in_place(sorted(items, reverse=reverse), items)


def constructed(instance: Any, args: tuple, keywords: dict) -> Any:
    instance.__init__(*args, **keywords)
    return instance


def drawn(draw: Callable, args: tuple, count: int) -> list:
    return [draw(*args) for _ in range(count)]


def drawn_array(draw: Callable, args: tuple, shape: tuple, count: int, dtype: str | None) -> np.ndarray:
    items = np.array([draw(*args) for _ in range(count)], dtype)
    return items if len(shape) == 1 else items.reshape(shape).copy()


def dealt_array(cards: list, shape: tuple, dtype: str | None) -> np.ndarray:
    items = np.array([card for card in cards], dtype)  # noqa: C416
    return items if len(shape) == 1 else items.reshape(shape).copy()


def matches(name: str, pairs: tuple, sought: bool, kind: type) -> Any:
    if name == "sum":
        return sum(1 for card, number in pairs if (card == number) == sought)
    found = any((card == number) == (sought == (name == "any")) for card, number in pairs)
    return kind(found == (name == "any"))


def shuffled_in_place(array: np.ndarray, order: list) -> None:
    array[:] = array[[position for position in order]]  # noqa: C416


def drawn_without_return(draw: Callable, items: np.ndarray, weights: list, shape: tuple, count: int) -> np.ndarray:
    places = []
    for _ in range(count):
        place = draw(range(len(items)), weights)
        weights[place] = 0
        places.append(place)
    return items[places].reshape(shape).copy()


def first_success(draw: Callable, chance: Any) -> int:
    tries = 1
    while draw(range(2), (chance, 1 - chance)):
        tries += 1
    return tries


def counts_of(draw: Callable, count: int, weights: tuple) -> np.ndarray:
    counts = np.zeros(len(weights), int)
    for _ in range(count):
        place = draw(range(len(weights)), weights)
        counts[place] = counts[place] + 1
    return counts


IN_PLACE_OF: dict[int, Callable] = {
    id(library): ours  # type: ignore[misc]
    for library, ours in [
        *[(iter, each), (enumerate, enumerated), (zip, zipped), (map, mapped), (filter, filtered)],
        *[(itertools.count, counted), (itertools.cycle, cycled), (itertools.repeat, repeated)],
        *[(itertools.chain, chained), (itertools.islice, sliced), (itertools.pairwise, paired)],
        *[(itertools.accumulate, accumulated), (itertools.groupby, grouped), (reversed, backwards)],
        (functools.reduce, folded),
    ]
}
