"""Read a side that is a formula. The grammar does most; here are the claim's letters, O-terms and trailing dots."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import sympy

from analytic._claims.amounts import DOTS, with_fractions
from analytic._claims.markup import closing, tidy
from analytic._claims.reading import Claim, Order
from chains import ChainError
from chains._base.errors import place
from chains._documents.formulas import formula_text
from chains._documents.names import quoted
from chains._expressions import tree
from chains._expressions.numerals import read_numeral
from chains._expressions.parser import number_tree
from chains._expressions.to_sympy import as_sympy
from chains._numbers.convert import to_sympy

_ORDER = re.compile(
    r"(?:\\(?:mathcal|mathrm|mathscr|operatorname|text)\s*\{?(?P<styled>[Oo])\}?|(?<![A-Za-z\\])(?P<plain>[Oo𝒪])"
    r"|(?P<greek>[ΘΩ]|\\?Theta|\\?Omega))\s*(?:\\!|\\left|\\[bB]igg?l?|\s)*\("
)
_ORDER_SYMBOLS = {"𝒪": "O", "Theta": "Θ", "Omega": "Ω"}
_REST = "Rest"
"""Stands for the O-term while the formula around it is read."""
_OPEN_END = re.compile(rf"[-+−]\s*(?:{DOTS})\s*$")
_TRAILING_OFF = re.compile(rf"(?:{DOTS})\s*$")
"""With no sign before them, dots that carry on no pattern are only punctuation."""
_CUT_DIGITS = re.compile(rf"(\.[0-9]+)(?:{DOTS})(?=\s*(?:$|[)}}]))")
_TIMES = re.compile(r"(?<=[0-9)] )x(?= [0-9(])")
_LONG_DECIMAL = re.compile(r"(?<![0-9.])(?=[0.]*[1-9](?:\.?[0-9]){2})[0-9]*\.([0-9]+)(?![0-9eE])")
"""One of three digits or more, which may have been rounded."""
MOST_ROUNDED = 12
_WITH_COMMA = re.compile(r"(?<![0-9])[0-9]+(?:(?:,|\{,\}|\\,)[0-9]+)+(?:\.[0-9]+)?")


@dataclass(frozen=True)
class Vocabulary:
    """A vocabulary holds the `names` of the parameters, those `fixed` at values, and the claim's own `letters`."""

    names: Collection[str]
    fixed: Mapping[str, tree.Expr] = field(default_factory=dict)
    letters: Mapping[str, tree.Expr] = field(default_factory=dict)

    @property
    def known(self) -> list[str]:
        return [*self.names, *self.fixed, *self.letters]

    def parse(self, text: str, *more: str, glosses: list[str] | None = None) -> tree.Expr:
        return self.resolved(number_tree(text, [*self.known, *more], glosses))

    def resolved(self, expr: tree.Expr) -> tree.Expr:
        """Return an expression in terms of the `names` alone."""
        return expr.substituted({**self.fixed, **self.letters})

    def claim(self, text: str) -> Claim:
        glosses: list[str] = []
        parsed = self.parse(text, glosses=glosses)
        expr = as_sympy(parsed)
        unseen = [gloss for gloss in glosses if gloss not in formula_text(expr)]
        return Claim(tidy(text), expr, parsed=parsed, notes=tuple(map(_meaning_of_dots, unseen)))

    def defining(self, letters: Mapping[str, object]) -> "Vocabulary":
        """Return this with more letters. Each may use those before it, but a parameter is always the puzzle's."""
        defined = dict(self.letters)
        for letter, meaning in letters.items():
            name = letter.strip().removeprefix("\\") if isinstance(letter, str) else ""
            if not re.fullmatch(r"[^\W\d_]\w{0,30}", name):
                raise ChainError(f'{quoted(letter)} is not a letter. Write letters as in {{"q": "1 - p"}}.')
            own = {known: value for known, value in defined.items() if known not in (*self.names, *self.fixed)}
            with place(f"The letter {name}"):
                defined[name] = replace(self, letters=own).parse(str(meaning))
        return replace(self, letters=defined)


def _meaning_of_dots(gloss: str) -> str:
    return f"The dots are read as {gloss}{', where that converges' if '∞' in gloss else ''}."


