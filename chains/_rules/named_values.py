"""Variables whose values are names, such as ball = "A". In the trees each name is a number, its place in a list."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import sympy

from chains._base.errors import ChainError, unknown_name
from chains._expressions.meaning import evaluator
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import And, Compare, Expr, If, Name, Number, all_of, any_of, fresh_name, is_condition

Values = tuple[str, ...]

_QUOTED = r"""'([^']+)'|"([^"]+)\""""
_WORD = r"[^\W\d_]\w*"
_BRANCH = re.compile(rf"(?:^|\belse\b)[\s(]*(?:{_QUOTED}|({_WORD}))[\s)]*(?=$|\bif\b)")
_PHRASE = re.compile(rf"(?!.*\b(?:if|else|mod|choose)\b){_WORD}(?: \w+)*")


class MisusedName(ChainError):
    """A named value stands where a number is needed, or the other way about."""


class Word(sympy.Symbol):
    """A named value on display. sympy sorts it after a variable, and so writes sky == rain."""

    __slots__ = ()


def _quoted(word: str) -> Name:
    return Name(f"'{word}'")


def words_in(text: Any, names: Collection[str]) -> list[str]:
    """Return the names that this text gives as the value of a variable, alone or as the branches of an `if`."""
    if not isinstance(text, str):
        return []
    if _PHRASE.fullmatch(text) and not set(text.split()) <= set(names):
        return [text]
    return [single or double or bare for single, double, bare in _BRANCH.findall(text) if bare not in names]


