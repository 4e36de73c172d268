"""Part a line at its signs, and read each part as a name, an amount, a range or a formula."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from analytic._claims.amounts import range_ends, read_amount, times
from analytic._claims.expressions import Vocabulary, read_formula
from analytic._claims.markup import BOUNDS, HIDDEN, RELATION, tidy, top_level, unbraced
from analytic._claims.names import holds_quantities, is_letter, is_name, is_shifted
from analytic._claims.prose import BOUND_WORDS, HEDGE_WORDS
from analytic._claims.reading import Claim, Rarity
from analytic._claims.units import conversion, split_unit, without_currency
from chains import ChainError
from chains._base.errors import TooLarge
from chains._documents.names import shortened
from chains._expressions.from_sympy import as_tree

MAX_SIDES = 40

_MIRRORED = str.maketrans("<>", "><")
_SIGN = re.compile(
    rf"{RELATION.pattern}|[<>]=?|[≤⩽≦≲≥⩾≧≳]|\\(?:[lg](?:t|eq?|eqq|eqslant)|lesssim|gtrsim)(?![A-Za-z])"
    rf"|(?P<anew>(?:,?\s(?:and|but)|,)(?=\s+(?:{BOUND_WORDS})))"
)
_LEAD = re.compile(
    rf"\s*(?:an?\s(?=[a-z])(?!little|bit|third|quarter|\w+th\b)|well\s)?(?:(?P<bound>{BOUND_WORDS})\s*)?"
    rf"(?:(?P<hedge>{HEDGE_WORDS})|exactly\b)?(?:\s*\ban?\s(?=[0-9]))?",
    re.IGNORECASE,
)
_RESTATEMENT = re.compile(
    r"(?<=[0-9}]\s)\s*or(?=\s+[0-9.]+\s?(?:\\?%|per ?cent))|"  # any other bare "or" may offer a second answer
    rf",\s*or\b|(?:,|\bor)(?=\s+(?:{HEDGE_WORDS}))|,?\s*\bi\.e\.,?|,?\s*\bwhich (?:is|equals|comes to|evaluates to)\b"
)

Side = list[Claim]
"""The ways to read one side."""


class _Part(NamedTuple):
    """A part is the text between two signs, which begins at `position`. Its `lean` is the ">" of "just over"."""

    text: str
    position: int
    hedged: bool
    after_sign: bool
    relation: str
    lean: str
    restarts: bool


def read_sides(
    line: str, vocabulary: Vocabulary, counted: str | None, notes: list[str]
) -> tuple[str, list[list[Side]]]:
    """Return the subject, if any, and each way from the answer through the sides. `notes` gets what is set aside."""
    parts = list(_parts(line))
    if not parts:
        raise ChainError('The claim holds no answer. Give it as it was printed, such as "83.2" or "n H_n".')
    if len(parts) > MAX_SIDES:
        raise TooLarge(f"The line has more than the limit of {MAX_SIDES} sides.")
    if parts[0].relation != "=" or all(part.relation == "=" for part in parts):
        subject = tidy(parts[0].text) if parts[1:] and is_name(tidy(parts[0].text)) else ""
        _refuse_other_size(subject, vocabulary)
        return subject, [_sides(parts, vocabulary, counted, notes)]
    # Among inequalities the answer may stand anywhere, as in 14 < E < 15 or 14 < 6 H_6.
    named = [at for at, part in enumerate(parts) if is_name(tidy(part.text)) and not _parses(part.text, vocabulary)]
    places = named[:1] or [at for at, part in enumerate(parts) if at == 0 or part.relation != "="]
    _refuse_other_size(tidy(parts[places[0]].text), vocabulary)
    chains = []
    for at in places:
        leftwards = [parts[i]._replace(relation=parts[i + 1].relation.translate(_MIRRORED)) for i in range(at)][::-1]
        itself = [] if named or is_letter(tidy(parts[at].text)) else [parts[at]._replace(relation="=")]
        left, right = (_sides(branch, vocabulary, counted, notes) for branch in (leftwards, itself + parts[at + 1 :]))
        chains.append(
            left
            + [[replace(way, restarts=way.restarts or bool(left)) for way in ways] for ways in right[:1]]
            + right[1:]
        )
    return tidy(parts[named[0]].text) if named else "", chains


def _refuse_other_size(subject: str, vocabulary: Vocabulary) -> None:
    is_passed_over = is_letter(subject) or not _parses(subject, vocabulary)
    if is_shifted(subject, vocabulary.known) and is_name(subject) and is_passed_over:
        raise ChainError(f"{shortened(subject)} may be the answer at another size. Leave the name out.")


def _relation(sign: str) -> str:
    return next((name for name, pattern in BOUNDS.items() if re.fullmatch(pattern, sign, re.IGNORECASE)), "=")


def _followed(first: str, second: str) -> str:
    """Return the relation of a to c, given that of a to b and that of b to c."""
    if {first[0], second[0]} >= {"<", ">"}:
        raise ChainError("The inequalities point both ways, so the line says nothing of the answer.")
    return min(first, second, key=lambda relation: (relation == "=", len(relation)))


def _parts(text: str) -> Iterator[_Part]:
    view = _RESTATEMENT.sub(lambda match: "=".ljust(len(match[0])), top_level(text))
    text = "".join(shown if shown != HIDDEN else kept for shown, kept in zip(view, text, strict=True))
    if re.search(r"<<|>>|<>|->|=<", view):
        raise ChainError("Only =, ≈, <, ≤, > and ≥ are read between the sides of a claim.")
    begin, hedged, relation, lean, anew = 0, False, "=", "", False
    for sign in (*_SIGN.finditer(view), None):
        end = sign.start() if sign else len(text)
        if word := _LEAD.match(text, begin, end):
            begin, hedged = word.end(), hedged or bool(word["hedge"])
            relation = _followed(relation, _relation(word["bound"] or "="))
            lean = ">" if word["above"] else "<" if word["below"] else "<=" if word["almost"] else ""
        if text[begin:end].replace("{}", "").strip():
            yield _Part(text[begin:end], begin, hedged, _SIGN.search(view, 0, begin) is not None, relation, lean, anew)
            hedged, relation = False, "="
        if sign:
            begin, hedged = sign.end(), hedged or bool(sign["about"] or re.search("[≲≳]|sim", sign[0]))
            relation, anew = _followed(relation, _relation(sign[0])), bool(sign["anew"])


def _sides(parts: list[_Part], vocabulary: Vocabulary, counted: str | None, notes: list[str]) -> list[Side]:
    """Return the readings of each part that states a value. The sign before a part that is passed over carries on."""
    sides: list[Side] = []
    hedged, relation = False, "="
    for number, part in enumerate(parts):
        text, is_last, hedged = tidy(part.text), number == len(parts) - 1, hedged or part.hedged
        relation = _followed(relation, part.relation)
        is_head = number == 0 and not is_last and relation == "="
        if is_head and not (hedged or part.after_sign) and is_letter(text):
            notes += [f'"{text}" is taken as the name of the answer.'] * _parses(text, vocabulary)
            continue
        try:
            ways, unit = _side(part.text if sides else " " * part.position + part.text, vocabulary, counted)
        except ChainError as error:
            if is_head and is_name(text):
                notes.append(f'"{shortened(text)}" is taken as the name of the answer.')
            elif holds_quantities(text) and (not is_last or (sides and is_name(text))):
                notes.append(f'"{shortened(text)}" is not judged: it speaks of quantities that the line does not give.')
            else:
                raise _advised(error, vocabulary.names) from None
            continue
        if unit:
            is_known = counted and conversion(counted, counted)
            counted = counted if is_known else unit
            ways = [_converted(way, unit, counted or unit) for way in ways] + [
                replace(_converted(way, unit, "dollars"), rarity=Rarity.UNUSUAL)
                for way in (ways if not is_known and conversion(unit, "cents") == 1 else ())
            ]
        ways = [way for way in ways if relation == "=" or not way.also]
        sides.append([linked for way in ways for linked in _linked(way, relation, hedged, part)])
        if not sides[-1]:
            raise ChainError(f"{shortened(text)} is a range, so it cannot be one side of an inequality.")
        hedged, relation = False, "="
    return sides


def _linked(way: Claim, relation: str, hedged: bool, part: _Part) -> Side:
    if way.also:
        return [replace(way, approximate=hedged, also=replace(way.also, approximate=hedged))]
    linked = replace(way, approximate=way.approximate or hedged, relation=relation, restarts=part.restarts)
    if not part.lean or not way.expr.is_number or (part.lean == "<=" and not way.expr.is_positive):
        return [linked]
    leaning = replace(linked, also=replace(way, relation=part.lean, restarts=True))
    # "Almost 14" is below 14, though a careless writer may mean only "about".
    return [leaning, replace(linked, rarity=Rarity.DOUBTFUL)] if part.lean == "<=" else [leaning]


def _parses(text: str, vocabulary: Vocabulary) -> bool:
    with suppress(ChainError):
        vocabulary.parse(text)
        return True
    return False


def _side(text: str, vocabulary: Vocabulary, counted: str | None) -> tuple[Side, str]:
    """Return a side's readings, and its unit. Words are a unit only if the grammar makes nothing of them."""
    text = unbraced(without_currency(text))
    try:
        return _ways(text, vocabulary, is_counted=False), ""
    except ChainError:
        for amount, unit in split_unit(text, counted):
            with suppress(ChainError):
                ways = _ways(unbraced(amount), vocabulary, is_counted=True)
                return [way if way.also else replace(way, text=f"{way.text} {unit}".strip()) for way in ways], unit
        raise


