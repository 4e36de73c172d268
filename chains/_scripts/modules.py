"""What a script is given in place of each library, so that it can reach no file, screen or random state."""

from __future__ import annotations

import argparse
import builtins
import importlib
import io
import pprint
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from chains._python.origins import GENERATORS, generator_of, is_users
from chains._scripts.limits import RUN, Foreign, Lack, Unknown, Unread, unread

_COMPUTING = """__future__ abc array bisect cmath collections copy dataclasses decimal enum fractions functools heapq
    itertools json math networkx numbers numpy operator pprint random re scipy secrets statistics string sympy textwrap
    typing builtins"""
_ASIDE = """IPython altair bokeh cProfile csv datetime io locale logging matplotlib mpl_toolkits pathlib pickle plotly
    progressbar pygal pylab seaborn time timeit turtle warnings"""
COMPUTING, ASIDE = frozenset(_COMPUTING.split()), frozenset(_ASIDE.split())
_DRAWS = """random randint randrange choice choices sample shuffle uniform rand randn integers permutation binomial
    geometric getrandbits gauss normal rvs randbelow multinomial hypergeometric poisson expovariate random_integers"""
DRAW_NAMES = frozenset(_DRAWS.split())
_WRITING = """save write_ draw tofile dump set_printoptions seterr setbufsize seed setstate set_state print_ pprint
    pretty_print info show_ init_ preview"""
_OUTER = """scipy.io scipy.datasets numpy.lib.format numpy.lib._format numpy.f2py pandas.io pandas.plotting
    sympy.plotting sympy.utilities.autowrap"""
_REACHING_OUT, _OUTER_MODULES = tuple(_WRITING.split()), tuple(_OUTER.split())
_CONVERSIONS = ("to_dict", "to_list", "to_numpy", "to_frame", "to_records")
_READING_IN = ("load", "genfromtxt", "fromfile", "memmap", "read_", "fromregex")


class Drawn(BaseException):
    """The script draws outside any loop over trials."""


class Exit(BaseException):
    """The script has ended itself."""


def aside(*args: Any, **kwargs: Any) -> Unknown:
    return Unknown(Lack.ASIDE, "it is a time, a plot or a file")


def is_draw(value: Any) -> bool:
    if type(value) is partial:
        return is_draw(value.func)
    if isinstance(value, tuple(GENERATORS)):
        return True
    return not isinstance(value, Unknown) and (
        bool(generator_of(value)) or any(value is f for f in (np.random.ranf, np.random.sample))
    )


def is_voice(value: Any) -> bool:
    return any(value is voice for voice in (print, input, pprint.pprint, write, flush))


def write(text: str) -> None:
    RUN.get().output.write(text)


def flush() -> None:
    pass


def leave(code: Any = None) -> NoReturn:
    if code:
        raise Unread(
            f"the script stops with {str(code)!r}. If it needs arguments, give them after it, or as argv=[...]"
        )
    raise Exit


def progress(items: Iterable[Any] | None = None, *args: Any, **kwargs: Any) -> Any:
    return aside() if items is None else items


