"""A tree as plain text, which the grammar reads back with the same meaning."""

from flint import fmpz

from chains._expressions import tree
from chains._expressions.tree import Expr

_CHOICE, _OR, _AND, _COMPARISON, _SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(9)


def text_of(expr: Expr) -> str:
    """Spell a tree as plain text.

    >>> n = tree.Name("n")
    >>> text_of((n - (n - 1)) * tree.call("mod", n, 2) / 2**64 >= 0)
    '(n - (n - 1))*(n % 2)/18446744073709551616 >= 0'
    """
    return _spelled(expr)[0]


def _at(level: int, expr: Expr) -> str:
    text, binding = _spelled(expr)
    return text if binding >= level else f"({text})"


def _spelled(expr: Expr) -> tuple[str, int]:
    """Return the text of a tree, and how tightly it binds."""
    match expr:
        case tree.Number(value) if isinstance(value, int):
            return str(fmpz(value)), _ATOM if value >= 0 else _SIGNED
        case tree.Number(value):
            return str(value), _PRODUCT
        case tree.Name(name):
            return name, _ATOM
        case tree.Truth(holds):
            return "true" if holds else "false", _ATOM
        case tree.Add((first, *rest)):
            return " ".join([_at(_SUM, first), *map(_signed, rest)]), _SUM
        case tree.Neg(operand):
            return f"-{_at(_POWER, operand)}", _SIGNED
        case tree.Mul((first, *rest)):
            return "*".join([_at(_PRODUCT, first), *(_at(_POWER, factor) for factor in rest)]), _PRODUCT
        case tree.Div(top, bottom):
            return f"{_at(_PRODUCT, top)}/{_at(_POWER, bottom)}", _PRODUCT
        case tree.Pow(base, exponent):
            return f"{_at(_ATOM, base)}^{_at(_ATOM, exponent)}", _POWER
        case tree.Call("mod", (a, b)):
            return f"({_at(_PRODUCT, a)} % {_at(_POWER, b)})", _ATOM
        case tree.Call(function, ()):
            return function, _ATOM
        case tree.Call(function, arguments):
            return f"{function}({', '.join(map(text_of, arguments))})", _ATOM
        case tree.If(condition, then, otherwise):
            return f"{_at(_OR, then)} if {text_of(condition)} else {text_of(otherwise)}", _CHOICE
        case tree.Sum(term, index, low, high):
            return f"sum({text_of(term)}, {index}, {_at(_SUM, low)}, {_at(_SUM, high)})", _ATOM
        case tree.Compare(relation, left, right):
            return f"{_at(_SUM, left)} {relation} {_at(_SUM, right)}", _COMPARISON
        case tree.Not(condition):
            return f"not {_at(_ATOM, condition)}", _COMPARISON
        case tree.And((tree.Compare(_, _, middle) as first, tree.Compare(relation, left, right))) if left == middle:
            return f"{text_of(first)} {relation} {_at(_SUM, right)}", _COMPARISON
        case tree.And(conditions):
            return " and ".join(_at(_AND, part) for part in conditions), _AND
        case tree.Or(conditions):
            return " or ".join(_at(_OR, part) for part in conditions), _OR
    raise TypeError(f"{expr!r} is not an expression")


def _signed(term: Expr) -> str:
    if isinstance(term, tree.Neg):
        return f"- {_at(_PRODUCT, term.operand)}"
    text = _at(_PRODUCT, term)
    return f"- {text[1:]}" if text.startswith("-") else f"+ {text}"
