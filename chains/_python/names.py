"""Which names a piece of code binds, reads and adds to."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence

Definition = ast.FunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def body_of(node: Definition) -> list[ast.stmt]:
    if isinstance(node, ast.Lambda):
        return [ast.copy_location(ast.Return(node.body), node.body)]
    return node.body


def parameters(node: Definition) -> list[str]:
    given = node.args
    return [a.arg for a in (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg) if a]


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yield every node but those of nested functions and the targets of comprehensions, which have their own scopes."""
    for node in nodes:
        yield node
        if isinstance(node, Definition):
            yield from own_nodes([node.args])
        elif isinstance(node, ast.comprehension):
            yield from own_nodes([node.iter, *node.ifs])
        elif not isinstance(node, ast.ClassDef):
            yield from own_nodes(ast.iter_child_nodes(node))


def assigned(nodes: Iterable[ast.AST]) -> list[str]:
    names = []
    for node in own_nodes(nodes):
        match node:
            case ast.Name(name, ast.Store() | ast.Del()) | ast.FunctionDef(name) | ast.ClassDef(name):
                names.append(name)
            case ast.alias(name, alias):
                names.append(alias or name.partition(".")[0])
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                names.append(name)
    return list(dict.fromkeys(names))


def declared(node: Definition, kind: type[ast.Global | ast.Nonlocal]) -> set[str]:
    return {name for part in own_nodes(body_of(node)) if isinstance(part, kind) for name in part.names}


def local_names(node: Definition) -> list[str]:
    outer = declared(node, ast.Global) | declared(node, ast.Nonlocal)
    return [name for name in dict.fromkeys([*parameters(node), *assigned(body_of(node))]) if name not in outer]


def mentioned(nodes: Iterable[ast.AST]) -> set[str]:
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}


def unused(name: str, node: ast.AST) -> str:
    """Return a name like this one that the code does not mention."""
    taken = mentioned([node])
    while name in taken:
        name += "_"
    return name


def free_names(node: Definition) -> set[str]:
    """Return every name that the function may take from an enclosing one."""
    return mentioned(body_of(node)) - set(local_names(node)) - declared(node, ast.Global)


def captured(function: Definition) -> set[str]:
    """Return the names that the functions within this one may take from it."""
    return set().union(*(free_names(node) for node in own_nodes(body_of(function)) if isinstance(node, Definition)))


def read_after(function: Definition, loop: ast.For) -> set[str]:
    """Return the names that may be read with a value that the loop has left in them."""

    def in_block(statements: Sequence[ast.stmt], renewed: set[str]) -> set[str]:
        found: set[str] = set()
        for statement in statements:
            if loop in ast.walk(statement):
                renewed = set()
            found |= read(statement) - renewed
            if isinstance(statement, ast.Assign):
                renewed = renewed | {target.id for target in statement.targets if isinstance(target, ast.Name)}
        return found

    def read(node: ast.AST) -> set[str]:
        match node:
            case ast.Name(name, ast.Load()) | ast.AugAssign(ast.Name(name)):
                return {name}.union(*map(read, ast.iter_child_nodes(node)))
            case ast.For(target, source, body, orelse):
                within = set() if node is loop else in_block(body, set(assigned([target])))
                return within | read(target) | read(source) | in_block(orelse, set())
            case ast.While(test, body, orelse) | ast.If(test, body, orelse):
                return read(test) | in_block(body, set()) | in_block(orelse, set())
        found = set().union(*map(read, ast.iter_child_nodes(node)))
        if isinstance(node, Comprehension):
            return found.difference(assigned(part.target for part in node.generators)) | read(node.generators[0].iter)
        return found

    return in_block(body_of(function), set()) | captured(function)


