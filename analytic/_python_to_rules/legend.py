"""The names of the counts that stand for collections, and what the rules' description says of them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from analytic._python_to_rules.algebra import Expr
from analytic._python_to_rules.containers import MAPPINGS, SEQUENCES, SETS, AtLeast, History, Kind, Member, Query, Row
from analytic._python_to_rules.number_types import Typed
from analytic._python_to_rules.values import is_tuple
from chains._expressions import tree
from chains._expressions.spelling import text_of

UNNAMED = "the draws"
"""How the name begins of a list that the code did not name."""


ALIKE = "Any values that the game does not name are interchangeable, so it is enough to count them."
ORDER_ALONE = (
    "The shuffled values are only compared by size, and each is equally likely to have any rank among those before it."
)


NOTHING = None, tree.ZERO, tree.FALSE, ()
"""The entries of a value to which nothing has happened."""


class Counted(NamedTuple):
    """A number of the state that is no variable of the code: the name that it would like, and what it is.

    No two different ones have the same `identity`.
    """

    wanted: str
    meaning: str
    identity: str


def shown(value: Any) -> str:
    if is_tuple(value):
        return f"({', '.join(map(shown, value))})"
    if isinstance(value, list):
        return f"[{', '.join(map(shown, value))}]"
    if isinstance(value, tree.Truth):
        return str(value.value)
    if isinstance(value, AtLeast):
        return f"at least {value.least}"
    if isinstance(value, Expr | Typed):
        return text_of(value.value if isinstance(value, Typed) else value)
    return f"“{repr(value)[1:-1]}”" if isinstance(value, str) else "None" if value is None else "..."


def called(name: str) -> str:
    """Return what the description calls a variable. One that the reader made has a note after a colon."""
    return name.partition(":")[0]


def _word(value: Any) -> str:
    text = str(value.least) if isinstance(value, AtLeast) else shown(value)
    return "minus" * text.startswith("-") + "".join(filter(str.isalnum, text))


def _stem(name: str, otherwise: str) -> str:
    return called(name) if called(name).isidentifier() else otherwise


def independent(name: str) -> str:
    return f"The items of {called(name)} are independent, so each is drawn when it is first read."


def _entry(name: str, entry: Any, form: str) -> str:
    if form in SEQUENCES or (form in MAPPINGS and entry is not None):
        return f"whose entry in {name} is {shown(entry)}"
    if form == "permutation":
        asked, found = ("already" if mark in entry else "not" for mark in ("asked", "found"))
        return f"{asked} looked up in {name} and {found} found there"
    if form == "deck" and entry in (tree.ZERO, tree.ONE):
        return f"{'still to come in' if entry == tree.ONE else 'already dealt from'} {name}"
    if entry in (None, tree.ZERO):
        return f"not held in {name}"
    if entry == tree.ONE or (isinstance(entry, AtLeast) and entry.least == 1):
        return f"held in {name}" + (" once" if form == "bag" and entry == tree.ONE else "")
    return f"held in {name} {shown(entry)} times"


def counted_kind(kind: Kind, forms: Mapping[str, str], is_only: bool) -> Counted:
    there = [(name, entry) for name, entry in kind if entry not in NOTHING] or kind
    words = [
        _stem(name, "different") + ("" if is_only or entry == tree.TRUE else f"_{_word(entry)}")
        for name, entry in there
    ]
    entries = " and ".join(_entry(f"“{called(name)}”", entry, forms[name]) for name, entry in kind)
    values = "different values" if {"bag", *SETS} & {*forms.values()} else "values"
    return Counted("_".join(words), f"the number of {values} {entries}", repr(kind))


def counted_items(name: str, item: Any, is_shuffled: bool) -> Counted:
    wanted = (
        _word(item) if isinstance(item, str) and _word(item)[:1].isalpha() else f"{_stem(name, 'left')}_{_word(item)}"
    )
    kind = f"{shown(item)} items" if isinstance(item, str) else f"items equal to {shown(item)}"
    return Counted(
        wanted,
        f"the number of {kind} {'left ' * is_shuffled}in “{called(name)}”",
        repr((name, item)),
    )


def counted_entry(name: str, key: Any) -> Counted:
    key = tree.Number(key) if isinstance(key, int) else key
    return Counted(f"{_stem(name, 'entry')}_{_word(key)}", f"{called(name)}[{shown(key)}]", repr((name, key)))


def counted_last(name: str, back: int) -> Counted:
    which = "the last item" if back == 1 else f"the item {back} back among those"
    return Counted("last", f"{which} read from {called(name)}", repr((name, back)))


def counted_rank(holder: Counted) -> Counted:
    return Counted("above", f"the number of items so far that are above {holder.meaning}", f"above {holder.identity}")


def counted_answer(name: str, query: Query, place: int) -> Counted:
    """Describe the answer to a query, or its part at this place, counted from 1."""
    whole, item, identity = called(name), shown(query.argument), repr((name, query, place))
    if query.name in ("finds", "ends"):
        pattern = shown("".join(query.argument) if query.of_text else list(query.argument))
        kept = f", or {len(query.argument)} once that has come up" if query.name == "finds" else ""
        return Counted("matched", f"the length of the longest start of {pattern} at the end of {whole}{kept}", identity)
    wanted, meaning = {
        "length": ("length", f"the length of {whole}"),
        "start": ("begun", f"the length of {whole}, or {query.argument} if that is less"),
        "sum": ("total", f"the sum of {whole}"),
        "max": ("highest", f"the greatest of {whole} so far"),
        "min": ("lowest", f"the least of {whole} so far"),
        "count": (f"count_{_word(query.argument)}", f"how often {item} is in {whole}"),
        "run": ("run", f"the length of the run of {item} at the end of {whole}"),
        "longest": ("longest", f"the length of the longest run of {item} in {whole}"),
        "tail": ("last", f"item {place} of the last {query.argument} of {whole}"),
    }["run" if (query.name, place) == ("longest", 1) else query.name]
    return Counted(wanted, meaning, identity)


def situation(variables: Mapping[str, Any]) -> dict[str, str]:
    """Return what is so of the variables that hold no numbers, each under a name for what it tells."""
    found = {}
    for name, value in variables.items():
        whole = called(name)
        if isinstance(value, Row) and value.window:
            found[f"last_{whole}"] = f"the last read from {whole} is {', '.join(map(shown, value.window))}"
        elif isinstance(value, Row) and value.is_shuffled:
            found[f"last_{whole}"] = f"the next of {whole} is yet to be read"
        elif isinstance(value, History):
            for tail in sorted((tail for query, tail in value.answers.items() if query.name == "tail"), key=len):
                found[f"last_{whole}"] = f"{whole} ends in {shown(list(tail))}" if tail else f"{whole} is empty"
        elif isinstance(value, Member):
            twin = next(other for other, same in variables.items() if same == value)
            entries = [f"{called(key)} has {shown(entry)} for it" for key, entry in value.kind]
            found[whole] = f"{whole} is {twin}" if twin != name else " and ".join([f"{whole} is a value", *entries])
        elif (isinstance(value, str | list | Expr | None) or is_tuple(value)) and name == whole != shown(value):
            found[name] = f"“{name}” is {shown(value)}"
    return found


class Legend(NamedTuple):
    """The sentences that say what each count is, and why the collections come down to counts."""

    meanings: str
    reasons: str


def legend(reasons: Mapping[str, str], meanings: Mapping[str, str]) -> Legend:
    named = [f"`{name}` is {meaning}." for name, meaning in meanings.items()]
    openings = ["Here", *["The variable"] * len(named)]
    sentences = " ".join(f"{opening} {sentence}" for opening, sentence in zip(openings, named, strict=False))
    return Legend(sentences, " ".join(reasons[topic] for topic in sorted(reasons)))