def _ways(text: str, vocabulary: Vocabulary, is_counted: bool) -> Side:
    """Return an amount's readings. 14-15 may be a range or a difference; before a unit, it is a range."""
    ranges = _ranges(tidy(text), vocabulary)
    if not ranges:
        return read_amount(text) or read_formula(text, vocabulary)
    with suppress(ChainError):
        if not is_counted and not re.match(r"\s*[\[(]", text):
            others = [replace(way, doubt="") for way in read_amount(text) or read_formula(text, vocabulary)]
            if " - " in text and not all(_is_narrow(way) for way in ranges):  # 1 - 4 is how a difference is typed.
                ranges = [replace(way, rarity=Rarity.DOUBTFUL) for way in ranges]
            return ranges + others
    return ranges


def _is_narrow(low: Claim) -> bool:
    return low.also is not None and (2 * low.expr - low.also.expr).is_positive is True


def _ranges(text: str, vocabulary: Vocabulary) -> Side:
    """Return the ranges that a text may be. A dash makes one only between two plain numbers that rise."""
    ends = range_ends(text)
    if ends is None:
        return []
    is_worded = re.search(r"^\[.*,.*\]$|\b(?:[Bb]etween|to)\b", text)
    try:
        lows, highs = (read_amount(end) or (read_formula(end, vocabulary) if is_worded else []) for end in ends)
    except ChainError:
        return []
    above, below = ">=", "<="
    if re.fullmatch(rf"[\[(]{HIDDEN}*[\])]", top_level(text)):  # A round bracket leaves its end out.
        above, below = ">" if text[0] == "(" else above, "<" if text[-1] == ")" else below
    return [
        replace(low, relation=above, restarts=True, also=replace(high, relation=below, restarts=True))
        for low in lows
        for high in highs
        if (high.expr - low.expr).is_nonpositive is not True and Rarity.UNUSUAL not in (low.rarity, high.rarity)
    ]


