"""Reword a line for each mark that may be mathematics or mere print, such as a closing "!" or "(3)"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import sympy

from analytic._claims.amounts import read_amount
from analytic._claims.clauses import FULL_STOP
from analytic._claims.expressions import Vocabulary
from analytic._claims.markup import ABOUT
from analytic._claims.prose import HEDGE_WORDS, opening_of
from analytic._claims.reading import Rarity
from chains import ChainError

MOST_VARIANTS = 24

_LABEL = r"\((?:[Ee]qn?\.? ?[0-9.]+|(?:[A-Z]\.?)?[1-9][0-9]{0,2}(?:\.[0-9]{1,2}){0,2}[a-z]?|\*+|[ivx]{2,4})\)"
_NUMBERED = re.compile(rf"(?:\s\.{{3,}}|\s…)?\s({_LABEL})\.?\s*$|^\s*({_LABEL})\s(?=\s*[^\W\d].*[=≈])")
_SET_APART = re.compile(rf"(?:\s\s|\t|quad\s*|[.,$]\s+){_LABEL}")
_RAISED = r"[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,2}|\^\{[0-9]{1,2}\}"
_FOOTNOTE = re.compile(
    rf"(?:(?<=[\w.,%)}}])(?: ?\[[0-9, –-]{{1,12}}\]){{1,5}}|(?:(?<=[a-z]{{4}})|(?<=[.,]))(?:{_RAISED})"
    r"|(?<=\S)\^?(?:\*{1,3}|\{\*\})(?!\s+[a-z]+\W*[(0-9]))(?=\.?\s*$|\s+[a-z]{2,} |\s+[a-z]{4})"
)
_CITATION = re.compile(
    r"\s[(\[](?:(?:see|cf\.) [^()]{1,40}"
    r"|[A-Z][a-z]+(?: et al\.| and [A-Z][a-z]+)?,? (?:[12][0-9]{3}|pp?\. ?[0-9]+))[)\]]"
    r"(?=\.?\s*$)|^\s*\([a-h]\)(?=\s+(?:[0-9]|[A-Z]))"
)
_POWER = re.compile(
    rf"(?:(?<=[0-9%])(?!\^)|(?<=\.[0-9])|(?<=\.[0-9]{{2}}))(?:{_RAISED})"
    rf"(?=\.?\s*$|\s+[a-z]{{4}})"
)
_MONEY_IN_BRACKETS = re.compile(
    r"\((?=[^()]*[$£€])\\?[$£€]? ?([0-9][0-9.,]*) ?[£€]?\)|[$£€]\(([0-9][0-9.,]*)\)(?![^$]*(?<!\\)\$(?![0-9]))"
)
_IN_BRACKETS = re.compile(r"(?<=\s)\((?:or\s+)?([^()]+)\)\.?\s*$")
_RESPELLINGS = (
    (r"\\?log(?![a-z_0-9])", "log_{2} ", '"log" is taken to base 2.'),
    (r"\\?log(?![a-z_0-9])", "log_{10} ", '"log" is taken to base 10.'),
    (r"(?<=[0-9])(?=\s*\\[dt]?frac\s*\{?[0-9])", "*", "A number before a fraction is taken to multiply it."),
    (r"(?<![0-9] )(?<![0-9.])([0-9]+/[0-9]+) ?(?=\\?%|per ?cent)", r"(\1)", "The per cent is of the whole fraction."),
    (r"(?<=[0-9]/)(?<![0-9] [0-9]/)([0-9.]+ ?\\?%)", r"(\1)", "The per cent is of the divisor alone."),
    (r"((?:[×*x·]|\\times) ?100)(?= ?(?:[=≈]|\\approx) ?[0-9.]+ ?\\?%)", r"\1%", "The 100 is taken as 100%."),
    (r"√((?:[0-9]+|[^\W\d_])[^\W\d_]+)", r"√(\1)", "The root is taken to cover the whole product."),
    (r"(?<![0-9.])([0-9]+)e(?=[-+−][0-9])", r"\1*e ", '"e" is taken as the constant.'),
)


class Variant(NamedTuple):
    """A variant is a wording of a line, with `notes` on what it takes the marks for."""

    text: str
    notes: tuple[str, ...] = ()
    rarity: Rarity = Rarity.USUAL


def variants(text: str, printed: str, vocabulary: Vocabulary) -> list[Variant]:
    """Return a line's wordings, the likeliest first; some will not parse. `printed` still has its layout."""
    found = _accountant(text, printed) or list(_equation_number(text, printed, vocabulary))
    for rule in (_footnote, _exclamation, _restatement, _respelled):
        found = [
            Variant(new.text, (*old.notes, *new.notes), max(old.rarity, new.rarity))
            for old in found
            for new in rule(old.text)
        ][:MOST_VARIANTS]
    return found


def _without(match: re.Match[str], meaning: str, rarity: Rarity = Rarity.USUAL) -> Variant:
    text = match.string[: match.start()] + " " * len(match[0]) + match.string[match.end() :]
    return Variant(text, (f'"{match[0].strip()}" is taken as {meaning}.',), rarity)


