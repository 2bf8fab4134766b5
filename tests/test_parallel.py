"""A large project is read by two processes, to the same result."""

import os
import signal
import threading

import pytest

from goalloop import GoalloopError
from goalloop.evidence import parallel, runs


@pytest.fixture(autouse=True)
def may_fork(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(threading, "active_count", lambda: 1)


def test_another_process_takes_half_and_the_order_is_kept():
    names = [str(number) for number in range(parallel.MANY + 1)]
    found = parallel.mapped(lambda name: (name, os.getpid()), names)
    assert ([name for name, _ in found], len({pid for _, pid in found})) == (names, 2)


@pytest.mark.parametrize("fault", [lambda: os.kill(os.getpid(), signal.SIGKILL), lambda: 1 / 0], ids=["kill", "error"])
def test_work_that_the_other_process_drops_is_done_here(fault):
    here = os.getpid()
    with parallel.meanwhile(lambda: here if os.getpid() == here else fault(), worthwhile=True) as result:
        assert result() == here


def test_nothing_is_forked_beside_threads(monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    with parallel.meanwhile(os.getpid, worthwhile=True) as result:
        assert result() == os.getpid()


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (lambda loop: None, "proven"),
        (lambda loop: loop.write("src/b.py", "2"), "stale"),
        (lambda loop: loop.write("made.txt", "by hand"), "stale"),
        (lambda loop: loop.write("src/b.py", "2").setting("plans: src/b.py"), "stale"),
        (lambda loop: loop.edit(loop.runs()[-1], '"passed":true', '"passed": false'), "unverified"),
    ],
    ids=["nothing", "source", "output", "settings", "ledger"],
)
def test_a_large_project_reads_as_a_small_one_does(loop, monkeypatch, change, verdict):
    loop.item("B001", "echo 1 > made.txt; test -f src/a.py").write("src/a.py", "1").write("src/b.py", "1")
    assert (loop.run("freeze").code, loop.run("verify").code) == (0, 0)
    change(loop)
    alone = loop.run("status", "--json").json
    monkeypatch.setattr(runs, "LARGE", 0)
    monkeypatch.setattr(parallel, "MANY", 0)
    assert (loop.run("status", "--json").json, loop.verdict()) == (alone, verdict)


def test_an_old_run_that_changes_after_it_was_checked_is_not_believed(loop, monkeypatch):
    loop.item("B001", "test -f a").run("verify")
    monkeypatch.setattr(runs, "RECENT", 0)
    [run] = runs.read(loop.path / "evidence/ledger")
    loop.edit(run.at.path, '"passed":false', '"passed":true')
    with pytest.raises(GoalloopError, match="changed or gone since it was read"):
        list(run.results)
