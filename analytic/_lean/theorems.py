"""The small theorems of one file.

Each fact is a theorem of its own, with only the variables and hypotheses that it uses. Cases can then share it, and
Lean checks many small terms far sooner than one that is deeply nested.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from textwrap import indent

MAX_LENGTH = 300_000
"""Of all the facts that are stated, in characters. Lean's time grows with it."""

Binder = tuple[str, str]
"""A name and its type."""


class TooLong(Exception):
    """The proof has grown too long. Unlike `Stuck`, this ends every attempt."""


@dataclass(frozen=True)
class _Theorem:
    name: str
    variables: tuple[Binder, ...]
    premises: tuple[str, ...]


@dataclass
class Theorems:
    _numbers: Iterator[int] = field(default_factory=count)
    _by_claim: dict[str, list[_Theorem]] = field(default_factory=dict)
    _texts: dict[str, str] = field(default_factory=dict)
    _length: int = 0

    def fresh(self, stem: str) -> str:
        return f"{stem}'{next(self._numbers)}"

    def shown(self, claim: str, variables: Sequence[Binder], known: Mapping[str, str], prove: Callable[[], str]) -> str:
        """Return a proof of the claim. `known` has the name of each hypothesis, and `prove` may add to it."""
        for theorem in self._by_claim.get(claim, ()):
            if set(theorem.variables) <= set(variables) and all(premise in known for premise in theorem.premises):
                break
        else:
            theorem = self._added(claim, variables, known, prove())
        arguments = [*(name for name, _ in theorem.variables), *map(known.__getitem__, theorem.premises)]
        return f"({' '.join([theorem.name, *arguments])})" if arguments else theorem.name

    def _added(self, claim: str, variables: Sequence[Binder], known: Mapping[str, str], proof: str) -> _Theorem:
        self._length += len(claim)
        if self._length > MAX_LENGTH:
            raise TooLong("it is too long")
        used = words(proof)
        premises = tuple(premise for premise, name in known.items() if name in used)
        used |= words(" ".join([claim, *premises]))
        theorem = _Theorem(self.fresh("fact"), tuple(binder for binder in variables if binder[0] in used), premises)
        binders = [*theorem.variables, *((known[premise], premise) for premise in premises)]
        head = " ".join([theorem.name, *(f"({name} : {kind})" for name, kind in binders)])
        self._texts[theorem.name] = f"theorem {head} : {claim} :=\n{indent(proof, '  ')}"
        self._by_claim.setdefault(claim, []).append(theorem)
        return theorem

    def needed(self, proof: str) -> list[str]:
        """Return the texts of the theorems on which the proof depends, in their order."""
        return used_by(proof, [*self._texts.items()])


def words(source: str) -> set[str]:
    """Return the names in a Lean text, without the fields that follow them."""
    return set(re.findall(r"(?<![.\w'])(«.*?»|[\w']+)", source))


def used_by(user: str, named: Sequence[tuple[str, str]], names_in: Callable[[str], set[str]] = words) -> list[str]:
    """Return the named texts on which the user depends, in order. Each may depend on those before it."""
    used, kept = names_in(user), []
    for name, text in reversed(named):
        if name in used:
            kept.append(text)
            used |= names_in(text)
    return kept[::-1]
