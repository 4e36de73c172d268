"""Read the words after an amount. Most only name what is counted; units of time and money convert."""

import re
from collections.abc import Iterator

import sympy

from analytic._claims.markup import TEXT, tidy

_SECONDS = {"millisecond ms": "1/1000", "second sec s": 1, "minute min": 60, "hour hr h": 3600, "day": 86_400}
_SECONDS |= {"week": 604_800, "fortnight": 1_209_600, "month": 2_629_800, "year": 31_557_600, "decade": 315_576_000}
_MEASURES = (_SECONDS, {"dollar usd euro eur pound gbp": 100, "cent pence pennies": 1})
_SIZES = [{name: sympy.Rational(size) for names, size in m.items() for name in names.split()} for m in _MEASURES]

_SCALING = re.compile(
    r"""\b(?:hal(?:f|ves)|\w*(?:illion|[^n]ths)|(?:third|quarter|\w*(?:fif|six|ten|four|eigh|nin|seven|dred|sand)th
    |two|three|four|five|sixty|ten|dozen|score|gross|hundred|thousand|grand|mil|mille|myriad|lakh|crore|cent|percent\w*|pct
    |double|triple|twice|thrice|pair|couple|\w+fold|plus|minus|less|more|fewer|extra|loss|short|off|squared?|cubed?|power
    |root|factorial|log\w*|inverse|reciprocal|negative|divided|multiplied|times(?=\ (?:the|as|that|[0-9]))|too|than
    |and|or|not|no|never|over|under|above|below|most|least|max\w*|min(?:imum)?|tops|cos|abs|pis?|millis?|kilo|mega)s?)\b""",
    re.VERBOSE | re.IGNORECASE,
)
"""Words that could change a number that they stand beside, and so are never dropped."""
_SINGULAR = "step move turn roll toss flip throw draw round game spin coin point trial people children dice"
_SHORT_KINDS = "coin die dice card ball time fair full game dart box door bus toy sock new"
"""Any other short word before a unit may be a scale, as in "3 mln rolls"."""
_ASIDE = re.compile(
    r"(?:,? \(?(?:on average|in expectation|in all|in total|in the long run|altogether|overall|each"
    r"|(?:(?:are|is) )?(?:needed|required|expected)|is the (?:answer|mean|average)"
    r"|of (?:the |all )?(?:time|games|cases|trials|runs)|chance|probability|likely|per (?P<per>[a-z]+))\)?)$"
)
_PURPOSE = re.compile(
    r"(?<=[a-z%])(?<!\bup)(?<!\bclose),? (?:to(?! (?:the|an?|within)\b)|that|until|before|because|since"
    r"|for(?! each| every)|(?:(?<=chance )|(?<=probability ))of)(?: (?![0-9])[-\w'’]+)(?: [-\w'’]+)*$"
    r"|(?<=[0-9]) (?:because|since) [-\w'’ ]+$"
)
"""A closing phrase that says what the amount is for, as in "14.7 rolls to see every face"."""
_CURRENCY = re.compile(r"[£€¥₹]|\\(?:pounds|euro|textdollar)(?![A-Za-z])|\b(?:US(?= +[0-9])|USD|EUR|GBP)")
_UNIT = re.compile(r"(.*?[^\s-])(?: |(?<=[0-9}]))((?:[A-Za-z]{3,}[ -])?([A-Za-z]+))")


def without_currency(text: str) -> str:
    return _CURRENCY.sub(lambda match: " " * len(match[0]), text)


def scales(words: str) -> bool:
    """Tell whether any of the words could change a number."""
    return bool(_SCALING.search(words))


def without_purpose(text: str) -> str:
    """Return the text without a closing phrase of purpose, unless that does arithmetic, as "plus one" does."""
    purpose = _PURPOSE.search(text := text.rstrip(), max(len(text) - 200, 0))
    if purpose and re.match(r",? for\b.*\b(?:even|odd|large|small|[b-zN])\b", purpose[0]):
        return text  # It narrows the range.
    does_arithmetic = purpose and re.search(
        r"\b(?:plus|minus|times \w|divided|squared|at (?:most|least)$|(?:is|are) [0-9]|(?:and|then) \w+ more\b)",
        purpose[0],
    )
    return text[: purpose.start()] if purpose and not does_arithmetic else text


def split_unit(text: str, counted: str | None) -> Iterator[tuple[str, str]]:
    """Yield each way to part the text into an amount and its unit. The name of the cost, `counted`, is a unit too."""
    amount = tidy(re.sub(rf"{TEXT}\{{([A-Za-z-]+)\}}(?=\s*$)", r" \1", text))
    while len(amount) < 2000 and (aside := _ASIDE.search(amount)) and not scales(aside["per"] or ""):
        amount = amount[: aside.start()]
    yield amount, ""
    match = _UNIT.fullmatch(amount) if len(amount) < 2000 else None
    if match and _is_unit(match[3].lower(), counted):
        yield amount[: match.start(3)].rstrip(" -"), match[3]
        kind = match[2].removesuffix(match[3])[:-1]
        if not scales(kind) and (len(kind) > 4 or kind.lower() in _SHORT_KINDS.split()):
            yield match[1], match[3]


def _is_unit(word: str, counted: str | None) -> bool:
    if word in (counted, *_SINGULAR.split()) or conversion(word, word):
        return True
    return len(word) > 3 and word.endswith("s") and not scales(word)


def conversion(unit: str, base: str) -> sympy.Expr | None:
    """Return how many of `base` make one `unit`, if they measure the same thing."""
    for sizes in _SIZES:
        size, base_size = (sizes.get(w.lower(), sizes.get(w.lower().removesuffix("s"))) for w in (unit, base))
        if size and base_size:
            return size / base_size
    return None
