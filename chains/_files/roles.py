"""Find what each column of a list of moves holds, or each attribute of a graph's edges.

A heading only proposes a role, and no heading outranks another. Where several could fill a role the cells decide,
and where they cannot, the user does, with `columns`.
"""

import json
import re
import shlex
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import filterfalse, permutations, product
from typing import Any

from flint import fmpq

from chains._base.errors import ChainError, unknown_name
from chains._documents.escape import GREEK
from chains._documents.names import listed, quoted
from chains._files.cells import is_close, is_text, value_of
from chains._files.grid import is_measure
from chains._files.source import WEIGHTS, Options
from chains._numbers.ratio import Ratio, Scalar

Columns = Mapping[str, Sequence[Any]]
"""The cells under each heading, one for each move. An empty cell is ""."""
Roles = dict[str, Any]
"""The heading that has each role, or None if none has it."""

LABEL = "label:"
_HEADINGS = {
    "from": r"from|source|src|origin|start|current|before|(?:state|node)$",
    "to": r"to|target|dst|next|dest|destination|end|after",
    "probability": r"p$|pr$|prob|proba|probabilit(?:y|ies)|chance|weights?|counts?|proportion|share|fraction"
    r"|percent(?:age)?|freq(?:uency)?",
    "action": r"action|choice|decision",
}
_BOOKKEEPING = re.compile(r"(?:networkx_)?key|id|colou?r|(?:graphics|viz)\..*", re.IGNORECASE)
_MASS = re.compile(r"\((?:[km]?g|lbs?|oz|t|tons?|tonnes?)\)")  # such a weight is no chance
_CHANCE = re.compile(r"^pr?$|prob|chance", re.IGNORECASE)
_AMOUNT = re.compile(
    r"[nfw#]|(?:n|no|num|number)(?:[\W_].*)?|value|total|amount|volume|flow|cases|obs\w*", re.IGNORECASE
)
# A decimal, a fraction or a percentage within a text, a number that is set apart in it, or a symbol such as p or p_1.
_ODDS = re.compile(r"\.\d|\d(?:[,/:]\d|\s*%| in \d)|[=:(\[]\s*\d|^[a-zPQα-ω](?:\d*|_\w+)$|prob")


@lru_cache(maxsize=4096)
def proposed(heading: str) -> str | None:
    """Return the role that a heading suggests, with or without a word such as "state", a unit, or the path to it."""
    if heading[:1] == "'" != heading[-1:] or heading.casefold().startswith(LABEL) or _MASS.search(heading):
        return None
    text = re.sub(r"\([^()]*\)|^.*\.(?=(?:prob|weight|p$))", "", heading.casefold())
    words = re.findall(r"[^\W_]+", text)
    name = re.sub(r"^(?:state|transition)(?=.)|(?<=.)(?:state|node|id)+$", "", "".join(words))
    role = next((role for role, pattern in _HEADINGS.items() if re.fullmatch(pattern, name)), None)
    sides = {"from", "to"}.intersection(words[:1] + words[-1:]) if len(words) == 2 else set()
    return role or (sides.pop() if len(sides) == 1 else None)


def candidates(role: str, headings: Iterable[str], options: Options) -> list[str]:
    """Return the headings that could have a role. What `columns` says of it is final."""
    given, headings = options.columns or {}, list(headings)
    named = {key: [h for h in headings if h == str(name)] or _alike(name, headings) for key, name in given.items()}
    if role not in given:
        return [h for h in headings if proposed(h) == role and not any(h in found for found in named.values())]
    if given[role] is not None and not named[role]:
        raise unknown_name("heading", given[role], headings)
    return named[role]


def _alike(name: Any, headings: list[str]) -> list[str]:
    return [heading for heading in headings if name is not None and heading.casefold() == str(name).casefold()]


def advice(roles: Roles, options: Options) -> str:
    roles = {**(options.columns or {}), **roles}
    argument = shlex.quote(",".join(f"{role}={name or ''}" for role, name in roles.items()))
    return f"columns={json.dumps(roles, ensure_ascii=False).replace(': null', ': None')} (--columns {argument})"


