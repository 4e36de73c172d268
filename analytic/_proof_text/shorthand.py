"""The letters that a page writes for variables that are words, and for a ratio that it raises to many powers."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import sympy

from analytic._checker.check import Derivation
from analytic._proof_text.simplify import cancels
from chains._display.rules import State
from chains._documents.blocks import Line, Math, joined
from chains._documents.formulas import formula_latex
from chains._documents.shorthand import shorthand
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy
from chains._rules.named_values import Word
from chains._rules.view import SympyMove, SympyRules

_FALLBACK = "xyzwsc"


@dataclass(frozen=True)
class Shorthand:
    """A shorthand has `letters` for words, and in `ratio` a letter and its value, if there is such a ratio.

    The `flag` is a variable that says only whether the game is over. A state is printed without it, or as "end".
    """

    letters: Mapping[sympy.Symbol, sympy.Symbol]
    ratio: tuple[sympy.Symbol, sympy.Expr] | None
    variables: tuple[sympy.Symbol, ...] = ()
    flag: sympy.Symbol | None = None

    @property
    def names(self) -> set[str]:
        return {letter.name for letter in (*self.letters.values(), *(self.ratio or ())[:1])}

    def shows(self, condition: sympy.Basic) -> bool:
        """Tell whether a condition on a state in play tells the reader anything."""
        return condition != sympy.true and condition.free_symbols != {self.flag}

    def ends(self, move: SympyMove) -> bool:
        """Tell whether the move is printed as one to "end"."""
        return self.flag is not None and move.to[self.flag] == 1

    def in_letters(self, part: Any) -> Any:
        if (
            self.flag
            and (isinstance(part, State) or getattr(part, "of_state", False))
            and len(part.args) == len(self.variables)
        ):
            place = self.variables.index(self.flag)
            rest = part.args[:place] + part.args[place + 1 :]
            return part.func(*([Word("end")] if part.args[place] == 1 else rest))
        return self.letters.get(part, part) if type(part) is sympy.Symbol else part

    def in_full(self, part: Any) -> Any:
        """Return a part of a formula with letters for its words, and for the ratio too."""
        if self.ratio and isinstance(part, sympy.Pow) and _is_ratio(part):
            letter, value = self.ratio
            for sign in (1, -1):
                if cancels(part.base - value**sign):
                    return letter ** (sign * part.exp)
        if (
            self.ratio
            and isinstance(part, sympy.Mul)
            and part.is_rational_function()
            and part.free_symbols == self.ratio[1].free_symbols
            and (sign := sympy.cancel(part / self.ratio[1])) in (1, -1)
        ):
            return sign * self.ratio[0]
        return self.ratio[0] if self.ratio and part == self.ratio[1] else self.in_letters(part)

    def in_line(self, line: Line) -> Line:
        """Put letters in text that has been set already."""
        if isinstance(line, tuple):
            return tuple(map(self.in_line, line))
        if not isinstance(line, Math):
            return line
        for word, letter in self.letters.items():
            with shorthand(lambda part: part):
                latex = line.latex.replace(formula_latex(word), f" {letter} ").strip()
            line = Math(latex, re.sub(rf"\b{re.escape(word.name)}\b", letter.name, line.text))
        return line

    def legend(self, game: SympyRules, description: str) -> Line:
        """Return the clause that explains the letters, but for those that the description does."""
        meanings = [
            prose("{} stands for “{}”", letter, word.name)
            for word, letter in self.letters.items()
            if word in game.variables and f"`{word.name}`" not in description
        ]
        return prose(", where {}", joined(meanings, last=" and ")) if meanings else ()


def shorthand_for(
    game: SympyRules, solutions: Iterable[sympy.Expr], taken: Collection[str], flag: sympy.Symbol | None
) -> Shorthand:
    """Choose the letters. Parameters keep their names, and so do variables whose values are names."""
    letters: dict[sympy.Symbol, sympy.Symbol] = {}
    for word in dict.fromkeys([*game.variables, *(index for move in game.moves for index, _, _ in move.ranges)]):
        if word != flag and "mathit" in formula_latex(word) and word.name not in game.words.values:
            shifts = {sympy.expand(move.to[word] - word) for move in game.moves} if word in game.variables else set()
            timely = "t" * (shifts == {1}) + "mt" * (shifts == {-1} and word == game.variables[-1] and bool(game.notes))
            initials = [
                *timely,
                *"jki" * (word not in game.variables),
                word.name[0].lower(),
                word.name[0].upper(),
                *_FALLBACK,
            ]
            free = (sympy.Symbol(c) for c in initials if c.isascii() and c.isalpha() and c not in (*taken, *"loOI"))
            if letter := next((letter for letter in free if letter not in letters.values()), None):
                letters[word] = letter
    powers = {power for value in solutions for power in value.atoms(sympy.Pow) if _is_ratio(power)}
    bases = sorted({power.base for power in powers if game.reals >= power.base.free_symbols}, key=str)
    is_free = not {"rho", "ρ"} & {*taken}
    return Shorthand(letters, (sympy.Symbol("rho"), bases[0]) if bases and is_free else None, game.variables, flag)


def flag_of(game: SympyRules, derivation: Derivation) -> sympy.Symbol | None:
    """Return the variable that is 0 in play and 1 at the end, if nothing that the page says depends on it."""
    problem, certificate = derivation.solution.problem, derivation.certificate
    flag = next((x for x in game.variables if game.until == sympy.Eq(x, 1) and game.start[x] == 0), None)
    if flag is None or not game.variables[1:] or game.words.values:
        return None
    if (
        problem.event is not None
        or problem.given is not None
        or any(m.to[flag] not in (0, 1, flag) for m in game.moves)
    ):
        return None
    said = [as_sympy(tree) for tree in (*certificate.values, certificate.visits) if tree is not None]
    for move in game.moves:
        said += [
            move.when,
            move.probability,
            *(value for x, value in move.to.items() if x != flag),
            *move.costs.values(),
            *sum(move.ranges, ()),
        ]
    return None if any(part.has(flag) for part in said) else flag


def _is_ratio(power: sympy.Pow) -> bool:
    """Tell whether a varying power has a fraction with a sum in it as its base."""
    base = power.base
    is_fraction = base.is_rational_function() and any(part.exp.is_negative for part in base.atoms(sympy.Pow))
    return bool(not power.exp.is_number and is_fraction and base.has(sympy.Add))
