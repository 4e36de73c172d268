"""Points beyond the small sizes: at and around what is mentioned, and on the way there."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

from analytic._quantity.domain import Domain, Point, moved
from analytic._quantity.evidence import some_of

RUNGS = (45, 64, 101, 203, 410, 1000)
"""Tried where solves are cheap, for a change that nothing points to. Past these, the sizes double."""
AROUND = (0, 1, -1, 2)
SMALL_RUNGS = (8, 12, 16, 22, 30)
FARTHEST = 10**40
MOST_SIZES = 40
MOST_CROSSINGS = 120
WIDEST_SHELL = 101
PERIOD = 12
"""A range may hold only one size in so many."""


@dataclass(frozen=True)
class Stage:
    """A stage is the points around a `landmark`, or else a `rung` on the way, whose points are found when needed."""

    size: int
    points: tuple[Point, ...]
    landmark: int | None = None


def stages(domain: Domain, sizes: Sequence[int], reached: int, named: Collection[int] = ()) -> list[Stage]:
    """Return the stages in order of size, none much more than twice the last, so that their cost can be foreseen."""
    sizes = sorted({*_ends(sizes), *_ends(sorted(named))})
    marked = [stage for size in sizes for stage in _around(domain, size)] + _crossings(domain, sizes)
    rungs = list(RUNGS)
    while 2 * rungs[-1] < max((stage.size for stage in marked), default=0):
        rungs.append(2 * rungs[-1] + 1)
    low = [size for size in SMALL_RUNGS if any(stage.size > size for stage in marked)]
    plain = [Stage(size, ()) for size in (*low, *rungs) if size > reached]
    return sorted([*plain, *marked], key=lambda stage: stage.size)


def _ends(sizes: Sequence[int]) -> list[int]:
    return [*sizes[: MOST_SIZES // 2], *sizes[-MOST_SIZES // 2 :]]


def rung(domain: Domain, size: int) -> list[Point]:
    """Return a few points at this distance from the origin."""
    if size <= WIDEST_SHELL:
        return some_of(domain.shell(size), 3)
    values = [(axis, centre + sign * size) for axis, centre in enumerate(domain.origin) for sign in (1, -1)]
    return list(dict.fromkeys(point for axis, value in values for point in islice(_through(domain, axis, value), 1)))


def rays(domain: Domain, sizes: Sequence[int]) -> Iterator[Iterator[Point]]:
    """Yield, for each parameter and direction, points that grow geometrically to far beyond all that is mentioned."""
    top = max([FARTHEST, *(size**3 for size in sizes)])
    for axis, sign in product(range(len(domain.integers)), (1, -1) if domain.signed else (1,)):
        yield _ray(domain, axis, sign, top)


def _ray(domain: Domain, axis: int, sign: int, top: int) -> Iterator[Point]:
    sizes = [2, 3, 5, *SMALL_RUNGS, *RUNGS]
    while sizes[-1] < top:  # the remainders vary, and the steps lengthen
        sizes.append((sizes[-1] << max(2, sizes[-1].bit_length() // 6)) + len(sizes))
    for size in sizes:
        values = (domain.origin[axis] + sign * (size + step) for step in range(PERIOD))
        yield from islice((point for value in values for point in _through(domain, axis, value)), 1)


def _around(domain: Domain, size: int) -> Iterator[Stage]:
    if size > 2 or any(domain.origin):
        for sign in (1, -1) if domain.signed else (1,):
            values = product(range(len(domain.integers)), (sign * (size + step) for step in AROUND))
            points = [point for axis, value in values for point in islice(_through(domain, axis, value), 2)]
            if points:
                yield Stage(max(map(domain.size, points)), tuple(dict.fromkeys(points)), sign * size)


def _through(domain: Domain, axis: int, value: int) -> Iterator[Point]:
    """Yield admitted points with this coordinate, the others as small as may be."""
    near = [value + 1, value - 1, value, value + 2, value // 2, 2 * value + 1, -value, abs(value) + 1]
    choices = [dict.fromkeys([centre + 1, centre + 2, centre + 3, centre, *near]) for centre in domain.origin]
    choices[axis] = {value: None}
    return filter(domain.admits, islice(product(*choices), 2000))


def _crossings(domain: Domain, sizes: Sequence[int]) -> list[Stage]:
    """Return the points at which two coordinates are both landmarks, as for n == 100 and k == 50."""
    sizes, found = [size for size in sizes if size > 2], {}
    for first, second in product(range(len(domain.integers)), repeat=2):
        for a, b in islice(product(sizes, repeat=2), MOST_CROSSINGS) if first < second else ():
            others = (moved(point, second, b) for point in islice(_through(domain, first, a), 40))
            if point := next(filter(domain.admits, others), None):
                found[point] = Stage(domain.size(point), (point,), max(a, b))
    return list(found.values())