def _sums(groups: Iterable[Hashable], cells: Sequence[Any]) -> list[tuple[Scalar, int]]:
    """Return the sum and the number of the cells in each group, or nothing if a cell is no number or formula."""
    sums: dict[Hashable, tuple[Scalar, int]] = {}
    for group, cell in zip(groups, cells, strict=True):
        if (value := value_of(cell)) is None:
            return []
        total, count = sums.get(group, (0, 0))
        sums[group] = total + value, count + 1
    return [pair for pair in sums.values() if pair[0]]


def _balanced(groups: Iterable[Hashable], cells: Sequence[Any], branching: bool = False) -> bool:
    """Tell whether each group sums to 1. Only a group that is `branching` shows that this is no accident."""
    sums = _sums(groups, cells)
    return all(is_close(total, 1) for total, _ in sums) and any(count > branching for _, count in sums)


def _nearly_balanced(sources: Sequence[Hashable], cells: Sequence[Any]) -> bool:
    """Tell whether the cells may be probabilities or percentages, with a slip in them."""
    sums = _sums(sources, cells)
    totals = [total for total, count in sums if count > 1] or [total for total, _ in sums]
    near = [t == 1 if type(t) is Ratio else abs(t - 1) < fmpq(1, 4) or is_close(t, 100) for t in totals]
    return 2 * sum(near) >= max(len(near), 1)


def _are_weights(cells: Sequence[Any]) -> bool:
    """Tell whether the cells are numbers, none negative, that differ from move to move."""
    values = set(map(value_of, cells))
    return len(values) > 1 and all(value is not None and type(value) is not Ratio and value >= 0 for value in values)


def _proportional(sources: Sequence[Hashable], one: Sequence[Any], other: Sequence[Any]) -> bool:
    firsts: dict[Hashable, tuple[Scalar, Scalar]] = {}
    for source, a, b in zip(sources, map(value_of, one), map(value_of, other), strict=True):
        if a or b:
            c, d = firsts.setdefault(source, (a, b))
            if not a or not b or a * d != b * c:
                return False
    return True


def endpoints(columns: Columns, options: Options) -> Roles:
    """Return the headings of from and to. Of several pairs, just one must have a move end where another sets out."""
    pairs: list[Any] = list(product(*(candidates(role, columns, options) for role in ("from", "to"))))
    if len(pairs) > 1:
        own: list[Any] = [pair for pair in pairs if tuple(map(str.casefold, pair)) == ("from", "to")]
        joined = [(a, b) for a, b in pairs if set(columns[a]) & set(columns[b]) - {""} and columns[a] != columns[b]]
        chances = [columns[name] for name in candidates("probability", columns, options)]
        if own and (not joined or own[0] in joined or any(_balanced(columns[own[0][0]], c) for c in chances)):
            joined = own
        pairs = joined or pairs
    if len(pairs) > 1:
        ways = " or ".join(advice({"from": a, "to": b}, options) for a, b in pairs[:4])
        raise ChainError(f"several columns could hold the states that a move joins. Pass {ways}.")
    return dict(zip(("from", "to"), pairs[0], strict=True))


def chance_and_action(sources: Sequence[Hashable], columns: Columns, options: Options, of_graph: bool = True) -> Roles:
    """Return the heading of the probability, and that of a player's action."""
    roles = {"probability": _probability(sources, columns, options)}
    if of_graph and len(set(sources)) < len(sources):
        _refuse_default_weights(roles["probability"], columns, options)
    cells = columns.get(roles["probability"] or "")
    others = {name: column for name, column in columns.items() if name != roles["probability"]}
    named = candidates("action", others, options)
    if "action" in (options.columns or {}):
        return roles | {"action": next(iter(named), None)}
    if not others or (cells and _balanced(sources, cells)):
        return roles | {"action": None}
    for name in dict.fromkeys([*named, *filterfalse(_BOOKKEEPING.fullmatch, others)]):
        groups = list(zip(sources, map(str, others[name]), strict=True))
        if len(set(groups)) == len(set(sources)):
            continue
        if (sound := cells and _balanced(groups, cells, options.weights and name not in named)) and named == [name]:
            return roles | {"action": name}
        if sound or (name in named and (not cells or len(set(groups)) < len(groups))):
            raise ChainError(
                f"a state's moves fall into groups by {quoted(name)}. If a player chooses among those, this is a "
                f"Game: pass {advice({'action': name}, options)}. If they are separate chains, keep one. "
                f"To pool them, pass {advice({'action': None}, options)}{f' and {WEIGHTS}' * bool(sound)}."
            )
    return roles | {"action": None}


