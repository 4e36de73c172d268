"""The function that plays one trial of a study, for a proof about every size.

It is read from the text alone, so it takes only the plainest shape: one loop whose results are averaged.
"""

from __future__ import annotations

import ast
from types import FunctionType

from chains._base.errors import ChainError
from chains._python import names
from chains._python.source import as_written, with_source
from chains._python.trees import code, compiled, leaves, rewritten
from chains._scripts.reach import changed_roots, outer_names
from chains._scripts.sites import Kind, site_of, sites_in

_SHAPE = (
    "a proof reads a study that sets its totals to 0 or [], has one loop `for ... in range(trials)` of independent "
    "trials, and gives just one total divided by `trials`, or a list's mean. Or give one game to `exactly`"
)


def one_trial(study: FunctionType) -> FunctionType:
    """Return a function with the study's parameters that plays one trial, and returns what the study averages."""
    node = as_written(study)
    body = [part for statement in names.body_of(node) for part in _as_loop(statement)]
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
    carried = names.read_first(turn) & {index, *names.assigned(turn), *changed_roots(turn)} - {"result_"}
    is_empty = total in first and ast.unparse(first[total]) in (("[]",) if is_list else ("0", "0.0"))
    is_read = total in names.mentioned(turn) or names.mentioned([trials]) & {*names.assigned(turn)}
    is_left = any(leaves(part, ways=ast.Break | ast.Continue) for part in turn)
    is_once = not is_list or len(sites) == len(appends) == 1
    if not (is_plain and is_empty and is_once) or carried or is_read or is_left:
        raise ChainError(_SHAPE)
    game = rewritten(node, lambda part: None)
    match turn[-1]:
        case ast.AugAssign(ast.Name("result_"), _, value) if len(sites) == 1:
            turn[-1] = code("return VALUE", value, VALUE=value)
        case ast.If(test, [ast.AugAssign(ast.Name("result_"), _, ast.Constant(1))], []) if len(sites) == 1:
            turn[-1] = code("return True if TEST else False", test, TEST=test)
        case _:
            turn = [code("result_ = 0", node), *turn, code("return result_", node)]
    game.body = [*(part for part in before if names.assigned([part]) != [total]), *_inlined(turn, study)]
    made = FunctionType(with_source(compiled(game, (), study.__code__.co_filename), game), study.__globals__)
    made.__defaults__, made.__kwdefaults__ = study.__defaults__, study.__kwdefaults__
    return made


def _as_loop(statement: ast.stmt) -> list[ast.stmt]:
    """Return a statement whose comprehension holds the trials as a plain loop, and what is done with its results."""
    found = [part for part in names.own_nodes([statement]) if isinstance(part, ast.ListComp | ast.GeneratorExp)]
    if not isinstance(statement, ast.Assign | ast.Return | ast.Expr) or not found or len(found[0].generators) > 1:
        return [statement]
    trials, is_named = found[0], isinstance(statement, ast.Assign) and statement.value is found[0]
    (turns,), name = trials.generators, ast.unparse(statement.targets[0]) if is_named else "results_"  # type: ignore[union-attr]
    is_counted = isinstance(trials.elt, ast.Constant) and f"sum({ast.unparse(trials)})" in ast.unparse(statement)
    if turns.ifs and not (is_counted and len(turns.ifs) == 1):
        return [statement]
    item = ast.IfExp(turns.ifs[0], trials.elt, ast.Constant(0)) if turns.ifs else trials.elt
    loop = code(f"for TURN in TURNS: {name}.append(ITEM)", statement, TURN=turns.target, TURNS=turns.iter, ITEM=item)
    rest = rewritten(statement, lambda part: ast.Name(name, ast.Load()) if type(part) is type(trials) else None)
    is_alone = is_named or len([part for part in found if part not in ast.walk(trials)]) == 0
    return [code(f"{name} = []", statement), loop, *([] if is_named else [rest])] if is_alone else [statement]


def _inlined(turn: list[ast.stmt], study: FunctionType) -> list[ast.stmt]:
    """Return the body of the function whose result is the trial's, since a proof reads loops only in one function."""
    match turn:
        case [ast.Return(ast.Call(ast.Name(name), given, []))] | [
            ast.Assign([ast.Name()], ast.Call(ast.Name(name), given, [])),
            ast.Return(ast.Name()),
        ] if len(turn) == 1 or names.assigned(turn) == [*names.mentioned(turn[1:])]:
            play, own = study.__globals__.get(name), {*names.local_names(as_written(study))}
        case _:
            return turn
    if type(play) is not FunctionType or play.__closure__ or play.__globals__ is not study.__globals__:
        return turn
    parameters, body = names.parameters(node := as_written(play)), names.body_of(node)
    if len(given) != len(parameters) or node.args.vararg or own & {name, *outer_names(node)}:
        return turn
    pairs = [(key, value) for key, value in zip(parameters, given, strict=True) if ast.unparse(value) != key]
    if {key for key, _ in pairs} & names.mentioned(given):
        return turn
    return [*(code(f"{key} = VALUE", value, VALUE=value) for key, value in pairs), *body]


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
                parts = [part.value if isinstance(part, ast.FormattedValue) else part for part in parts]
                given += [part for part in parts if not isinstance(part, ast.Constant)]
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
