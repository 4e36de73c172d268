"""The manual's examples run, and its links lead somewhere."""

import doctest
import linecache
import re
import shlex
from pathlib import Path

import pytest

from analytic._command import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED = sorted((ROOT / "tests" / "released" / "manual").glob("*.txt"))
"""The examples of the manual of 0.1.0. One may change only with an upgrade step in the changelog."""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [*PAGES, *RELEASED], ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for number, code in enumerate(blocks(page, "python")):
        if code.startswith(">>>"):
            example = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            assert runner.run(example, clear_globs=False).failed == 0
            names = example.globs
        else:
            name = f"<{page.name}, block {number}>"  # as in a notebook's cell, the source can be looked up
            monkeypatch.setitem(linecache.cache, name, (len(code), None, code.splitlines(True), name))
            exec(compile(code, name, "exec"), names)
            promised = re.findall(r"^print\(.*\) +# (.*)$", code, re.MULTILINE)
            assert capsys.readouterr().out.splitlines()[: len(promised)] == promised
    for line in "".join(blocks(page, "console")).splitlines():
        assert main(shlex.split(line.removeprefix("$ chains"))) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)$", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
