"""Other ways to collect results, written again in the plain ways that the rest knows."""

from __future__ import annotations

import ast
from typing import Any

from chains._python import names
from chains._python.trees import at, called_name, code, nodes_in, rewritten
from chains._scripts.reach import Unit
from chains._scripts.sites import Kind, increment, site_of


def counter_update(counter: str, items: ast.expr) -> ast.stmt:
    """Return what `counter.update(items)` does, if that is a Counter."""
    if isinstance(items, ast.List | ast.Tuple) and len(items.elts) == 1 and not isinstance(items.elts[0], ast.Starred):
        return code(f"{counter}[KEY] += 1", items, KEY=items.elts[0])
    adding = f"{counter}[key_] += counted_[key_] if isinstance(counted_, dict) else 1"
    return code(f"for key_ in (counted_ := ITEMS): {adding}", items, ITEMS=items)


def passed_counters(node: ast.Assign, unit: Unit, given: dict[str, ast.expr], numbers: set[str]) -> ast.stmt | None:
    """Return `wins += play(0)` for `wins = play(wins)`, and so for a tuple, if the function only adds to `wins`."""
    (target, *others), sums = node.targets, dict[str, str]()
    targets = target.elts if isinstance(target, ast.Tuple) else [target]
    if others or not all(isinstance(one, ast.Name) for one in targets) or "*" in ast.unparse(node.value):
        return None
    texts = list(map(ast.unparse, targets))
    for k, name in enumerate(texts):
        found = [parameter for parameter, value in given.items() if name in names.mentioned([value])]
        is_passed = len(found) == 1 and ast.unparse(given[found[0]]) == name and name in numbers - unit.shared.keys()
        if is_passed and _only_adds(unit, found[0], k if targets != [target] else None):
            texts[k] = f"{name}_gain_"
            sums[name] = f"; {name} += {texts[k]}"
    call = rewritten(node.value, lambda part: ast.Constant(0) if getattr(part, "id", "") in sums else None)
    left = ", ".join(texts) + "," * (targets != [target])
    return code(f"if True: {left} = CALL{''.join(sums.values())}", node, CALL=call) if sums else None


def _only_adds(unit: Unit, parameter: str, place: int | None) -> bool:
    """Tell whether all that the function does with a parameter is to add to it, and return it in this place."""
    old = ast.Name(parameter, ast.Load())

    def without(part: ast.AST) -> Any:
        if (site := site_of(part)) and (site.kind, site.root, site.keys) == (Kind.ADD, parameter, ()):
            return ast.Expr(site.value)
        if not isinstance(part, ast.Return):
            return None
        values: list[Any] = [part.value] if place is None else list(getattr(part.value, "elts", ()))
        mine = values.pop(place or 0) if values[place or 0 :] else None
        rest = ast.Constant(0) if getattr(mine, "id", "") == parameter else mine and increment(mine, old)
        return ast.Return(ast.Tuple([rest or old, *values], ast.Load()))

    return parameter not in names.mentioned(rewritten(line, without) for line in names.body_of(unit.node))


def as_list_function(node: Any) -> Any:
    """Return a generator function that ends in a loop over a range as one that returns a list, or else None."""
    last = names.body_of(node)[-1]
    if not (isinstance(last, ast.For) and isinstance(last.iter, ast.Call) and called_name(last.iter) == "range"):
        return None

    def change(part: ast.AST) -> Any:
        is_yield = isinstance(part, ast.Expr) and isinstance(part.value, ast.Yield) and part.value.value
        return code("yielded_.append(ITEM)", part, ITEM=is_yield) if is_yield else None

    made = rewritten(node, change)
    if any(isinstance(p, ast.Return | ast.Yield | ast.YieldFrom | ast.FunctionDef) for p in nodes_in(made.body)):
        return None
    made.body = [code("yielded_ = []", last), *made.body, code("return yielded_", last)]
    return made


def as_generator(call: ast.Call) -> ast.expr | None:
    """Return the generator that a `map` over a range stands for, or None if the call is something else."""
    match call:
        case ast.Call(ast.Name("map"), [ast.Lambda() | ast.Name() as play, ast.Call(ast.Name("range")) as turns], []):
            is_inline = isinstance(play, ast.Lambda) and len(names.parameters(play)) == len(play.args.args) == 1
            index = play.args.args[0].arg if is_inline else "turn_"  # type: ignore[union-attr]
            item = play.body if is_inline else at(call, ast.Call(play, [ast.Name(index, ast.Load())], []))  # type: ignore[union-attr]
            return code(f"(ITEM for {index} in TURNS)", call, ITEM=item, TURNS=turns).value
    return None
