"""What a game, its best play and a comparison with another policy show of themselves."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import compress

import numpy as np
import sympy

from chains._choices.optimum import Aim, OptimalPlay, is_infinite
from chains._choices.policies import Departure
from chains._choices.process import DecisionProcess
from chains._display.state_parts import as_ranges, part_names
from chains._documents.blocks import Block, Line, Strong, TextTable
from chains._documents.document import Document
from chains._documents.names import counted, listed, state_name
from chains._documents.values import maths, shown
from chains._model.answers import answer
from chains._numbers.printing import decimal

SURVEYED_CHOICES = 50_000
"""A display looks for ties among this many choices, so that it never keeps anyone waiting."""
SHOWN_ACTIONS, SHOWN_RANGES, SHOWN_DEPARTURES = 16, 30, 10
LISTED_RANGES = 10
"""If the usual action takes more ranges than this, its states are only counted."""


def game_summary(process: DecisionProcess) -> Document:
    players = "two players" if process.opponent.any() else "one player"
    ending = f"ends at {listed(compress(process.states, process.ended))}" if process.ended.any() else "never ends"
    actions = dict.fromkeys(compress(process.actions, process.acting.repeat(np.diff(process.groups))))
    facts = [
        f" for {players}, of {counted(len(process.states), 'state')}, with a choice in {process.deciding.sum():,}.",
        f" It starts at {listed(process.states[i] for i in process.stored.start)} and {ending}.",
        f" Actions: {listed(actions) or 'none'}.",
    ]
    if process.stored.costs:
        facts.append(f" Costs: {listed(process.stored.costs)}.")
    if process.naming.read_as:
        facts.append(f" {process.naming.read_as}")
    return Document([(Strong("Game"), *facts, " Ask for its maximum() or minimum().")])


def aim_phrase(aim: Aim) -> str:
    quantity = f"mean {aim.cost or 'steps'}" if aim.goals is None else f"chance of ending in {aim.event_name}"
    return f"{'greatest' if aim.maximise else 'least'} {quantity}"


def strategy_summary(best: OptimalPlay, digits: int) -> Document:
    process = best.process
    against = ", against the opponent's best play," if process.opponent.any() else ""
    value = shown(answer(best.value), digits)
    blocks: list[Block] = [(Strong("Best play."), f" The {aim_phrase(best.aim)}{against} is ", value, ".")]
    blocks += _cautions(best)
    deciding = np.flatnonzero(process.deciding)
    surveyed = deciding[np.cumsum(np.diff(process.groups)[deciding]) <= SURVEYED_CHOICES]
    for heading, opposed in (("best action", False), ("opponent's best action", True)):
        blocks += _action_table(best, heading, surveyed[process.opponent[surveyed] == opposed].tolist())
    if len(surveyed) < len(deciding):
        blocks.append(f"These are the first {len(surveyed):,} of {len(deciding):,} states with a choice. See plot().")
    return Document(blocks)


def _cautions(best: OptimalPlay) -> Iterator[str]:
    if best.cannot_end and best.process.opponent.any():
        yield "The player who loses by endless play cannot make sure of ending the game."
    elif best.cannot_end:
        yield "No strategy is sure to end the game" + (
            ", or to stop its losses." if best.aim.may_go_on else ", and only those that are sure to were weighed."
        )
    elif is_infinite(best.value):
        yield "A loop can be repeated any number of times, so there is no bound."
    elif (goals := best.aim.goals) is not None:
        labelled = best.process.naming.labels.get(best.aim.label or "", goals)
        if not goals or not labelled <= goals:
            yield "Only endings count. To end the game wherever the event holds, use until(event) (--until)."
        if (best.model.table.trapped & best.model.table.reachable).any():
            yield "Under this play the game may go on for ever, which counts as missing the event."
    elif (best.model.table.trapped & best.model.table.reachable).any():
        yield "Under this play the game may go on for ever, with nothing more charged."


def _action_table(best: OptimalPlay, heading: str, states: list[int]) -> Iterator[Block]:
    process = best.process
    by_actions: dict[tuple[Hashable, ...], list[Hashable]] = {}
    for state in states:
        actions = tuple(process.actions[choice] for choice in best.ties(state))
        by_actions.setdefault(actions, []).append(process.states[state])
    if not by_actions:
        return
    groups = list(by_actions.items())[:SHOWN_ACTIONS]
    usual = max(groups, key=lambda group: len(group[1]))
    rows = [(_either(actions), _some(members)) for actions, members in groups]
    if len(groups) == len(by_actions) and len(as_ranges(usual[1])) > LISTED_RANGES:
        del rows[groups.index(usual)]
        rows.append((_either(usual[0]), f"the other {len(usual[1]):,}" if rows else f"all {len(usual[1]):,}"))
    yield TextTable((heading, f"in the states{_fields(process.states[state] for state in states)}"), rows)
    if len(by_actions) > SHOWN_ACTIONS:
        yield f"... and {counted(len(by_actions) - SHOWN_ACTIONS, 'more row')}. See policy, ties(state) or plot()."


def _fields(states: Iterable[Hashable]) -> str:
    """Return the names of the states' fields, for a heading."""
    names = {*map(part_names, states)} - {()}
    return f" ({', '.join(*names)})" if len(names) == 1 else ""


def _either(actions: Sequence[Hashable]) -> str:
    return " or ".join(map(state_name, actions)) if len(actions) <= 4 else f"any of {_some(actions)}"


def _some(states: Sequence[Hashable]) -> str:
    ranges = as_ranges(states)
    more = f", ... ({len(states):,} in all)" if len(ranges) > SHOWN_RANGES else ""
    return ", ".join(ranges[:SHOWN_RANGES]) + more


def comparison_summary(
    best: OptimalPlay, played: OptimalPlay, loss: sympy.Expr, found: Sequence[Departure]
) -> Document:
    verdict = "The policy is not best." if loss else "The policy is as good as any."
    against = " The opponent makes the best reply to it." if best.process.opponent.any() else ""
    values: list[tuple[Line, Line]] = [
        ("best play", shown(answer(best.value))),
        ("the policy", shown(answer(played.value))),
        ("loss", shown(loss)),
    ]
    blocks: list[Block] = [(Strong(verdict), against), TextTable(("", aim_phrase(best.aim).partition(" ")[2]), values)]
    if played.cannot_end or (loss and not found):
        blocks.append("Under the policy the game may go on for ever.")
    if found:
        rows = [
            (*as_ranges([d.state]), state_name(d.action), _either(d.best), _rounded(d.loss), _rounded(d.visits))
            for d in found[:SHOWN_DEPARTURES]
        ]
        some = f"; the {SHOWN_DEPARTURES} that cost most in all are" if len(found) > SHOWN_DEPARTURES else ""
        blocks.append(f"It departs from best play in {counted(len(found), 'state')} that it meets{some}:")
        blocks.append(
            TextTable(
                (
                    f"state{_fields(d.state for d in found)}",
                    "its action",
                    "best action",
                    "loss each time",
                    "mean visits",
                ),
                rows,
            )
        )
    return Document(blocks)


def _rounded(value: sympy.Expr) -> Line:
    return decimal(value, 4) if value.is_finite else maths(value)
