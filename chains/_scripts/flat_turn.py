"""A turn that shares nothing with the others, written with no recorder so that it can be solved as experiments."""

from __future__ import annotations

import ast
from types import FunctionType
from typing import Any

import numpy as np

from chains._python.source import with_source
from chains._python.trees import code, compiled, nodes_in, rewritten
from chains._scripts.sites import Kind, sites_in
from chains._scripts.turn import Turn
from chains._scripts.writing import once


def flat_turn(turn: Turn, namespace: dict[str, Any]) -> FunctionType | None:
    """Return a function that gives each channel's sum, if that is plain, or else its pairs of keys and a value."""
    if not _is_flat(turn):
        return None
    plain = {channel.slot.root: channel.is_plain for channel in turn.channels}

    def change(part: ast.AST) -> Any:
        site = turn.roles.site(part, None)
        if isinstance(part, ast.Global | ast.Nonlocal) or (site and site.kind is Kind.PREPARE):
            return ast.Pass()
        if site is None or plain[site.root]:
            return None
        keys = ast.Tuple(list(site.keys), ast.Load())
        return code(f"{site.root} = {site.root} + ((KEYS, VALUE),)", part, KEYS=keys, VALUE=site.value)

    first = turn.loop.node
    node = code("def turn(): pass", first)
    node.name = turn.loop.name
    node.body = [
        *(code(f"{root} = {0 if is_plain else ()}", first) for root, is_plain in plain.items()),
        *once([rewritten(part, change) for part in turn.roles.game]),
        code(f"return {', '.join(plain)},", first),
    ]
    return FunctionType(with_source(compiled(node, (), turn.loop.filename), node), namespace)


def _is_flat(turn: Turn) -> bool:
    if turn.kept or turn.owners or turn.reshuffled or turn.run.is_one_game:
        return False
    if any(root in turn.variables for unit in turn.units for root in unit.shared.values()):
        return False
    loops = [part for part in nodes_in(turn.roles.game) if isinstance(part, ast.For | ast.While)]
    repeated = {site.root for loop in loops for site in sites_in(loop)}
    repeated |= {root for root, sites in turn.roles.collected.items() if any(site.is_spread for site in sites)}
    repeated |= {c.slot.root for c in turn.channels if c.is_sum and not c.is_keyed and isinstance(c.value, np.ndarray)}
    return all(c.is_plain or (c.power == 1 and c.slot.root not in repeated) for c in turn.channels)
