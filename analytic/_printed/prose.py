"""The words around a printed answer: those that lead up to it, its cases, and the clause that follows it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from analytic._printed.expressions import Vocabulary
from analytic._printed.markup import BOUNDS, ROW_BREAK, tidy, top_level, unmarked
from analytic._printed.names import MODIFIED
from analytic._printed.units import conversion, scales, without_purpose
from chains import ChainError
from chains.kernel import condition_tree, shortened, text_of, tree

FULL_STOP = re.compile(r"(?:(?<!\.\.)[.,;]|(?<=\.\.\.)[.,;])\s*$")
HEDGE_WORDS = (
    r"(?:about|approximately|roughly|around|nearly|almost|circa|close to|some(?= [0-9])"
    r"|(?:just|a little|a bit|slightly) (?:(?P<above>over|above|more than)|(?P<below>under|below|less than)))\b"
    r"|approx\b\.?|ca\."
)
LIMIT = re.compile(
    r",?\s+\(?(?:as\s+\w\s*(?:\\to|→|->|\\rightarrow)\s*(?:\\infty|∞|oo)|asymptotically"
    r"|for (?:all )?(?:sufficiently )?large\s+\w|for\s+\w\s+large(?: enough)?)\s*\)?\.?\s*$"
)

_CONDITION = r"\s+\w{1,6}\s*(?:[<>≤≥≠=]|\\(?:[lgn]eq?|[lg]t)(?![a-z])|\s(?:is )?(?:even|odd)\b)|\s+(?:even|odd)\s+\w\b"
_CLAUSE = re.compile(
    rf",?\s+\(?(?:where|with(?! probability)|(?:for(?:\s+(?:all|any|every))?|when|provided|if(?!.*\belse\b))"
    rf"(?={_CONDITION}))\s"
)
_CASES = re.compile(r"\\begin\{d?cases\*?\}(.*?)\\end\{d?cases\*?\}", re.DOTALL)
_PRECISION = re.compile(
    r""",?\s\s?\(?(?:exactly|(?:(?:correct\ |rounded\ )?to\ )?(?:[0-9]{1,2}|one|two|three|four|five|six)\ ?
    (?:d\.?p|s\.?f|decimal(?:s|\ places?)|sig(?:\.|nificant)?\ (?:figs?|figures?|digits?)))\.?\)?\s*$""",
    re.VERBOSE,
)
_TRAILING_SIGN = re.compile(
    r",?\s\(?(?:(?P<most>at most|or (?:less|fewer))|(?P<least>at least|or more)"
    r"|or so|roughly|approximately|approx\.?)\)?(?=(?: [a-z]+s)?\s*$)"
)
_IMPLIES = re.compile(r"\\(?:implies|Rightarrow|Longrightarrow|iff)(?![A-Za-z])|[⇒⟹]|=>")
_LINKING = (
    r"is|are|was|be|it['’]s|that['’]s|equals?|equal to|takes?|took|needs?|requires?|expect|gets?|got|gives?|obtain|find"
    r"|lasts?|averages?|wait|have|has|(?:comes?|works?) (?:out )?(?:to|at)|(?:average|mean|total|probability|chance) of"
    r"|with probability|wins|happens|occurs|does(?= not exceed)|lies|falls"
)
_BOUND_WORDS = "|".join(BOUNDS.values())
_OPENING = re.compile(
    rf"\s*(?=[^\W\d_]{{2}}|[AI]\s)[-\w\s,'’#()%]{{0,300}}?(?:(?<=[a-z)])\s*:(?!=)|(?<!\bon )\b(?:{_LINKING})\b:?"
    rf"|(?<=[a-z]{{3}})(?=\s(?:cannot |never )?exceed))"
    rf"(?:,? (?:on average|therefore|then|thus|only|always|still|strictly|somewhere|well|in the (?:range|interval)),?)*"
    rf"(?=\s*(?:[^\sA-Za-z]|[A-Za-z](?![a-z]{{2}}|[fnost]\b|\s+[a-z]{{3}}))|\s+(?:{HEDGE_WORDS}|{_BOUND_WORDS}|exactly"
    rf"|(?:between|from|odds|one|two|three|sqrt|log|exp|sum|floor|ceil|binomial|inf)\w*\b|[a-z]+\()|\s*$)"
)
"""Words that lead up to the answer, as in "The expected time is", "On average you need" or "Answer:"."""
_DENIAL = re.compile(
    rf"(?:not|never|n['’]t)\s+(?:(?:\w+ly|ever|always|even|quite)\s+)?(?:{_LINKING})\W*$|\b(?:not true|false|wrong|incorrect) (?:that|to)\b",
    re.IGNORECASE,
)


class Clause(NamedTuple):
    """A line's `body`, with the `vocabulary` and the `conditions` on the parameters that its closing clause gives."""

    body: str
    vocabulary: Vocabulary
    conditions: tuple[tree.Expr, ...] = ()


def without_cases(text: str) -> tuple[str, str]:
    """The line with `cases` in the grammar's own form, and the condition for some case to apply, if one may not."""
    cases = _CASES.search(text)
    if cases is None:
        return text, ""
    rows = [row.partition("&")[::2] for row in ROW_BREAK.split(cases[1]) if row.strip()]
    values = [FULL_STOP.sub("", " ".join(unmarked(value))) for value, _ in rows]
    whens = [_condition(FULL_STOP.sub("", tidy(" ".join(unmarked(when))))) for _, when in rows]
    if not rows or not all(whens):
        raise ChainError(r"Each row of `cases` is a value, then &, then its condition or \text{otherwise}.")
    choice = "".join(f"({value}) if {when} else " for value, when in zip(values[:-1], whens, strict=False))
    covered = "" if whens[-1] in ("otherwise", "else") else " or ".join(f"({when})" for when in whens)
    return f"{text[: cases.start()]}({choice}({values[-1]})){text[cases.end() :]}", covered


