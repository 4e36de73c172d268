"""Users' text stays text, whatever it is set in."""

import html
import re
import unicodedata
from functools import cache
from typing import Any

from chains._documents.names import printable

GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
GREEK |= {letter: GREEK[letter.lower()].title() for letter in "ΓΔΘΛΞΠΣΦΨΩ"}


_OWN_LATEX = {
    **{c: "{" + c + "}" for c in "[]*`"},  # harmless but for what they do after \\, \item, ! or ?
    **dict(zip("♠♥♦♣", map(r"$\{}suit$".format, ["spade", "heart", "diamond", "club"]), strict=True)),
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
}
_RAISED = "[⁰¹²³⁴-⁾ᵃᵇᶜᵈᵏᵐᵖᵗʲʳˢˣⁱⁿ]+"
_NEEDS_A_PACKAGE = r"[^ -ňŊ-žΑ-ω\u2000-€←-↔⇐-⇔∀-∞∠-∫≈≠-≥⌈-⌋]"


def latex_text(text: str) -> str:
    """Escape text for pdfLaTeX with the base packages. A character without a glyph appears as its code point."""
    return _latex_encoder().unicode_to_latex(printable(text))


@cache
def _latex_encoder() -> Any:
    from pylatexenc import latexencode

    def code_point(character: str) -> str:
        return f"{{[}}U+{ord(character):04X}{{]}}"

    def raised(match: re.Match[str]) -> str:
        return rf"\textsuperscript{{{unicodedata.normalize('NFKC', match[0]).replace('−', '-')}}}"

    patterns = [(re.compile(_RAISED), raised), (re.compile(_NEEDS_A_PACKAGE), lambda match: code_point(match[0]))]
    ligatures = [(re.compile(r"([-',])(?=\1)"), r"\1{}")]  # keeps -- and '' from joining into other characters
    rules = [
        latexencode.UnicodeToLatexConversionRule(latexencode.RULE_DICT, {ord(c): t for c, t in _OWN_LATEX.items()}),
        latexencode.UnicodeToLatexConversionRule(latexencode.RULE_REGEX, [*patterns, *ligatures]),
    ]
    return latexencode.UnicodeToLatexEncoder(
        conversion_rules=[*rules, "defaults"], unknown_char_policy=code_point, unknown_char_warning=False
    )


def latex_name(name: str) -> str:
    """Return a variable's name for maths mode, in both LaTeX and MathJax."""
    name = GREEK.get(name, name)
    if name in GREEK.values():
        return "\\" + name
    if indexed := re.fullmatch(r"([A-Za-z])_?([0-9]+)", name):
        return f"{indexed[1]}_{{{indexed[2]}}}"
    plain = unicodedata.normalize("NFKD", name)
    safe = re.sub(r"[^A-Za-z0-9_]", lambda c: "" if unicodedata.combining(c[0]) else f"u{ord(c[0]):X}", plain)
    return safe if len(safe) == 1 and safe != "_" else r"\mathit{" + safe.replace("_", r"\_") + "}"


def markdown_text(text: str) -> str:
    return re.sub(r"[\\$`*_|~\[\]]|^[#+-](?=[ #])", _markdown_character, html.escape(printable(text), quote=False))


def _markdown_character(match: re.Match[str]) -> str:
    character = match[0]
    if character in "$\\":  # MathJax reads the finished page, but does not pair delimiters across elements
        return f"<span>&#{ord(character)};</span>"
    return f"&#{ord(character)};" if character in "[]" else "\\" + character
