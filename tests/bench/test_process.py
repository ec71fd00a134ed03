import os
import shlex
import signal
import subprocess
import sys

import psutil
import pytest
from helpers import free_port, wait_for

from autoresearch_nb import CampaignError
from autoresearch_nb.bench.pairs import live
from autoresearch_nb.bench.pairs.runner import Runner, Side
from autoresearch_nb.bench.run import process
from autoresearch_nb.bench.run.executor import Executor
from autoresearch_nb.bench.settings import Benchmark
from autoresearch_nb.core.stats.runs import Method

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
        "import os, pathlib; from autoresearch_nb.bench.run import process as p; "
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
    monkeypatch.setattr(live.duet, "obstacle", lambda *_: None)  # as if both sides were busy
    bind = "import socket, time; s = socket.socket(); "
    bind += f"s.bind(('127.0.0.1', {free_port()})); time.sleep(1)"
    runner = Runner(Benchmark(command=f'{sys.executable} -S -c "{bind}"'), ["wall_ms"], "main")
    sides = [Side(Executor(tmp_path, os.environ)) for _ in "ab"]
    draws = live.Live(runner, *sides, Method(pairing="duet"))
    draws.ask(lambda drawn: drawn.pair(0))
    assert draws.method.pairing == "serial" and "already in use" in draws.method.why


def test_what_a_kernel_adds_does_not_reach_commands(monkeypatch):
    for name in ("JPY_PARENT_PID", "FORCE_COLOR", "GIT_DIR"):
        monkeypatch.setenv(name, "1")
    assert not {"JPY_PARENT_PID", "FORCE_COLOR", "GIT_DIR"} & process.user_environment().keys()


def test_commands_start_where_posix_spawn_lacks_setsid(tmp_path, monkeypatch):
    """As on conda-forge's builds of Python."""
    crippled = "import os; os.posix_spawn = os.posix_spawnp = None; "
    monkeypatch.setattr(process, "BOOT", crippled + process.BOOT)
    monkeypatch.setattr(process, "_idle", [])
    result = run(f"exec {sys.executable} -c 'import os; print(os.getsid(0) == os.getpid())'", "/")
    assert result.stdout == "True\n"


@pytest.mark.parametrize(
    ("sabotage", "cause"),
    [
        ("import no_such_module; ", "No module named 'no_such_module'"),
        ("import os; os.wait4 = lambda *_: 1 / 0; ", "ZeroDivisionError"),
        ("import os; os.kill(os.getpid(), 9); ", "ended from outside, by signal 9"),
    ],
)
def test_a_supervisor_that_fails_gives_the_true_cause(tmp_path, monkeypatch, sabotage, cause):
    monkeypatch.setattr(process, "BOOT", sabotage + process.BOOT)
    monkeypatch.setattr(process, "_idle", [])
    with pytest.raises(CampaignError, match=cause):
        run("true", tmp_path)


def activity(code):
    line = f"true && sh -c '{sys.executable} -S -c \"$0\"; true' {shlex.quote(code)}"
    return process.run(process.Command(line, "/", os.environ, 60, sampled=True))


WORK = (
    "import hashlib, threading, time\nwork = lambda: hashlib.pbkdf2_hmac('sha1', b'', b'', 10**6)\n"
)


@linux
def test_waiting_and_threads_are_seen_behind_shells():
    """Only what no load can change is asserted: a sleep lasts, and threads are ready together."""
    busy, asleep = activity(f"{WORK}work()"), activity("import time; time.sleep(1)")
    two = activity(f"{WORK}t = threading.Thread(target=work); t.start(); work(); t.join()")
    assert busy.parallel_s < busy.cpu_s / 20 and two.parallel_s > two.cpu_s / 10
    assert asleep.waiting_s > 0.5 and asleep.parallel_s < 0.05
