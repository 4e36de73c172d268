"""Read Storm's explicit format, DRN, for discrete-time Markov chains and decision processes."""

import re
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from flint import fmpq

from chains._base.errors import ChainError, place, placed
from chains._base.limits import limits_in_force
from chains._choices.process import Choice, DecisionProcess
from chains._documents.names import counted, listed, quoted
from chains._files.cells import CellReader
from chains._files.draft import Draft, DraftRow
from chains._files.drn_header import READABLE, REMARK, Header, Lines, count, entry, model_type, read_header, read_remark
from chains._files.json_values import decoded
from chains._files.source import START, Options
from chains._model.explore import Explored
from chains._model.grouping import START_LABEL
from chains._model.lumping import numbered
from chains._model.model import Model
from chains._model.table import stuck
from chains._numbers.ratio import Scalar

UNNAMED_REWARD, UNNAMED_ACTION = "reward", "__NOLABEL__"

_STATE = re.compile(r"state\s+([0-9]{1,18})(?![^\s\[])\s*(?:\[([^\]]*)\])?(.*)")
_ACTION = re.compile(r"action(?:\s+([^\s\[]+))?\s*(?:\[([^\]]*)\])?")
_LABEL = re.compile(r'"([^"]*)"|(\S+)')
_STORM_STATE, _STORM_MOVE = re.compile(r"\nstate ([0-9]+)"), re.compile(r"\n\t\t([0-9]{1,18}) : ")
_COMMENT, _MOVE_TO_0 = re.compile(r"\n//[^\n]*"), "\n\t\t0 : "

Costs = dict[str, Scalar] | None


@dataclass(slots=True)
class _Action:
    name: Hashable
    row: DraftRow
    costs: Costs


@dataclass(slots=True)
class _State:
    """A state as it is read. It is `moveless` if its loop was written only because Storm wants a move from each."""

    name: Hashable
    place: str
    rewards: str | None
    actions: list[_Action] = field(default_factory=list)
    moveless: bool = False


def read(text: str, options: Options) -> Model | DecisionProcess:
    with suppress(ChainError):  # Reading line by line finds the fault again, and gives its place.
        if model := _read_by_patterns(text, options):
            return model
    return _draft(text, options).built(options)


def _draft(text: str, options: Options, size: int | None = None) -> Draft:
    lines = enumerate(text.split("\n"), 1)
    body = _Body(read_header(lines))
    body.size = size or body.size
    body.read(lines)
    body.check()
    return body.draft(options)


def _read_by_patterns(text: str, options: Options) -> Model | None:
    """Return a chain that is laid out as Storm writes it, or None for any other file.

    Apart from their numbers and their targets, most states are written alike. Each such pattern is read only once.
    """
    if REMARK in text or options.repair or options.start is not None:
        return None
    head, marker, body = text.partition("\n@model\n")
    header = read_header(enumerate((head + marker).split("\n"), 1))
    pieces = _STORM_MOVE.split(_COMMENT.sub("", "\n" + body))
    before, *parts = _STORM_STATE.split(_MOVE_TO_0.join(pieces[::2]))
    size, kinds, patterns = count(header, "nr_states"), np.array(numbered(parts[1::2])), dict.fromkeys(parts[1::2])
    if before or "@model" in head.lower() or model_type(header) != "DTMC" or size != len(kinds):
        return None
    if not 0 < 2 * len(patterns) < size or parts[::2] != [*map(str, range(size))]:
        return None
    sample = "".join(f"\nstate {kind}{pattern}" for kind, pattern in enumerate(patterns))
    draft = _draft(head + marker + sample, options, len(patterns))
    table = draft.explored({0: 1}, options).table
    # A move that cannot happen is dropped, and one that is laid out otherwise has kept its target.
    if not len(table.targets) == sample.count(_MOVE_TO_0) == sum(len(row.moves) for row in draft.rows.values()):
        return None
    labels: dict[str, Any] = {
        label: np.flatnonzero(np.isin(kinds, np.array(own))).tolist() for label, own in draft.labels.items()
    }
    targets, table = np.fromiter(map(int, pieces[1::2]), np.int64), table.rows(kinds)
    if len(labels[START_LABEL]) > 1 or len(targets) != len(table.targets) or (targets >= size).any():
        return None
    if len(targets) > limits_in_force().moves:
        return None
    ended = stuck(table.sources, targets, size)
    table = replace(table, targets=targets, ended=ended, start={labels[START_LABEL][0]: fmpq(1)})
    return replace(draft, labels=labels).model(Explored(tuple(range(size)), table), draft.opening_costs, options)


