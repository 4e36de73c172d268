"""The copy of a user's function, or of a notebook's names, on which a run works."""

from __future__ import annotations

import copy
from types import CodeType, FunctionType, ModuleType
from typing import Any

from chains._python.origins import is_users
from chains._scripts import modules
from chains._scripts.copies import Copier, is_graph
from chains._scripts.instrument import HOOKS
from chains._scripts.run import Run


class HookedCopier(Copier):
    """The maker of the world in which a user's function is run, so that their own objects are left alone."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = run

    def code(self, function: FunctionType) -> CodeType | None:
        is_own = is_users(function.__globals__.get("__name__")) or function.__code__.co_filename.startswith("<doctest")
        is_generated = function.__code__.co_filename == "<string>" and function.__name__.startswith("__")
        return self._run.function_code(function) if is_own and not is_generated else None

    def namespace(self, original: dict[str, Any]) -> dict[str, Any]:
        if HOOKS not in (namespace := super().namespace(original)):
            namespace |= self._run.namespace()
        return namespace

    def other(self, value: Any) -> Any:
        if isinstance(value, ModuleType) and is_users(value.__name__):
            module = self.keep(value, ModuleType(value.__name__))
            vars(module).update(
                {k: self.copy(v) for k, v in vars(value).items() if not k.startswith("__")}, __script__=True
            )
            return module
        if type(value) is FunctionType and value.__code__.co_filename == "<string>":
            return value
        return copy.deepcopy(value) if is_graph(value) else modules.foreign(value)
