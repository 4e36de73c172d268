"""Read probabilities and costs from the text of cells, and write them so that they read back the same."""

import math
import re
from collections.abc import Collection, Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy
from flint import fmpq, fmpz

from chains._base.errors import ChainError
from chains._documents.escape import GREEK
from chains._documents.formulas import formula_text
from chains._documents.names import quoted, shortened
from chains._expressions.numerals import Numeral, read_numeral
from chains._expressions.parser import parse_expression
from chains._files.grid import number_text
from chains._files.source import DECIMAL_MARK
from chains._numbers.convert import is_negative, to_fraction, to_scalar, to_sympy
from chains._numbers.floats import recover
from chains._numbers.printing import full_text
from chains._numbers.ratio import Ratio, Scalar

FLOAT_DIGITS = 13
"""From this many on, a decimal may be a printed float. R and Excel print 15, less any zeros at the end."""
GROSS = fmpq(1, 20)
"""No rounding moves a sum by a larger share."""

_FRACTION = re.compile(r"(-?[0-9]+)(?:/(0*[1-9][0-9]*))?")
_EITHER_MARK = re.compile(r"(?<![0-9.,])[1-9][0-9]{0,2}[.,][0-9]{3}(?![0-9.,])")
_INNER_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9])")
_CALL = re.compile(r"\w\(")  # in which commas part the arguments
_MARKED = re.compile(r"[0-9.,]* ?(?:[A-Za-z]+|[(\[][a-z][)\]])")
_MONTH = "(?:jan|feb|mar|mär|mrz|apr|may|mai|jun|jul|aug|sep|oct|okt|nov|dec|dez)"
# The grammar would read each of these as a formula, and none is meant as one.
_MISLEADING = re.compile(
    rf"""(?P<date>\d\d?(?:-|\.?\ ){_MONTH}(?:-\d+)?|{_MONTH}-\d+|\d{{4}}-\d\d-\d\d.*|\d{{4}}/\d\d?/\d\d?
        |\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d)
    |(?P<missing>\#?n/a|null|none|(?-i:NA))
    |(?P<bracketed>\$?\(\$?[0-9.,]+\))
    |(?P<annotated>(?:\d+\ ?|[0-9.,]+%?\ )[(\[](?!1\ *-)[0-9.,]+\ ?%?(?:\ ?(?:[-–;]|,|to)\ ?[0-9.,]+%?)?[)\]]
        |(?!(?:2|10)[¹²³⁰-⁹])[0-9.,]+[¹²³⁰-⁹]+)
    |(?P<range>(?!1\ *[-–]\ *(?:0?[.,]\d+|[01]|[0-9.,]+\ ?%)$)
        [-~$€£]?[0-9.,]+\ ?(?P<unit>%|[a-z]*)\ *(?:[-–—~]|to)\ *[$€£]?[0-9.,]+
        (?:\ ?(?:(?P=unit)|%)|[\ a-z][a-z]{{2,}}))""",
    re.VERBOSE | re.IGNORECASE,
)
_ADVICE = {
    "date": "is a date, which is what a spreadsheet makes of a fraction. Format the cells as text and retype it",
    "range": "looks like a range, and is not subtracted. Write one number",
    "annotated": "may be a number with its share, error or footnote. Write the number alone, or use * or ^",
    "missing": "marks a missing value. Write the number, or 0",
    "bracketed": "may be an accountant's negative number. Write it with a minus sign, or without brackets",
}


