"""Clear away what only sets a line on the page: delimiters, environments, boxes, bold type and tags.

Blanks take the place of what goes, so that positions in messages are those of the text.
"""

import re
from itertools import accumulate, pairwise

from chains import ChainError
from chains._base.errors import TooLarge

ABOUT = r"≈|≃|≅|≐|~=|=~|~|∼|\\(?:approx(?:eq)?|simeq|sim|cong|doteq|thickapprox)(?![A-Za-z])"
BOUNDS = {
    "<=": r"<=|[≤⩽≦≲]|\\(?:leq?|leqslant|leqq|lesssim)(?![A-Za-z])|\b(?:at (?:the )?most|up to|bounded above by"
    r"|(?:no|not|never) (?:more|greater|larger|higher|longer) than|(?:not|cannot|never) exceeds?"
    r"|less than or equal to)\b",
    ">=": r">=|[≥⩾≧≳]|\\(?:geq?|geqslant|geqq|gtrsim)(?![A-Za-z])|\b(?:at (?:the )?least|bounded below by"
    r"|(?:no|not|never) (?:less|fewer|smaller|lower) than|greater than or equal to)\b",
    "<": r"<|\\lt(?![A-Za-z])|\b(?:(?:less|fewer|smaller|lower|worse) than|(?<!\\)(?:under|below))\b",
    ">": r">|\\gt(?![A-Za-z])|\b(?:(?:more|greater|larger|higher|better) than|exceeds|(?<!\\)(?:over|above))\b",
}
"""The ways to write each inequality."""
RELATION = re.compile(rf"(?P<about>{ABOUT})|:=|(?<![<>])==?|[≡∈]|\\(?:equiv|in)(?![A-Za-z])")
TEXT = r"\\(?:text(?:rm|it|sf|tt|normal)?|mathrm|mbox|operatorname)\s*"
HIDDEN = "\0"
DEEPEST = 60

_LAYOUT = re.compile(
    r"""\\begin\{(?:array|alignat\*?|alignedat)\}\{[^{}]*\}
    |\\(?:begin|end)\{(?:align|aligned|alignat|alignedat|array|equation|eqnarray|gather|gathered|split|multline
        |displaymath|math|flalign)\*?\}
    |\\(?:tag\*?|label|color|hspace\*?|footnote|cite[pt]?)\{[^{}]*\}|\[\^\w+\]|<sup>\[\w+\]</sup>
    |(?:\^\{?)?(?:[†‡§]|\\d?dagger(?![a-z]))(?:(?<=r)\}(?=[\s$.]*$))?
    |\\(?:nonumber|notag|qed|qedhere|blacksquare|square|displaystyle|textstyle|q?quad|therefore|[Ll]arge)(?![A-Za-z])
    |\\[()\[\];: ]|\\?\$|\[/?(?:latex|math|tex)\]|</?(?:math|b|i|em|strong|code)>|&nbsp;|(?<=\$)latex\b|[&`∎□∴✓✔"“”]
    |^\[1\](?=\ +-?[0-9])
    |(?<![0-9])\\,|\\,(?![0-9])|(?<=[0-9}])~(?=\\text|\\mathrm|[a-z]{3})|~(?=(?:=|\\approx)~)|(?<=~=)~|(?<=~\\approx)~""",
    re.VERBOSE,
)
_LONG_GAP = re.compile(r"\s{80,}")
ROW_BREAK = re.compile(r"(?:\\\\)+(?:\[[0-9.]+[a-z]{2}\])?|\\(?:newline|cr)(?![A-Za-z])")
_BOLD = re.compile(r"(?<![\w)\]}!])\*\*(?=\S)([^*]{1,2000}(?:\*[^*]{1,2000}){0,50})(?<=\S)\*\*(?![\w(])")
_ITALIC = re.compile(r"(?<!\S)([*_])(?=[0-9])([^*_]{1,200})(?<=\S)\1(?=[.,]?(?:\s|$))")
_BOX = re.compile(
    r"\\(?:boxed|fbox|framebox|mathbf|textbf|boldsymbol|bm|underline|textcolor\{\w+\}|bbox(?:\[[^\]]*\])?)\s*\{"
)
_WORDS = re.compile(
    rf"{TEXT}\{{([^{{}}]*\s[^{{}}]*|where|with|as|for|or|in|about|if|to|and|even|odd|otherwise|else)\}}"
)
_NESTING = re.compile(r"(?P<open>[(\[{]|\bif\b(?=(?s:.){0,500}\belse\b))|(?P<close>[)\]}]|\belse\b)")
_JOINS_ON = re.compile(r"(?:[-+−*/×·=≈]|\\(?:cdot|times|approx))$")
_GOES_ON = re.compile(rf"[-+−*/×·,.]|\\(?:cdot|times)|where\b|{RELATION.pattern}")


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def unmarked(text: str) -> list[str]:
    """Return the equations in the text. Rows that carry on from the one before are joined to it."""
    depths = accumulate(1 if bracket["open"] else -1 for bracket in _NESTING.finditer(text))
    if max(depths, default=0) > DEEPEST:
        raise TooLarge(f"The claim is past the limit of {DEEPEST} levels of nesting.")
    text = re.sub(r"<sup>([-−]?\w+)</sup>", r"^{\1}", text.replace(HIDDEN, "\ufffd"))
    text = ROW_BREAK.sub(lambda match: "\n".ljust(len(match[0])), text)
    text = _ITALIC.sub(r" \2 ", _BOLD.sub(r"  \1  ", _LAYOUT.sub(_blank, text)))
    text = _WORDS.sub(lambda match: match[1].rjust(len(match[0]) - 1) + " ", unbraced(_unboxed(text)))
    text = _LONG_GAP.sub(lambda gap: "\n" if "\n" in gap[0] else " ", text)
    view = top_level(text)
    starts = [0]
    for row in re.finditer(r"(?<=\n)[^\n]+", view):
        before, begins = view[starts[-1] : row.start()].rstrip(), row[0].lstrip()
        both_relate = RELATION.search(begins) and RELATION.search(before)
        if both_relate and not _JOINS_ON.search(before[-10:]) and not _GOES_ON.match(begins):
            starts.append(row.start())
    return [text[begin:end] for begin, end in pairwise([*starts, len(text)])]


