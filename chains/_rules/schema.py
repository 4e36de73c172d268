"""The parts of a set of rules, read and checked from the keys that a user wrote."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy

from chains._base.errors import ChainError, place, placed, refuse_unknown, unknown_name
from chains._documents.formulas import formula_text
from chains._documents.names import quoted
from chains._expressions.parser import range_trees
from chains._expressions.reading import read_condition_tree, read_number_tree, require_rational
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tokens import tokenize
from chains._expressions.tree import TRUE, Add, Expr, Name, all_of
from chains._rules.named_values import MisusedName, NamedValues, words_in
from chains._rules.symbolic import OTHERWISE, Move, SymbolicRules
from chains._rules.written import Written

FORMAT, LATEST_FORMAT = 1, 2
"""The second adds weights, "otherwise" and named values, and is written only for rules that use them."""
KEYS = (
    *("format", "title", "description", "source", "parameters", "assume", "start", "invariant", "until"),
    *("weights", "moves", "opening_costs", "events", "claims"),
)
MOVE_KEYS = ("to", "probability", "when", "for_each", "costs")
KINDS = ("integer", "real")


def with_parameters(written: Written, values: Mapping[str, Expr]) -> Written:
    """Return the rules with some parameters replaced, if the values suit them."""
    game = written.game
    integers = {sympy.Symbol(name): sympy.Dummy(integer=True) for name in game.parameters if name not in game.reals}
    for name, value in values.items():
        if name not in game.reals and not as_sympy(value).xreplace(integers).is_integer:
            raise ChainError(f"The parameter {name} must be a whole number, not {as_sympy(value)}.")
    changed = written.substituted(values)
    if as_sympy(changed.game.assume) == sympy.false:
        raise ChainError(f"The rules assume {formula_text(as_sympy(game.assume))}, which those values contradict.")
    return changed


def read_rules(keys: Mapping[str, Any]) -> Written:
    """Read the rules from the keys of a file or of `Rules(...)`, where None means left out."""
    kinds = _parameters(keys["parameters"])
    if isinstance(keys["moves"], str) or not isinstance(keys["moves"], Sequence) or not keys["moves"]:
        raise placed(ChainError("list at least one move, each under [[moves]] or as a dict."), "moves")
    if not isinstance(keys["weights"], bool):
        raise placed(ChainError(f"true or false is expected, not {quoted(keys['weights'])}."), "weights")
    start = _table("start", keys["start"], lambda value: value)
    words = _named_values(start, keys["moves"], list(kinds))
    try:
        game = _game(keys, kinds, start, words)
    except MisusedName as error:
        _refuse_mistyped_start(start, list(kinds), words, error)
        raise
    if keys["weights"] and any(move.probability == OTHERWISE for move in game.moves):
        raise placed(ChainError('these have no fixed sum for "otherwise" to fill. Give that move a weight.'), "weights")
    return Written(game, keys["weights"], words)


def _named_values(start: Mapping[str, Any], moves: Sequence[Any], parameters: list[str]) -> NamedValues:
    """Return the named values of each variable that starts at a word which is no number."""
    found = {
        name: words
        for name, value in start.items()
        if (words := words_in(value, [*parameters, *start])) and not _is_number(value, parameters)
    }
    for move in (move for move in moves if isinstance(move, Mapping) and isinstance(move.get("to"), Mapping)):
        indices = move["for_each"] if isinstance(move.get("for_each"), Mapping) else ()
        for name, value in move["to"].items():
            if str(name) in found:
                found[str(name)] += words_in(value, [*parameters, *start, *indices])
                if isinstance(value, str) and value in found:  # a copy of another such variable
                    found[str(name)] += found[value][:1]
    return NamedValues.of(found)


def _is_number(value: Any, names: list[str]) -> bool:
    try:
        read_number_tree(value, names)
    except ChainError:
        return False
    return True


def _refuse_mistyped_start(
    start: Mapping[str, Any], parameters: list[str], words: NamedValues, misuse: ChainError
) -> None:
    """Refuse a variable with one named value that is used as a number: it likely starts at a misspelt parameter."""
    for name, values in words.values.items():
        if len(values) == 1 and start[name] == values[0]:
            error = unknown_name("name", values[0], parameters)
            raise placed(ChainError(f"{error} It cannot be a named value either, because of {misuse}"), f"start.{name}")


def _game(keys: Mapping[str, Any], kinds: dict[str, str], first: dict[str, Any], words: NamedValues) -> SymbolicRules:
    parameters = list(kinds)
    start = read_values("start", first, parameters, words)
    if not start:
        raise placed(ChainError("name at least one state variable, as in start = { k = 0 }."), "start")
    with place("start"):
        names = [*parameters, *(_new_name(name, parameters) for name in start)]
    moves = []
    for number, move in enumerate(keys["moves"], 1):
        with place(f"move {number}"):
            moves.append(_move(move, list(start), names, words))
    return SymbolicRules(
        tuple(parameters),
        frozenset(name for name, kind in kinds.items() if kind == "real"),
        _assumption(keys, kinds),
        start,
        _optional("invariant", keys["invariant"], names, words),
        _optional("until", keys["until"], names, words),
        tuple(moves),
        _table("opening_costs", keys["opening_costs"], lambda value: read_number_tree(value, parameters)),
        _table("events", keys["events"], lambda value: words.coded(read_condition_tree, value, names)),
    )


def read_values(key: str, given: Any, names: list[str], words: NamedValues) -> dict[str, Expr]:
    """Read a value for each of some variables."""
    values = {}
    for name, value in _table(key, given, lambda value: value).items():
        with place(f"{key}.{quoted(name)[1:-1]}"):
            values[name] = words.coded(read_number_tree, value, names, name)
    return values


def with_more_parameters(written: Written, kinds: Mapping[str, Any], assume: Any) -> Written:
    game, new = written.game, _parameters(kinds)
    taken = [*game.parameters, *game.variables, *(index for move in game.moves for index, _, _ in move.ranges)]
    taken += [word for words in written.words.values.values() for word in words]
    names = [*game.parameters, *(_new_name(name, taken) for name in new)]
    stated = _optional("assume", assume, names, NamedValues())
    default = [Name(name) >= 1 for name, kind in new.items() if kind == "integer"]
    reals = game.reals | {name for name, kind in new.items() if kind == "real"}
    both = all_of([game.assume, *(default if stated is None else [stated])])
    return replace(written, game=replace(game, parameters=tuple(names), reals=reals, assume=both))


def _assumption(keys: Mapping[str, Any], kinds: Mapping[str, str]) -> Expr:
    """Return `assume` with the signs of the user's symbols, since sympy drops p > 0 if p was made positive."""
    assume = _optional("assume", keys["assume"], list(kinds), NamedValues())
    signed = [symbol for symbol in _symbols_in(keys) if symbol.name in kinds and symbol.is_nonnegative]
    signs = [Name(s.name) > 0 if s.is_positive else Name(s.name) >= 0 for s in sorted(signed, key=str)]
    if keys["assume"] is sympy.true and not signs:
        raise placed(ChainError('sympy has already made this True. Write it as text, such as "n >= 0".'), "assume")
    default = (Name(name) >= 1 for name, kind in kinds.items() if kind == "integer")
    return all_of([*(default if assume is None else [assume]), *signs])


