"""Numbers as people print them, with separators, decimal commas, exponents and percent signs."""

import re
from dataclasses import dataclass

from flint import fmpq, fmpz

from chains._base.errors import ChainError
from chains._expressions.tokens import refusal
from chains._numbers.convert import MAX_DECIMAL_EXPONENT

_GROUP_MARKS = "' \u00a0\u2009\u202f_’"
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺−", "0123456789-+-")
_NUMERAL = re.compile(
    rf"""(?P<sign>[-+−–]?)\s*(?P<digits>[0-9.,](?:[0-9.,]|[{_GROUP_MARKS}](?=[0-9]{{3}}))*)
    (?:[eE](?P<exponent>[-+−]?[0-9]+)
      |\s*(?:[x×*·]|\\times|\\cdot)\s*10(?:\^[{{(]?(?P<power>[-+−]?[0-9]+)[)}}]?|(?P<raised>[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+)))?
    \s*(?P<percent>\\?%)?""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Numeral:
    """A printed number. `unit` is the worth of its last digit, and `digits` counts the significant ones."""

    value: fmpq
    unit: fmpq
    digits: int
    is_whole: bool
    """Printed with no decimal mark and no exponent."""


def read_numeral(text: str, decimal_mark: str | None = None) -> Numeral | None:
    """Return the printed number, or None if the text is anything more. Give `decimal_mark` where it is known.

    >>> [read_numeral(text).value for text in ("1,764.5", "59,5", "62.5%", "2.1e3")]
    [3529/2, 119/2, 5/8, 2100]
    """
    match = _NUMERAL.fullmatch(text.strip().replace("{,}", ",").replace(r"\,", " "))
    parts = match and _split(match["digits"], decimal_mark)
    if not match or not parts:
        return None
    whole, fraction = parts
    exponent = (match["exponent"] or match["power"] or match["raised"] or "0").translate(_RAISED)
    if len(exponent) > 8 or abs(int(exponent)) > MAX_DECIMAL_EXPONENT or len(whole + fraction) > MAX_DECIMAL_EXPONENT:
        raise refusal(text, 0, f"this is past the limit of magnitude: a number of over {MAX_DECIMAL_EXPONENT:,} digits")
    unit = fmpq(10) ** (int(exponent) - len(fraction) - 2 * bool(match["percent"]))
    sign = -1 if match["sign"] not in ("", "+") else 1
    digits = len((whole + fraction).lstrip("0"))
    return Numeral(sign * fmpz(whole + fraction) * unit, unit, digits, unit == 1 and not fraction)


def _split(digits: str, decimal_mark: str | None) -> tuple[str, str] | None:
    """Return the digits before and after the decimal mark."""
    if decimal_mark is None and re.fullmatch(r"[1-9][0-9]{0,2},[0-9]{3}", digits):
        raise ChainError(
            f"{digits} is ambiguous: it may be {digits.replace(',', '')} (with a thousands separator) "
            f"or {digits.replace(',', '.')} (with a decimal comma). Write one of those."
        )
    for mark in (decimal_mark,) if decimal_mark else ".,":
        whole, _, fraction = digits.partition(mark)
        fraction = re.sub(f"[{_GROUP_MARKS}]", "", fraction)
        grouped = re.fullmatch(r"[1-9][0-9]{0,2}([^0-9])[0-9]{3}(?:\1[0-9]{3})*", whole)
        whole = whole.replace(grouped[1], "") if grouped else whole
        if (whole + fraction).isdigit():
            return whole, fraction
    return None