def _unboxed(text: str) -> str:
    """Return the text without boxes. Their braces stay, to group, unless they hold a number or a whole equation."""
    for box in reversed(list(_BOX.finditer(text))):
        end = closing(text, box.end() - 1)
        inside = text[box.end() : end]
        bare = re.fullmatch(r"(?:[0-9.,\s]|\{,\}|\\?%)+", inside) or RELATION.search(top_level(inside))
        left, right = (" ", " ") if bare else ("{", "}")
        text = text[: box.start()] + left.rjust(len(box[0])) + inside + right + text[end + 1 :]
    return text


def closing(text: str, opening: int) -> int:
    """Return the position of the bracket that closes the one at `opening`."""
    depth = 0
    for bracket in _NESTING.finditer(text, opening):
        depth += 1 if bracket["open"] else -1
        if depth == 0:
            return bracket.start()
    raise ChainError(f"The {text[opening]} at position {opening + 1} of the claim is never closed.")


def top_level(text: str) -> str:
    """Return the text with all that is inside brackets, or between `if` and `else`, hidden."""
    pieces, depth, shown = [], 0, 0
    for bracket in _NESTING.finditer(text):
        if bracket["open"] and depth == 0:
            pieces.append(text[shown : bracket.end()])
            shown = bracket.end()
        elif bracket["close"] and depth == 1:
            pieces.append(HIDDEN * (bracket.start() - shown))
            shown = bracket.start()
        depth = depth + 1 if bracket["open"] else max(depth - 1, 0)
    return "".join(pieces) + (HIDDEN * (len(text) - shown) if depth else text[shown:])


def unbraced(text: str) -> str:
    """Return the text without braces around the whole."""
    while re.fullmatch(rf"\s*\{{{HIDDEN}*\}}\s*", top_level(text)):
        text = " ".join(text.replace("{", " ", 1).rsplit("}", 1))
    return text


def tidy(text: str) -> str:
    """Return the text on one line, as it is quoted."""
    return " ".join(text.split())
