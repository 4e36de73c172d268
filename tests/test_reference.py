"""The reference lists exactly the public names, and each of them is documented."""

import dataclasses
import inspect
import re
from pathlib import Path

import pytest

import analytic
import chains
from analytic import catalogue

PUBLIC = {f"{m.__name__}.{name}": getattr(m, name) for m in (chains, analytic, catalogue) for name in m.__all__}


def members(value):
    """Its own, and those of bases that are neither public nor Python's."""
    if not inspect.isclass(value):
        return []
    names = (
        {*dir(value), *(field.name for field in dataclasses.fields(value))}
        if dataclasses.is_dataclass(value)
        else set(dir(value))
    )
    for base in value.__mro__[1:]:
        if base in PUBLIC.values() or not base.__module__.startswith(("chains", "analytic")):
            names -= set(dir(base))
    if issubclass(value, Exception):
        names |= set(vars(value("")))
    return sorted(name for name in names if not name.startswith("_"))


def test_the_reference_is_complete_and_true():
    page = (Path(__file__).parents[1] / "docs" / "reference.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| \[`([\w.]+)`\].*\|([^|]*)\|$", page, re.MULTILINE)
    assert {name for name, _ in rows} == set(PUBLIC)
    for name, cell in rows:
        assert set(re.findall(r"`(\w+)`", cell)) == set(members(PUBLIC[name])), name


@pytest.mark.parametrize("name", PUBLIC)
def test_each_name_has_an_example_and_names_its_arguments(name):
    value = PUBLIC[name]
    assert ">>>" in inspect.getdoc(value)
    methods = [getattr(value, member, None) for member in members(value)]
    assert all(inspect.getdoc(method) for method in methods if inspect.isroutine(method))
    if inspect.isfunction(value):
        assert all(argument in value.__doc__ for argument in inspect.signature(value).parameters)
