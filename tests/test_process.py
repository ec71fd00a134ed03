import os
import signal
import subprocess
import sys

import psutil
import pytest
from helpers import free_port, wait_for

from autoresearch_nb import process
from autoresearch_nb.config import Benchmark
from autoresearch_nb.evidence import Method
from autoresearch_nb.measure import live
from autoresearch_nb.measure.runner import Runner, Side

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def gone(pid):
    try:
        return psutil.Process(int(pid)).status() == "zombie"
    except psutil.NoSuchProcess:
        return True


def run(line, where, timeout_s=60):
    return process.run(process.Command(line, where, os.environ, timeout_s))


def test_a_timeout_ends_the_whole_group(tmp_path):
    result = run("sleep 600 & echo $!; sleep 600", tmp_path, timeout_s=2)
    assert result.timed_out and not result.ok
    wait_for(lambda: gone(result.stdout))


@linux
def test_children_that_leave_the_group_are_ended_too(tmp_path):
    result = run(
        "setsid sh -c 'echo $$ > pid; exec sleep 600' & until [ -s pid ]; do :; done", tmp_path
    )
    assert result.ok and gone((tmp_path / "pid").read_text())


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_no_command_outlives_the_campaign(tmp_path, ending):
    code = (
        "import os, pathlib; from autoresearch_nb import process as p; "
        "p.run(p.Command('sleep 600 & echo $! > pid; wait', pathlib.Path.cwd(), os.environ, 600))"
    )
    owner = subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path)
    pid = wait_for(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
    owner.send_signal(signal.SIGKILL if signal.getsignal(ending) == signal.SIG_IGN else ending)
    owner.wait()
    wait_for(lambda: gone(pid))


@linux
def test_a_duet_shares_one_cpu(tmp_path):
    command = process.Command("grep Cpus_allowed_list /proc/self/status", tmp_path, os.environ, 60)
    cpu = min(os.sched_getaffinity(0))
    results = process.run_together([command, command], cpu)
    assert [result.stdout.split()[-1] for result in results] == [str(cpu)] * 2
    assert run("nproc", tmp_path).stdout.strip() == str(len(os.sched_getaffinity(0)))


def test_a_fixed_port_falls_back_to_serial_and_says_why(tmp_path, monkeypatch):
    monkeypatch.setattr(live, "why_no_duet", lambda *_: "")  # as if both sides were busy
    bind = "import socket, time; s = socket.socket(); "
    bind += f"s.bind(('127.0.0.1', {free_port()})); time.sleep(2)"
    runner = Runner(Benchmark(command=f'{sys.executable} -S -c "{bind}"'), ["wall_ms"], "main")
    sides = [Side(tmp_path, os.environ) for _ in "ab"]
    draws = live.Live(runner, *sides, Method(pairing="duet"))
    draws.ask(lambda drawn: drawn.pair(0))
    assert draws.method.pairing == "serial" and "already in use" in draws.method.why


def test_what_a_kernel_adds_does_not_reach_commands(monkeypatch):
    for name in ("JPY_PARENT_PID", "FORCE_COLOR", "GIT_DIR"):
        monkeypatch.setenv(name, "1")
    assert not {"JPY_PARENT_PID", "FORCE_COLOR", "GIT_DIR"} & process.user_environment().keys()
