"""Whose code a module holds."""

import sys
from types import ModuleType

import numpy.random  # noqa: F401
import pytest

from chains._python.origins import Origin, is_library, origin


@pytest.mark.parametrize(
    ("module", "expected", "is_unread"),
    [
        ("chains._base", Origin.OURS, False),
        ("random", Origin.STANDARD, True),
        ("math", Origin.STANDARD, True),
        ("numpy.random", Origin.INSTALLED, True),
        ("pytest", Origin.INSTALLED, False),
        ("__main__", Origin.USERS, False),
        (None, Origin.USERS, False),
        (__name__, Origin.USERS, False),
    ],
)
def test_origins(module, expected, is_unread):
    assert (origin(module), is_library(module)) == (expected, is_unread)


def test_a_users_file_may_have_the_name_of_a_standard_module(monkeypatch, tmp_path):
    module = ModuleType("turtle")
    module.__file__ = str(tmp_path / "turtle.py")
    monkeypatch.setitem(sys.modules, "turtle", module)
    assert origin("turtle") is Origin.USERS
