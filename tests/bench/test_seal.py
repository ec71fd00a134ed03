import os
import socket
import sys
import tempfile

import psutil
import pytest
from helpers import needs

from autoresearch_nb.bench.run import bubblewrap, process, seal
from autoresearch_nb.bench.run.executor import Executor
from autoresearch_nb.bench.run.role import Role
from autoresearch_nb.bench.run.seal import Seal
from autoresearch_nb.bench.settings import Sandbox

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


def test_a_dropped_key_leaves_the_tool_that_owns_it_working(sealed, monkeypatch):
    settings = {"http.extraHeader": "Authorization: Bearer made-up", "demo.size": "7"}
    monkeypatch.setenv("GIT_CONFIG_COUNT", "2")
    for index, (name, value) in enumerate(settings.items()):
        monkeypatch.setenv(f"GIT_CONFIG_KEY_{index}", name)
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{index}", value)
    harmless = {"SORT_KEY": "name", "SSL_KEY_FILE": "/etc/a.pem", "NO_AUTH": "1"}
    for name, value in (harmless | {"INDEX_URL": "https://me:made-up@index.invalid/"}).items():
        monkeypatch.setenv(name, value)
    said = sealed().run(Role.CHECK, "git config demo.size && env", 60).stdout
    assert said.startswith("7\n") and "made-up" not in said and "me@index.invalid/" in said
    assert all(f"{name}={value}" in said for name, value in harmless.items())


@pytest.mark.parametrize(
    ("name", "settings", "reached"),
    [
        (".s.PGSQL.5432", {}, False),
        (".s.PGSQL.5432", {"network": True}, True),
        ("terminal", {"network": True}, False),
        ("terminal", {"writable": ["PATH"]}, True),
    ],
)
def test_a_socket_file_is_reached_only_if_it_is_allowed(sealed, name, settings, reached):
    with tempfile.TemporaryDirectory(dir="/tmp") as place, socket.socket(socket.AF_UNIX) as server:
        server.bind(path := f"{place}/{name}")
        server.listen()
        settings = {key: [path] if value == ["PATH"] else value for key, value in settings.items()}
        code = f"import socket; socket.socket(socket.AF_UNIX).connect({path!r})"
        assert sealed(**settings).run(Role.CHECK, f'{sys.executable} -c "{code}"', 60).ok == reached


@pytest.mark.parametrize("role", [Role.CHECK, Role.PROPOSER])
@pytest.mark.parametrize("linked", [True, False])
def test_a_program_on_the_path_is_found_through_a_closed_folder(
    sealed, tmp_path, monkeypatch, role, linked
):
    monkeypatch.setattr(seal, "RUN", tmp_path / "run")
    (session := tmp_path / "run/user/1/session").parent.mkdir(parents=True)
    session.symlink_to(tmp_path / "elsewhere") if linked else session.mkdir()
    (program := session / "tool").write_text("#!/bin/sh\necho mine")
    program.chmod(0o755)
    (tmp_path / "run/user/1/private").write_text("unseen")
    monkeypatch.setenv("PATH", f"{session}:{os.environ['PATH']}")
    assert sealed().run(role, "tool; cat $T/run/user/1/private", 60).stdout == "mine\n"
