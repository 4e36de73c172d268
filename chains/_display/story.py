"""The description of a game: its paragraphs with their maths set, and the words that it gives to a step or a count."""

import inspect
import re
import textwrap
from collections.abc import Collection, Iterator

import sympy

from chains._documents.blocks import Block, Line, Listing, Math
from chains._documents.escape import latex_name
from chains._documents.values import maths
from chains._rules.view import SympyRules

_NAME = r"`\w+`"
_TERM = rf"(?:\d*(?:{_NAME}|[A-Za-zα-ω])|\d+)[²³]?"
_BRACKET = rf"\({_TERM}(?: [-−+] {_TERM})+\)[²³]?"
_ATOM = rf"[⌊⌈]?(?:{_TERM}(?:{_BRACKET})?|{_BRACKET})[⌋⌉]?"
_FORMULA = re.compile(
    rf"(?<![^ (])((?!a (?!and |[-−+=<>≤≥])|[AI] ){_ATOM}(?:(?:/| [-−+=<>≤≥] ){_ATOM})*)(?=[ ,;:?)-]|\.(?: |$))"
    rf"|({_NAME})"
)
"""Such as n, z/2 + 1 or `coins` in running text, but not the English words a and I."""
_SIGNS = str.maketrans(
    {
        "⌊": r"\lfloor ",
        "⌋": r"\rfloor ",
        "⌈": r"\lceil ",
        "⌉": r"\rceil ",
        "−": "-",
        "²": "^2",
        "³": "^3",
        "≤": r"\leq ",
        "≥": r"\geq ",
    }
)
_A_AS_A_NUMBER = re.compile(r"(?<= )a(?= (?:[a-z-]+ ){1,3}and b\b| [a-z]+[^\Wsui]s\b(?<!series)| (?:is|are|if|of)\b)")
"""Where a cannot be the article, as in "a red balls and b blue ones" and "a votes"."""
_PLURALS = {"person": "people", "child": "children", "die": "dice"}


def told(description: str, game: SympyRules) -> Iterator[Block]:
    """Yield the paragraphs of a description. What is indented after a blank line is a listing."""
    letters = {symbol.name for symbol in (*game.parameters, *game.variables)}
    # A listing that follows the first line is all the rest of the text, so its indentation would pass for a margin.
    text = description if re.match(r".*:\n\s*\n", description) else inspect.cleandoc(description)
    for number, part in enumerate(re.split(r"\n\s*\n(?=\S)|(?<=:)\n\s*\n", text)):
        if number and part.startswith("    "):
            yield Listing(textwrap.dedent(part).splitlines())
        elif part:
            words = " ".join(part.split())
            pieces = _FORMULA.split(_A_AS_A_NUMBER.sub("`a`", words) if "a" in letters else words)
            yield tuple(_set(piece, letters) if place % 3 else piece for place, piece in enumerate(pieces) if piece)


def _set(text: str, letters: Collection[str]) -> Line:
    """Return a run of letters, numbers and signs as maths, if it has a quoted name or letters that are no words."""
    used = set(re.findall("[A-Za-zα-ω]", re.sub(_NAME, "", text)))
    if "`" not in text and not (used and used <= {*letters, *"bcdefghjkmnpqrstuvwxyz"}):
        return text
    pieces = [maths(sympy.Symbol(piece)) if place % 2 else _plain(piece) for place, piece in enumerate(text.split("`"))]
    return Math(" ".join(piece.latex for piece in pieces).strip(), "".join(piece.text for piece in pieces))


def _plain(text: str) -> Math:
    return Math(re.sub("[α-ω]", lambda letter: latex_name(letter[0]) + " ", text.translate(_SIGNS)), text)


def step_called(description: str) -> str:
    """Return the noun in a sentence such as "Each step is one toss.", if its plural is sure, or else "step"."""
    said = re.search(r"\b(?:Each|One|A) step is one ([a-z]+)(?:[.,;:]| of )", " ".join(description.split()))
    return said[1] if said and not said[1].endswith(("f", "fe", "o", "man", "us", "is", "more", "less")) else "step"


def steps_called(description: str) -> str:
    noun = step_called(description)
    stem = re.sub(r"(?<=[^aeiou])y$", "ie", noun)
    return _PLURALS.get(noun, stem + ("es" if stem.endswith(("s", "x", "ch", "sh")) else "s"))


def count_called(description: str, variable: str) -> str:
    """Return the words "the number of ..." that define a variable, if they are few and end their sentence."""
    defining = (
        rf"(?<![\w`-])`?{re.escape(variable)}`? (?:is|be) (the number of [a-z'“” ]{{3,50}}?)(?: so far)?\.(?: |$)"
    )
    said = re.search(defining, " ".join(description.split()))
    return said[1] if said else ""
