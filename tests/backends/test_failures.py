"""Nothing hangs, and no process is left behind. Each test runs a script as a user would (cases 9, 23 and 24)."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from engines import LAUNCHER, environment, python

SCRIPT = Path(__file__).with_name("trouble.py")
PATIENCE = 120  # The script would otherwise sleep for 1000 seconds.
REMOTE = ["processes", "mpi", "mpiexec", "spark"]


def hides_signals(name):
    """MPICH's launcher for one machine gives status 0 for ranks that a signal has ended. Its usual one does not."""
    return name == "mpiexec" and not LAUNCHER


def living():
    """Each process's parent."""
    table = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,stat="], capture_output=True, text=True, check=True).stdout
    rows = map(str.split, table.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}


def family(root):
    parents, found = living(), {root}
    while more := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= more
    return found


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def run(name, what, folder, send=None):
    """Lets the trouble happen once every process is up. A signal goes to the whole job, as from a terminal."""
    command = [*python(name), SCRIPT, name.removesuffix("exec"), folder, what]
    with open(folder / "out", "w") as out, open(folder / "err", "w") as err:
        job = subprocess.Popen(
            command, stdout=out, stderr=err, env=environment(), start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )  # fmt: skip
    started = {job.pid}
    try:
        until(lambda: (folder / "ready").exists() or job.poll() is not None)
        started = family(job.pid)
        assert len(started) > 2, (folder / "err").read_text()
        os.killpg(job.pid, send) if send else (folder / "go").touch()
        job.wait(PATIENCE)
        until(lambda: not started & living().keys())
    finally:
        for pid in started & living().keys():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    return job.returncode, (folder / "out").read_text(), (folder / "err").read_text()


@pytest.mark.parametrize("name", REMOTE[:3])
def test_a_stage_that_raises_ends_the_run_while_another_is_stuck(name, tmp_path):
    status, out, err = run(name, "raises", tmp_path)
    assert status
    assert "finished" not in out
    assert "risky failed on 2: ValueError: the third document" in err
    assert 'raise ValueError("the third document")' in err
    assert err.count("On the worker") == 1


@pytest.mark.parametrize(
    ("name", "what"),
    [(name, "killed") for name in REMOTE] + [("processes", "exits"), ("mpi", "exits"), ("mpiexec", "exits")],
)
def test_a_worker_that_dies_is_an_error(name, what, tmp_path):
    status, out, err = run(name, what, tmp_path)
    assert status or (what == "killed" and hides_signals(name))
    assert "finished" not in out
    assert name == "mpiexec" or "BackendError" in err  # There, it is the launcher that ends the job.


@pytest.mark.parametrize("name", REMOTE)
def test_ctrl_c_ends_the_workers_and_what_they_started(name, tmp_path):
    status, out, err = run(name, "interrupted", tmp_path, signal.SIGINT)
    assert status or hides_signals(name)
    assert "finished" not in out
    assert "KeyboardInterrupt" in err


@pytest.mark.parametrize("name", REMOTE[:2])
def test_workers_end_with_a_driver_that_is_killed(name, tmp_path):
    assert run(name, "interrupted", tmp_path, signal.SIGKILL)[0] == -signal.SIGKILL


@pytest.mark.parametrize("name", REMOTE[:3])
def test_an_error_in_the_middle_of_a_sum_frees_the_others(name, tmp_path):
    status, _, err = run(name, "deserts", tmp_path)
    assert status
    assert "half way through a sum" in err


@pytest.mark.parametrize("name", REMOTE[:3])
def test_a_caller_that_stops_early_ends_cleanly_and_prints_once(name, tmp_path):
    assert run(name, "stops", tmp_path) == (0, "finished\n", "")
