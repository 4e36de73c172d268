"""Mend the rows of probabilities that rounding has moved off 1, so that each decimal has one reading in a file.

A row takes the simple fractions that its decimals round, if those sum to 1. Otherwise it is scaled, if it misses 1 by
less than half a last digit for each decimal. A row that sums to 1 changes only if it is plainly rounded.
"""

from collections.abc import Iterable, Mapping, Sequence

from flint import fmpq

from chains._expressions.numerals import Numeral
from chains._files.cells import CellReader, is_close
from chains._numbers.convert import to_fraction, to_scalar
from chains._numbers.floats import unrounded
from chains._numbers.ratio import Number, Ratio, Scalar, rational_value

MACHINE_DIGITS = 9
"""From this many on, no person chose the digits."""
NOISE = fmpq(1, 10**9)

Texts = tuple[str, ...]
Meanings = dict[Scalar, Number]
"""The fraction that each rounded decimal stands for."""


def repaired(rows: Iterable[Texts], cells: CellReader) -> tuple[dict[Texts, list[Number]], Meanings]:
    """Return probabilities that sum to 1 for each row that has rounded ones, and the fractions recognised."""
    waiting = {texts: row for texts in dict.fromkeys(rows) if (row := _near_one(texts, cells))}
    mended: dict[Texts, list[Number]] = {}
    meanings: Meanings = {}
    known = -1
    while known < len(meanings):  # one row's fractions may show that another, which sums to 1, is rounded too
        known = len(meanings)
        for texts, row in list(waiting.items()):
            if fractions := row.as_fractions(meanings):
                meanings |= {old: new for old, new in zip(row.chances, fractions, strict=True) if old != new}
                mended[texts] = fractions
                del waiting[texts]
    return mended | {texts: scaled for texts, row in waiting.items() if (scaled := row.scaled(meanings))}, meanings


def _near_one(texts: Texts, cells: CellReader) -> "_Row | None":
    """Return the row if it has decimals and no symbols, and rounding might explain its sum."""
    chances = [cells.chance(text) for text in texts]
    if Ratio in map(type, chances) or not is_close(sum(chances), 1):
        return None
    printed = {i: cells.numeral(text) for i, text in enumerate(texts) if "/" not in text and not text.isdigit()}
    decimals = {i: numeral for i, numeral in printed.items() if numeral and numeral.value and numeral.unit < 1}
    return _Row(list(map(rational_value, chances)), decimals) if decimals else None


class _Row:
    def __init__(self, chances: list[Number], decimals: dict[int, Numeral]) -> None:
        self.chances, self.decimals, self.total = chances, decimals, sum(chances)

    def _known(self, meanings: Meanings) -> dict[int, Number]:
        """Return the decimals that other rows have explained. A 0.330 is not the 0.33 that stood for 1/3."""
        found = {i: meanings[self.chances[i]] for i in self.decimals if self.chances[i] in meanings}
        return {i: new for i, new in found.items() if abs(new - self.chances[i]) < self.decimals[i].unit}

    def _with(self, changes: Mapping[int, Number]) -> list[Number]:
        return [changes.get(i, chance) for i, chance in enumerate(self.chances)]

    def as_fractions(self, meanings: Meanings) -> list[Number] | None:
        """Return the simple fractions that the decimals round, if those sum to 1."""
        known = self._known(meanings)
        if self.total == 1 and not known:  # it stays, unless as plainly rounded as 0.3333333333 and 0.6666666667
            long = {i: self._meant(i) for i, numeral in self.decimals.items() if numeral.digits >= MACHINE_DIGITS}
            tries = [{i: new for i, new in long.items() if new.denominator**2 * self.decimals[i].unit * 1000 < 1}]
        else:  # beside 0.333, a 0.15 is likelier to be exact than to be 1/7
            finest = min(numeral.unit for numeral in self.decimals.values())
            tries = [{i: self._meant(i) for i, d in self.decimals.items() if d.unit <= most} for most in (finest, 1)]
        rows = (self._with(changes | known) for changes in tries)
        return next((row for row in rows if sum(row) == 1 and row != self.chances), None)

    def _meant(self, i: int) -> Number:
        """Return a simpler fraction that agrees with every printed digit, zeros too, or else the number itself."""
        chance = self.chances[i]
        near = rational_value(to_scalar(unrounded(to_fraction(chance)) or chance))
        return near if abs(near - chance) < self.decimals[i].unit else chance

    def scaled(self, meanings: Meanings) -> list[Number] | None:
        """Return the known fractions, with the other decimals scaled to make up 1, if rounding explains the gap."""
        known = self._known(meanings)
        if abs(self.total - 1) >= max(_slack(list(self.decimals.values())), NOISE):
            return None
        if not known:
            return None if self.total == 1 else [chance / self.total for chance in self.chances]
        free = {i: self.chances[i] for i in self.decimals if i not in known}
        room = 1 - sum(chance for i, chance in enumerate(self._with(known)) if i not in free)
        if not free or room <= 0:
            return self.scaled({})
        return self._with(known | {i: chance * room / sum(free.values()) for i, chance in free.items()})


def _slack(decimals: Sequence[Numeral]) -> fmpq:
    """Return how far rounding can move a sum. Beside 0.497, a 0.5 counts as 0.500 that has lost its zeros."""
    most, finest = max(numeral.digits for numeral in decimals), min(numeral.unit for numeral in decimals)
    return sum(max(finest, numeral.unit / 10 ** (most - numeral.digits)) for numeral in decimals) / 2
