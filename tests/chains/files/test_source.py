import gzip
import subprocess
import sys

import pytest

import chains
from chains._files import source

SUFFIXES = [".csv", ".tsv", ".json", ".drn", ".toml"]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("content", "words"),
    [(b"", "empty"), (b"\xef\xbb\xbf \n", "empty"), (b"PK\x03\x04...", "workbook"), (b"\x81\x8d\x81", "UTF-8")],
)
def test_what_is_not_text(refusal, suffix, content, words):
    assert words in refusal(content, suffix)


def test_what_is_not_a_file(tmp_path):
    for path, words in [
        (tmp_path / "gone.csv", "gone.csv: cannot read it"),
        (tmp_path, "folder"),
        ("book.ods", "must end in one of .csv"),
        (None, "name of a file"),
        ("a\0.csv", "name of a file"),
    ]:
        with pytest.raises(chains.ChainError, match=words):
            chains.read(path)


def test_limits(refusal, monkeypatch):
    assert "nested too deeply" in refusal("[" * 100_000, ".json")
    assert "nested too deeply" in refusal("a = " + "[" * 100_000, ".toml")
    monkeypatch.setattr(source, "MAX_BYTES", 3)
    assert "larger than the limit" in refusal("0,1\n0,1\n")


def test_gzip(load, refusal, monkeypatch, tmp_path):
    coin = chains.Chain.from_matrix([[0.5, 0.5], [0, 1]], start=0)
    for suffix in (".csv", ".json", ".drn"):
        coin.write(path := tmp_path / f"coin{suffix}")
        assert load(gzip.compress(path.read_bytes()), f"{suffix}.gz").steps().mean() == 2
    assert "not a whole gzip file" in refusal(gzip.compress(b"0,1\n0,1\n")[:-9], ".csv.gz")
    assert "not a whole gzip file" in refusal("0,1\n0,1\n", ".csv.gz")
    monkeypatch.setattr(source, "MAX_BYTES", 1000)
    assert "unpacked, the file is larger" in refusal(gzip.compress(b" " * 2000), ".csv.gz")


def test_options_that_would_do_nothing(refusal):
    assert "--start" in refusal("format = 1", ".toml", start=0)
    assert "only for .csv" in refusal("{}", ".json", decimal_mark=",")
    assert "not a decimal mark" in refusal("1", decimal_mark=";")


def test_no_heavy_library_is_imported_before_it_is_needed():
    heavy = {"matplotlib", "networkx", "openpyxl", "pandas", "pygraphviz", "scipy", "z3"}
    code = f"import sys, chains; print(sorted(sys.modules.keys() & {heavy}))"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert run.stdout.strip() == "[]"


def test_an_encoding_can_be_named(tmp_path, refusal):
    path = tmp_path / "moves.csv"
    path.write_bytes("from,to,probability\nдом,лес,1\n".encode("cp1251"))
    assert chains.read(path, encoding="cp1251").states == ("дом", "лес")
    assert "not text in the encoding 'nonesuch'" in refusal("0,1\n0,1\n", encoding="nonesuch")
