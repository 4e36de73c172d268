import json
import os
import subprocess
import sys

import pytest

from analytic import catalogue
from analytic._command import main


@pytest.fixture
def chains(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        try:
            code = main([*line.split(), *more])
        except SystemExit as stop:
            code = stop.code
        captured = capsys.readouterr()
        return code, json.loads(captured.out) if "--json" in line else captured.out + captured.err

    return run


def test_the_audit_finds_the_three_published_errors(chains):
    code, record = chains("audit --json")
    wrong = [claim["claim"] for puzzle in record["puzzles"] for claim in puzzle["claims"] if claim["kind"] == "wrong"]
    assert (code, wrong) == (0, ["1764.5", "526.5", "18022062"])


def test_the_audit_of_a_file_in_each_format(chains, tmp_path):
    catalogue.load("mossel").write("die.toml")
    assert chains("audit die.toml --strict")[0] == 1
    assert "| **wrong** |" in chains("audit die.toml --format markdown")[1]
    assert r"\textbf{wrong}" in chains("audit die.toml --format latex -o out.json")[1]
    assert json.loads((tmp_path / "out.json").read_text())["errors"] == 1


def test_list(chains):
    assert [puzzle["name"] for puzzle in chains("list --json")[1]] == catalogue.names()
    assert "Rock-paper-scissors-hop" in chains("list")[1]


def test_solve(chains):
    _, record = chains("solve glasses n=6 --json")
    assert (record["mean"], record["variance"], record["endings"]) == ("416/5", "148016/25", {"6": "1"})
    assert record["quantiles"] == {"0.5": "60", "0.9": "184", "0.99": "360"}
    assert chains("solve hop --cost seconds N=8 --json")[1]["mean"] == "119/2"
    assert chains("solve tennis p=2/3 --json")[1]["events"] == {"hold": "208/243"}
    assert "These hold if 0 < p < 1" in chains("solve tennis")[1]


def test_long_answers_are_abbreviated_in_text_and_whole_in_json(chains, monkeypatch):
    monkeypatch.setattr("analytic._command.solve.EXTRA_SECONDS", 0.01)
    assert "(8672 digits)" in chains("solve coupon n=20000")[1]
    assert len(chains("solve coupon n=20000 --json")[1]["mean"].split("/")[1]) == 8672


def test_every_command_takes_a_chain_file(chains, tmp_path):
    (tmp_path / "coin.csv").write_text("from,to,probability\nflip,flip,1-p\nflip,heads,p/2\nflip,stuck,p/2\n")
    assert chains("solve coin.csv --json")[1]["mean"] == "1/p"
    assert chains("solve coin.csv p=0.5 --until heads --json")[1]["traps"] == [["stuck"]]
    assert chains("check coin.csv 1/2 --event heads")[0] == 0
    assert chains("derive coin.csv --json")[1]["formula"] == "1/p"
    assert "needs Rules" in chains("prove coin.csv")[1]
    assert "lists no claims" in chains("audit coin.csv")[1]


def test_columns_are_named_and_the_reading_is_shown(chains, tmp_path):
    (tmp_path / "zug.csv").write_text("von,nach,Anteil\na,a,0.8\na,b,0.2\n")
    option = "--columns from=von,to=nach,probability=Anteil"
    assert option in chains("solve zug.csv")[1]
    assert chains(f"solve zug.csv {option} --json")[1]["mean"] == "5"
    assert "Read as a list of moves, with from = 'von'" in chains(f"solve zug.csv {option}")[1]


def test_files_are_written(chains, tmp_path):
    assert (
        chains("solve glasses n=3 --plot a.png --diagram b.svg --save c.json -o d.md --simulate 100 --seed 1")[0] == 0
    )
    assert chains("derive heads --plot e.svg")[0] == chains("prove heads -o f.tex --fragment")[0] == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.png", "b.svg", "c.json", "d.md", "e.svg", "f.tex"]
    assert "documentclass" not in (tmp_path / "f.tex").read_text()


def test_derive_and_prove(chains):
    assert chains("derive ruin k=1 --json")[1]["formula"] == "n - 1"
    assert chains("prove ruin --event win --json")[1]["status"] == "proved"
    code, record = chains("prove heads --claim 2^n --json")
    assert (code, record["counterexample"]) == (1, {"n": 2})
    code, record = chains("derive board --seconds 1 --json")
    assert (code, record["terms"]["3"]) == (1, "11/4")


@pytest.mark.parametrize(
    ("line", "claim", "code", "text"),
    [
        ("check hop N=56 --cost seconds", "1764.5", 1, "3527/2"),
        ("check glasses n=6", "83.2", 0, "Exact"),
        ("check glasses n=6 --trials 1000", "85", 0, "z = 0.74"),
        ("check glasses n=6", "-1/2", 1, "Wrong"),
        ("check glasses n=6 --ask quantile --of 0.9", "184", 0, "Exact"),
        ("check coupon --prove", "E=nH_n", 0, "Proved"),
        ("check painting", "n^2", 1, "off by one"),
    ],
)
def test_check(chains, line, claim, code, text):
    result = chains(line, claim)
    assert result[0] == code
    assert text in result[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve glases n=6", "Did you mean 'glasses'"),
        ("solve glasses", "n needs a value"),
        ("solve glasses n=0", "assume"),
        ("solve glasses m=6", "Unknown parameter"),
        ("solve glasses n=six", "Cannot read"),
        ("solve glasses 6", "not a parameter"),
        ("solve glasses n=6 --cost beer", "Unknown cost"),
        ("solve glasses n=6 --digits 0", "digits"),
        ("solve glasses n=6 --bogus", "unrecognized"),
        ("solve painting n=-1", "at least 1"),
        ("solve missing.csv", "missing.csv"),
        ("solve glasses n=2 -o nowhere/page.md", "Cannot write"),
        ("check glasses n=6", "Give the claim"),
        ("derive glasses --ask mode", "Unknown question"),
        ("derive glasses --jobs 0", "--jobs"),
        ("prove glasses -o proof.docx", ".tex"),
        ("", "required"),
    ],
)
def test_bad_input_exits_with_2_and_a_message(chains, line, message):
    code, text = chains(line)
    assert code == 2
    assert message in text


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_and_version_do_not_load_sympy(option):
    run = subprocess.run([sys.executable, "-X", "importtime", "-m", "analytic", option], capture_output=True, text=True)
    assert (run.returncode, "chains" in run.stdout, "sympy" in run.stderr) == (0, True, False)


