import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from distributed import Client
from helpers import free_port, wait_for

from autoresearch_nb import CampaignError, InputError
from autoresearch_nb.campaign.journal import Listener
from autoresearch_nb.common.errors import Paused
from autoresearch_nb.config.folder import Folder
from autoresearch_nb.loop.scheduler import Scheduler
from autoresearch_nb.session import cluster
from autoresearch_nb.session.opening import open_session

# All three are proposed on the base before any of them lands.
RIVALS = """brief=$(cat); n=$(echo "$brief" | head -1 | tr -dc 0-9); cd "$PWD"
touch "$AUTORESEARCH_CAMPAIGN/.state/ready$n"
for i in 1 2 3; do until [ -e "$AUTORESEARCH_CAMPAIGN/.state/ready$i" ]; do sleep 0.05; done; done
case $n in 1) echo a=50 > src/a.sh;; 2) echo a=40 > src/a.sh;; 3) echo b=50 > src/b.sh;; esac
echo "Idea number $n"
"""


def test_winners_are_judged_again_on_the_tip_and_a_conflict_returns_to_the_backlog(project):
    project.propose_with(RIVALS, parallel__workers=3, budget__max_iterations=3)
    assert sorted(project.loop()) == ["keep", "keep", "rejected"]
    assert project.campaign.status()["segments"][0]["best"] in (190, 200)
    assert "## Promising\n- Idea number" in (project.folder / "ideas.md").read_text()
    assert "Being tried by others" in (project.folder / "briefs/003.md").read_text()
    assert list(project.finish().values()) == ["kept", "kept"]


def test_patches_land_in_name_order_even_when_they_stack(project):
    project.set(parallel__workers=3).patch(a=80).patch(a=60).patch(b=150, stacks=False).patch(c=50)
    assert project.loop() == ["keep", "keep", "discard", "keep"]
    assert project.column("value") == [280, 260, 310, 210] and project.campaign.verify()


@pytest.fixture
def dask(tmp_path):
    started, port = [], free_port()

    def start(name, *arguments):
        home = tmp_path / name
        home.mkdir()
        command = [Path(sys.executable).with_name("dask"), *arguments, "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        env = os.environ | {"XDG_CACHE_HOME": str(home), "WORKER": name}
        started.append(subprocess.Popen(command, cwd=home, env=env, stderr=subprocess.DEVNULL))
        return started[-1]

    start("scheduler", "scheduler", "--port", str(port))
    address = f"tcp://127.0.0.1:{port}"
    with Client(address, timeout=120, set_as_default=False) as client:
        yield client, lambda name: start(name, "worker", address, "--nthreads", "1", "--no-nanny")
    for process in started:
        process.kill()
        process.wait()


def test_a_worker_killed_in_mid_comparison_costs_only_a_retry(project, dask, tmp_path, monkeypatch):
    client, start_worker = dask
    victim = tmp_path / "victim"
    stall = f"if [ $b = 50 ] && mkdir {tmp_path}/once; then echo $WORKER > {victim}; sleep 600; fi"
    project.configure(script=f"{stall}; . ./made", trees__setup="touch made")
    project.set(parallel={"scheduler": client.scheduler.address, "wait_s": 0.5})
    with pytest.raises(CampaignError, match="no workers"):
        project.loop()
    workers = {name: start_worker(name) for name in ("one", "two")}
    client.wait_for_workers(2, timeout=120)
    with monkeypatch.context() as older, pytest.raises(InputError, match="same release"):
        older.setattr(cluster, "__version__", "0.0.1")
        project.loop()
    project.set(parallel__wait_s=120).patch(a=50).patch(b=50).patch(c=150)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(project.loop, client=client)
        workers[wait_for(lambda: victim.exists() and victim.read_text().strip())].kill()
        assert running.result() == ["keep", "keep", "discard"]
    assert project.finish() == {1: "kept", 2: "kept"} and all(project.column("host"))
    assert not list(tmp_path.glob("xdg_cache_home/*/*/one")) and list(
        tmp_path.glob("*/*/*/host-*/one")
    )


def test_an_unreachable_scheduler_gets_a_clear_message(project):
    with pytest.raises(InputError, match="No Dask scheduler answers"):
        project.set(parallel={"scheduler": f"tcp://127.0.0.1:{free_port()}", "wait_s": 1}).loop()


def test_experiments_that_land_at_once_each_see_those_before_them(project):
    together = threading.Barrier(4)

    def propose(tree, brief):
        place = together.wait(60)
        return {"description": f"Idea {place}", "hypothesis": "one idea", "learned": f"No. {place}"}

    project.set(parallel__workers=4, budget__max_iterations=4).loop(propose)
    assert sum("repeats" in e for e in project.records("experiment")) == 3
    assert len({lesson["number"] for lesson in project.records("lesson")}) == 3


def test_an_experiment_that_failed_still_holds_back_those_after_it(project):
    def fail(number, slot):
        raise Paused("The cluster failed.")

    with open_session(Folder(project.folder), Listener()) as session:
        session.plan()
        scheduler = Scheduler(session.journal, width=2)
        scheduler.start(fail, 1, 0)
        with pytest.raises(Paused):
            scheduler.wait()
        assert scheduler.in_flight == {1}


def test_dask_is_needed_only_to_measure(project):
    project.patch(a=50).finish()
    project.set(parallel__workers=2)
    without = "import sys; sys.modules['distributed'] = None; import autoresearch_nb as a; "
    finalize = f"print(a.Campaign.open({str(project.folder)!r}).finalize())"
    said = subprocess.check_output([sys.executable, "-c", without + finalize], text=True)
    assert "c-final" in said
