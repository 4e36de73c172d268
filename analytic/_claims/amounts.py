"""Read single amounts as they are printed: numbers, odds, error bars and recurring decimals."""

import re
from collections.abc import Iterator
from dataclasses import replace

import sympy

from analytic._claims.markup import tidy
from analytic._claims.reading import Claim, Rarity
from chains import ChainError, decimal
from chains._expressions.numerals import Numeral, read_numeral
from chains._numbers.convert import to_sympy

DOTS = r"\.\.\.|…|⋯|\\(?:[lc]?dots[bc]?)(?![A-Za-z])"

_INFINITE = ("oo", "∞", r"\infty", "inf", "infinity", "infinite")
_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_SMALL = {"a": "1", **{word: str(n) for n, word in enumerate(_WORDS.split())}}
_PARTS = "half third quarter fifth sixth seventh eighth ninth tenth eleventh twelfth"
_DENOMINATORS = {word: n for n, word in enumerate(_PARTS.split(), 2)} | {"fourth": 4}
_IN_WORDS = re.compile(rf"(?:(?:({'|'.join(_SMALL)})|an)[ -])?({'|'.join(_DENOMINATORS)})s?", re.IGNORECASE)
_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_SCALES |= {f"per {word}": -power for word, power in _SCALES.items()}
_SCALES |= dict.fromkeys(("percent", "per cent", "per-cent", "pct", "percentage points"), -2)
_SCALES |= dict.fromkeys(("‰", "per mille", "per mil", "permille"), -3) | {"basis points": -4, "ppm": -6}
_SCALED = re.compile(rf"(.*?) ?({'|'.join(_SCALES)})", re.IGNORECASE)
_SUFFIX = re.compile(rf"(?: ?(?:\\?%|{'|'.join(_SCALES)}))?$")
_CHANCE = re.compile(r"(?:a )?(.+?)(?: chances?| times?)?[ -](?:in|out of|per)[ -](?:every )?(.+?)(?: chance)?")
_ODDS = re.compile(
    r"(?:odds of )?(.+?)(?: ?: ?|[ -]to[ -]|[-–/](?=[0-9]+ (?:against|on)$))(.+?)"
    r"(?: odds)?(?: (against|on|for|in favou?r))?"
)
_ERROR_BAR = re.compile(r"(.+?) ?\(?(?:±|\\pm|\+/?[-−]) ?(.+?)\)?")
_SPREAD = r"(?:(?P<se>s\.?e\.?m?|st(?:andar)?d\.? err(?:or|\.)?)|(?P<sd>s\.?d\.?|σ|st(?:andar)?d\.?(?: dev[a-z.]*)?))"
_BRACKETED_ERROR = re.compile(rf"(?P<centre>.+?) \((?:{_SPREAD}(?: ?[=:]| of)? ?)?(?P<bar>.+)\)", re.IGNORECASE)
_CONFIDENCE = r"[(\[]?(?:[0-9]+ ?\\?% )?CI[:,]? "
_RANGES = (
    re.compile(rf"(?:(?:\S+,? )?{_CONFIDENCE})?[\[(](?P<low>.+?)(?:[,;] |,(?=.*\])| to |–)(?P<high>.+?)[\])]+"),
    re.compile(rf"\S+,? {_CONFIDENCE}(?P<low>.+?) ?(?:[-–]|, |to) ?(?P<high>.+?)[\])]?"),
    re.compile(r"(?:(?:some|any)where )?between (?P<low>.+) and (?P<high>.+)", re.IGNORECASE),
    re.compile(r"(?:from )?(?P<low>.+?) to (?P<high>.+)", re.IGNORECASE),
    re.compile(r"(?P<low>.+?) ?(?:--?|[–—]) ?(?P<high>.+)"),
)
_RECURRING = re.compile(
    r"""(?<![0-9.])([0-9]{0,50})[.,]([0-9]{0,50}?)
    (?:\\(?:overline|bar)\s*(?:\{([0-9]{1,50})\}|([0-9]))
      |(\\dot\s*\{?[0-9]\}?(?:[0-9]{0,50}\\dot\s*\{?[0-9]\}?)?)
      |((?:[0-9]\u0305){1,50}|[0-9]\u0307(?:[0-9]{0,50}[0-9]\u0307)?))""",
    re.VERBOSE,
)
_REPEATING = re.compile(r"([0-9]{0,50})\.([0-9]{0,50}?)([0-9])\3* \(?(?:recurring|repeating)\)?")
_BRACKETED_PERIOD = re.compile(r"([0-9]{1,50})[.,]([0-9]{0,50})\(([0-9]{1,50})\)")


def read_amount(text: str) -> list[Claim]:
    """Return each thing that the text may mean, or nothing if it is more than one amount."""
    text = tidy(text)
    if text.lower().removeprefix("+") in _INFINITE:
        return [Claim(text, sympy.oo)]
    if len(text) > 200:
        return _number(text)
    readers = (_number, _fraction, _period, _error_bar, _bracketed_error, _chance, _odds, _raised_point)
    return next((claims for read in readers if (claims := read(text))), [])