def _probability(sources: Sequence[Hashable], columns: Columns, options: Options) -> str | None:
    named = candidates("probability", columns, options)
    if "probability" in (options.columns or {}) or len(columns) == len(named) < 2 or not sources:
        return next(iter(named), None)
    own = [name for name in named if name.casefold() == "probability"]
    if not options.weights and len(sure := own or named) == 1 and _balanced(sources, columns[sure[0]]):
        return sure[0]
    numeric = [name for name in named if _sums(sources, columns[name])]
    likely = [name for name in numeric if options.weights or name in own or _nearly_balanced(sources, columns[name])]
    unread = [name for name in columns if name not in named and not _BOOKKEEPING.fullmatch(name)]
    rivals = [name for name in unread if _balanced(sources, columns[name], branching=True)]
    found = likely or numeric or named
    if options.weights and numeric and not any(_nearly_balanced(sources, columns[name]) for name in numeric):
        # Weights have no sum to tell them by. A column p that does not sum to 1 has no better claim than any other.
        miscalled = not own and all(map(_CHANCE.search, numeric))
        vague = [name for name in unread if _AMOUNT.fullmatch(name) or (miscalled and not is_measure(name))]
        rivals += [name for name in vague if name not in rivals and _are_weights(columns[name])]
    if found and all(_proportional(sources, columns[found[0]], columns[name]) for name in [*found[1:], *rivals]):
        return next((name for name in found if _balanced(sources, columns[name])), found[0])
    if found:
        found = sorted([*rivals, *found], key=lambda name: not _balanced(sources, columns[name]))
        ways = " or ".join(advice({"probability": name}, options) for name in found[:4])
        raise ChainError(f"any of {listed(found)} could hold the probabilities. Pass {ways}.")
    refuse_equal_odds(rivals or [n for n in unread if any(map(_may_be_odds, columns[n]))], options, not rivals)
    return None


def refuse_equal_odds(
    unread: list[str], options: Options, unscaled: bool = True, cause: str = "nothing is named probability"
) -> None:
    """Refuse to take a state's moves as equally likely while something unread could be the probability."""
    doubts = [name for name in unread if not _BOOKKEEPING.fullmatch(name)]
    if doubts and "probability" not in (options.columns or {}):
        raise ChainError(
            f"{cause}, but {listed(doubts)} could hold it. If {quoted(doubts[0])} does, pass "
            f"{advice({'probability': doubts[0]}, options)}{f', with {WEIGHTS} for counts or weights' * unscaled}. "
            f"If a state's moves are equally likely, pass {advice({'probability': None}, options)}."
        )


def _refuse_default_weights(chosen: str | None, columns: Columns, options: Options) -> None:
    """Refuse weights that are all 1, as programs for graphs fill in, if another column could hold the odds."""
    if chosen and chosen.casefold() == "weight" and all(value_of(cell) == 1 for cell in columns[chosen]):
        varied = [name for name, cells in columns.items() if len(set(map(str, cells))) > 1 and name != chosen]
        unread = [name for name in varied if any(map(_may_be_odds, columns[name]))]
        refuse_equal_odds(unread, options, cause="weights that are all 1 may be a default and not the probability")


def _may_be_odds(cell: Any) -> bool:
    if isinstance(cell, bool) or not (text := str(cell)):
        return False
    is_name = text.isidentifier() or re.match(r"[^\W\d_]{2,} \w", text)
    return bool(_ODDS.search(text)) or (text in GREEK.values() if is_name else value_of(cell) is not None)


def suggested(columns: Columns) -> Roles | None:
    """Return roles that fit the cells, whatever the headings are, for a message to offer."""
    names = list(columns)[:8]
    pairs = [(a, b) for a, b in permutations(names, 2) if not set(columns[a]).isdisjoint(columns[b])]
    ways = [(a, b, chance) for (a, b), chance in product(pairs, names) if chance not in (a, b)]
    found = next(((a, b, chance) for a, b, chance in ways if _balanced(columns[a], columns[chance])), None)
    if found is None:  # counts show nothing, so they must be the only numbers beside two columns of names
        numeric = [name for name in names if not any(map(is_text, columns[name]))]
        found = next((way for way in ways if numeric == [way[2]]), None)
    return found and dict(zip(("from", "to", "probability"), found, strict=True))