def test_each_limit_can_be_set_as_its_refusal_advises(chains):
    code, text = chains("solve glasses n=50 --max-states 20")
    assert code == 2 and "--max-states" in text and "the state 20" in text
    assert chains("solve glasses n=50 --max-states 51")[0] == 0
    assert "--max-moves" in chains("solve glasses n=50 --max-moves 20")[1]
    assert chains("solve glasses n=1000000000 --digits 1000000000")[1].startswith("chains: digits must be")


def test_a_fault_is_one_line_and_no_verdict(chains, monkeypatch):
    monkeypatch.setattr("analytic._verdicts.check.check_question", lambda *arguments, **options: 1 / 0)
    code, text = chains("check glasses n=6 83.2")
    assert code == 2 and text.count("\n") == 1 and "ZeroDivisionError" in text


def as_a_process(line, **options):
    command = [sys.executable, "-m", "analytic", *line.split()]
    return subprocess.run(command, stderr=subprocess.PIPE, **{"stdout": subprocess.PIPE, **options})


@pytest.mark.slow
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this system has no /dev/full")
def test_output_to_a_full_disk():
    with open("/dev/full", "wb") as full:
        run = as_a_process("solve glasses n=3", stdout=full)
    assert (run.returncode, run.stderr) == (2, b"chains: cannot write the output: No space left on device.\n")


@pytest.mark.slow
@pytest.mark.parametrize("option", ["--diagram {}/a.svg", "--diagram {}/a.png", "-o {}/a.pdf"])
def test_a_file_past_the_size_limit(option, tmp_path):
    resource = pytest.importorskip("resource", reason="this system has no limit on the size of a file")
    run = as_a_process(
        "solve glasses n=3 " + option.format(tmp_path),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    assert run.returncode == 2 and run.stderr.splitlines()[-1].startswith(b"chains: ")
    assert b"Traceback" not in run.stderr and not list(tmp_path.iterdir())


@pytest.mark.slow
def test_redirected_output_is_utf8_whatever_the_locale():
    run = as_a_process("solve coupon n=7 --digits 3", env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert "≈" in run.stdout.decode("utf-8")


def test_a_chain_with_no_ending_shows_its_long_run(chains, tmp_path):
    rows = "from,to,probability,gain\nsun,sun,0.9,2\nsun,rain,0.1,2\nrain,sun,0.5,-1\nrain,rain,0.5,-1\n"
    (tmp_path / "weather.csv").write_text(rows)
    assert "long-run share" in chains("solve weather.csv")[1]
    record = chains("solve weather.csv --cost gain --json")[1]
    assert (record["long_run"], record["rate"]) == ({"sun": "5/6", "rain": "1/6"}, "3/2")


def test_a_horizon_and_what_is_observed(chains):
    assert chains("solve coupon n=4 m=2 --stopped-after m --final k --json")[1]["mean"] == "7/4"
    assert chains("check coupon n=3 t=4 --ask pmf --of t --json", "2/9")[1]["kind"] == "exact"