def range_ends(text: str) -> tuple[str, str] | None:
    """Return the two ends, if the text has the shape of a range. In "49 to 50%" they share the per cent."""
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _RANGES if len(text) < 200)), None)
    if match is None:
        return None
    low, high = (re.findall(_SUFFIX, end)[0] for end in match.groups())
    return match["low"] + ("" if low else high), match["high"]


def numerals(text: str) -> list[Numeral]:
    """Return the numbers that a text may be: one for most, and two for one such as 23,800."""
    text = text.replace("\\!", "")
    if scaled := _SCALED.fullmatch(text):
        if _SCALED.fullmatch(scaled[1]):
            return []
        factor, digits = _SCALES[scaled[2].lower()], _SMALL.get(scaled[1].lower(), scaled[1])
        return [times(numeral, sympy.Integer(10) ** factor) for numeral in numerals(digits)]
    two = re.search(r"(?<![0-9.,}])[1-9][0-9]{0,2}(?:,|\{,\})[0-9]{3}(?![0-9.,{])", text)
    found = [read_numeral(text, mark) for mark in ([".", ","] if two else [None])]
    return [numeral for numeral in found if numeral]


def times(numeral: Numeral, factor: sympy.Expr) -> Numeral:
    """Return a numeral with the same digits in another unit."""
    p, q = int(factor.p), int(factor.q)
    return replace(numeral, value=numeral.value * p / q, unit=numeral.unit * p / q, is_whole=False)


def _digits(numeral: Numeral) -> str:
    return decimal(numeral.value, min(max(numeral.digits, 20), 60))


def _number(text: str) -> list[Claim]:
    cut = re.fullmatch(rf"(.*?[0-9]) ?(?:{DOTS}) ?(\\?%|(?:\\times|×).*)?", text)
    found = numerals(cut[1] + (cut[2] or "") if cut else text if text == "a" else _SMALL.get(text, text))
    claims = [Claim(text, to_sympy(numeral.value), numeral, gloss=_digits(numeral)) for numeral in found]
    if cut and len(found) == 1 and re.search(r"[.,][0-9]*9$", cut[1]) and re.search(r"99$|[.,]9$", cut[1]):
        # Nines for ever are the one recurring decimal that cutting off the digits does not account for.
        step = found[0].unit if found[0].value > 0 else -found[0].unit
        claims.append(Claim(text, to_sympy(found[0].value + step)))
    if re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", text):  # Much of Europe writes thousands so.
        claims += [replace(claim, text=text, rarity=Rarity.UNUSUAL) for claim in _number(text.replace(".", ""))]
    return claims


def _fraction(text: str) -> list[Claim]:
    """Read a fraction as it is spoken: "two thirds", "half" or "fifty-fifty"."""
    if re.fullmatch(r"(?:50|fifty) ?[-–/] ?(?:50|fifty)", text, re.IGNORECASE):
        return [Claim(text, sympy.S.Half), Claim(text, sympy.Integer("/" in text), rarity=Rarity.DOUBTFUL)]
    match = _IN_WORDS.fullmatch(text.lower())
    if match is None or match[2] == text.lower() != "half":  # A bare "third" is a place in an order.
        return []
    return [Claim(text, sympy.Rational(int(_SMALL[match[1] or "a"]), _DENOMINATORS[match[2]]))]


def _raised_point(text: str) -> list[Claim]:
    """Read 14·7 both as a product and as a decimal, as British books print it."""
    if not (match := re.fullmatch(r"([0-9]+)·([0-9]+)", text)):
        return []
    product = Claim(text, sympy.Integer(int(match[1]) * int(match[2])))
    return [product, *(replace(claim, text=text) for claim in _number(text.replace("·", ".")))]


def _recurring(whole: str, head: str, period: str) -> sympy.Expr:
    return (int(whole + head or 0) + sympy.Rational(int(period), 10 ** len(period) - 1)) / 10 ** len(head)


def with_fractions(text: str) -> str:
    """Return the text with a fraction for each recurring decimal that is marked by a bar or by dots above it."""

    def fraction(match: re.Match[str]) -> str:
        period = re.sub("[^0-9]", "", "".join(part for part in match.groups()[2:] if part))
        return f"({_recurring(match[1], match[2], period)})"

    return _RECURRING.sub(fraction, text)


def _period(text: str) -> list[Claim]:
    if worded := _REPEATING.fullmatch(text):
        doubt = f"It is not clear which digits of {text} recur. Mark them, as in 0.1\\overline{{6}}."
        return [Claim(text, _recurring(*worded.groups()), doubt=doubt if worded[2] else "")]
    if not (bracketed := _BRACKETED_PERIOD.fullmatch(text)):
        return []
    whole, head, digits = bracketed.groups()
    centre = numerals(f"{whole}.{head}")[0]
    product = Claim(text, to_sympy(centre.value * int(digits)), rarity=Rarity.UNUSUAL)
    error = replace(centre, value=centre.unit * int(digits))  # Physicists give it in units of the last digit.
    measured = _with_standard_error(text, centre, error) if 2 * error.value <= centre.value else []
    return [Claim(text, _recurring(whole, head, digits)), *measured, product]


