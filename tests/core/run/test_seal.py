import os
import socket
import sys

import psutil
import pytest
from helpers import needs

from autoresearch_nb.core.run import bubblewrap, process
from autoresearch_nb.core.run.executor import Executor
from autoresearch_nb.core.run.role import Role
from autoresearch_nb.core.run.seal import Seal
from autoresearch_nb.core.settings import Sandbox

pytestmark = needs("bwrap")
MEASURED = [Role.BENCHMARK, Role.CHECK, Role.PROBE]


@pytest.fixture
def sealed(tmp_path, monkeypatch):
    for name in ("home", "cache/trees/c/one", "checkout", "elsewhere"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    tree = tmp_path / "cache/trees/c/one"

    def executor(**settings):
        places = (tree, tree.with_suffix(".builds"), tmp_path / "checkout", tmp_path / "checkout")
        return Executor(tree, os.environ | {"T": str(tmp_path)}, Seal(Sandbox(**settings), *places))

    return executor


@pytest.mark.parametrize("overlays", [True, False])
@pytest.mark.parametrize("role", [*MEASURED, Role.BUILD, Role.SETUP])
def test_only_products_caches_and_what_is_allowed_outlast_a_run(
    sealed, tmp_path, monkeypatch, role, overlays
):
    if not overlays:
        monkeypatch.setattr(bubblewrap, "can_throw_away", lambda _: False)
    places = "home home/.cache cache cache/trees/c cache/trees/c/one checkout elsewhere allowed"
    line = f"for p in {places}; do touch $T/$p/left; done; echo x > $(mktemp) && echo wrote"
    assert sealed(writable=["../allowed"]).run(role, line, 60).stdout == "wrote\n"
    left = {str(path.parent.relative_to(tmp_path)) for path in tmp_path.rglob("left")}
    built = set() if role in MEASURED else {"home/.cache", "cache", "cache/trees/c/one"}
    assert left == {"allowed", *built}


@pytest.mark.parametrize("network", [False, True])
def test_a_server_is_out_of_reach_unless_the_network_is_allowed(sealed, network):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; socket.create_connection({server.getsockname()!r})"
        for role in MEASURED:
            found = sealed(network=network).run(role, f'{sys.executable} -c "{code}"', 60)
            assert found.ok == network


def test_measured_code_finds_no_key_in_its_own_or_another_process(sealed, monkeypatch):
    made_up = {"A_API_KEY": "made-up-1", "DB": "pg://me:made-up-2@db", "A_SECRET": "needed-3"}
    for name, value in made_up.items():
        monkeypatch.setenv(name, value)
    executor, line = (
        sealed(variables=["A_SECRET"]),
        "cat /proc/[0-9]*/environ | grep -aoE '\\w+-(up-)?[0-9]'",
    )
    for role in (*MEASURED, Role.BUILD):
        said = executor.run(role, line, 60).stdout
        assert "needed-3" in said and "made-up" not in said and "up-1" not in said
    assert "made-up-1" in executor.run(Role.PROPOSER, "echo $A_API_KEY", 60).stdout


def test_the_workloads_own_time_and_memory_are_reported(sealed):
    code = "import time\nblock = b'x' * 150 * 2**20\nwhile time.process_time() < 0.3: pass"
    command = sealed().command(Role.BENCHMARK, f'{sys.executable} -c "{code}"; exit 7', 60)
    for result in process.run_together([command, command], min(os.sched_getaffinity(0))):
        assert result.exit_code == 7 and result.cpu_s >= 0.29 and result.memory_mb > 150


def test_a_timeout_ends_everything_in_the_seal(sealed):
    assert sealed().run(Role.CHECK, "setsid sleep 987.6 & sleep 987.6", 0.5).timed_out
    assert not [p for p in psutil.Process().children(True) if "987.6" in p.cmdline()]
