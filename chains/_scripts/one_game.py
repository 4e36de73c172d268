"""A script that plays one game, read as a single trial whose results are what it prints."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from chains._python import names
from chains._python.trees import at, called_name, code, nodes_in, rewritten
from chains._scripts.counts import Count, rebuilt, unrounded
from chains._scripts.limits import Limit, Marked
from chains._scripts.reach import Reach, Scope, changed_roots, outer_names, set_attributes
from chains._scripts.roles import has_effects
from chains._scripts.samples import Sample

_DEFINITIONS = ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom


@dataclass(frozen=True, repr=False)
class Shown(Marked):
    """A printed value of one game, whose whole law is known."""

    sample: Sample


def _final_prints(body: Sequence[ast.stmt], functions: dict[str, ast.FunctionDef], repeats: bool) -> Iterator[ast.Expr]:
    """Yield the prints that a game reaches at most once. The others only tell how it goes."""
    for position, node in enumerate(body):
        is_once = not repeats or any(isinstance(later, ast.Break | ast.Return) for later in body[position:])
        blocks = [getattr(node, field, []) for field in ("body", "orelse")]
        if isinstance(node, ast.If | ast.For | ast.While | ast.Try):
            yield from _final_prints(blocks[0], functions, not is_once or isinstance(node, ast.For | ast.While))
            yield from _final_prints(blocks[1], functions, not is_once)
        elif is_once and not isinstance(node, _DEFINITIONS):
            for call in (part for part in ast.walk(node) if isinstance(part, ast.Call)):
                if (name := called_name(call)) in functions:
                    others = {key: value for key, value in functions.items() if key != name}
                    yield from _final_prints(functions[name].body, others, False)
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and called_name(node.value) == "print":
                yield node


def _with_gaps(node: Any, values: list[ast.expr]) -> Any:
    """Return the text that is printed with each of its values taken out and put in `values`."""

    def gap(part: Any) -> Any:
        match part:
            case ast.Constant():
                return part
            case ast.JoinedStr(items) | ast.Tuple(items):
                items[:] = map(gap, items)
            case ast.FormattedValue():
                part.value = gap(part.value)
            case ast.BinOp(left, ast.Add() | ast.Mod()) if any(
                isinstance(getattr(p, "value", 0), str) for p in ast.walk(left)
            ) or isinstance(getattr(part.right, "value", 0), str):
                part.left, part.right = gap(left), gap(part.right)
            case ast.Call(ast.Name("print" | "str") | ast.Attribute(ast.Constant(), "format"), items):
                items[:] = map(gap, items)
                for keyword in part.keywords:
                    keyword.value = gap(keyword.value)
            case _:
                values.append(part)
                return code(f"values_[{len(values) - 1}]", part).value
        return part

    return gap(rewritten(node, lambda part: None))


def as_one_trial(statements: list[ast.stmt], start: int) -> list[ast.stmt]:
    """Return the script with its statements from `start` on as one turn of a loop that collects what is printed."""
    functions = {node.name: node for node in statements if isinstance(node, ast.FunctionDef)}
    game = [node for node in statements[start:] if not isinstance(node, _DEFINITIONS)]
    prints = {(node.lineno, node.col_offset): node for node in _final_prints(game, functions, False)}
    lists, shows, collecting = [], [], {}
    for k, (place, node) in enumerate(prints.items()):
        values: list[ast.expr] = []
        text = _with_gaps(node.value, values)
        lists.append(code(f"printed_{k} = []", node))
        row = ast.Tuple(values or [ast.Constant(0)], ast.Load())
        collecting[place] = code(f"printed_{k}.append(ROW)", node, ROW=row)
        shows.append(code(f"if (values_ := __run__.shown(printed_{k})): TEXT", node, TEXT=text))

    def collect(part: Any) -> Any:
        if isinstance(part, ast.Name) and part.id == "__name__":
            return ast.Constant("__main__")
        return collecting.get((part.lineno, part.col_offset)) if isinstance(part, ast.Expr) else None

    first = statements[start]
    before = [*statements[:start], *(node for node in statements[start:] if isinstance(node, _DEFINITIONS))]
    loop = code("for game_ in range(1): pass", first)
    loop.body = [rewritten(node, collect) for node in game]
    begin = code("__run__.least = __run__.is_one_game = 1", first)
    return [*(rewritten(node, collect) for node in before), *lists, begin, loop, *shows]


def shown(sample: Any, write: Any) -> list[Any]:
    """Return what to print in each gap of a line, after its chance if some games do not print it."""
    if not isinstance(sample, Sample):
        return [] if isinstance(sample, list) else sample._refuse()
    if type(size := sample.length) is Limit:
        if size.value > 1:
            return []
        write(f"[with chance {Limit(size.value, {})}] ")
    values, whole = [], sample.map(lambda row: rebuilt(row, unrounded))
    for k in range(len(sample.entries[0].item)):
        part = whole.map(itemgetter(k), False)
        items = [entry.item for entry in part.entries]
        is_fixed = not any(type(item) is Count for item in items) and all(item == items[0] for item in items)
        values.append(items[0] if is_fixed else Shown(part))
    return values


def left_out(node: ast.stmt, run: Any) -> ast.stmt | None:
    """Return what stands for a statement of the top level that plays a single game, if it changes nothing else."""
    units = Reach([node], Scope(frozenset(), {}, run.module), run).units.values()
    if changed_roots([node]) or set_attributes([node]) or any(map(has_effects, units)):
        return None
    if isinstance(node, ast.Assign) and all(isinstance(target, ast.Name) for target in node.targets):
        return at(node, ast.Assign(node.targets, code("__run__.single_game()", node).value))
    if names.assigned([node]) and not isinstance(node, ast.For):
        return None
    lost = "".join(f"{name} = " for name in names.assigned([node]))
    return code(f"if True: {lost}__run__.single_game(); print('[Single games are left out here.]')", node)


def with_main_inline(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Return the script with the bodies of its `__main__` guard and its main function at the top level."""
    *before, last = statements
    match last:
        case ast.If(test, body, []) if ast.unparse(test) == "__name__ == '__main__'":
            return with_main_inline([*before, *body])
        case ast.Expr(ast.Call(ast.Name(name), [], [])):
            others = [node for node in before if not (isinstance(node, ast.FunctionDef) and node.name == name)]
            match [node for node in before if node not in others]:
                case [ast.FunctionDef(decorator_list=[]) as main] if _can_be_inlined(main, others):
                    return [*others, *main.body]
    return statements


def _can_be_inlined(main: ast.FunctionDef, others: list[ast.stmt]) -> bool:
    shared = set(names.assigned(others))
    for node in (part for part in nodes_in(others) if isinstance(part, ast.FunctionDef | ast.Lambda)):
        shared |= outer_names(node)
    is_plain = not any(isinstance(p, ast.Return | ast.Yield | ast.Global | ast.Nonlocal) for p in ast.walk(main))
    return is_plain and not names.parameters(main) and not shared & {main.name, *names.local_names(main)}