class CellReader:
    """A cell reader turns text, or any kind of number, into an exact value. It reads each distinct cell once.

    With no decimal `mark`, 1,764 is refused as ambiguous, and so is 1.764 if `points_may_group`.
    """

    def __init__(self, mark: str | None = None, points_may_group: bool = False, names: Collection[str] | None = None):
        self.mark, self.points_may_group, self.names = mark, points_may_group, names
        self.floats: dict[str, Scalar] = {}
        """What each text that was read as a float says digit for digit."""
        self._values: dict[Any, Scalar] = {}
        self._chances: dict[Any, Scalar] = {}

    @classmethod
    def suiting(cls, texts: Iterable[str], mark: str | None, points_may_group: bool) -> "CellReader":
        """Return a reader with the given decimal mark, or else the one that some of the texts cannot do without."""
        if mark:
            return cls(mark)
        shown: set[str] = set()
        for text in set(texts):
            if "." in text or "," in text:
                marks = [mark for mark in ".," if _numeral(text, mark)]
                if not marks and _INNER_COMMA.search(text) and not _CALL.search(text):
                    marks = [] if _EITHER_MARK.search(text) else [","]
                shown.update(marks if len(marks) == 1 else ())
        return cls(shown.pop()) if len(shown) == 1 else cls(None, points_may_group or bool(shown))

    def amount(self, cell: Any) -> Scalar:
        if not isinstance(cell, str):
            return _number(cell)
        value = self._values.get(cell)
        if value is None:
            value = self._values[cell] = self._read(cell.strip())
        return value

    def chance(self, cell: Any) -> Scalar:
        known = isinstance(cell, str | float)
        value = self._chances.get(cell) if known else None
        if value is None:
            value = self.amount(cell)
            if is_negative(value):
                raise ChainError(f"a probability cannot be negative, as {quoted(str(cell))} is")
            if known:
                self._chances[cell] = value
        return value

    def mark_among_counts(self) -> str | None:
        """Return a weight such as 60a or C, if the others are counts and no formula shows that letters are symbols."""
        texts = {cell: value for cell, value in self._chances.items() if isinstance(cell, str)}
        marks = [text for text, value in texts.items() if type(value) is Ratio]
        if self.names is not None or not marks or not all(map(_MARKED.fullmatch, marks)) or marks[0] in GREEK.values():
            return None
        counts = [value for value in texts.values() if type(value) is not Ratio and value > 1]
        is_large = any(count >= 10 for count in counts) or any(mark[:2].isdigit() for mark in marks)
        return marks[0] if is_large or (len(counts) > 1 and not re.fullmatch("[a-z]", marks[0])) else None

    def numeral(self, text: str) -> Numeral | None:
        if self.mark is None and (self.points_may_group or "," in text) and (match := _EITHER_MARK.search(text)):
            one, other = (read_numeral(match[0], mark) for mark in ".,")
            if one and other:
                raise ChainError(
                    f"{quoted(match[0])} is ambiguous: it is {one.value} with a decimal point "
                    f"and {other.value} with a decimal comma. In a spreadsheet, pass {DECIMAL_MARK}"
                )
        return read_numeral(text, self.mark)

    def _read(self, text: str) -> Scalar:
        if match := _FRACTION.fullmatch(text):  # the grammar agrees, but is too slow for a million cells
            return fmpq(fmpz(match[1]), fmpz(match[2] or 1))
        if numeral := self.numeral(text):
            fraction = _behind(numeral)
            if fraction is None or fraction == numeral.value:
                return numeral.value
            self.floats[text] = numeral.value
            return fraction
        if self.names is None and (match := _MISLEADING.fullmatch(text)):
            raise ChainError(f"{quoted(text)} {_ADVICE[match.lastgroup or '']}")
        if self.mark == ",":
            if "." in text:
                raise ChainError(f"{quoted(text)} has a point, but the decimal mark here is a comma")
            text = text if _CALL.search(text) else _INNER_COMMA.sub(".", text)
        return to_scalar(parse_expression(text, self.names))


def _number(cell: Any) -> Scalar:
    fraction = _meant_by(cell) if isinstance(cell, float) and math.isfinite(cell) else None
    return to_scalar(cell if fraction is None else fraction)