def _symbols_in(value: Any) -> set[sympy.Symbol]:
    if isinstance(value, Mapping | list | tuple):
        return set().union(*map(_symbols_in, value.values() if isinstance(value, Mapping) else value))
    return value.free_symbols if isinstance(value, sympy.Basic) else set()


def _parameters(given: Any) -> dict[str, str]:
    def kind(value: Any) -> str:
        if value not in KINDS:
            raise unknown_name("kind", value, KINDS)
        return value

    kinds = _table("parameters", given, kind)
    with place("parameters"):
        return {_new_name(name, ()): kind for name, kind in kinds.items()}


def _new_name(name: str, taken: Collection[str]) -> str:
    if not re.fullmatch(r"[^\W\d_]\w*", name) or [token.kind for token in tokenize(name)] != ["word", "end"]:
        raise ChainError(f"{quoted(name)} cannot be a name. Use letters, digits and _, and no word of the notation")
    if name in taken:
        raise ChainError(f"the name {name!r} is already in use. Choose another")
    return name


def _table(key: str, given: Any, read: Callable[[Any], Any]) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise placed(ChainError(f"a table of names is expected, as in {{ name = ... }}, not {quoted(given)}."), key)
    table = {}
    for name, value in (given or {}).items():
        with place(f"{key}.{quoted(str(name))[1:-1]}"):
            table[str(name)] = read(value)
    return table


def _optional(key: str, given: Any, names: list[str], words: NamedValues) -> Expr | None:
    with place(key):
        return None if given is None else words.coded(read_condition_tree, given, names)


def _move(given: Any, variables: list[str], names: list[str], words: NamedValues) -> Move:
    if not isinstance(given, Mapping):
        raise ChainError(f"a table with `to` and `probability` is expected, not {quoted(given)}")
    refuse_unknown("key", given, MOVE_KEYS)
    if "probability" not in given:
        raise ChainError("`probability` is missing")
    ranges = []
    for name, bounds in _table("for_each", given.get("for_each"), lambda bounds: bounds).items():
        with place(f"for_each.{_new_name(name, names)}"):
            ranges.append((name, *_range(bounds, names, words)))
        names = [*names, name]
    to = read_values("to", given.get("to"), names, words)
    with place("to"):
        refuse_unknown("state variable", to, variables)
    with place("probability"):
        rest = isinstance(given["probability"], str) and given["probability"].strip() == "otherwise"
        rest = rest and "otherwise" not in names
        if rest and ranges:
            raise ChainError('"otherwise" is one move, so it cannot have `for_each`. Give the probability of each')
        probability = OTHERWISE if rest else words.coded(read_number_tree, given["probability"], names)
    when = _optional("when", given.get("when"), names, words)
    return Move(
        {name: to.get(name, Name(name)) for name in variables},
        probability,
        TRUE if when is None else when,
        tuple(ranges),
        _table("costs", given.get("costs"), lambda value: words.coded(read_number_tree, value, names)),
    )


def _range(bounds: Any, names: list[str], words: NamedValues) -> tuple[Expr, Expr]:
    if isinstance(bounds, list | tuple) and len(bounds) == 2:
        return words.coded(read_number_tree, bounds[0], names), words.coded(read_number_tree, bounds[1], names)
    if not isinstance(bounds, str):
        raise ChainError(f'a range is expected, such as "1 .. n", not {quoted(bounds)}')
    low, high = words.coded(lambda text, known: Add(range_trees(text, known)), bounds, names).parts
    return require_rational(low), require_rational(high)
