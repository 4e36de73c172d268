"""How wide a formula is when it is set, to decide where a display breaks."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S")
_UNSEEN = (r"\left", r"\right", r"\mathit", r"\text", r"\displaystyle", r"\,")
_SPACED = ("+", "-", "=", "<", ">", r"\leq", r"\geq", r"\neq")
SCRIPT = 0.7


def set_width(latex: str) -> float:
    """Estimate the width of a typeset formula, in letters."""
    return _run(iter(_TOKEN.findall(latex)))


def _run(tokens: Iterator[str]) -> float:
    """Return the width of the tokens as far as the brace that closes this group."""
    width = 0.0
    for token in tokens:
        if token == "}":
            break
        width += _one(token, tokens)
    return width


def _one(token: str, tokens: Iterator[str]) -> float:
    def argument() -> float:
        return _one(next(tokens, ""), tokens)

    if token == "{":
        return _run(tokens)
    if token in (r"\frac", r"\binom"):
        return max(argument(), argument()) + (2.5 if token == r"\binom" else 0.5)
    if token in ("^", "_"):
        return SCRIPT * argument()
    return 0 if token in _UNSEEN else 2.2 if token in _SPACED else 1.2 if token == "," else 0.9