def _condition(words: str) -> str:
    """In the grammar's own form, from "if n is even" or "for n = 1, 2"."""
    words = re.sub(r"^(?:if|for(?: all)?|when)\b\s*", "", words)
    words = re.sub(r"\b(even|odd) (\w)\b", r"\2 \1", words)
    words = re.sub(r"\b(\w) (?:is )?(even|odd)\b", lambda m: f"{m[1]} mod 2 == {int(m[2] == 'odd')}", words)
    listing = re.fullmatch(r"(\w) ?= ?([0-9]+(?:, ?[0-9]+)+)", words)
    return " or ".join(f"{listing[1]} == {value}" for value in listing[2].split(",")) if listing else words


def without_clause(text: str, vocabulary: Vocabulary, notes: list[str]) -> Clause:
    """A closing "where q = 1 - p" gives a letter its meaning, and "for n ≥ 2" gives the formula its range."""
    text = FULL_STOP.sub("", LIMIT.sub("", text))
    opening = _OPENING.match(text)
    clause = _CLAUSE.search(text, opening.end() if opening else 0)
    if clause is None:
        return Clause(_without_asides(text), vocabulary)
    rest = text[clause.end() :].rstrip()
    remarks = []
    for item in _items(rest.removesuffix(")") if "(" in clause[0] else rest):
        letter, equals, meaning = (piece.strip() for piece in item.partition("="))
        is_size = letter in (*vocabulary.names, *vocabulary.fixed) and re.fullmatch(r"[-0-9./ ]+", meaning)
        if equals and not is_size and re.fullmatch(r"\\?[^\W\d_]+", letter) and letter not in (r"\gamma", "γ", "gamma"):
            vocabulary = vocabulary.defining({letter: meaning})
        elif item:
            remarks.append(item)
    conditions = []
    for remark in remarks:
        try:
            conditions.append(vocabulary.resolved(condition_tree(_condition(remark), vocabulary.known)))
            notes.append(f"The claim is made for {text_of(conditions[-1])}.")
        except ChainError:
            if _may_matter(remark, vocabulary):
                raise ChainError(f'"{shortened(remark)}" may change the claim. Reword it or leave it out.') from None
            notes.append(f'The remark "{shortened(remark)}" is not judged.')
    return Clause(_without_asides(text[: clause.start()]), vocabulary, tuple(conditions))


def _may_matter(remark: str, vocabulary: Vocabulary) -> bool:
    """Whether it does more than explain a symbol, as "H_n is the nth harmonic number" does."""
    explains = re.match(r"\S+ (?:(?:is|denotes|being) (?:the|Euler)|the\b|[=≈]|\\approx)", remark)
    words = re.findall(r"\w+", remark)
    return not explains and (scales(remark) or any(word in ("even", "odd", *vocabulary.known) for word in words))


def _items(clause: str) -> Iterator[str]:
    begin = 0
    for cut in re.finditer(r"[,;]\s*(?:and\b)?|\band\b|\Z", top_level(clause)):
        yield tidy(clause[begin : cut.start()])
        begin = cut.end()


def _without_asides(text: str) -> str:
    """ "To 3 d.p." adds nothing to what the digits say."""
    return FULL_STOP.sub("", _PRECISION.sub("", text))


def without_opening(text: str, notes: list[str]) -> str:
    """Blanks take the place of "The mean is". What the words say of the value is put as a sign or a unit."""
    if arrows := list(_IMPLIES.finditer(top_level(text))):
        notes.append("Only what follows the last arrow is judged.")
        text = text[arrows[-1].end() :]
    opening = _OPENING.match(text)
    words = tidy(opening[0]) if opening else ""
    if (denial := _DENIAL.search(words or text)) or (words and (denial := MODIFIED.match(words))):
        raise ChainError(
            f'With "{tidy(denial[0])}", the claim does not say what the answer is. Give only the value to be judged.'
        )
    if len(words.split()) > 3:
        notes.append(f'"{shortened(words)}" is taken to introduce the answer.')
    begin = opening.end() if opening else 0
    rest, sign = without_purpose(text[begin:]), "≈" * bool(re.search("approx|rough|estimat", words, re.IGNORECASE))
    if bound := re.search(r"\b(?:(upper)|lower) bound\b", words or text, re.IGNORECASE):
        sign = "≤" if bound[1] else "≥"
    if trailing := _TRAILING_SIGN.search(rest):
        sign = "≤" if trailing["most"] else "≥" if trailing["least"] else "≈"
        rest = rest[: trailing.start()] + rest[trailing.end() :]
    return sign.rjust(begin) + rest + _announced_unit(words or text.partition("=")[0] * ("=" in text), rest)


def _announced_unit(words: str, rest: str) -> str:
    """As in "The time in minutes is 2" or "Chance (%): 49.3", if the number has none of its own."""
    if not re.search(r"[0-9]\s*$", rest):
        return ""
    if re.search(r"\bpercent|\bper cent|\(%\)", words, re.IGNORECASE) and "percentile" not in words:
        return "%"
    for unit in re.findall(r"(?:\bin |\()([a-z]+)s\b", words):
        if conversion(unit, unit) or scales(unit):
            return f" {unit}"
    return ""
