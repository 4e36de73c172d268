"""Go through every size in the range of one integer, however wide its gaps."""

from collections.abc import Iterator
from contextlib import suppress

from analytic._checker.solver import Undecided
from analytic._quantity.domain import LONGEST_GAP, SHORT_GAP, Domain
from chains import ChainError
from chains._base.deadline import check_time
from chains._base.errors import TooLarge

LONGEST_SCAN = 1_500_000
"""How many sizes are tried one by one where z3 cannot say which is next."""


def sizes_in(domain: Domain, begin: int | None = None) -> Iterator[int]:
    """Yield every value of the one integer in order, or raise ChainError where the next cannot be told."""
    size, gap = next_size(domain, _floor(domain) if begin is None else begin), 0
    while size is not None:
        yield size
        last, size = size, next_size(domain, size + 1, size + gap)
        gap = (size or 0) - last


def _floor(domain: Domain) -> int:
    """Return a number below which there is no size."""
    (n,), floor = domain.integers, -domain._sizes[-1] - LONGEST_GAP[1]
    if not domain.signed:
        return 0
    for _ in range(4 if domain.test is None else 0):
        with suppress(Undecided):
            if domain._example(n < floor) is None:
                return floor
            floor *= -floor
    if domain._is_unbounded(n) or any(domain._among([range(floor - 60, floor)])):
        raise ChainError(f"{n} runs too far below 0. Bound it, as in where='{n} >= 0'.")
    return floor


def next_size(domain: Domain, begin: int, guess: int | None = None) -> int | None:
    """Return the least value of the one integer from `begin` on, or None if the range has ended."""
    if (found := _scan(domain, begin, begin + SHORT_GAP)) is not None:
        return found
    with suppress(Undecided):
        if (found := domain._next_by_z3(begin, 1, guess)) is None or domain.admits((found,)):
            return found
        begin = found
    # A function cannot be reasoned about. It has ended if it admits nothing up to well past the numbers that it
    # mentions, nor any multiple of the last size or round number beyond.
    spots = [*((begin - 1) * k for k in range(2, 11)), *(base**k for base in (2, 10) for k in range(65))]
    spot = min((size for size in spots if size >= begin and domain.admits((size,))), default=None)
    end = max(begin, domain._sizes[-1]) + LONGEST_GAP[1] if spot is None else spot + 1
    if (found := _scan(domain, begin, min(end, begin + LONGEST_SCAN))) is None and end > begin + LONGEST_SCAN:
        (n,) = domain.integers
        raise TooLarge(
            f"The range admits no {n} from {begin} to {begin + LONGEST_SCAN}, and may go on beyond that. "
            f'Give `where` as a range, or as text with bounds, such as "1 <= {n} <= 50".'
        )
    return found


def _scan(domain: Domain, begin: int, end: int) -> int | None:
    check_time()
    return next((size for size in range(begin, end) if domain.admits((size,))), None)