def _pairs(*texts: str) -> list[tuple[Numeral, Numeral]]:
    """Return each pair of numbers that two texts may be under one decimal mark."""
    first, second = (numerals(_SMALL.get(text.lower(), text)) for text in texts)
    if not first or not second:
        return []
    return [(first[0], second[0]), (first[-1], second[-1])][: max(len(first), len(second))]


def _with_bar(text: str, centre: Numeral, bar: Numeral) -> Claim:
    gloss = f"{_digits(centre)} ± {_digits(bar)}"
    return Claim(text, to_sympy(centre.value), centre, margin=to_sympy(bar.value), gloss=gloss)


def _bars(first: str, second: str) -> Iterator[tuple[Numeral, Numeral]]:
    """Yield each centre and bar that two numbers may be. 49.3 ± 0.2% is of a percentage, or relative."""
    hundredth = sympy.Rational(1, 100)
    for centre, bar in _pairs(first, second):
        if second.endswith("%") and not first.endswith("%"):
            yield times(centre, hundredth), bar
            yield centre, times(bar, abs(to_sympy(centre.value)))
        else:
            yield centre, times(bar, hundredth) if first.endswith("%") and not second.endswith("%") else bar


def _error_bar(text: str) -> list[Claim]:
    match = _ERROR_BAR.fullmatch(re.sub(r"^\((.*)\) ?(\\?%)$", r"\1\2", text))
    bars = list(_bars(*match.groups())) if match else []
    if any(bar.value < 0 for _, bar in bars):
        raise ChainError(f"The error bar of {text} is negative.")
    return [_with_bar(text, centre, bar) for centre, bar in bars]


def _bracketed_error(text: str) -> list[Claim]:
    """Read a standard error, as in "14.70 (0.06)". A number over half as large is none unless it is called so."""
    match = _BRACKETED_ERROR.fullmatch(text)
    if match is None or (match["bar"].endswith("%") and not match["centre"].endswith("%")):
        return []
    if any(abs(a.value - b.value) <= b.unit for a, b in _pairs(match["centre"], match["bar"])):
        return []  # "50.3% (0.503)" says one thing twice.
    claims = []
    for centre, bar in _bars(match["centre"], match["bar"]):
        if match["sd"]:
            claims.append(Claim(text, to_sympy(centre.value), centre, notes=("The standard deviation is not judged.",)))
        elif bar.is_whole and not (centre.is_whole or match["se"]):  # Physicists give it in units of the last digit.
            concise = _with_standard_error(text, centre, replace(centre, value=centre.unit * bar.value))[-1]
            claims += [Claim(text, to_sympy(centre.value * bar.value))]
            claims += [replace(concise, rarity=Rarity.DOUBTFUL)] * (centre.digits > 3)
        elif bar.value > 0 and (match["se"] or 2 * bar.value <= abs(centre.value)):
            claims += _with_standard_error(text, centre, bar, is_named=bool(match["se"]))
            claims += [Claim(text, to_sympy(centre.value * bar.value), rarity=Rarity.UNUSUAL)] * (not match["se"])
    return claims


def _with_standard_error(text: str, centre: Numeral, bar: Numeral, is_named: bool = False) -> list[Claim]:
    """Return the readings of a mean and its error. A wide one may be the spread of games, and excuse any mean."""
    claim = replace(_with_bar(text, centre, bar), is_standard_error=True)
    if is_named or 10 * bar.value <= abs(centre.value):
        return [claim]
    alone = Claim(text, claim.expr, centre, notes=("The number in brackets is not judged.",))
    return [alone, replace(claim, rarity=Rarity.DOUBTFUL)]


def _chance(text: str) -> list[Claim]:
    match = _CHANCE.fullmatch(text)
    claims = []
    for part, whole in _pairs(match[1], match[2]) if match else ():
        if whole.value > 0:
            is_rate = whole.value in (100, 1000, 10**4, 10**5, 10**6)  # "17 in 100" is rounded as 17% is.
            digits = times(part, 1 / to_sympy(whole.value)) if is_rate else None
            one_in = whole if part.value == 1 else None
            claims.append(Claim(text, to_sympy(part.value / whole.value), digits, one_in=one_in))
    return claims


def _odds(text: str) -> list[Claim]:
    """Read odds. Bare odds of 5 to 1 may be against or in favour."""
    if not (match := _ODDS.fullmatch(text)):
        return []
    claims = []
    for first, second in _pairs(match[1], match[2]):
        if first.value <= 0 or second.value <= 0:
            continue
        chance = to_sympy(first.value / (first.value + second.value))
        ways = {"against": 1 - chance, "in favour": chance}
        if match[3]:
            claims.append(Claim(text, ways["against" if match[3] == "against" else "in favour"]))
        else:
            doubt = f'{text} is not right as odds, either way. If odds are meant, add "against" or "in favour".'
            doubt *= "odds" not in text
            claims += [Claim(text, value, gloss=f"{value} (odds {way})", doubt=doubt) for way, value in ways.items()]
    return claims
