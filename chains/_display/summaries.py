"""What a chain and a total show of themselves. Nothing here starts a long computation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import compress
from math import comb, prod

import numpy as np

from chains._base.errors import ChainError
from chains._documents.blocks import Block, Line, Strong, TextTable, joined
from chains._documents.document import Document
from chains._documents.names import counted, listed, printable, state_name
from chains._documents.values import maths, shown
from chains._model.by_state import ByState
from chains._model.model import Model
from chains._model.stopped import Stopped
from chains._model.symbols import symbol_names
from chains._model.table import Table
from chains._numbers.printing import decimal
from chains._numbers.ratio import Ratio, Scalar
from chains._totals.law import Law
from chains._totals.reward import Charged, Observed, Reward

LISTED_STATES, LISTED_MOVES = 12, 60
QUICK_STATES, QUICK_MOVES, QUICK_BITS = 400, 8000, 4000
QUICK_SYMBOLIC_STATES, QUICK_TERMS = 12, 20_000


def chain_summary(game: Model | Stopped) -> Document:
    chain, table = game.base, game.base.table
    size = f" of {counted(len(table), 'state')} and {counted(len(table.targets), 'move')}. "
    sentences = [f"It starts at {listed(chain.start())} and {_ending(game)}.", *_guesses(chain)]
    if chain.costs:
        sentences.append(f"Costs: {listed(chain.costs)}.")
    blocks: list[Block] = [(Strong("Chain"), size, " ".join(sentences))]
    endless = _is_endless(game)
    shares = _shares(chain) if endless and is_quick(table) else None
    partial = isinstance(game, Stopped) and game.partial
    if len(table) <= LISTED_STATES and len(table.targets) <= LISTED_MOVES and not partial:
        blocks.append(_every_state(chain, shares))
    elif shares is not None:
        blocks += shares._document().blocks
    if endless and shares is None:
        blocks.append("Ask for long_run(), the share of the time that it spends in each state.")
    return Document([*blocks, *assumed(chain)])


def _ending(game: Model | Stopped) -> str:
    chain = game.base
    endings = listed(compress(chain.states, chain.table.ended))
    if isinstance(game, Model):
        return f"ends at {endings}" if endings else "never ends"
    text = f"ends after {counted(game.horizon, 'move')}"
    if game.partial:
        text += " at the latest"
    elif endings:
        text += f", or sooner at {endings}"
    return text if game.goals is None else f"{text}, given that it ends at {listed(compress(chain.states, game.last))}"


def _guesses(chain: Model) -> Iterator[str]:
    if chain.naming.read_as:
        yield chain.naming.read_as
    if chain.naming.assumed_start:
        yield "That start is the first state listed; pass start=... for another."
    if chain.naming.assumed_endings:
        yield f"Taken as endings, since no moves from them are given: {listed(chain.naming.assumed_endings)}."


def _every_state(chain: Model, shares: ByState | None) -> TextTable:
    columns: dict[str, list[Line]] = {"state": [state_name(state) for state in chain.states]}
    if (groups := chain.naming.groups) is not None:
        columns["stands for"] = [_members(groups.get(state, (state,))) for state in chain.states]
    ends = zip(chain.states, chain.table.ended, strict=True)
    columns["moves"] = ["ends" if over else _moves(chain, state) for state, over in ends]
    if shares is not None:
        columns["long-run share"] = [shares._shown(state) for state in chain.states]
    return TextTable(list(columns), list(zip(*columns.values(), strict=True)))


def assumed(chain: Model) -> list[Block]:
    """Return the condition on the symbols, if there is one."""
    origin = chain.origin
    if not origin.symbolic:
        return []
    if len(origin.targets) > QUICK_MOVES // 10:
        return ["The answers hold if every move's probability is positive."]
    condition = chain.assumptions
    return [("The answers hold if ", maths(condition), ".")] if condition.free_symbols else []


def _members(states: tuple) -> str:
    return f"{listed(states, 2)} ({len(states):,} states)" if len(states) > 2 else listed(states)


def _moves(chain: Model, state: object) -> Line:
    moves: list[Line] = [
        (maths(chance), f" to {state_name(target)}", *((" (", _costs(costs), ")") if costs else ()))
        for target, chance, costs in chain.moves(state)
    ]
    return joined(moves, "; ") or "none: a trap"


def _costs(costs: dict) -> Line:
    return joined([(f"{name} ", maths(amount)) for name, amount in costs.items()])


def is_quick(table: Table) -> bool:
    """Tell whether a solve is sure to be over in a moment, by a bound on the length of its answer."""
    if len(table) > QUICK_STATES or len(table.targets) > QUICK_MOVES:
        return False
    plain = table.doob or table
    amounts = [amount for cost in table.costs.values() for amount in (*cost.amounts, cost.opening)]
    extras = [*amounts, *table.start.values()]
    rows = [
        [total, *weights.tolist()]
        for total, weights in zip(plain.totals.tolist(), np.split(plain.weights, table.offsets[1:-1]), strict=True)
    ]
    bits = sum(max(map(_bits, row)) for row in rows) + sum(map(_bits, extras))
    if bits * len(table) > QUICK_BITS * QUICK_STATES:
        return False
    symbols = len(symbol_names(table))
    degree = sum(max(map(_degree, row)) for row in rows) + sum(map(_degree, extras))
    small = len(table) <= QUICK_SYMBOLIC_STATES or not table.symbolic
    return small and degree <= 100 and comb(2 * degree + symbols, symbols) <= QUICK_TERMS


def _bits(value: Scalar) -> int:
    if type(value) is Ratio:
        return max(c.bit_length() for c in (*value.top.coeffs(), *value.bottom.coeffs()))
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _degree(value: Scalar) -> int:
    return int(value.top.total_degree() + value.bottom.total_degree()) if type(value) is Ratio else 0


def total_summary(total: Law, game: Model | Stopped) -> Document:
    table, reward = game.base.table, total.reward
    charged = any(isinstance(term, Charged) for term in reward.factors)
    title = f"Total {total.name}" if charged and reward.title is None else f"The {total.name}"
    stop = f", stopped after {counted(game.horizon, 'move')}" if isinstance(game, Stopped) else ""
    heading: Line = (Strong(printable(title)), f" in a chain of {counted(len(table), 'state')}{stop}.")
    if not _quick_total(game, reward):
        return Document([(heading, " Ask for its mean(), variance(), median() or plot().")])
    try:
        rows: list[list[Line]] = [["mean", shown(total.mean())], ["variance", shown(total.variance())]]
        if total.variance().is_Rational:
            rows.append(["standard deviation", decimal(total.std(), 10)])
    except ChainError as error:
        rows, heading = [], (heading, f" {error}")
    shares: Sequence[Block] = []
    if charged and _is_endless(game):  # then these say more than a mean of oo
        if total.cost is not None:
            rows.append(["long-run rate per move", shown(total.rate())])
        shares = ["The game never ends.", *_shares(game.base)._document().blocks]
    statistics = [TextTable(["statistic", "value"], rows)] if rows else []
    return Document([heading, *statistics, *shares, *assumed(game.base)])


def _is_endless(game: Model | Stopped) -> bool:
    return isinstance(game, Model) and not (game.table.ended & game.table.reachable).any()


def _shares(chain: Model) -> ByState:
    return ByState._of("long-run share", chain.long_run())


def _quick_total(game: Model | Stopped, reward: Reward) -> bool:
    table = game.base.table
    observed = [term for term in reward.factors if isinstance(term, Observed)]
    numbers = [reward.constant, *reward.factors.values(), *(v for term in observed for v in term.values.tolist())]
    copies = prod(len(set(term.values.tolist())) for term in observed if term.kind != "final")
    if sum(map(_degree, numbers)) > QUICK_SYMBOLIC_STATES or max(map(_bits, numbers)) > QUICK_BITS:
        return False
    if isinstance(game, Model):
        return is_quick(table) and len(table) * copies <= (QUICK_SYMBOLIC_STATES**2 if table.symbolic else QUICK_MOVES)
    moves = QUICK_SYMBOLIC_STATES if table.symbolic else QUICK_STATES
    return is_quick(table) and game.horizon <= moves and game.horizon * len(table.targets) * copies <= 50 * QUICK_MOVES
