"""Judge a whole line: each link of its chain, under each of its readings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

import sympy

from analytic._claims.reading import Claim, Rarity, Reading
from analytic._verdicts.inequalities import judge_bound
from analytic._verdicts.verdict import Link, Verdict
from chains import ChainError
from chains._documents.names import shortened
from chains._documents.plain import line_text

EQUAL = ("exact", "verified")
DIGITS = ("rounded", "truncated")


class Judge(Protocol):
    """A judge holds a side against the answer, or against the side before it."""

    def against_answer(self, side: Claim) -> Verdict: ...

    def against_side(self, side: Claim, before: Claim) -> Verdict: ...

    def after_right_sides(self, side: Claim, before: Claim, equal: bool) -> tuple[Verdict, bool]:
        """Return the verdict on a link that follows right ones, and whether it is against the answer.

        `equal` says that the side before is the answer itself.
        """


def judge_line(readings: Sequence[Reading], judge: Judge) -> Verdict:
    """Judge a line by its first reading that is right. It is wrong only if each is, and then the nearest is shown."""
    usual = [reading for reading in readings if reading.rarity == Rarity.USUAL]
    wrong, errors = [], []
    for reading in readings:
        try:
            verdict = _judge_reading(reading, judge)
        except ChainError as error:
            errors += [error] * (reading.rarity == Rarity.USUAL)
            continue
        if verdict and reading.rarity == Rarity.DOUBTFUL:
            raise ChainError(
                f"{shortened(reading.text)} is not right as {_meanings(usual)}, but it is as {_meanings([reading])}, "
                "which is seldom meant. Write the one that is meant."
            )
        if verdict:
            return _with_choice(verdict, usual, reading)
        wrong += [(verdict, reading)] * (reading.rarity == Rarity.USUAL)
    errors += [ChainError(side.doubt) for reading in usual for side in reading.sides if side.doubt]
    if errors:
        raise errors[0]
    verdict, reading = min(wrong, key=lambda pair: remoteness(pair[0]))
    return _with_choice(verdict, usual, reading)


def _meanings(readings: Sequence[Reading]) -> str:
    return " or ".join(dict.fromkeys(shortened(line_text(reading.shown())) for reading in readings))


def _with_choice(verdict: Verdict, usual: Sequence[Reading], chosen: Reading) -> Verdict:
    """Return the verdict with a note of which reading it is about, if there was a choice."""
    meaning, meanings, text = _meanings([chosen]), _meanings(usual), shortened(chosen.text)
    if meaning == meanings:
        return verdict
    if chosen.rarity != Rarity.USUAL:
        note = f"{text} is not right as {meanings}. It fits only in the less usual reading {meaning}."
    else:
        outcome = f"{meaning} fits" if verdict else f"none fits, and the figures here are for {meaning}"
        note = f"{text} may mean {meanings}: {outcome}."
    return replace(verdict, notes=(note, *verdict.notes))


def remoteness(verdict: Verdict) -> tuple[int, sympy.Expr]:
    """Return a key that puts first the wrong verdict with the most links that hold, and then the nearest."""
    holding = next(number for number, link in enumerate((*verdict.links, None)) if not link)
    values = (verdict.claimed, verdict.exact)
    if not all(isinstance(value, sympy.Expr) and value.is_number and value.is_finite and value for value in values):
        return -holding, sympy.oo
    return -holding, abs(sympy.log(abs(verdict.claimed / verdict.exact).evalf()))


def _judge_reading(reading: Reading, judge: Judge) -> Verdict:
    """Judge one reading. A right one has the kind of its first side, and a wrong one its first wrong link's figures."""
    sides = reading.sides
    if sides[1:] and not any(side.approximate for side in sides):
        sides = tuple(map(_among_equals, sides))
    judged = list(_judged_sides(sides, judge))
    links = tuple(
        Link(
            before.text if before and not side.restarts else None, side.text, verdict.kind, verdict.reason, side, direct
        )
        for before, side, (verdict, direct) in zip((None, *sides), sides, judged, strict=False)
    )
    wrong = next((number for number, link in enumerate(links) if not link), None)
    verdict, direct = judged[wrong or 0]
    side, reason = sides[wrong or 0], verdict.reason
    if sides[1:] and wrong is None and all(each.relation != "=" for each in sides):
        reason = " ".join(dict.fromkeys(link.reason for link in links))
    elif sides[1:] and wrong is None:
        reason = f"Every link holds. {_of(side, verdict)}"
        side = next((link._side for link in reversed(links) if link._direct and link.kind in EQUAL), side)
    elif sides[1:] and wrong is not None and side.relation != "=" and direct:
        reason = _of(side, verdict)
    elif sides[1:] and wrong == 0:
        reason = f"The first side is already wrong. {_of(side, verdict)}{_ending(sides[-1], judge)}"
    elif wrong:
        reason = f"The first wrong link is {links[wrong]}. {_of(side, verdict)}"
    if not direct:  # its figures are those of two sides, and must not pass for the answer's
        verdict = replace(judged[0][0], kind="wrong", claimed=verdict.claimed, digits=None, z=None, hints=(), _brief="")
    rests_on = [note for each, _ in judged for note in each.notes]
    return replace(
        verdict,
        reason=reason,
        formula=next((each.formula for each, _ in judged if each.formula), None),
        links=links,
        notes=tuple(dict.fromkeys([*reading.notes, *(note for side in sides for note in side.notes), *rests_on])),
        _claim=replace(side, text=reading.text),
        _reading=reading,
    )


def _among_equals(side: Claim) -> Claim:
    """Return the side with a single digit taken as exact, since nobody who writes 11/2 = 6 means that it is rounded."""
    is_one_digit = side.numeral is not None and side.numeral.is_whole and side.numeral.digits <= 1
    return replace(side, numeral=None) if is_one_digit else side


def _judged_sides(sides: Sequence[Claim], judge: Judge) -> Iterator[tuple[Verdict, bool]]:
    """Yield each side's verdict, and whether it is against the answer rather than the side before."""
    is_right, equal, is_bounded = True, False, False
    for before, side in zip((None, *sides), sides, strict=False):
        before = None if side.restarts else before
        is_bounded = side.relation != "=" or (is_bounded and before is not None)
        try:
            if side.relation != "=":
                direct = before is None or equal
                verdict = judge_bound(side, None if direct else before, judge)
            elif before is None:
                verdict, direct = judge.against_answer(side), True
            elif is_right and not is_bounded:
                verdict, direct = judge.after_right_sides(side, before, equal)
            else:
                verdict, direct = judge.against_side(side, before), False
        except ChainError as error:
            if is_right:
                raise
            verdict, direct = Verdict("not judged", str(error), side), False  # The line is wrong whatever this link is.
        is_right, equal = is_right and bool(verdict), is_right and direct and verdict.kind in EQUAL
        yield verdict, direct


def _of(side: Claim, verdict: Verdict) -> str:
    return f"For {shortened(side.text)}: {verdict.reason[0].lower()}{verdict.reason[1:]}"


def _ending(last: Claim, judge: Judge) -> str:
    """Return a sentence if the last side is right, as it may be after a slip in the working."""
    if last.relation != "=":
        return ""
    try:
        kind = judge.against_answer(last).kind
    except ChainError:
        return ""
    return f" The last side, {shortened(last.text)}, is right by itself." if kind in (*EQUAL, *DIGITS) else ""
