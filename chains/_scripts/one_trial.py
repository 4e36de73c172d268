"""The function that plays one trial of a study, for a proof about every size.

It is read from the text alone, so it takes only the plainest shape: one loop whose results are averaged.
"""

from __future__ import annotations

import ast
from types import FunctionType

from chains._base.errors import ChainError
from chains._python import names
from chains._python.source import as_written, with_source
from chains._scripts.copies import compiled
from chains._scripts.reach import changed_roots, code, read_first, rewritten
from chains._scripts.roles import leaves
from chains._scripts.sites import Kind, site_of, sites_in

_SHAPE = (
    "a proof reads a study that sets its totals to 0 or [], has one loop `for ... in range(trials)` of independent "
    "trials, and gives just one total divided by `trials`, or a list's mean. Or give one game to `exactly`"
)


def one_trial(study: FunctionType) -> FunctionType:
    """Return a function with the study's parameters that plays one trial, and returns what the study averages."""
    node = as_written(study)
    body = names.body_of(node)
    loops = [k for k, part in enumerate(body) if isinstance(part, ast.For)]
    match body[loops[0]] if len(loops) == 1 and not study.__closure__ else None:
        case ast.For(ast.Name(index), ast.Call(ast.Name("range"), [ast.Name() | ast.Constant() as trials]), turn, []):
            before, after = body[: loops[0]], body[loops[0] + 1 :]
        case _:
            raise ChainError(_SHAPE)
    total, is_list = _averaged(_given(after), ast.unparse(trials))
    first = {name: part.value for part in before if isinstance(part, ast.Assign) for name in names.assigned([part])}
    is_plain = all(isinstance(part, ast.Assign | ast.Expr) and not _calls(part) for part in before)
    sites = [site for part in turn for site in sites_in(part) if site.root == total]
    appends = [part for part in turn if (site := site_of(part)) and site.root == total and not site.is_spread]

    def added(part: ast.AST) -> ast.AST | None:
        site = site_of(part)
        is_ours = site and site.root == total and not site.keys and site.kind is (Kind.APPEND if is_list else Kind.ADD)
        return code("result_ += VALUE", part, VALUE=site.value) if site and is_ours else None

    turn = [rewritten(part, added) for part in turn]
    carried = read_first(turn, lambda name: None) & {index, *names.assigned(turn), *changed_roots(turn)} - {"result_"}
    is_empty = total in first and ast.unparse(first[total]) in (("[]",) if is_list else ("0", "0.0"))
    is_read = total in names.mentioned(turn) or names.mentioned([trials]) & {*names.assigned(turn)}
    is_left = any(leaves(part, ways=ast.Break | ast.Continue) for part in turn)
    if (
        not (is_plain and is_empty)
        or carried
        or is_read
        or is_left
        or (is_list and not len(sites) == len(appends) == 1)
    ):
        raise ChainError(_SHAPE)
    game = rewritten(node, lambda part: None)
    match turn[-1]:
        case ast.AugAssign(ast.Name("result_"), _, value) if len(sites) == 1:
            turn[-1] = code("return VALUE", value, VALUE=value)
        case ast.If(test, [ast.AugAssign(ast.Name("result_"), _, ast.Constant(1))], []) if len(sites) == 1:
            turn[-1] = code("return True if TEST else False", test, TEST=test)
        case _:
            turn = [code("result_ = 0", node), *turn, code("return result_", node)]
    game.body = [*(part for part in before if names.assigned([part]) != [total]), *turn]
    made = FunctionType(with_source(compiled(game, (), study.__code__.co_filename), game), study.__globals__)
    made.__defaults__, made.__kwdefaults__ = study.__defaults__, study.__kwdefaults__
    return made


def _calls(node: ast.AST) -> bool:
    return any(isinstance(part, ast.Call) for part in ast.walk(node))


def _given(after: list[ast.stmt]) -> ast.expr:
    """Return the one expression that the statements after the loop print or return."""
    known: dict[str, ast.expr] = {}
    given = []
    for node in after:
        match rewritten(
            node,
            lambda part: known.get(part.id) if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load) else None,
        ):
            case ast.Assign([ast.Name(name)], value):
                known[name] = value
            case ast.Return(ast.expr() as value):
                given.append(value)
            case ast.Expr(ast.Call(ast.Name("print"), values)):
                parts = [part for value in values for part in getattr(value, "values", [value])]
                given += [
                    p.value if isinstance(p, ast.FormattedValue) else p
                    for p in parts
                    if not isinstance(p, ast.Constant)
                ]
            case _:
                raise ChainError(_SHAPE)
    if len({ast.unparse(value) for value in given}) != 1:
        raise ChainError(_SHAPE)
    return given[0]


def _bare(node: ast.expr) -> ast.expr:
    match node:
        case ast.Call(ast.Name("float" | "round"), [inner, *_]):
            return _bare(inner)
    return node


def _averaged(node: ast.expr, trials: str) -> tuple[str, bool]:
    """Return the variable that is averaged, and whether it is a list."""
    match _bare(node):
        case ast.Call(ast.Attribute(ast.Name("np" | "numpy" | "statistics"), "mean"), [ast.Name(name)], []):
            return name, True
        case ast.BinOp(top, ast.Div(), bottom):
            match _bare(top), ast.unparse(_bare(bottom)):
                case ast.Name(name), count if count == trials:
                    return name, False
                case ast.Call(ast.Name("sum"), [ast.Name(name)]), count if count in (trials, f"len({name})"):
                    return name, True
    raise ChainError(_SHAPE)
