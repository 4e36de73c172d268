import time

import pytest

from chains import Chain
from chains._base.deadline import OutOfTime, charge, check_time, time_limit
from chains._base.progress import Progress


def test_inner_work_shows_on_the_outer_line_which_is_wiped_at_the_end(monkeypatch, capsys):
    monkeypatch.setattr("chains._base.progress.QUIET_SECONDS", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    with Progress("Deriving"), Progress("Solving") as inner:
        inner.update("n = 3")
    line = "Deriving: solving, n = 3 (0 s)"
    assert capsys.readouterr().err == f"\r{line}\r{' ' * len(line)}\r"


def test_nothing_is_shown_where_nobody_watches(monkeypatch, capsys):
    monkeypatch.setattr("chains._base.progress.QUIET_SECONDS", 0)
    with Progress("Solving") as progress:
        progress.update("n = 3")
    assert capsys.readouterr().err == ""


def test_a_time_limit_interrupts_exploring():
    with pytest.raises(OutOfTime), time_limit(-1):
        Chain.explore(0, lambda k: [(k + 1, 1)])


def test_waiting_uses_up_no_budget_of_work():
    with time_limit(0.05):
        time.sleep(0.1)
        check_time()
    with pytest.raises(OutOfTime), time_limit(0.05):
        charge(0.1)
        check_time()
