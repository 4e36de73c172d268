"""Read what a line says of its range and letters: its cases, and clauses such as "for n ≥ 2" or "where q = 1 - p"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from analytic._claims.expressions import Vocabulary
from analytic._claims.markup import ROW_BREAK, tidy, top_level, unmarked
from analytic._claims.prose import opening_of
from analytic._claims.units import scales
from chains import ChainError
from chains._documents.names import shortened
from chains._expressions import tree
from chains._expressions.parser import condition_tree
from chains._expressions.spelling import text_of

FULL_STOP = re.compile(r"(?:(?<!\.\.)[.,;]|(?<=\.\.\.)[.,;])\s*$")
LIMIT = re.compile(
    r",?(?:^|\s+)\(?(?:[Aa]s\s+\w\s*(?:\\to|→|->|\\rightarrow)\s*(?:\\infty|∞|oo)|[Aa]symptotically"
    r"|[Ff]or (?:all )?(?:sufficiently )?large\s+\w\b|[Ff]or\s+\w\s+large(?: enough)?)\s*[),]?"
)

_CONDITION = (
    r"\s+\w{1,6}\s*(?:[<>≤≥≠=]|\\(?:[lgn]eq?|[lg]t)(?![a-z])|\s(?:is )?(?:even|odd|at least)\b)|\s+(?:even|odd)\s+\w\b"
)
_CLAUSE = re.compile(
    rf",?\s+\(?(?:where|with(?! probability)|(?:for(?:\s+(?:all|any|every))?|when|provided|if(?!.*\belse\b))"
    rf"(?={_CONDITION}))\s|\s\((?=[a-zN]\s*(?:[<>≤≥]|\\[lg]eq?)[^()]*\)\s*$)"
    r"|,\s+(?=[a-zN]\s*(?:>=?|≥|\\geq?)\s*[0-9]+\s*$)"
)
_EARLY_CONDITION = re.compile(
    r"(?:\b(?:[Ff]or(?: all)?|[Ww]hen|[Ii]f|[Ww]ith)\s+|\()((?:even|odd)\s+(?P<a>\w)\b"
    r"|(?P<b>\w)\s+(?:is )?(?:even|odd)\b"
    r"|(?P<c>\w)\s*(?:[<>]=?|[≤≥≠=]|\\[lgn]eq?)\s*[0-9][0-9/]*(?:\.[0-9]+)?)(?:\s*[,)]|(?=\s+[a-z]{2}))"
)
_NARROWING = re.compile(
    r"\b(?:[Ff]or|[Ww]hen|[Ii]f)\b(?=[^,]{0,30}(?:[<>≤≥≠]|\b(?:even|odd|large|small|least|most|than|prime|"
    r"multiple|power)))[^,]{0,30}"
)
_CASES = re.compile(
    r"(?:\\begin\{d?cases\*?\}|\\left\\\{\s*\\begin\{array\}\{\w*\})(.*?)\\end\{(?:d?cases\*?\}|array\}\s*\\right\.)",
    re.DOTALL,
)
_PRECISION = re.compile(
    r""",?\s\s?\(?(?:exactly|rounded|for\ (?:all|any|every)\ [a-zN]
    |(?:(?:correct\ |rounded\ )?to\ )?(?:[0-9]{1,2}|one|two|three|four|five|six)\ ?
    (?:d\.?p|s\.?f|decimal(?:s|\ places?)|sig(?:\.|nificant)?\ (?:figs?|figures?|digits?)))\.?\)?\s*$""",
    re.VERBOSE,
)


class Clause(NamedTuple):
    """This is a line's `body`, with the `vocabulary` and the `conditions` that its closing clause gives."""

    body: str
    vocabulary: Vocabulary
    conditions: tuple[tree.Expr, ...] = ()


def without_cases(text: str) -> tuple[str, str]:
    """Return the line with `cases` in the grammar's form, and the condition for some case to apply, if any."""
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
    """Return a condition such as "if n is even" or "for n = 1, 2" in the grammar's own form."""
    words = re.sub(r"^(?:if|for(?: all)?|when)\b\s*", "", words)
    words = re.sub(r"\b(even|odd) (\w)\b", r"\2 \1", words)
    words = re.sub(r"\b(\w) (?:is )?(even|odd)\b", lambda m: f"{m[1]} mod 2 == {int(m[2] == 'odd')}", words)
    words = words.replace(" is at least ", " >= ").replace(" is at most ", " <= ")
    listing = re.fullmatch(r"(\w) ?= ?([0-9]+(?:, ?[0-9]+)+)", words)
    return " or ".join(f"{listing[1]} == {value}" for value in listing[2].split(",")) if listing else words


def without_clause(text: str, vocabulary: Vocabulary, notes: list[str]) -> Clause:
    """Part a line from a closing "where q = 1 - p", which defines a letter, or "for n ≥ 2", which gives a range."""
    text, items, remarks = FULL_STOP.sub("", LIMIT.sub(" ", text)), [], []
    early = _EARLY_CONDITION.search(text)
    is_of_a_parameter = early and (early["a"] or early["b"] or early["c"]) in vocabulary.known
    if early and (not text[: early.start()].strip() or (is_of_a_parameter and early.start() < len(opening_of(text)))):
        text, items = text[: early.start()] + " " * len(early[0]) + text[early.end() :], [tidy(early[1])]
    opening = opening_of(text)
    narrowing = _NARROWING.search(opening)
    if narrowing and not set(re.findall(r"\w+", narrowing[0])).isdisjoint(vocabulary.known):
        raise ChainError(f'"{shortened(tidy(narrowing[0]))}" is not read. End the claim with one such as "for n > 2".')
    if clause := _CLAUSE.search(text, len(opening)):
        text, rest = text[: clause.start()], text[clause.end() :].rstrip()
        items += _items(rest.removesuffix(")") if "(" in clause[0] else rest)
    for item in items:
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
    return Clause(FULL_STOP.sub("", _PRECISION.sub("", text)), vocabulary, tuple(conditions))


def _may_matter(remark: str, vocabulary: Vocabulary) -> bool:
    """Tell whether a remark does more than explain a symbol, as "H_n is the nth harmonic number" does."""
    explains = re.match(r"\S+ (?:(?:is|denotes|being) (?:the|Euler)|the\b|[=≈]|\\approx)", remark)
    words = re.findall(r"\w+", remark)
    return not explains and (scales(remark) or any(word in ("even", "odd", *vocabulary.known) for word in words))


def _items(clause: str) -> Iterator[str]:
    begin = 0
    for cut in re.finditer(r"[,;]\s*(?:and\b)?|\band\b|\Z", top_level(clause)):
        yield tidy(clause[begin : cut.start()])
        begin = cut.end()
