"""Split plain, Unicode and LaTeX mathematics into one set of tokens."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from chains._base.errors import ChainError
from chains._documents.escape import GREEK
from chains._documents.names import printable

MAX_LENGTH = 100_000
MAX_TOKENS = 4000
FACTOR_STARTS = frozenset(("number", "word", "frac", "binom", "(", "[", "{", "⌊", "⌈"))


@dataclass(frozen=True)
class Token:
    """A piece of text whose `kind` is "number", "word", "end", or the sign itself. It is `spaced` after a gap."""

    kind: str
    text: str
    position: int
    spaced: bool = False


class NotationError(ChainError):
    """Text could not be read as mathematics."""


def refusal(text: str, position: int, problem: str) -> NotationError:
    begin = max(position - 30, 0)
    before, after = "..." if begin > 0 else "", "..." if position + 30 < len(text) else ""
    excerpt = before + printable(text[begin : position + 30]) + after
    return NotationError(f'Cannot read "{excerpt}" at position {position + 1}: {problem}.')


_SPELLINGS = (  # each sign, and then the ways to write it
    "- − – —",
    r"* × · ⋅ ∙ ∗ \times \cdot \cdotp \ast",
    r"/ ÷ ⁄ ∕ \div",
    "^ **",
    r"<= ≤ ⩽ \le \leq \leqslant",
    r">= ≥ ⩾ \ge \geq \geqslant",
    r"< \lt",
    r"> \gt",
    "== =",
    r"!= ≠ \ne \neq",
    r"( \{",
    r") \}",
    r"| \lvert \rvert \vert",
    r"⌊ \lfloor",
    r"⌋ \rfloor",
    r"⌈ \lceil",
    r"⌉ \rceil",
    r"% \%",
    r"mod \bmod \mod mod",
    r"and and \land \wedge ∧",
    r"or or \lor \vee ∨",
    r"not not \neg \lnot ¬",
    "if if",
    "else else",
    r"frac \frac \dfrac \tfrac \cfrac \nicefrac \sfrac",
    r"binom \binom \dbinom \tbinom",
    r"choose \choose choose",
    r"over \over",
)
_SIGNS = {spelling: sign for sign, *others in map(str.split, _SPELLINGS) for spelling in others}
_WORDS = {"∑": "sum", "Σ": "sum", "∏": "prod", "√": "sqrt", "∞": "oo", r"\infty": "oo"}
_WORDS |= {letter: name for letter, name in GREEK.items() if letter not in _WORDS}
_COMMANDS = {*GREEK.values(), "sum", "prod", "sqrt", "ln", "log", "exp", "min", "max"}
_SUPERSCRIPTS, _SUBSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱᵏᵐᴺ", "₀₁₂₃₄₅₆₇₈₉₊₋₍₎ₙₖₘᵢⱼ"
_LETTER = rf"(?![{_SUPERSCRIPTS}{_SUBSCRIPTS}{''.join(sign for sign in _WORDS if len(sign) == 1)}¼-¾⅐-⅞])[^\W\d_]"
_PATTERN = re.compile(
    rf"""(?P<gap>(?:\s|[$\u200b\u2061\u2062]|\\[,;: ()\[\]]|\\q?quad\b)+)
    |(?P<layout>\\!|\\(?:left|right|[bB]igg?[lr]?|displaystyle|textstyle|(?:no)?limits)(?![A-Za-z]))
    |\\(?:operatorname|mathrm|mathit|mathcal|text)\{{\s*(?P<wrapped>[A-Za-z](?:[A-Za-z0-9]|\\_)*)\s*\}}
    |(?P<dots>\.(?:\ ?\.){{2,5}}|[·⋅](?:\ ?[·⋅]){{2}}|(?:\ ?(?:[…⋯]|\\[lc]?dots[bcm]?(?![A-Za-z]))){{1,2}})
    |(?P<number>(?:[0-9]+(?:\.[0-9]+|\.(?![.0-9]))?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    |(?P<word>(?:{_LETTER})(?:{_LETTER}|[0-9]|_(?={_LETTER}|[0-9]))*)
    |(?P<raised>[{_SUPERSCRIPTS}]+)|(?P<lowered>[{_SUBSCRIPTS}]+)|(?P<vulgar>[¼-¾⅐-⅞])
    |(?P<sign>\\[A-Za-z]+|\\[{{}}%]|\*\*|//|\.\.|[<>=]=|!=(?!=)|.)""",
    re.VERBOSE | re.DOTALL,
)
_PLAIN_SIGNS = {*"+-*/^%!()[]{},_<>|⌊⌋⌈⌉", "//", "..", "<=", ">=", "==", "!="}


def tokenize(text: str) -> list[Token]:
    if len(text) > MAX_LENGTH:
        raise refusal(text, MAX_LENGTH, f"the text is longer than the limit of {MAX_LENGTH:,} characters")
    tokens: list[Token] = []
    spaced = False
    for match in _PATTERN.finditer(text):
        if match.lastgroup not in ("gap", "layout"):
            for number, (kind, spelling) in enumerate(_pieces(text, match)):
                tokens.append(Token(kind, spelling, match.start(), spaced and not number))
        spaced = match.lastgroup == "gap" or (spaced and match.lastgroup == "layout")
        if len(tokens) > MAX_TOKENS:
            raise refusal(text, match.start(), f"the text has more than the limit of {MAX_TOKENS:,} symbols")
    return [*tokens, Token("end", "", len(text))]


def _pieces(text: str, match: re.Match[str]) -> Iterator[tuple[str, str]]:
    kind = match.lastgroup or ""
    spelling = match[kind].replace("\\_", "_")
    if kind in ("raised", "lowered", "vulgar"):
        flat = unicodedata.normalize("NFKC", spelling)
        opening = {"raised": "^", "lowered": "_", "vulgar": r"\frac"}[kind]
        latex = opening + "{" + flat.replace("⁄", "}{") + "}"
        yield from ((token.kind, token.text) for token in tokenize(latex)[:-1])
    elif spelling in _SIGNS or spelling in _PLAIN_SIGNS:
        yield _SIGNS.get(spelling, spelling), spelling
    elif kind in ("number", "dots"):
        yield kind, spelling.replace("−", "-")
    elif kind != "sign" or spelling in _WORDS or spelling[1:] in _COMMANDS:
        yield "word", _WORDS.get(spelling, spelling.removeprefix("\\"))
    else:
        raise refusal(text, match.start(), f"{printable(spelling)} is not part of the notation")
