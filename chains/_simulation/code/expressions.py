"""Compile expressions. Each call gets a block of its own, and what is left is code with no call in it."""

import ast
import collections
import math
import re
import statistics
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from operator import add, floordiv, mod, mul, sub, truediv

from chains._python import names
from chains._python.names import Definition
from chains._python.source import excerpt
from chains._simulation.code.builder import UNKNOWN, Builder
from chains._simulation.code.routine import BasicBlock
from chains._simulation.code.unseen_orders import Orders

OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.MatMult: "@",
    ast.Div: "/",
    ast.Pow: "**",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.BitOr: "|",
    ast.BitAnd: "&",
    ast.BitXor: "^",
    ast.USub: "-",
    ast.UAdd: "+",
    ast.Not: "not ",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
CHECKED = {
    ast.Add: "add",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.Mod: "remainder",
    ast.Pow: "power",
    ast.LShift: "shift",
}
"""These operators are carried out by the functions of `values.operators`."""
_PRINTED: dict[type, Callable[..., object]] = {
    ast.Div: truediv,
    ast.FloorDiv: floordiv,
    ast.Mod: mod,
    ast.Add: add,
    ast.Sub: sub,
    ast.Mult: mul,
    ast.Pow: pow,
}
SHOWING = (abs, float, format, int, len, repr, round, str)
_LOOKUPS = {
    ast.Eq: "equal",
    ast.NotEq: "unequal",
    ast.In: "within",
    ast.NotIn: "not within",
    ast.Is: "same",
    ast.IsNot: "not same",
}
EXHAUSTING = (
    *(sum, list, tuple, set, frozenset, dict, sorted, min, max),
    *(collections.Counter, collections.deque, math.prod, statistics.mean),
)
"""They read a generator to its end, so a list will do in its place."""


