"""Read the sentence around a printed answer: the words that lead up to it, and those that trail after it."""

import re

from analytic._claims.markup import BOUNDS, RELATION, tidy, top_level
from analytic._claims.names import MODIFIED
from analytic._claims.units import conversion, without_purpose
from chains import ChainError
from chains._documents.names import shortened

HEDGE_WORDS = (
    r"(?:about|approximately|roughly|around|(?P<almost>nearly|almost)|circa|close to|some(?= [0-9])"
    r"|(?:just|a little|a bit|slightly) (?:(?P<above>over|above|more than)|(?P<below>under|below|less than)))\b"
    r"|approx\b\.?|ca\."
)
BOUND_WORDS = "|".join(BOUNDS.values())

_TRAILING_SIGN = re.compile(
    r",?\s\(?(?:(?P<most>at most|or (?:less|fewer))|(?P<least>at least|or more)"
    r"|or so|give or take|roughly|approximately|approx\.?)\)?(?=(?: [a-z]+s)?\s*$)"
)
_IMPLIES = re.compile(r"\\(?:implies|Rightarrow|Longrightarrow|iff)(?![A-Za-z])|[⇒⟹]|=>|(?<=, )(?:so|hence)(?= .*=)")
_VERBS = (
    r"be|(?:[Ii]t|[Tt]hat|[Tt]here)['’]s|equal(?: to)?|takes?|took|gives us|satisfies|needs?|requires?|expect|gets?"
    r"|got|obtain|find|happens|with probability|occurs|lies"
    r"|lasts?|averages?|wait|have|has|(?:comes?|works?) (?:out )?(?:to|at)|wins|win(?= \S+ of the time)"
    r"|(?:average|mean|total|probability|chance|bound) of"
    r"|(?:roll|toss|flip|throw|play)(?: (?:the|a) [a-z]+)?(?= \S+ times)"
)
_LINK = re.compile(
    rf"""(?:(?P<copula>\b(?:is|are|was|equals|gives|does(?=\ not\ exceed))\b:?
      |(?<=[^\W\d]|[)\]])\s*:(?!=)|(?<=[0-9]):\s)
      |\b(?:{_VERBS.replace(" ", "[ ]")})\b[:,]?|(?<=[a-z]{{3}})(?=\s(?:cannot\ |never\ )?exceed)|^\s*(?=in\ the)
      |^\s*(?:So|Thus|Hence|Therefore),?(?=\ [0-9][0-9./%]*\s*$))
    (?:,?\ ?(?:on\ average|therefore|then|thus|only|always|still|strictly|well|in\ the\ (?:range|interval)),?)*
    (?=\s*(?:[^\sA-Za-z,]|[A-Za-z](?![a-z]{{2}}|[fnost]\b|\s+[a-z]{{3}}))|\s*$
      |\s+(?:{f"{HEDGE_WORDS}|{BOUND_WORDS}".replace(" ", "[ ]")}|exactly|[a-z]+\(|(?:between|somewhere|from|odds
        |sqrt|log|exp|inf|a\ (?:one|half|third|quarter|\w+th\b)|half\s*$
        |one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)))""",
    re.VERBOSE,
)
"""A word that leads to a value."""
_SENTENCE = re.compile(r"\s*(?:[^\W\d_]{2}|[A-Z](?:[\s:(\[]|_\w+\s)|\\math)")
_SUBORDINATE = re.compile(r"\b(?:that|when|if|whether|given)\b", re.IGNORECASE)
_NEW_CLAUSE = re.compile(r"\b(?:until|before|because|since|which|where|when|if|as|so|while|and the|but)\b|[,;.]\s")
_DENIAL = re.compile(
    rf"(?:not|never|n['’]t|no one|nobody|unlikely to)\s+(?:(?:\w+ly|ever|always|even)\s+)?(?:equals|{_VERBS})\W*$"
    r"|\b(?:not true|false|wrong|incorrect) (?:that|to)\b"
    r"|(?:not|n['’]t) (?:think|believe)\b|\bdoubt that\b|^\s*neither\b",
    re.IGNORECASE,
)


def opening_of(text: str) -> str:
    """Return the words that lead up to the answer, such as "The expected time is" or "Answer:".

    In "The chance that the total is 7 is 1/6" the first verb belongs to the subject.
    """
    view = top_level(text[:1000])
    links = list(_LINK.finditer(view)) if _SENTENCE.match(view) else []
    if re.match(rf"\s*(?:{BOUND_WORDS}|{HEDGE_WORDS}|between|from)", view, re.IGNORECASE):
        links = [link for link in links if link["copula"]]  # "About 8 throws on average" leads to nothing.
    if not links:
        return ""
    chosen = links[0]
    if re.match(r"\s*(?:If|When|Given|Since)\b", view):
        view = view.replace(",", " ", 1)
    for link in links[1:] if not chosen["copula"] or _SUBORDINATE.search(view, 0, chosen.end()) else ():
        if link["copula"] and not _NEW_CLAUSE.search(view, links[0].end(), link.start()):
            chosen = link
    sign = RELATION.search(view, 0, chosen.end()) or re.search(r"[<>≤≥]|\bwhere\b", view[: chosen.end()])
    is_equation = sign and not re.search(r"\b(?:that|when|if|for|of|with) \S+\s*$", view[: sign.start()], re.IGNORECASE)
    return "" if is_equation else text[: chosen.end()]


def without_opening(text: str, notes: list[str]) -> str:
    """Return the text with blanks for "The mean is". What such words say of the value becomes a sign or a unit."""
    if arrows := list(_IMPLIES.finditer(top_level(text))):
        notes.append("Only what follows the last arrow is judged.")
        text = text[arrows[-1].end() :]
    begin = len(opening_of(text))
    words = tidy(text[:begin])
    if (denial := _DENIAL.search(words or text)) or (words and (denial := MODIFIED.match(words))):
        raise ChainError(
            f'With "{tidy(denial[0])}", the claim does not say what the answer is. Give only the value to be judged.'
        )
    if len(words.split()) > 3:
        notes.append(f'"{shortened(words)}" is taken to introduce the answer.')
    rest, sign = without_purpose(text[begin:]), "≈" * bool(re.search("approx|rough|estimat", words, re.IGNORECASE))
    if bound := re.search(r"\b(?:(upper)|lower) bound\b", words or text, re.IGNORECASE):
        sign = "≤" if bound[1] else "≥"
    if trailing := _TRAILING_SIGN.search(rest):
        sign = "≤" if trailing["most"] else "≥" if trailing["least"] else "≈"
        rest = rest[: trailing.start()] + rest[trailing.end() :]
    return sign.rjust(begin) + rest + _announced_unit(words or text.partition("=")[0] * ("=" in text), rest)


def _announced_unit(words: str, rest: str) -> str:
    """Return the unit in words such as "The time in minutes is", if the number has none of its own."""
    if not re.search(r"[0-9]\s*$", rest):
        return ""
    if way := re.search(r"\bodds( against| in favou?r)?\b", words):
        return (way[1] or " odds") * bool(re.search(r":|\bto\b", rest))
    if re.search(r"(?<![0-9] )\bper ?cent|\(%\)", words, re.IGNORECASE) and "percentile" not in words:
        return "%"
    for unit in re.findall(r"(?:\bin |\()([a-z]+)s\b", words):
        if conversion(unit, unit) or unit.endswith(("hundred", "thousand", "illion", "dozen")):
            return f" {unit}"
    return ""
