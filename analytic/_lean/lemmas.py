"""The Lean source in `library`. A file takes only the declarations that it uses, in their order."""

import re
from functools import cache
from importlib.resources import files

from analytic._lean.theorems import used_by

DEFINITIONS = ("definitions",)
_ARITHMETIC = ("fractions", "powers", "sums", "binomials", "fibonacci")
THEOREMS = ("signs", "limits", "games", "tables", *_ARITHMETIC, "visits", "lattice")
_DECLARED = re.compile(r"^(?:noncomputable )?(?:def|theorem|structure|abbrev|inductive) (\w+)", re.MULTILINE)


@cache
def declarations(parts: tuple[str, ...] = DEFINITIONS + THEOREMS) -> tuple[tuple[str, str], ...]:
    """Return each paragraph of these files, after the name that it declares or belongs to."""
    folder = files(__package__) / "library"
    texts = [text.strip() for part in parts for text in (folder / f"{part}.lean").read_text("utf-8").split("\n\n")]
    return tuple((_DECLARED.findall(text)[0], text) for text in texts)


def needed(parts: tuple[str, ...], user: str) -> list[str]:
    """Return the declarations of these files on which the text depends."""
    return used_by(user, declarations(parts), _words)


def _words(source: str) -> set[str]:
    return set(re.findall(r"\w+", re.sub(r"/--.*?-/", "", source)))
