"""Write Rules as a puzzle file. Each formula is read back before it is written."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import tomli_w

from chains._base.errors import ChainError
from chains._documents.names import quoted
from chains._expressions.reading import read_condition_tree, read_number_tree
from chains._expressions.spelling import text_of
from chains._expressions.tree import TRUE, Expr, Name, Number, is_condition
from chains._rules.named_values import NamedValues
from chains._rules.schema import FORMAT, LATEST_FORMAT
from chains._rules.symbolic import OTHERWISE, Move
from chains._rules.written import Written


def written(rules: Written, texts: Mapping[str, str], claims: Sequence[Mapping[str, Any]]) -> str:
    """Return the rules as TOML, with `texts` for the title and the like. A horizon becomes a counter of moves."""
    game, weights = (rules.game, rules.weights) if rules.horizon is None else (rules.plain.game, False)
    writer = _Writer([*game.parameters, *game.variables], rules.words)
    recent = weights or rules.words.values or any(move.probability == OTHERWISE for move in game.moves)
    keys = {
        "format": LATEST_FORMAT if recent else FORMAT,
        **texts,
        "assume": writer.value(game.assume) if game.parameters or game.assume != TRUE else "",
        "invariant": "" if game.invariant is None else writer.value(game.invariant),
        "until": "" if game.until is None else writer.value(game.until),
        "weights": weights or "",
        "parameters": game.kinds,
        "start": writer.values(game.start),
        "opening_costs": writer.table(game.opening_costs),
        "events": writer.table(game.events),
        "moves": [writer.move(move) for move in game.moves],
        "claims": [_claimed(claim) for claim in claims],
    }
    try:
        return tomli_w.dumps(_filled(keys))
    except (TypeError, ValueError) as error:
        raise ChainError(f"TOML cannot hold a claim: {error}. Give its values as text.") from None


def _filled(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if value not in ("", {}, [])}


@dataclass(frozen=True)
class _Writer:
    names: list[str]
    words: NamedValues

    def table(self, table: Mapping[str, Expr]) -> dict[str, Any]:
        return {key: self.value(expr) for key, expr in table.items()}

    def values(self, table: Mapping[str, Expr]) -> dict[str, Any]:
        return {variable: self.value(expr, variable) for variable, expr in table.items()}

    def move(self, move: Move) -> dict[str, Any]:
        inner = _Writer([*self.names, *(index for index, _, _ in move.ranges)], self.words)
        return _filled(
            {
                "when": "" if move.when == TRUE else inner.value(move.when),
                "probability": "otherwise" if move.probability == OTHERWISE else inner.value(move.probability),
                "for_each": {index: f"{inner.value(low)} .. {inner.value(high)}" for index, low, high in move.ranges},
                "to": inner.values({name: value for name, value in move.to.items() if value != Name(name)}),
                "costs": inner.table(move.costs),
            }
        )

    def value(self, coded: Expr, variable: str = "") -> int | str:
        expr = self.words.worded(coded, variable)
        if isinstance(expr, Number) and isinstance(expr.value, int) and abs(expr.value) < 2**63:
            return expr.value
        text = text_of(expr)
        # A name would hide the function that is spelt like it, and H(n) would be read as a product.
        if not any(f"{name}(" in re.findall(r"\w+\(", text) for name in self.names):
            with suppress(ChainError):
                read = read_condition_tree if is_condition(expr) else read_number_tree
                self.words.coded(read, text, self.names, variable)
                return text
        raise ChainError(f"{quoted(text)} would not read back the same. Write it more simply.")


def _claimed(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _claimed(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_claimed(part) for part in value]
    # tomli_w would write 83 as 83.0, which claims one more digit.
    return int(value) if isinstance(value, Decimal) and value.as_tuple().exponent == 0 else value