@dataclass(frozen=True)
class NamedValues:
    """The named values of each variable that has them. Variables that share a value share the whole list."""

    values: Mapping[str, Values] = field(default_factory=dict)

    @classmethod
    def of(cls, found: Mapping[str, Iterable[str]]) -> NamedValues:
        values: dict[str, Values] = {}
        for variable, words in found.items():
            own = tuple(words)
            kin = [other for other, theirs in values.items() if not set(own).isdisjoint(theirs)]
            shared = tuple(dict.fromkeys([*(word for other in kin for word in values[other]), *own]))
            values |= dict.fromkeys([*kin, variable], shared)
        return cls(values)

    def coded(
        self, read: Callable[[Any, list[str]], Expr], given: Any, names: Collection[str], variable: str = ""
    ) -> Expr:
        """Read a number, a condition, or a value for the `variable`, with numbers in place of named values.

        A name needs quotes only if it could be mistaken.
        """
        if not self.values:
            return read(given, list(names))
        expected, every = self.values.get(variable), [word for words in self.values.values() for word in words]
        if expected and given in expected and given not in names:
            return Number(expected.index(given))
        spelt = {word: word for word in every if re.fullmatch(_WORD, word) and word not in names}

        def unquoted(match: re.Match[str]) -> str:
            if (word := match[1] or match[2]) not in every:
                raise unknown_name("value", word, every)
            spelt[name := fresh_name("value", {*names, *spelt})] = word
            return f" {name} "

        text = re.sub(_QUOTED, unquoted, given) if isinstance(given, str) else given
        try:
            expr = read(text, [*names, *spelt])
        except ChainError as error:
            if not expected or not isinstance(given, str):
                raise
            raise ChainError(
                f"{str(error).rstrip('.')}. A name with signs in it needs quotes, as in \"'1-0'\""
            ) from None
        return self._numbered(expr, expected, spelt)

    def _numbered(self, expr: Expr, expected: Values | None, spelt: Mapping[str, str]) -> Expr:
        match expr:
            case Name(name) if name in spelt and expected and spelt[name] in expected:
                return Number(expected.index(spelt[name]))
            case Name(name) if name in self.values and self.values[name] == expected:
                return expr
            case If(condition, then, otherwise):
                branches = (self._numbered(branch, expected, spelt) for branch in (then, otherwise))
                return If(self._numbered(condition, None, spelt), *branches)
            case _ if expected:
                raise MisusedName(f"one of the named values {', '.join(expected)} is expected")
            case Name(name) if name in spelt or name in self.values:
                raise MisusedName(
                    f"{spelt.get(name, name)} stands for a name and not a number, so compare it with == or != only"
                )
            case Compare("==" | "!="):
                expected = self._kind(expr.left, spelt) or self._kind(expr.right, spelt)
        return expr.mapped(lambda part: self._numbered(part, expected, spelt))

    def _kind(self, expr: Expr, spelt: Mapping[str, str]) -> Values | None:
        if isinstance(expr, If):
            return self._kind(expr.then, spelt) or self._kind(expr.otherwise, spelt)
        if isinstance(expr, Name) and expr.name in spelt:
            return next(words for words in self.values.values() if spelt[expr.name] in words)
        return self.values.get(expr.name) if isinstance(expr, Name) else None

    def worded(self, expr: Expr, variable: str = "") -> Expr:
        """Return the expression with quoted names for the numbers. Arithmetic on such a variable becomes cases."""
        return self._worded(expr, self.values.get(variable))

    def shown(self, expr: Expr, variable: str = "") -> Any:
        """Return the expression in sympy, with named values, unquoted, in place of their numbers."""
        quoted = as_sympy(self.worded(expr, variable))
        return quoted.xreplace({s: Word(s.name[1:-1]) for s in quoted.free_symbols if s.name.startswith("'")})

    def _worded(self, expr: Expr, expected: Values | None) -> Expr:
        match expr:
            case Number(int(code)) if expected and 0 <= code < len(expected):
                return _quoted(expected[code])
            case Name() if expected:
                return expr
            case If(condition, then, otherwise):
                branches = (self._worded(branch, expected) for branch in (then, otherwise))
                return If(self._worded(condition, None), *branches)
            case Compare("==" | "!=", left, right) if kind := self._kind(left, {}) or self._kind(right, {}):
                if all(_is_value(side, kind, self.values) for side in (left, right)):
                    return expr.mapped(lambda side: self._worded(side, kind))
            case And(parts) if ordered := [part for part in parts if self._is_ordering(part)]:
                rest = [self._worded(part, None) for part in parts if part not in ordered]
                for name in sorted({name for part in ordered for name in part.names}):
                    rest.append(self._by_cases(all_of(part for part in ordered if name in part.names), name))
                return all_of(rest)
        if (isinstance(expr, Compare) or not is_condition(expr)) and (used := self._calculated_with(expr)):
            return self._by_cases(expr, used)
        return expr.mapped(lambda part: self._worded(part, None))

    def _is_ordering(self, expr: Expr) -> bool:
        bound = isinstance(expr, Compare) and expr.relation not in ("==", "!=")
        return bound and len(expr.names) == 1 and expr.names <= self.values.keys()

    def _calculated_with(self, expr: Expr) -> str | None:
        """Return a variable that is used as a number here, outside any condition within."""
        if isinstance(expr, Name):
            return expr.name if expr.name in self.values else None
        return next(filter(None, (self._calculated_with(part) for part in expr.parts if not is_condition(part))), None)

    def _by_cases(self, expr: Expr, name: str) -> Expr:
        cases = [
            (Name(name).equals(_quoted(word)), expr.substituted({name: Number(code)}))
            for code, word in enumerate(self.values[name])
        ]
        if is_condition(expr) and expr.names == {name}:
            return any_of(case for case, holds in cases if evaluator(holds)({}))
        if is_condition(expr):
            return any_of(case & self._worded(holds, None) for case, holds in cases)
        result = self._worded(cases.pop()[1], None)
        for case, value in reversed(cases):
            result = If(case, self._worded(value, None), result)
        return result


def _is_value(expr: Expr, kind: Values, variables: Mapping[str, Values]) -> bool:
    if isinstance(expr, If):
        return _is_value(expr.then, kind, variables) and _is_value(expr.otherwise, kind, variables)
    if isinstance(expr, Number):
        return expr.value in range(len(kind))
    return isinstance(expr, Name) and variables.get(expr.name) == kind
