"""Write a chain or a game as DRN. Comments after "// chains:", which Storm skips, keep the names and the endings."""

import json
import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import compress
from typing import Any

import sympy

from chains._base.errors import ChainError, place
from chains._choices.process import DecisionProcess
from chains._documents.names import quoted
from chains._files.cells import CellReader, CellWriter
from chains._files.drn import UNNAMED_ACTION
from chains._files.drn_header import FORMAT, REMARK
from chains._files.json_values import encoded
from chains._model.grouping import START_LABEL
from chains._model.model import Model
from chains._numbers.printing import full_text
from chains._numbers.ratio import Ratio, Scalar, symbols_of

END_LABEL = "end"
LABELLED_ENDINGS = 100
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

Moves = list[tuple[int, Scalar, dict[str, Scalar]]]


def written(chain: Model) -> str:
    return _file("DTMC", DecisionProcess.of_chain(chain))


def written_game(process: DecisionProcess) -> str:
    if process.opponent.any():
        raise ChainError("DRN cannot hold an opponent. Pickle the game, or write the chain of its best play.")
    # Storm can ask only about labels, so an ending that is named by a word becomes one.
    words = [
        state for state in compress(process.states, process.ended) if type(state) is str and _NAME.fullmatch(state)
    ]
    labels = {word: frozenset([word]) for word in words[:LABELLED_ENDINGS] if word != START_LABEL}
    return _file("MDP", replace(process, naming=replace(process.naming, labels={**labels, **process.naming.labels})))


class _CannotHold(ChainError):
    """This error names something that DRN has no place for."""


def _file(kind: str, process: DecisionProcess) -> str:
    table, texts = process.table, _Polynomials()
    try:
        if len(table.start) > 1:
            raise _CannotHold("a starting distribution")
        for name, cost in table.costs.items():
            if cost.opening:
                raise _CannotHold(f"the opening cost of {quoted(name)}")
            if not name.isprintable() or not re.fullmatch(r"[^\s@/]\S*", name):
                raise _CannotHold(f"a cost named {quoted(name)}")
        labels, ending = _labels(process)
        body = list(_states(kind, process, labels, texts))
    except _CannotHold as what:
        advice = "Write a .json file." if kind == "DTMC" else "Change that, or pickle the game."
        raise ChainError(f"DRN cannot hold {what}. {advice}") from None
    head = [
        _remark({"format": FORMAT, "ending": ending, "labels": [*process.naming.labels]}),
        f"@type: {kind}",
        f"@value_type: {'parametric' if texts.symbols else 'rational'}",
        *("@parameters", " ".join(texts.symbols)),
        *("@reward_models", " ".join(table.costs)),
        *("@nr_states", str(len(process.states)), "@nr_choices", str(len(table)), "@model"),
    ]
    return "\n".join([*head, *body, ""])


def _remark(content: dict[str, Any]) -> str:
    return f"{REMARK} {json.dumps(content)}"


def _labels(process: DecisionProcess) -> tuple[dict[str, frozenset], str]:
    """Return the labels, with one for the start and one for the endings, and the last one's name: end, or else end_."""
    labels, states = process.naming.labels, process.states
    endings, name = frozenset(compress(states, process.ended)), END_LABEL
    while labels.get(name, endings) != endings:
        name += "_"
    for label in labels:
        if not label.isprintable() or not re.fullmatch(r'[^"\[\]]+', label):
            raise _CannotHold(f"a label named {quoted(label)}")
    return {**labels, START_LABEL: frozenset(states[i] for i in process.table.start), name: endings}, name


def _states(kind: str, process: DecisionProcess, labels: dict[str, frozenset], texts: CellWriter) -> Iterator[str]:
    spelt = {name if _NAME.fullmatch(name) else f'"{name}"': members for name, members in labels.items()}
    table = process.table
    for i, state in enumerate(process.states):
        yield " ".join([f"state {i}", *(name for name, members in spelt.items() if state in members)])
        about = {} if type(state) is int and state == i else {"state": encoded(state)}
        actions = [(process.actions[row], table.merged_moves(row)) for row in process.choices(i)]
        if not actions:  # Storm wants a move from every state
            about["moves"], actions = False, [(0, [(i, 1, {})])]
        if about:
            yield _remark(about)
        for position, (action, moves) in enumerate(actions):
            if kind == "DTMC" and any(costs != moves[0][2] for _, _, costs in moves):
                raise _CannotHold(f"costs that differ between the moves from one state, as from {quoted(state)}")
            yield from _action(action, position, moves, list(table.costs), texts)


def _action(action: Hashable, position: int, moves: Moves, names: list[str], texts: CellWriter) -> Iterator[str]:
    """Yield an action's lines. Its reward is the mean, which best values depend on; comments keep each move's own."""

    def vector(costs: dict[str, Scalar]) -> str:
        return ", ".join(texts(costs.get(name, 0)) for name in names)

    mean = moves[0][2]
    if differ := any(costs != mean for _, _, costs in moves):
        mean = {name: sum(chance * costs.get(name, 0) for _, chance, costs in moves) for name in names}
    is_word = isinstance(action, str) and _NAME.fullmatch(action) and action != UNNAMED_ACTION
    is_number = type(action) is int and 0 <= action < 10**18
    yield f"\taction {action if is_word or is_number else position}" + (f" [{vector(mean)}]" if names else "")
    if not is_word and not is_number:
        with place(f"The action {quoted(action)} is saved as a state is"):
            name = encoded(action)
        yield _remark({"action": name})
    for target, chance, costs in moves:
        yield f"\t\t{target} : {texts(chance)}"
        if differ:
            yield _remark({"costs": vector(costs)})


class _Polynomials(CellWriter):
    """This writer gives quotients of expanded polynomials, since Storm reads no other formula."""

    def spellings(self, value: Ratio) -> list[str]:
        return [f"({_polynomial(value.top)})/({_polynomial(value.bottom)})"]

    def reader(self) -> CellReader:
        return CellReader(".", names=list(self.symbols))


def _polynomial(polynomial: Any) -> str:
    terms = []
    for powers, coefficient in polynomial.terms():
        factors = [f"({full_text(coefficient)})" if coefficient < 0 else full_text(coefficient)]
        for symbol, power in zip(symbols_of(polynomial), powers, strict=True):
            if power and not (isinstance(symbol, sympy.Symbol) and _NAME.fullmatch(symbol.name)):
                raise _CannotHold(f"{quoted(symbol)} in a probability or a cost")
            factors += [f"{symbol.name}^{power}".removesuffix("^1")] if power else []
        terms.append("*".join(factors).removeprefix("1*"))
    return "+".join(terms)
