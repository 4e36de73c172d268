"""The states in play, described by the fewest and plainest conditions."""

from collections.abc import Iterator, Sequence

import sympy
from sympy.logic.boolalg import Boolean

from analytic._certificates.views import SympyFacts
from analytic._proof_text.conditions import conjuncts, needed, size
from analytic._proof_text.notation import Notation
from analytic._proof_text.unevaluated import bracketed
from chains._documents.blocks import Line
from chains._documents.values import maths, prose

Bounds = dict[sympy.Symbol, tuple[sympy.Expr, sympy.Expr]]


def states_in_play(bounds: Bounds, notation: Notation) -> Iterator[Line]:
    """Yield the bounds, and what the invariant adds to them while the game goes on."""
    game, space = notation.game, notation.space
    limits = {x: sympy.Eq(x, low) if low == high else (low <= x) & (x <= high) for x, (low, high) in bounds.items()}
    named = {x: game.words.values[x.name] for x in game.variables if x.name in game.words.values}
    if space.playing.implies(sympy.false):
        return
    if not named:
        yield from _fewest([*limits.values(), space.invariant, ~space.until], notation)
        return
    for x in game.variables:
        if x not in named or bounds[x] != (0, len(named[x]) - 1):
            yield maths(game.worded(limits[x]))
    facts = space.parameters.for_all(*game.variables).also(*limits.values())
    for part in needed(facts, conjuncts(space.invariant & ~space.until)):
        x = next((x for x in named if part.has(x)), None)
        if x is None:
            yield maths(notation.plainly(facts, part))
            continue
        for code in range(len(named[x])):
            rest = notation.plainly(facts.also(sympy.Eq(x, code)), part.xreplace({x: sympy.Integer(code)}))
            if rest == sympy.false:
                yield maths(game.worded(sympy.Ne(x, code)))
            elif rest != sympy.true:
                yield prose("{} if {}", game.worded(rest), game.worded(sympy.Eq(x, code)))


def _fewest(conditions: Sequence[Boolean], notation: Notation) -> Iterator[Line]:
    """Yield the conditions that the others do not imply. The bounds on each variable come first, together."""
    variables, everywhere = notation.game.variables, notation.space.parameters.for_all(*notation.game.variables)
    parts = conjuncts(sympy.And(*conditions))
    for number, part in enumerate(parts):
        if isinstance(part, sympy.Ne):  # x != a and x <= a say that x < a
            stricter = (part.lhs < part.rhs, part.lhs > part.rhs)
            parts[number] = next((test for test in stricter if notation.space.playing.implies(test)), part)
    if flag := notation.shorthand.flag:
        parts = [part for part in (part.xreplace({flag: sympy.S.Zero}) for part in parts) if part != sympy.true]
    parts, provisos = needed(everywhere, parts), []
    for part in sorted(parts, key=size, reverse=True):
        others = [other for other in parts if other != part]
        if (only := _only_size(everywhere.also(*others, ~part), part, notation)) is not None:
            parts = others
            there = notation.plainly(everywhere.also(*others, only), part.xreplace({only.lhs: only.rhs}))
            provisos.append(prose("({} if {})", there, only))
    for x in variables:
        own = [p for p in parts if isinstance(p, sympy.Rel) and x in p.args and p.free_symbols & {*variables} == {x}]
        if own:
            parts, everywhere = [part for part in parts if part not in own], everywhere.also(*own)
            yield maths(own[0].reversed if not own[1:] and own[0].rhs == x else sympy.And(*own))
    for part in parts:
        is_kept = isinstance(part, sympy.Rel) and part.lhs.is_Add and part.rhs != 0
        plain = part if is_kept else notation.plainly(everywhere, part)
        yield bracketed(plain) if isinstance(plain, sympy.Or) else maths(plain)
    yield from provisos


def _only_size(facts: SympyFacts, part: Boolean, notation: Notation) -> sympy.Eq | None:
    """Return the one small value that the facts leave to a parameter in the part, if they do."""
    sizes = sorted(part.free_symbols & notation.space.parameters.integers, key=str)
    return next((sympy.Eq(n, value) for n in sizes for value in (1, 2, 3) if facts.implies(sympy.Eq(n, value))), None)
