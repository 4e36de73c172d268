"""The notebooks run, keep to the public interface, and are committed clean.

To refresh their outputs, run this file: python tests/test_notebooks.py
"""

import ast
import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import pytest
from nbclient import NotebookClient

import analytic
import chains
from analytic import catalogue

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
PUBLIC = {"chains": {*chains.__all__}, "analytic": {*analytic.__all__, "catalogue"}}
PUBLIC["analytic.catalogue"] = {*catalogue.__all__}
LOCAL_PATH = re.compile(r"(?<![\w+/])/(tmp|home|root|work|usr|var|Users)/|site-packages|\b[A-Z]:\\")
LARGEST_FILE = 300_000

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def executed(path, folder):
    notebook = nbformat.read(path, 4)
    resources = {"metadata": {"path": str(folder)}}
    NotebookClient(notebook, timeout=600, record_timing=False, coalesce_streams=True, resources=resources).execute()
    for cell in code_cells(notebook):
        # On a slow machine a progress line appears, and leaves blank text when it is wiped.
        cell.outputs = [output for output in cell.outputs if output.get("text", "shown").strip()]
    return notebook


def blemishes(notebook):
    for output in (output for cell in code_cells(notebook) for output in cell.outputs):
        texts = [output.get("text", ""), *(text for kind, text in output.get("data", {}).items() if "text/" in kind)]
        if output.output_type == "error" or output.get("name") == "stderr" or any(map(LOCAL_PATH.search, texts)):
            yield output


def private_names(source):
    for node in ast.walk(ast.parse(re.sub(r"(?m)^%.*", "", source))):
        if isinstance(node, ast.Attribute) and node.attr.startswith("_"):
            yield node.attr
        elif isinstance(node, ast.Import):
            yield from (a.name for a in node.names if a.name.split(".")[0] in PUBLIC and a.name not in PUBLIC)
        elif isinstance(node, ast.ImportFrom):
            ours, allowed = node.module.split(".")[0] in PUBLIC, PUBLIC.get(node.module, ())
            yield from (a.name for a in node.names if a.name == "*" or (ours and a.name not in allowed))


def test_the_tour_leads_to_every_other_notebook():
    tour, *others = NOTEBOOKS
    links = re.findall(r"\(([\w-]+\.ipynb)\)", tour.read_text(encoding="utf-8"))
    assert len(others) >= 5
    assert links == [path.name for path in others]


@each_notebook
def test_runs_cleanly_and_leaves_no_file(path, tmp_path):
    assert not list(blemishes(executed(path, tmp_path)))
    assert not list(tmp_path.iterdir())


@each_notebook
def test_is_committed_with_clean_outputs(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    cells = code_cells(notebook)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert any(cell.outputs for cell in cells)
    assert not list(blemishes(notebook))
    assert not any("execution" in cell.metadata for cell in cells)
    assert len(json.dumps(notebook)) < LARGEST_FILE


@each_notebook
def test_uses_only_the_public_interface(path):
    assert not [name for cell in code_cells(nbformat.read(path, 4)) for name in private_names(cell.source)]


@pytest.mark.parametrize(
    "source",
    [
        "game._table",
        "import chains._api.chain",
        "from chains._api.chain import Chain",
        "from chains import _errors",
        "from math import *",
    ],
)
def test_a_private_name_would_be_noticed(source):
    assert list(private_names(source))


if __name__ == "__main__":
    for path in NOTEBOOKS:
        with TemporaryDirectory() as folder:
            nbformat.write(executed(path, folder), path)