def _opened(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
    if "r" in mode:
        raise Unread("it reads a file. Put the data in the script")
    return aside()


def _refused(*args: Any, **kwargs: Any) -> NoReturn:
    raise Unread("it reads a file or runs text as code. Write that out in the script")


def _asked(prompt: Any = "") -> str:
    run = RUN.get()
    if not run.inputs:
        raise Unread("it asks for input. Give the answers in order, as inputs=[...] or with --input")
    run.output.write(f"{prompt}{(answer := run.inputs.pop(0))}\n")
    return answer


def _printed(*values: Any, sep: str | None = None, end: str | None = None, file: Any = None, flush: Any = None) -> None:
    if file is None or getattr(file, "write", None) is write:
        write((" " if sep is None else sep).join(map(str, values)) + ("\n" if end is None else end))


def _evaluated(text: Any, *others: Any) -> Any:
    """Read a number, which is what old scripts ask of `eval(input())`."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return _refused()


_BUILTINS: dict[str, Any] = {"print": _printed, "input": _asked, "open": _opened, "eval": _evaluated, "exec": _refused}
_BUILTINS |= {"exit": leave, "quit": leave, "breakpoint": aside, "help": aside}
_IN_PLACE_OF: dict[int, Callable[..., Any]] = {id(getattr(builtins, n, None) or f): f for n, f in _BUILTINS.items()}
_IN_PLACE_OF |= {id(show): lambda value, *args, **kwargs: _printed(value) for show in (pprint.pprint, pprint.pp)}
_IN_PLACE_OF[id(sys.exit)] = leave


def harmless(function: Any) -> Any:
    """Return the function or, if it is a library's that would reach outside the script, what is called in its place."""
    if id(function) in _IN_PLACE_OF:
        return _IN_PLACE_OF[id(function)]
    name, home = str(getattr(function, "__name__", "")), getattr(function, "__module__", None) or ""
    is_plain = isinstance(getattr(function, "__self__", None), str | list | dict | set) or name in ("dumps", "loads")
    if is_plain or (home and is_users(home)):
        return function
    if name.startswith(_READING_IN) or (home.startswith(_OUTER_MODULES) and "read" in name):
        return _refused
    if home.startswith("pandas") and name.startswith("to_") and name not in _CONVERSIONS:
        is_shown = name == "to_clipboard"
        return lambda *place, **style: aside() if place or is_shown or style.keys() - {"index"} else function(**style)
    return aside if name.startswith(_REACHING_OUT) or home.startswith(_OUTER_MODULES) else function


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str = "script", *args: Any, **kwargs: Any) -> None:
        super().__init__(prog, *args, **kwargs)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        return super().parse_known_args(RUN.get().argv[1:] if args is None else args, namespace)

    def _print_message(self, message: str, file: Any = None) -> None:
        write(message)

    def error(self, message: str) -> NoReturn:
        leave(message)


class _Partial(SimpleNamespace):
    """A module of which only some members are known."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return aside()


class _Pandas(SimpleNamespace):
    """What stands for pandas, of which only the two kinds of table are known."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name in ("Series", "DataFrame"):
            return getattr(RUN.get(), name)
        return aside() if name in ("options", "set_option") else unread(f"`{name}` of pandas is not known")


def library(name: str, argv: Sequence[str]) -> Any:
    """Return what stands for the module of this name."""
    package = name.partition(".")[0]
    if package in COMPUTING:
        return importlib.import_module(name)
    if package == "sys":
        known = {key: getattr(sys, key) for key in ("maxsize", "version_info", "float_info", "platform")}
        return _Partial(argv=list(argv), exit=leave, stdout=_Partial(write=write, flush=flush), **known)
    if package == "argparse":
        return _Partial(
            **{key: getattr(argparse, key) for key in argparse.__all__}
            | {"ArgumentParser": _Parser, "FileType": _refused}
        )
    if package == "tqdm":
        module = _Partial(tqdm=progress, tqdm_notebook=progress, trange=lambda *ends, **style: range(*ends))
        module.auto = module.notebook = module
        return module
    if package == "numba":
        compiled = lambda function=None, **style: function if callable(function) else lambda f: f  # noqa: E731
        return _Partial(jit=compiled, njit=compiled, prange=range)
    if package == "pandas":
        return _Pandas()
    return aside() if package in ASIDE | {"os"} else Foreign(Lack.UNREAD, f"the module {package} is not known")


def foreign(value: Any) -> Any:
    """Return what stands for a library's object that a user's function reaches."""
    if isinstance(value, ModuleType):
        return library(value.__name__, [""])
    home = getattr(value, "__module__", None) if callable(value) else None
    package = str(home or type(value).__module__).partition(".")[0].lstrip("_")
    if isinstance(value, io.IOBase):
        return aside()
    if package in COMPUTING or value is open:
        return value
    return getattr(library(package, [""]), str(getattr(value, "__name__", "value")).lstrip("_<"))