def _accountant(text: str, printed: str) -> list[Variant]:
    """Return the wordings of a sum of money in brackets, such as ($3), which is how accounts show a loss."""
    if not (money := _MONEY_IN_BRACKETS.search(printed)):
        return []
    loss = re.search(rf"[£€]?\([\s£€]*({re.escape(money[1] or money[2])})[\s£€]*\)", text)
    if not loss or not re.search(r"(?:^|[=≈:]|\b(?:is|was|equals|of|about|approx))\s*$", text[: loss.start()]):
        return []
    note = f'"{money[0]}" is taken as a loss, as accountants write it.'
    negative, positive = (text.replace(loss[0], f"{sign}{loss[1]}".rjust(len(loss[0])), 1) for sign in ("-", ""))
    return [Variant(negative, (note,)), Variant(positive, rarity=Rarity.DOUBTFUL)]


def _is_near(value: str, label: str, vocabulary: Vocabulary) -> bool:
    """Tell whether a label such as (13.7) is within a factor of 2 of the formula before it, and so may be its value."""
    with suppress(ChainError):
        if re.fullmatch(r"\([0-9]+\.[0-9]+\)", label) and not read_amount(value):
            ratio = vocabulary.claim(value).expr / sympy.Rational(label[1:-1])
            return bool(ratio.is_comparable and 1 < 2 * ratio < 4)
    return False


def _equation_number(text: str, printed: str, vocabulary: Vocabulary) -> Iterator[Variant]:
    """Yield wordings for a label such as (3), which close to a value may be a factor, an error or the value again."""
    label = _NUMBERED.search(text)
    if label is None or re.search(r"(?:[-+−*/×·^=≈]|\\[a-z]+|\b(?:ln|log|exp|sqrt))\s*$", text[: label.start()]):
        yield Variant(text)
        return
    value, apart = text[: label.start()].rpartition("=")[2], _SET_APART.search(printed)
    value = value[len(opening_of(value)) :]
    is_near = not label[2] and (not apart or apart[0].startswith("$ (")) and _is_near(value, label[1], vocabulary)
    if label[2] or (apart and not is_near):
        yield _without(label, "an equation number")
        return
    is_fraction = re.fullmatch(r"(?:[0-9\s/{}]|\\d?frac)+", value) and not value.strip().isdigit()
    may_restate = is_near or (is_fraction and "." in label[1])
    yield _without(label, "an equation number", Rarity.DOUBTFUL if may_restate else Rarity.USUAL)
    is_equation = "=" in text and "." not in label[1] and read_amount(value)
    yield Variant(text, rarity=Rarity.DOUBTFUL if is_equation else Rarity.USUAL)


def _footnote(text: str) -> Iterator[Variant]:
    mark = _CITATION.search(text) or _FOOTNOTE.search(text)
    if mark and not re.search(r"(?:\\sqrt|\bis|\bin)$", text[: mark.start()]):
        yield _without(mark, "a reference")
        if re.fullmatch(r" ?\[[0-9]+\]", mark[0]):  # It may be a factor.
            yield Variant(text, rarity=Rarity.UNUSUAL if text[mark.start() - 1] in ")}" else Rarity.DOUBTFUL)
        return
    yield Variant(text)
    if power := _POWER.search(text):
        is_likely = re.search(r"[a-z]{2}:? +[1-9][0-9]*\.[0-9]+$", text[: power.start()])
        yield _without(power, "a footnote mark", Rarity.UNUSUAL if is_likely else Rarity.DOUBTFUL)


def _exclamation(text: str) -> Iterator[Variant]:
    """Yield wordings for a closing "!", which after a letter or a bracket is a factorial unless it ends a sentence."""
    yield Variant(text)
    mark = re.search(r"(?<![!?])[!?]{1,5}\s*$", text)
    if mark and ("?" in mark[0] or not re.search(r"(?:\b[^\W\d_]|\))$", text[: mark.start()])):
        yield _without(mark, "punctuation")
    elif mark and re.match(r"\s*[A-Z][a-z]+\b", text):
        is_whole_side = re.search(r"\s(?:\w|\(.*\))$", text[: mark.start()])
        yield _without(mark, "punctuation", Rarity.DOUBTFUL if is_whole_side else Rarity.UNUSUAL)


def _restatement(text: str) -> Iterator[Variant]:
    """Yield wordings for a bracket as in "1/8 (12.5%)", which may multiply the number or say it again."""
    yield Variant(text)
    bracket = _IN_BRACKETS.search(text)
    if bracket is None or re.fullmatch(r"[-−0-9 ]*", bracket[1]):
        return
    if any(way.is_standard_error for way in read_amount(" ".join(text[: bracket.end(1) + 1].split()[-2:]))):
        return
    before = FULL_STOP.sub("", text[: bracket.start()])
    is_fraction = re.fullmatch("[0-9]+/[0-9]+", bracket[1]) and re.search(r"(?:\.[0-9]+|%)\s+$", before)
    if is_fraction or re.match(rf"{ABOUT}|=|{HEDGE_WORDS}", bracket[1]) or read_amount(bracket[1]):
        yield Variant(f"{before}={bracket[1]}")


def _respelled(text: str) -> Iterator[Variant]:
    yield Variant(text)
    for pattern, spelling, note in _RESPELLINGS:
        if re.search(pattern, text):
            yield Variant(re.sub(pattern, spelling, text), (note,), Rarity.UNUSUAL)