class ExpressionCompiler(Builder, ABC):
    orders: Orders

    @abstractmethod
    def function(self, node: Definition) -> str: ...

    @abstractmethod
    def collected(self, node: names.Comprehension) -> str: ...

    @abstractmethod
    def summed(self, node: ast.GeneratorExp | ast.ListComp) -> str: ...

    @abstractmethod
    def quantified(self, node: ast.GeneratorExp, sought: bool) -> str: ...

    def value(self, node: ast.expr) -> str:
        outer, self.line = self.line, getattr(node, "lineno", self.line)
        code = self._value(node)
        self.line = outer
        if node in self.orders.bags:
            return f"m.as_bag({code})"
        if node in self.orders.commuting:
            return f"m.commuting({code})"
        return f"m.listed({code}, {self.constant(self.orders.whole)})" if node in self.orders.listed else code

    def values(self, nodes: Sequence[ast.expr]) -> list[str]:
        """Compile operands in order, storing each one that a later one may change."""
        codes = []
        for position, node in enumerate(nodes):
            code = self.value(node.value if isinstance(node, ast.Starred) else node)
            later = [part for other in nodes[position + 1 :] for part in ast.walk(other)]
            if isinstance(node, ast.Starred):
                code = f"m.items({code})"
            if any(isinstance(part, ast.NamedExpr) for part in later):
                code = self.stored(code)
            elif any(isinstance(part, _NEEDS_BLOCKS) for part in later) or any(map(has_subscript, nodes[1:])):
                code = self.settled(code)
            codes.append(code)
        return codes

    def _listed(self, nodes: Sequence[ast.expr], codes: Sequence[str]) -> str:
        pairs = zip(nodes, codes, strict=False)
        return "".join(f"*{code}, " if isinstance(node, ast.Starred) else f"{code}, " for node, code in pairs)

    def _value(self, node: ast.expr) -> str:
        if (known := self.known(node)) is not UNKNOWN:
            return self.constant(known)
        match node:
            case ast.Constant(value):
                return self.literal(value)
            case ast.Name(name):
                return self.read(name) if name in self.slots else self.refuse(f"the name `{name}` is not defined")
            case ast.Attribute(owner, "__class__"):
                return f"m.call(type, ({self.value(owner)},), {{}})"
            case ast.Attribute(owner, name) if is_plain_attribute(name):
                return f"({self.value(owner)}).{name}"
            case ast.Subscript(owner, index):
                return "item_of({}, {})".format(*self.values([owner, index]))
            case ast.Slice(lower, upper, step):
                return "slice({}, {}, {})".format(*self.values([p or ast.Constant(None) for p in (lower, upper, step)]))
            case ast.Tuple(items):
                may_be_joint = len(items) > 1 and all(isinstance(item, ast.Name | ast.Call) for item in items)
                is_joint = may_be_joint and node not in self.unpacked and not self.outside.is_library
                return f"{'tuple_of' if is_joint else ''}({self._listed(items, self.values(items))})"
            case ast.List(items):
                return f"[{self._listed(items, self.values(items))}]"
            case ast.Set(items):
                return f"m.set_of({self._listed(items, self.values(items))})"
            case ast.Dict(keys, items):
                pairs = zip(keys, items, strict=True)
                codes = iter(self.values([part for pair in pairs for part in pair if part]))
                entries = [f"{next(codes)}: {next(codes)}" if key else f"**{next(codes)}" for key in keys]
                return f"{{{', '.join(entries)}}}"
            case ast.UnaryOp(ast.Invert(), operand):
                return f"invert({self.value(operand)})"
            case ast.UnaryOp(operator, operand):
                return f"({OPERATORS[type(operator)]}{self.value(operand)})"
            case ast.BinOp(left, operator, right):
                first, second = self.values([left, right])
                is_whole = isinstance(right, ast.Constant) and type(right.value) is int
                if type(operator) in CHECKED and not (is_whole and isinstance(operator, ast.Add | ast.Mod)):
                    return f"{CHECKED[type(operator)]}({first}, {second})"
                return f"({first} {OPERATORS[type(operator)]} {second})"
            case ast.Compare(left, [operator], [right]):
                return _compared(operator, *self.values([left, right]))
            case ast.Compare():
                return self._chained(node)
            case ast.BoolOp(operator, operands):
                return self._short_circuit(isinstance(operator, ast.And), operands)
            case ast.IfExp():
                return self._conditional(node)
            case ast.NamedExpr(ast.Name(name), value):
                self.write(name, code := self.stored(self.value(value)))
                return code
            case ast.JoinedStr(parts):
                return f"''.join([{self._listed(parts, self.values(parts))}])"
            case ast.FormattedValue(value, conversion, style):
                shown, form = self.values([value, style or ast.Constant("")])
                return f"m.formatted({shown}, {conversion}, {form})"
            case ast.Lambda():
                return self.function(node)
            case ast.GeneratorExp():
                return self._generator(node)
            case ast.ListComp() | ast.SetComp() | ast.DictComp():
                return self.collected(node)
            case ast.Call():
                return self._call(node)
        return self.unknown(node)

    def test(self, node: ast.expr, then: BasicBlock, otherwise: BasicBlock) -> None:
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                self.test(operand, otherwise, then)
            case ast.BoolOp(operator, [*firsts, last]):
                for operand in firsts:
                    rest = BasicBlock()
                    self.test(operand, *((rest, otherwise) if isinstance(operator, ast.And) else (then, rest)))
                    self.begin(rest)
                self.test(last, then, otherwise)
            case ast.Constant(value):
                self.go_to(then if value else otherwise)
            case _:
                self.line = node.lineno
                self.branch(self.value(node), then, otherwise)

    def _short_circuit(self, while_true: bool, operands: list[ast.expr]) -> str:
        result, end = self.slot(), BasicBlock()
        for operand in operands:
            self.emit(self.value(operand), result)
            if operand is not operands[-1]:
                self.only_if(f"v[{result}]" if while_true else f"not v[{result}]", end)
        self.continue_in(end)
        return f"v[{result}]"

    def _chained(self, node: ast.Compare) -> str:
        result, end, left = self.slot(), BasicBlock(), self.stored(self.value(node.left))
        for operator, operand in zip(node.ops, node.comparators, strict=True):
            right = self.stored(self.value(operand))
            self.emit(_compared(operator, left, right), result)
            if operand is not node.comparators[-1]:
                self.only_if(f"v[{result}]", end)
            left = right
        self.continue_in(end)
        return f"v[{result}]"

    def _conditional(self, node: ast.IfExp) -> str:
        result, then, otherwise, end = self.slot(), BasicBlock(), BasicBlock(), BasicBlock()
        self.test(node.test, then, otherwise)
        for block, operand in ((then, node.body), (otherwise, node.orelse)):
            self.begin(block)
            self.emit(self.value(operand), result)
            self.go_to(end)
        self.begin(end)
        return f"v[{result}]"

    def _generator(self, node: ast.GeneratorExp) -> str:
        """Compile a generator expression as Python does: as a function that is called with the first iterable."""
        first, (outer, *inner) = names.unused("_source", node), node.generators
        outer = ast.comprehension(outer.target, ast.Name(first, ast.Load()), outer.ifs, outer.is_async)
        body = names.as_loops([outer, *inner], ast.Expr(ast.Yield(node.elt)))
        if any(isinstance(part, ast.NamedExpr) for part in ast.walk(node)):
            return self.unknown(node)
        template = ast.parse(f"def generator({first}): pass").body[0]
        assert isinstance(template, ast.FunctionDef)
        template.body = [body]
        function = self.function(ast.fix_missing_locations(ast.copy_location(template, node)))
        return self.stored(f"{function}(m.sequence({self.value(node.generators[0].iter)}))")

    def consumes_at_once(self, node: ast.Call) -> bool:
        """Tell whether the call's first argument is a generator expression that can be compiled as a loop."""
        if not node.args or not isinstance(node.args[0], ast.GeneratorExp):
            return False
        if any(isinstance(part, ast.Call) for part in names.own_nodes([*node.args[1:], *node.keywords])):
            return False  # Python makes those calls before it reads the generator.
        if isinstance(node.func, ast.Attribute) and isinstance(node.func.value, ast.Constant):
            return node.func.attr == "join"
        return any(self.known(node.func) is function for function in (*EXHAUSTING, any, all))

    def _call(self, node: ast.Call) -> str:
        function, arguments = self.known(node.func), list(node.args)
        only = arguments[0] if len(arguments) == 1 and not node.keywords else None
        if function is print:
            self._printed(ast.List([*arguments, *(keyword.value for keyword in node.keywords)], ast.Load()))
            return "None"
        if function is len and only and not isinstance(only, ast.Starred):
            return f"length({self.value(only)})"
        if function is super and not arguments and self.slots:
            owner = self.value(ast.Name("__class__", ast.Load()))
            return f"super({owner}, {self.read(next(iter(self.slots)))})"
        if function is sum and isinstance(only, ast.GeneratorExp | ast.ListComp):
            return self.summed(only)
        if (function is any or function is all) and isinstance(only, ast.GeneratorExp):
            return self.quantified(only, function is any)
        if self.consumes_at_once(node) and isinstance(first := arguments[0], ast.GeneratorExp):
            arguments[0] = ast.copy_location(ast.ListComp(first.elt, first.generators), first)
        return self._invoked(node, arguments)

    def _printed(self, node: ast.expr) -> str:
        """Compile a part of what is printed. One whose error could be caught steers the game, and is worked out."""
        if not self._may_fail(node):
            return self._glanced_at(node)
        if self.handler:
            return self.stored(self.value(node))
        result, unwatched, end = self.slot(), BasicBlock(), BasicBlock()
        self.only_if("m.is_called_in_try()", unwatched)
        self.emit(self.value(node), result)
        self.go_to(end)
        self.begin(unwatched)
        self.emit(self._glanced_at(node), result)
        self.continue_in(end)
        return f"v[{result}]"

    def _may_fail(self, node: ast.expr) -> bool:
        """Tell whether an operation raises for some values, though they are of the right type."""
        match node:
            case ast.BinOp(op=operator):
                return isinstance(operator, ast.Div | ast.FloorDiv | ast.Mod | ast.Pow | ast.LShift | ast.RShift)
            case ast.Call(function):
                return any(self.known(function) is kind for kind in (int, float))
            case ast.FormattedValue(format_spec=style):
                return style is not None
        return isinstance(node, ast.Subscript)

    def _glanced_at(self, node: ast.expr) -> str:
        """Evaluate what is printed for its errors alone, so that printing a counter does not put it in the state."""

        def glanced(operation: Callable[..., object], parts: Sequence[ast.expr]) -> str:
            return self.stored(f"glance({', '.join([self.constant(operation), *map(self._printed, parts)])})")

        match node:
            case ast.Subscript(owner, index):
                is_place = isinstance(owner, ast.Name | ast.Attribute | ast.Subscript)
                whole = self.settled(self._printed(owner) if is_place else self.value(owner))
                return self.stored(f"glance_at({whole}, {self.value(index)})")
            case ast.Attribute(owner, name) if self.known(node) is UNKNOWN and is_plain_attribute(name):
                return self.stored(f"glance_in({self._printed(owner)}, {name!r})")
            case ast.BinOp(left, operator, right) if type(operator) in _PRINTED:
                is_text = isinstance(right, ast.Tuple) or isinstance(getattr(left, "value", None), str)
                divides = isinstance(operator, ast.Div | ast.FloorDiv | ast.Mod) and not is_text
                inverts = isinstance(operator, ast.Pow) and bool(re.fullmatch(r"-[1-9]\d*", ast.unparse(right)))
                first = self._divisor("1", left) if inverts else self._printed(left)
                second = self._divisor(first, right) if divides else self._printed(right)
                return self.stored(f"glance_by({self.constant(_PRINTED[type(operator)])}, {first}, {second})")
            case ast.Starred(items):
                self.emit(f"spread({self._printed(items)})")
                return "UNREAD"
            case ast.Call(ast.Attribute(text, "format"), args, []) if isinstance(getattr(text, "value", 0), str):
                return glanced(str.format, [text, *args])
            case ast.Call(function, args, []) if self._only_shows(function):
                return glanced(self.known(function), args)
            case ast.FormattedValue(value, -1, ast.JoinedStr() as style):
                return glanced(format, [value, style])
            case ast.JoinedStr(items):
                return glanced(lambda *texts: "".join(map(str, texts)), items)
            case ast.FormattedValue(value, -1, None):
                return self._printed(value)
            case ast.Tuple(items):
                return glanced(lambda *items: items, items)
            case ast.Call(function, args, keywords) if self._only_shows(function):
                parts = [*args, *(keyword.value for keyword in keywords)]
            case ast.FormattedValue() | ast.BinOp() | ast.UnaryOp() | ast.List():
                parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
            case ast.Compare(left, [operator], [right]) if not isinstance(operator, ast.In | ast.NotIn):
                parts = [left, right]
            case _:
                return self.stored(self.value(node))
        for part in parts:
            self._printed(part)
        return "UNREAD"

    def _divisor(self, top: str, node: ast.expr) -> str:
        """Evaluate a printed divisor factor by factor, since a product of counters would put them in the state."""
        match node:
            case ast.BinOp(left, ast.Mult() | ast.Div() as operator, right):
                parts = self._divisor(top, left), self._divisor(top, right)
                return self.stored(f"glance_by({self.constant(_PRINTED[type(operator)])}, {', '.join(parts)})")
            case ast.BinOp(left, ast.Pow(), ast.Constant(int(power))) if power:
                return self._divisor(top, left)
        self.emit(f"check_divisor({top}, {(value := self.stored(self.value(node)))})")
        return value

    def _only_shows(self, function: ast.expr) -> bool:
        if isinstance(function, ast.Attribute) and isinstance(function.value, ast.Constant):
            return function.attr == "format"
        return any(self.known(function) is harmless for harmless in SHOWING)

    def _invoked(self, node: ast.Call, arguments: list[ast.expr]) -> str:
        callee, method = node.func, ""
        if isinstance(callee, ast.Attribute) and self.known(callee) is UNKNOWN and is_plain_attribute(callee.attr):
            method, callee = f".{callee.attr}", callee.value
        parts = [callee, *arguments, *(keyword.value for keyword in node.keywords)]
        pairs = zip(parts, self.values(parts), strict=True)
        owner, *codes = [code if _is_literal(part) else self.settled(code) for part, code in pairs]
        if node in self.orders.ranked:
            self.emit(f"m.check_ranked({owner}, {codes[0]}, {self.constant(self.orders.ranked[node])})")
        named = zip(node.keywords, codes[len(arguments) :], strict=True)
        keywords = [f"{self.constant(key.arg)}: {code}" if key.arg else f"**{code}" for key, code in named]
        block = self.continue_in(BasicBlock(call_text=excerpt(node)))
        self.emit(f"v[1] = {block.number}")
        if self.outside.is_draw(self.known(node.func)):  # a short cut for what `m.call` would do
            self.emit("if m.has_drawn and v is m.resumed: return PAUSED")
        result = self.stored(
            f"m.call(({owner}){method}, ({self._listed(arguments, codes)}), {{{', '.join(keywords)}}})"
        )
        self.continue_in(BasicBlock())
        return result


_NEEDS_BLOCKS = ast.Call | ast.BoolOp | ast.IfExp | ast.Compare | names.Comprehension


def has_subscript(node: ast.expr) -> bool:
    """Tell whether this may turn a container into a column, which only the slots of a frame would then hold."""
    return any(isinstance(part, ast.Subscript) for part in ast.walk(node))


def _compared(operator: ast.cmpop, left: str, right: str) -> str:
    if type(operator) in _LOOKUPS:
        return f"({_LOOKUPS[type(operator)]}({left}, {right}))"
    return f"({left} {OPERATORS[type(operator)]} {right})"


def is_plain_attribute(name: str) -> bool:
    """Tell whether an attribute neither reaches into the interpreter's own objects nor is renamed by Python."""
    return not name.startswith("__") or name in ("__init__", "__name__", "__class__")


def _is_literal(node: ast.expr) -> bool:
    return all(
        isinstance(part, ast.Constant | ast.List | ast.Tuple | ast.UnaryOp | ast.USub | ast.Load)
        for part in ast.walk(node)
    )
