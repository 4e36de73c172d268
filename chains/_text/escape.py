"""Users' text stays text, whatever it is set in."""

import html
import re
import unicodedata

from chains._text.names import printable

_LATEX = {
    **{c: "\\" + c for c in "#$%&_{}"},
    **{c: "{" + c + "}" for c in "[]*`"},  # harmless but for what they do after \\, \item, ! or ?
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    "—": "---",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
    "…": r"\ldots{}",
    **{
        c: rf"\{name}{{}}" for c, name in zip("ßæÆøØłŁ£", ["ss", "ae", "AE", "o", "O", "l", "L", "pounds"], strict=True)
    },
}
_SYMBOLS = {
    **{c: f"^{digit}" for digit, c in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **dict(
        zip(
            "−×·≈≤≥≠∞→←",
            ["-", *(f"\\{n}" for n in ["times", "cdot", "approx", "le", "ge", "ne", "infty", "to", "gets"])],
            strict=True,
        )
    ),
    "½": r"\frac12",
    "♠": r"\spadesuit",
    "♥": r"\heartsuit",
    "♦": r"\diamondsuit",
    "♣": r"\clubsuit",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=.\"rHvc", strict=True))
GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
GREEK |= {letter: GREEK[letter.lower()].title() for letter in "ΓΔΘΛΞΠΣΦΨΩ"}


def latex_text(text: str) -> str:
    """For pdfLaTeX. A character that it has no glyph for appears as its code point."""
    escaped = "".join(_latex_character(c) for c in re.sub(r"([-',])(?=\1)", "\\1\0", printable(text)))
    return escaped.replace("\0", "{}")  # keeps -- and '' from joining into other characters


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    if character in GREEK or character in _SYMBOLS:
        return "$" + (_SYMBOLS.get(character) or "\\" + GREEK[character]) + "$"
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return " " if character.isspace() else f"{{[}}U+{ord(character):04X}{{]}}"


def latex_name(name: str) -> str:
    """A variable's name, for maths mode in both LaTeX and MathJax."""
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
