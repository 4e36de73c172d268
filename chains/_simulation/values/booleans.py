"""The operators that treat numpy's booleans and Python's differently: in numpy, True + True is True.

A stand-in for one of numpy's numbers is compared as Python's are. Once there is such a stand-in, a boolean of
Python's may be one of numpy's in the real game.
"""

from typing import Any

import numpy as np

from chains._simulation.values.context import MACHINE, refuse


def note_numpy(value: Any) -> None:
    """Note whether a number whose type is about to be lost is one of numpy's."""
    if isinstance(value, np.generic) and (machine := MACHINE.get(None)):  # A script computes with results afterwards.
        machine.has_lost_numpy_types = True


def are_doubtful(left: Any, right: Any) -> bool:
    return type(left) is bool and type(right) is bool and MACHINE.get().has_lost_numpy_types


def check_sum(left: Any, right: Any) -> None:
    if are_doubtful(left, right):
        refuse("two booleans are added, and if they are numpy's, True + True is True. Put int() around each")


def check_identity(left: Any, right: Any) -> None:
    if are_doubtful(left, right):
        refuse("`is` compares booleans, and numpy's are neither True nor False to it. Use ==")


def invert(value: Any) -> Any:
    if are_doubtful(value, value):
        refuse("`~` is applied to a boolean, which may be numpy's or Python's. Use `not`")
    return ~value
