import shutil

import pytest
from pylatexenc.latexencode import get_builtin_uni2latex_dict

from chains import ChainError
from chains._documents.blocks import Heading, Items, TextTable
from chains._documents.document import Document
from chains._documents.output import compile_pdf, write_atomically

ODD = "$x$ <b>&amp; \\input{/etc/hostname} 100% #1 a_b ~^ | [link](x) -- é ß α ≤ 漢 🎲 \x1b[31m\nend " + "w" * 150
PAGE = Document([Heading(ODD), ODD, Items(["[a] " + ODD]), TextTable(["*", ODD], [[ODD, "[1]"]])], ODD)


def test_text_cannot_steer_a_terminal():
    assert "\x1b" not in PAGE.text()
    assert "\\x1b[31m" in PAGE.text()


def test_text_stays_text_in_markdown():
    markdown = PAGE.markdown()
    assert not any(active in markdown for active in ("<b>", "$", "[link]", "\\input", "\x1b"))
    assert all(line.replace("\\|", "").count("|") == 3 for line in markdown.splitlines() if line.startswith("|"))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_text_stays_text_in_latex():
    assert "\\input" not in PAGE.latex()
    pdf, log = compile_pdf(PAGE.latex())
    assert pdf.startswith(b"%PDF")
    assert "Overfull" not in log


def test_a_pdf_without_tex_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ChainError, match=r"pdflatex.*\.tex"):
        PAGE.write(tmp_path / "page.pdf")
    assert not list(tmp_path.iterdir())


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "page.md").write_text("old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(ChainError, match="No space left"):
        write_atomically(path, "new")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("page.md", "old")]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_every_character_that_has_a_latex_spelling_compiles():
    characters = [*map(chr, range(128)), *map(chr, get_builtin_uni2latex_dict())]
    assert compile_pdf(Document([" ".join(characters)]).latex())[0].startswith(b"%PDF")
