"""Whose code a module holds, and which objects draw random numbers."""

import random
import re
import sys
from enum import Enum, auto
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

GENERATORS: dict[type, str] = {
    random.Random: "random",
    random.SystemRandom: "random",
    np.random.RandomState: "numpy",
    np.random.Generator: "numpy",
}
"""The types of random generator, each with its library. A subclass may draw in any way, and is not among them."""
_UNREAD_PACKAGES = ("numpy", "scipy", "sympy", "pandas", "matplotlib", "torch", "tqdm")
_STANDARD_FOLDER = str(Path(random.__file__).parent)


class Origin(Enum):
    OURS = auto()
    STANDARD = auto()
    INSTALLED = auto()
    USERS = auto()


@lru_cache(maxsize=1024)
def origin(module: str | None) -> Origin:
    """Return where the module of this name comes from. A user's file may have the name of a standard module."""
    package = (module or "").partition(".")[0]
    file = getattr(sys.modules.get(module or "") or sys.modules.get(package), "__file__", None) or ""
    if package in ("analytic", "chains"):
        return Origin.OURS
    if package.startswith("namedtuple_"):  # The methods of a named tuple are compiled in a namespace of this name.
        return Origin.STANDARD
    if package in sys.stdlib_module_names and (not file.endswith(".py") or file.startswith(_STANDARD_FOLDER)):
        return Origin.STANDARD
    return Origin.INSTALLED if package != "__main__" and re.search("(site|dist)-packages", file) else Origin.USERS


def is_users(module: str | None) -> bool:
    """Tell whether the module is a script, a notebook or a file of the user's, rather than an installed one."""
    return origin(module) is Origin.USERS


def is_library(module: str | None) -> bool:
    """Tell whether the module's source is never read. That of any other installed package may hold a game."""
    return origin(module) is Origin.STANDARD or (module or "").partition(".")[0] in _UNREAD_PACKAGES


def generator_of(method: Any) -> type | None:
    """Return the type of random generator to which a method is bound, as `random.randint` is, or else None."""
    kind = type(getattr(method, "__self__", None))
    return kind if kind in GENERATORS else None