def read_first(body: Sequence[ast.AST], through: Callable[[str], Definition | None] = lambda name: None) -> set[str]:
    """Return the variables that the statements may read before they set them.

    `through` gives the function that a name stands for, if that shares the variables.
    """
    live: set[str] = set()
    active: set[str] = set()

    def run(nodes: Iterable[ast.AST], known: set[str], hidden: frozenset[str]) -> set[str]:
        for node in nodes:
            known = step(node, known, hidden)
        return known

    def enter(name: str, known: set[str]) -> set[str]:
        if name in active or (function := through(name)) is None:
            return known
        active.add(name)
        body, hidden = body_of(function), frozenset(local_names(function))
        run(body, known, hidden)
        leaving = (k for k, one in enumerate(body) if any(isinstance(p, ast.Return) for p in ast.walk(one)))
        known = run(body[: next(leaving, len(body))], known, hidden)
        active.remove(name)
        return known

    def step(node: ast.AST, known: set[str], hidden: frozenset[str]) -> set[str]:
        match node:
            case ast.Name(name) if name in hidden:
                return known
            case ast.Name(name, ast.Store()):
                return known | {name}
            case ast.Name(name):
                live.update({name} - known)
                enter(name, known)
                return known
            case ast.Call(ast.Name(name), args, keywords) if name not in hidden and through(name):
                return enter(name, run([*args, *keywords], known, hidden))
            case ast.Assign(targets, value):
                return run([value, *targets], known, hidden)
            case ast.NamedExpr(target, value) | ast.AnnAssign(target, _, ast.expr() as value):
                return run([value, target], known, hidden)
            case ast.AugAssign(ast.Name(name), _, value):
                return run([ast.Name(name, ast.Load()), value], known, hidden)
            case ast.If(test, first, second):
                known = step(test, known, hidden)
                return run(first, known, hidden) & run(second, known, hidden)
            case ast.For(target, source, inner, orelse):
                known = step(source, known, hidden)
                run([target, *inner], known, hidden), run(orelse, known, hidden)
                return known
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                step(node.generators[0].iter, known, hidden)
                own = hidden.union(assigned(loop.target for loop in node.generators))
                run(ast.iter_child_nodes(node), known, own)
                return known
            case ast.FunctionDef() | ast.Lambda():
                run([node.args, *body_of(node)], known, hidden.union(local_names(node)))
                return known | {getattr(node, "name", "")}
            case ast.While(test, inner, orelse):
                known = step(test, known, hidden)
                run(inner, known, hidden), run(orelse, known, hidden)
                return known
            case ast.Try() | ast.Match() | ast.BoolOp() | ast.IfExp():
                for child in ast.iter_child_nodes(node):
                    step(child, known, hidden)
                return known
        return run(ast.iter_child_nodes(node), known, hidden)

    run(body, set(), frozenset())
    return live


def is_generator(node: Definition) -> bool:
    return any(isinstance(part, ast.Yield | ast.YieldFrom) for part in own_nodes(body_of(node)))


def as_loops(generators: Sequence[ast.comprehension], body: ast.stmt) -> ast.stmt:
    """Return the loops and tests that the clauses of a comprehension stand for, around a statement."""
    for loop in reversed(generators):
        for condition in reversed(loop.ifs):
            body = ast.If(condition, [body], [])
        body = ast.For(loop.target, loop.iter, [body], [])
    return body


def added_to(nodes: Iterable[ast.AST]) -> Iterator[ast.expr]:
    """Yield the targets of `x += ...`, `x = x + ...` and `x.append(...)`, which may be counters or histories."""
    for node in (part for top in nodes for part in ast.walk(top)):
        match node:
            case ast.AugAssign(target, ast.Add() | ast.Sub()) | ast.Call(ast.Attribute(target, "append" | "extend")):
                yield target
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                yield from (target for target, value in zip(targets, values, strict=False) if _adds(target, value))
            case ast.Assign([target], value) if _adds(target, value):
                yield target


def _adds(target: ast.expr, value: ast.expr) -> bool:
    match value:
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            return any(ast.unparse(side) == ast.unparse(target) or _adds(target, side) for side in (left, right))
        case ast.Call(ast.Attribute(owner, "get")) if isinstance(target, ast.Subscript):
            return ast.unparse(owner) == ast.unparse(target.value)
        case ast.IfExp(_, first, second):
            return _adds(target, first) or _adds(target, second)
    return False