def _distinct_names(actions: list[_Action]) -> list[Hashable]:
    """Return a name for each action. Storm lets two share a label, and their positions then tell them apart."""
    if len(actions) == 1:
        return [actions[0].name]
    uses = Counter(action.name for action in actions)
    return [a.name if uses[a.name] == 1 else (a.name, position) for position, a in enumerate(actions)]


class _Body:
    """The body of a DRN file is the part after @model, in which moves lead to the numbers of states."""

    def __init__(self, header: Header) -> None:
        self.has_choices = model_type(header) == "MDP"
        self.size = count(header, "nr_states")
        if self.size is None:
            raise ChainError("the section @nr_states is missing.")
        self.choices = count(header, "nr_choices") if self.has_choices else None
        self.cells = CellReader(".", names=entry(header, "parameters")[1].split())
        self.reward_line = entry(header, "reward_models")[1]
        self.rewards = self.reward_line.split()
        self.vectors: dict[tuple[str | None, str | None], Costs] = {}
        self.placeholders = dict(self._placeholder(*line) for line in header.get("placeholders", ()))
        number, text = entry(header, REMARK)
        with place(f"line {number}"):
            self.about = read_remark(text) if text else {}
        self.states: list[_State] = []
        self.renamed = False
        self.labels: dict[str, list[int]] = {name: [] for name in self.about.get("labels", ())}

    def _placeholder(self, number: int, line: str) -> tuple[str, str]:
        name, _, text = (part.strip() for part in line.partition(":"))
        with place(f"line {number}"):
            if not name.startswith("$") or not text:
                raise ChainError(f"a placeholder such as $0 : 1-p is expected, not {quoted(line)}")
            self.cells.amount(text)
        return name, text

    def _resolved(self, text: str) -> str:
        if "[" in text:
            raise ChainError(f"{quoted(text)} is an interval, but {READABLE}")
        if "$" in text and text not in self.placeholders:  # the grammar would take $1 for the number 1
            raise ChainError(f"{quoted(text)} is not among the @placeholders")
        return self.placeholders.get(text, text)

    def read(self, lines: Lines) -> None:
        number, size, chance = 0, self.size or 0, self.cells.chance
        action = None
        try:
            for number, line in lines:
                text = line.strip()
                target, _, value = text.partition(":")
                target = target.rstrip()
                if value and target.isdecimal() and len(target) < 19:
                    if not self.states:
                        raise ChainError("a move must follow a state")
                    if int(target) >= size:
                        raise ChainError(f"there is no state {target}, since @nr_states is {size}")
                    action = action or self._action(number, None, None)
                    value = self._resolved(value.lstrip())
                    action.row.add(int(target), chance(value), action.costs, value)
                elif match := _STATE.fullmatch(text):
                    self._state(number, match)
                    action = None
                elif self.states and (match := _ACTION.fullmatch(text)):
                    action = self._action(number, match[1], match[2])
                elif self.states and text.startswith(REMARK):
                    self._note(read_remark(text), action)
                elif text and not text.startswith("//"):
                    raise ChainError(f"a state, an action or a move such as 3 : 1/2 is expected, not {quoted(text)}")
        except ChainError as error:
            raise placed(error, f"line {number}") from None

    def _state(self, number: int, match: re.Match[str]) -> None:
        state = len(self.states)
        if int(match[1]) != state:
            raise ChainError(f"state {state} is expected next, not state {match[1]}")
        if match[2] is not None:
            self._costs(match[2], None)  # so that a fault in it is blamed on this line
        for in_quotes, bare in _LABEL.findall(match[3]):
            if bare.startswith(("[", "]", '"')):
                raise ChainError(f"{quoted(bare)} is not a label. Rewards come first, and {READABLE}")
            self.labels.setdefault(in_quotes or bare, []).append(state)
        self.states.append(_State(state, f"line {number}", match[2]))

    def _action(self, number: int, label: str | None, rewards: str | None) -> _Action:
        state = self.states[-1]
        if state.actions and not self.has_choices:
            raise ChainError(f"state {len(self.states) - 1} has a second action, which needs @type: MDP")
        name: Hashable = label
        if label is None or label == UNNAMED_ACTION:
            name = len(state.actions)
        elif re.fullmatch(r"[0-9]{1,18}", label):
            name = int(label)
        row = DraftRow(f"line {number}" if self.has_choices else state.place, [], [])
        state.actions.append(_Action(name, row, self._costs(state.rewards, rewards)))
        return state.actions[-1]

    def _note(self, remark: dict[str, Any], action: _Action | None) -> None:
        state = self.states[-1]
        if "state" in remark:
            state.name, self.renamed = decoded(remark["state"]), True
        if remark.get("moves") is False:
            state.moveless = True
        if action and "action" in remark:
            action.name = decoded(remark["action"])
        if action and action.row.moves and isinstance(remark.get("costs"), str):
            action.row.moves[-1] = (*action.row.moves[-1][:2], self._costs(state.rewards, remark["costs"]))

    def _costs(self, of_state: str | None, of_action: str | None) -> Costs:
        """Return the costs of a move: the action's rewards plus the state's, which are earned on leaving it."""
        if (of_state, of_action) not in self.vectors:
            costs: dict[str, Scalar] = {}
            for vector in filter(None, (of_state, of_action)):
                texts = vector.split(",")
                for name, text in zip(self._reward_names(len(texts)), texts, strict=False):
                    costs[name] = costs.get(name, 0) + self.cells.amount(self._resolved(text.strip()))
            self.vectors[of_state, of_action] = {name: a for name, a in costs.items() if a} or None
        return self.vectors[of_state, of_action]

    def _reward_names(self, needed: int) -> list[str]:
        """Return the names of the rewards. As in Storm, those beyond the given names are rew1, rew2 and so on."""
        if needed > len(self.rewards):
            # Storm ends each name with a space, and that space is all that shows of a nameless model.
            spaced = self.reward_line.removesuffix(" ").split(" ")
            if spaced.count("") == 1 and UNNAMED_REWARD not in self.rewards:
                if spaced[-1] and any(self.vectors.values()):
                    raise ChainError(
                        "the rewards differ in number, and one has no name. Name each under @reward_models"
                    )
                self.rewards = [name or UNNAMED_REWARD for name in spaced]
            self.rewards += [f"rew{i}" for i in range(len(self.rewards), needed)]
        if len(set(self.rewards)) < len(self.rewards):
            raise ChainError(f"two rewards have one name ({listed(self.rewards)}). Name each under @reward_models")
        return self.rewards

    def check(self) -> None:
        if len(self.states) != self.size:
            raise ChainError(f"@nr_states is {self.size}, but the file has {counted(len(self.states), 'state')}.")
        found = sum(len(state.actions) or 1 for state in self.states)
        if self.choices is not None and found < self.choices:  # as when the file was cut short
            raise ChainError(f"@nr_choices is {self.choices}, but the file has {counted(found, 'action')}.")
        names = set()
        for i, state in enumerate(self.states):
            if state.name in names:
                raise ChainError(f"{state.place}: an earlier state is also named {quoted(state.name)}.")
            names.add(state.name)
            for action in state.actions:
                self._check_action(i, action)
            if state.moveless and [action.row.moves for action in state.actions] == [[(i, 1, None)]]:
                state.actions.clear()

    def _check_action(self, state: int, action: _Action) -> None:
        moves, which = action.row.moves, Choice(state, action.name) if self.has_choices else state
        if not moves:
            raise ChainError(f"{action.row.place}: state {quoted(which)} has no moves. An ending has one, to itself.")
        if any(costs is not action.costs for _, _, costs in moves) and any(
            sum(chance * (costs or {}).get(name, 0) for _, chance, costs in moves) != (action.costs or {}).get(name, 0)
            for name in self.rewards
        ):
            raise ChainError(
                f"{action.row.place}: the rewards of state {quoted(which)} are not the mean of the costs in the "
                "comments below. Correct those comments, or delete them."
            )

    def draft(self, options: Options) -> Draft:
        names = [state.name for state in self.states]
        labels = {label: [names[i] for i in members] for label, members in self.labels.items()}
        ends = set(labels.get(self.about["ending"], ())) if "ending" in self.about else None
        draft = Draft(self.cells, labels=labels, ends=ends, has_choices=self.has_choices)
        draft.opening_costs = dict.fromkeys(self.rewards, 0)
        for state in self.states:
            draft.row(state.name, state.place)
            for name, action in zip(_distinct_names(state.actions), state.actions, strict=True):
                row = action.row.renamed(names) if self.renamed else action.row
                draft.rows[Choice(state.name, name) if self.has_choices else state.name] = row
        starts = labels.get(START_LABEL, [])
        if len(starts) == 1:
            draft.start = {starts[0]: 1}
        elif options.start is None:
            found = f"several states are labelled init ({listed(starts)})" if starts else "no state is labelled init"
            raise ChainError(f"{found}. Choose the start with {START}.")
        return draft