def _converted(way: Claim, unit: str, counted: str) -> Claim:
    factor = conversion(unit, counted)
    if factor is None or factor == 1:
        return way
    return replace(
        way,
        expr=way.expr * factor,
        numeral=way.numeral and times(way.numeral, factor),
        parsed=None if way.parsed is None else way.parsed * as_tree(factor),
        margin=way.margin and way.margin * factor,
        nudged=tuple(value * factor for value in way.nudged),
        also=way.also and _converted(way.also, unit, counted),
        gloss="",
        notes=(*way.notes, f"The {unit} are converted to {counted}."),
    )


def _advised(error: ChainError, names: Collection[str]) -> ChainError:
    """Return the error with the way to say what a letter stands for, if it is about an unknown letter."""
    unknown = error._unknown
    if len(unknown) > 7 or (len(unknown) > 1 and not set(unknown) & {*"".join(names), *"H_"}):
        return error
    strange = [c for c in unknown if c.isalpha() and c not in (*names, "H")]
    if not strange or len(set(strange)) > 2:  # or it is a word
        return error
    letter = strange[0] if len(set(strange)) == 1 else unknown
    alike = [name for name in names if name.lower() == letter.lower()]
    meaning = "1 - p" if letter == "q" and "p" in names else next(iter([*alike, *names]), "6")
    return ChainError(
        f"{error} If {letter} is a letter of the claim's own, say what it stands for: end the claim with \"where "
        f'{letter} = {meaning}", or give letters={{"{letter}": "{meaning}"}} to `check`, '
        f'letters = {{ {letter} = "{meaning}" }} in [[claims]], or --letter "{letter}={meaning}" to the command.'
    )