def _meant_by(number: float) -> Fraction | None:
    """Return the simple fraction behind a float, which may have been through a file that kept 15 digits."""
    fraction = recover(float(number))
    if fraction is None and 1e-11 < abs(number) < 1e11 and float(f"{number:.15g}") == number:
        near = Fraction(number).limit_denominator(math.isqrt(int(1e11 / abs(number))))
        return near if float(f"{float(near):.15g}") == number else None
    return fraction


def _behind(numeral: Numeral) -> Scalar | None:
    """Return the simple fraction behind a decimal, if that is a float printed in full."""
    if numeral.digits < FLOAT_DIGITS or numeral.is_whole or not fmpq(1, 10**300) < abs(numeral.value) < 10**300:
        return None
    printed = to_fraction(numeral.value)
    number = float(printed)
    is_float = 2 * abs(Fraction(number) - printed) <= to_fraction(numeral.unit) or Fraction(repr(number)) == printed
    fraction = _meant_by(number) if is_float else None
    return None if fraction is None else to_scalar(fraction)


@lru_cache(maxsize=4096)
def _value_of_text(cell: str) -> Scalar | None:
    for mark in ".,":
        try:
            return CellReader(mark).amount(number_text(cell) or "0")
        except ChainError:
            continue
    return None


def value_of(cell: Any) -> Scalar | None:
    """Return a cell's value under either decimal mark, or None if it is not mathematics."""
    try:
        return _value_of_text(cell) if isinstance(cell, str) else _number(cell)
    except ChainError:
        return None


def is_text(cell: str) -> bool:
    return cell.isidentifier() or is_word(cell) or value_of(cell) is None or type(value_of(cell)) is Ratio


def is_word(cell: str) -> bool:
    """Tell whether a cell is likelier a name than a symbol."""
    return bool(re.fullmatch(r"[^\W\d_]{2}[\w ]*", cell)) and cell not in GREEK.values()


def sum_of(cells: Iterable[Any]) -> Scalar | None:
    values: list[Scalar] = [value_of(cell) for cell in cells]
    return None if any(value is None for value in values) else sum(values)


def sums_to_one(cells: Iterable[Any]) -> bool:
    """Tell whether the cells could be a state's probabilities, if rounded. An ending's may all be 0."""
    return (total := sum_of(cells)) is not None and is_close(total or 1, 1)


def is_close(one: Scalar, other: Scalar) -> bool:
    """Tell whether rounding could explain the difference between two values."""
    if isinstance(one, Ratio) or isinstance(other, Ratio):
        return one == other
    return abs(one - other) <= GROSS * abs(other)


def _numeral(text: str, mark: str) -> Numeral | None:
    try:
        return read_numeral(text, mark)
    except ChainError:  # it is refused later, with its place
        return None


class CellWriter:
    """A cell writer turns values into text, and checks that a reader gets the same values back."""

    def __init__(self) -> None:
        self.symbols: dict[str, sympy.Symbol] = {}
        self._known: dict[Ratio, str] = {}

    def __call__(self, value: Scalar) -> str:
        if type(value) is not Ratio:
            return full_text(value)
        if value not in self._known:
            self._known[value] = self._checked(value)
        return self._known[value]

    def spellings(self, value: Ratio) -> list[str]:
        text = formula_text(to_sympy(value), abbreviate=False)
        return [text, f"({text})"]

    def reader(self) -> CellReader:
        return CellReader()

    def _checked(self, value: Ratio) -> str:
        expr = to_sympy(value)
        for symbol in sorted(expr.free_symbols, key=str):
            if self.symbols.setdefault(symbol.name, symbol) != symbol:
                raise ChainError(f"two different symbols are named {quoted(symbol.name)}. Rename one.")
        meant = to_scalar(expr.xreplace({symbol: sympy.Symbol(symbol.name) for symbol in expr.free_symbols}))
        for text in self.spellings(value):
            try:
                if meant == self.reader().amount(text):
                    return text
            except ChainError:
                continue
        raise ChainError(
            f"{shortened(formula_text(expr))} would not read back the same from any format. "
            "Give its symbols plain names, such as p or p_1, or give them values with `subs`."
        )
