"""A user's policy: the game that it leaves, and what it loses against best play."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from chains._base.errors import ChainError
from chains._choices.optimum import OptimalPlay, Value, is_infinite, optimise
from chains._choices.process import DecisionProcess
from chains._documents.names import listed, quoted
from chains._model.arguments import hashable
from chains._numbers.convert import to_sympy

Policy = Callable[[Any], Any] | Mapping[Any, Any]


def following(process: DecisionProcess, policy: Policy, free: np.ndarray) -> DecisionProcess:
    """Return the game in which only the `free` states still choose. The policy is asked only where play goes."""
    if not isinstance(policy, Mapping) and not callable(policy):
        raise ChainError(f"A policy is a function or a dict from states to actions, not {quoted(policy)}.")
    ask = _lookup(policy) if isinstance(policy, Mapping) else policy
    groups, offsets, targets = process.groups.tolist(), process.table.offsets.tolist(), process.table.targets.tolist()
    bound = (process.acting & ~free).tolist()
    kept, met = np.zeros(len(process.table), bool), list(process.table.start)
    seen = set(met)
    for state in met:
        first, last = groups[state], groups[state + 1]
        if bound[state]:
            name = process.states[state]
            first += _position(name, ask(name), process.actions[first:last])
            last = first + 1
        kept[first:last] = True
        for target in targets[offsets[first] : offsets[last]]:
            if target not in seen:
                seen.add(target)
                met.append(target)
    return process.keeping(kept)


def _lookup(policy: Mapping[Any, Any]) -> Callable[[Any], Any]:
    def ask(state: Hashable) -> Any:
        try:
            return policy[state]  # unlike `get`, this lets a defaultdict answer
        except KeyError:
            return None

    return ask


def _position(state: Hashable, action: Any, offered: tuple[Hashable, ...]) -> int:
    if hashable(action) and action in offered:
        return offered.index(action)
    if action is None and len(offered) == 1:
        return 0
    named = "no action" if action is None else f"the action {quoted(action)}, which is not allowed,"
    raise ChainError(f"The policy names {named} in state {quoted(state)}. The actions there are {listed(offered, 12)}.")


@dataclass(frozen=True)
class Departure:
    """A `state` in which a policy takes an `action` that is not among the `best`.

    `loss` is what it gives away by doing so once, if all later play is best. `visits` is how often it expects to.
    """

    state: Hashable
    action: Hashable
    best: tuple[Hashable, ...]
    loss: sympy.Expr
    visits: sympy.Expr


def best_reply(best: OptimalPlay, policy: Policy) -> OptimalPlay:
    """Return the play under the policy, with any opponent playing as well as possible against it."""
    return optimise(following(best.process, policy, best.process.opponent), best.aim)


def shortfall(best: Value, other: Value, aim_is_most: bool) -> sympy.Expr:
    if best is other:
        return sympy.S.Zero
    if is_infinite(best) or is_infinite(other):
        return sympy.oo
    return to_sympy(best - other if aim_is_most else other - best)


def departures(best: OptimalPlay, played: OptimalPlay) -> tuple[Departure, ...]:
    """Return the states where the policy's play leaves best play, the costliest in all first."""
    process, table = best.process, played.model.table
    visits = played.model.analysis.played.visits()
    found = []
    for i in np.flatnonzero(table.reachable & played.process.acting & ~played.process.opponent).tolist():
        name, action = played.process.states[i], played.process.actions[played.policy[i]]
        state = process.naming.number(name)
        choice = next(c for c in process.choices(state) if process.actions[c] == action)
        if choice != best.policy[state] and choice not in (ties := best.ties(state)):
            loss = shortfall(best.values[state], best.worth(choice), best.aim.maximise)
            often = to_sympy(visits[i]) if table.transient[i] else sympy.oo
            found.append(Departure(name, action, tuple(process.actions[c] for c in ties), loss, often))
    return tuple(sorted(found, key=lambda departure: -departure.loss.evalf(15) * departure.visits.evalf(15)))
