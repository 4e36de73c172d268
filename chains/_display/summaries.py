"""What a chain and a total show of themselves. Nothing here starts a long computation."""

from __future__ import annotations

from itertools import compress
from typing import TYPE_CHECKING

from chains._errors import ChainError
from chains._model.table import Table as MoveTable
from chains._text.document import Block, Document, Line, Strong, Table, joined
from chains._text.names import counted, listed, state_name
from chains._text.numbers import decimal
from chains._text.values import maths, shown

if TYPE_CHECKING:
    from chains._chain import Chain
    from chains._total import Total

LISTED_STATES, LISTED_MOVES = 12, 60
QUICK_STATES, QUICK_SYMBOLIC_STATES = 400, 12


def chain_summary(chain: Chain) -> Document:
    table = chain._table
    endings = int(table.ended.sum())
    facts = [
        f" of {counted(len(table), 'state')} and {counted(len(table.targets), 'move')}. ",
        f"It starts at {listed(chain.states[i] for i in table.start)} and ",
        f"ends at {listed(compress(chain.states, table.ended))}." if endings else "never ends.",
        f" Costs: {listed(chain.costs)}." * bool(chain.costs),
    ]
    blocks: list[Block] = [(Strong("Chain"), *facts)]
    if len(table) <= LISTED_STATES and len(table.targets) <= LISTED_MOVES:
        lumped = chain._naming.groups is not None
        rows = [
            [
                state_name(state),
                *[_members(chain.groups.get(state, ()))] * lumped,
                "ends" if over else _moves(chain, state),
            ]
            for state, over in zip(chain.states, table.ended, strict=True)
        ]
        blocks.append(Table(["state", *["stands for"] * lumped, "moves"], rows))
    if table.weights.dtype == object and _quick(chain._origin) and chain._origin.symbolic:
        blocks.append(("Its answers hold if ", maths(chain.assumptions), "."))
    return Document(blocks)


def _members(states: tuple) -> str:
    return listed(states, 2) + f" ({len(states):,} states)" * (len(states) > 2)


def _moves(chain: Chain, state: object) -> Line:
    moves = [
        (maths(chance), f" to {state_name(target)}", *((" (", _costs(costs), ")") if costs else ()))
        for target, chance, costs in chain.moves(state)
    ]
    return joined(moves, "; ") or "none: a trap"


def _costs(costs: dict) -> Line:
    return joined([(f"{name} ", maths(amount)) for name, amount in costs.items()])


def _quick(table: MoveTable) -> bool:
    """Whether a solve is sure to be over in a moment."""
    if len(table) > QUICK_STATES or len(table.targets) > 20 * QUICK_STATES:
        return False
    return table.weights.dtype != object or len(table) <= QUICK_SYMBOLIC_STATES


def total_summary(total: Total) -> Document:
    table = total.chain._table
    heading = (Strong(f"Total {total.name}"), f" in a chain of {counted(len(table), 'state')}.")
    if not _quick(table):
        return Document([(heading, " Ask for its mean(), variance(), median() or plot().")])
    try:
        rows: list[list[Line]] = [["mean", shown(total.mean())], ["variance", shown(total.variance())]]
    except ChainError as error:
        return Document([heading, str(error)])
    if total.variance().is_Rational:
        rows.append(["standard deviation", decimal(total.std(), 10)])
    return Document([heading, Table(["statistic", "value"], rows)])
