"""Cut runs of letters into known names, so that nH_n and 3abc read as products."""

import re
from collections.abc import Collection
from dataclasses import replace

from chains._documents.escape import GREEK
from chains._expressions.tokens import Token
from chains._expressions.vocabulary import CONSTANTS, FUNCTION_WORDS

PRODUCTS = ("prod", "product", "Product")
SUMS = ("sum", "Sum", *PRODUCTS)
LONGEST_RUN = 40
_LETTERS = "".join(word for word, (_, fewest, _) in FUNCTION_WORDS.items() if len(word) == fewest == 1)
_SUBSCRIPTED = re.compile(rf"([{_LETTERS}]|log|sum)_|log(2|10)$")


def split_words(tokens: list[Token], names: Collection[str] | None) -> list[Token]:
    """Cut words into known names. With no list of names, any word is one, and only a subscript is cut off."""
    known = {
        *(GREEK.get(name, name) for name in names or ()),
        *FUNCTION_WORDS,
        *CONSTANTS,
        *SUMS,
        "Gamma",
        *_indices(tokens),
    }
    result: list[Token] = []
    for token in tokens:
        whole = token.kind != "word" or token.text in known
        if whole or (names is None and not _SUBSCRIPTED.match(token.text)):
            result.append(token)
            continue
        if result and result[-1].kind in ("frac", "binom") and len(token.text) == 2:  # as in \frac n2
            pieces = list(token.text)
        else:
            pieces = _cut(token.text, known) or (list(token.text.partition("_")) if names is None else [token.text])
        offset = 0
        for piece in pieces:
            kind = "_" if piece == "_" else "number" if piece.isdigit() else "word"
            result.append(
                replace(
                    token,
                    kind=kind,
                    text=piece,
                    position=token.position + offset,
                    spaced=token.spaced and not offset,
                )
            )
            offset += len(piece)
    return result


def _indices(tokens: list[Token]) -> set[str]:
    """Return the names that a sum may bind: one before `=`, or between an opening bracket or comma and a comma."""
    if not any(token.text.startswith(SUMS) for token in tokens):
        return set()
    triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
    return {
        word.text
        for before, word, after in triples
        if word.kind == "word" and (after.kind in ("==", ">=") or (before.kind in ("(", ",") and after.kind == ","))
    }


def _cut(word: str, known: set[str]) -> list[str] | None:
    """Return the fewest known pieces that make up the word. Digits count as a piece only in a subscript."""
    if len(word) > LONGEST_RUN:
        return None
    best: dict[int, list[str]] = {0: []}
    for end in range(1, len(word) + 1):
        options = [
            [*pieces, piece]
            for begin, pieces in best.items()
            if (piece := word[begin:end]) in known
            or (piece == "_" and pieces and pieces[-1] in (*FUNCTION_WORDS, *SUMS))
            or (piece.isdigit() and pieces and pieces[-1] in ("_", "ln", "log", "sqrt"))
        ]
        if options:
            best[end] = min(options, key=len)
    return best.get(len(word))