def read_formula(text: str, vocabulary: Vocabulary) -> list[Claim]:
    """Return each thing that a formula may mean. A comma is part of a number if the grammar has no use for it."""
    try:
        ways = _formulas(text, vocabulary)
    except ChainError:
        ways = []
        for plain in filter(None, (_without_commas(text, mark) for mark in ".,")):
            with suppress(ChainError):
                ways += _formulas(plain, vocabulary)
        if not ways:
            raise
    return [replace(way, text=tidy(text)) for way in ways]


def _without_commas(text: str, decimal_mark: str) -> str | None:
    found = {number: read_numeral(number, decimal_mark) for number in _WITH_COMMA.findall(text)}
    values = {number: to_sympy(numeral.value) for number, numeral in found.items() if numeral}
    if not found or len(values) < len(found):
        return None
    return _WITH_COMMA.sub(lambda match: f"({formula_text(values[match[0]], abbreviate=False)})", text)


def _formulas(text: str, vocabulary: Vocabulary) -> list[Claim]:
    text = re.sub(r"\s*per ?cent\b", "%", text)
    text = with_fractions(text if "x" in vocabulary.known else _TIMES.sub("*", text))
    orders = [m for m in _ORDER.finditer(text) if m["plain"] not in vocabulary.known]
    if orders[1:]:
        raise ChainError("A side can have one O-term. Keep the largest.")
    if orders:
        return [_with_order(text, orders[0], vocabulary)]
    if end := _OPEN_END.search(text, max(len(text.rstrip()) - 30, 0)):
        return _open_ended(text, replace(vocabulary.claim(text[: end.start()]), approximate=True), vocabulary)
    text = _CUT_DIGITS.sub(r"\1", text)
    if end := _TRAILING_OFF.search(text, max(len(text.rstrip()) - 30, 0)):
        with suppress(ChainError):
            return [vocabulary.claim(text)]
        text = text[: end.start()]
    return [replace(vocabulary.claim(text), nudged=tuple(_nudged(text, vocabulary)))]


def _nudged(text: str, vocabulary: Vocabulary) -> Iterator[sympy.Expr]:
    """Yield the formula with each long decimal in turn made larger by half a unit of its last digit."""
    decimals = list(_LONG_DECIMAL.finditer(text))
    for digits in decimals if len(decimals) <= MOST_ROUNDED else ():
        with suppress(ChainError):
            yield as_sympy(vocabulary.parse(f"{text[: digits.end()]}5{text[digits.end() :]}"))


def _open_ended(text: str, beginning: Claim, vocabulary: Vocabulary) -> list[Claim]:
    """Read closing dots as a pattern carried on for ever, or as smaller terms, as in "n ln n + γn + ..."."""
    try:
        series = vocabulary.claim(text)
    except ChainError as error:
        return [replace(beginning, doubt=str(error) if beginning.expr.is_number else "")]
    is_expansion = any(power.base.is_Symbol and power.exp.is_negative for power in beginning.expr.atoms(sympy.Pow))
    return [series, beginning] if is_expansion else [series]


def _with_order(text: str, match: re.Match[str], vocabulary: Vocabulary) -> Claim:
    """Read a formula with an O-term, which may have a factor, as in n(ln n + O(1)) or (1 + o(1)) n ln n."""
    end, symbol = closing(text, match.end() - 1), match[match.lastgroup or 0].removeprefix("\\")
    bound = as_sympy(vocabulary.parse(text[match.end() - 1 : end + 1]))
    whole = as_sympy(vocabulary.parse(f"{text[: match.start()]} {_REST} {text[end + 1 :]}", _REST))
    rest = sympy.Symbol(_REST)
    factor = whole.diff(rest)
    if factor.has(rest) or factor == 0 or bound == 0:
        raise ChainError("An O-term is read where it is added on, as in n ln n + O(n) or (1 + o(1)) n ln n.")
    order = Order(_ORDER_SYMBOLS.get(symbol, symbol), (factor * bound).as_coeff_Mul()[1])
    return Claim(text, whole.xreplace({rest: sympy.S.Zero}), approximate=True, order=order)
