"""The promises in docs/promises.md."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import faults
import pytest
from helpers import wait_for
from sample import CLI, Project

from autoresearch_nb import CampaignError, InputError
from autoresearch_nb.config.folder import Folder

GATE = '[ ! -e "$AUTORESEARCH_CAMPAIGN/hold" ] || touch "$AUTORESEARCH_CAMPAIGN/held"'
GATE += '; while [ -e "$AUTORESEARCH_CAMPAIGN/hold" ]; do sleep 0.05; done'


@pytest.mark.long
def test_killed_campaigns_end_as_an_undisturbed_one_does(tmp_path):
    _, *expected = faults.live_through(tmp_path / "calm")
    struck = faults.disturbed(tmp_path / "rough", 1, 2, *expected)
    assert {"run", "rebase"} <= {when.split(",")[0] for _, when in struck}


def test_a_second_run_is_refused_the_user_works_on_and_stop_stops(project):
    project.configure(script=GATE).patch(a=50).patch(b=150, stacks=False).campaign.plan()
    (project.folder / "hold").touch()
    first = subprocess.Popen([*CLI, "run", project.folder], stdout=subprocess.DEVNULL)
    wait_for((project.folder / "held").exists)
    assert f"process {first.pid}" in project.cli("run", project.folder, code=2)
    assert project.campaign.status()["state"] == "running"
    project.git("switch", "-qc", "other")
    project.commit({"src/a.sh": "a=7\n"})
    project.git("gc", "-q", "--prune=now")
    project.cli("stop", project.folder)
    (project.folder / "hold").unlink()
    assert first.wait() == 0 and project.column("value") == [250]
    assert project.campaign.status()["state"] == "stopped"
    project.finish()
    project.cli("archive", project.folder)
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--prune=now")
    assert "2 of 2 patches matched" in project.campaign.verify()


def test_two_campaigns_never_measure_at_once_and_lose_no_memory(tmp_path):
    alone = f"mkdir {tmp_path}/busy || touch {tmp_path}/clash; sleep 0.02; rmdir {tmp_path}/busy"
    projects = [Project(tmp_path / name, a=9, b=9, c=9).configure(script=alone) for name in "xy"]
    code = "import sys, autoresearch_nb as a; a.Campaign.open(sys.argv[1]).loop()"
    folders = [project.patch(a=1).patch(b=1).patch(c=1).folder for project in projects]
    running = [subprocess.Popen([sys.executable, "-c", code, folder]) for folder in folders]
    assert [each.wait() for each in running] == [0, 0] and not (tmp_path / "clash").exists()
    assert len(projects[0].cli("memory", "--all").splitlines()) == 6


def stale_locks(project):
    for place in (project.root / ".git/worktrees").iterdir():
        for name in ("our-index.lock", "HEAD.lock"):
            (place / name).touch()
    (project.root / ".git/refs/heads/autoresearch/c.lock").touch()


def move_repository(project):
    project.root = project.root.rename(project.root.with_name("moved"))
    project.folder = project.root / "autoresearch" / "c"


def tear_ledger(project):
    with (project.folder / "ledger.jsonl").open("a") as ledger:
        ledger.write('{"version":1,"previous":"ab')


@pytest.mark.parametrize(
    "mishap",
    [
        stale_locks,
        move_repository,
        tear_ledger,
        lambda project: shutil.rmtree(Folder(project.folder).trees),
        lambda project: shutil.rmtree(project.root / ".git/worktrees"),
        lambda project: project.git("branch", "-D", "autoresearch/c"),
    ],
)
def test_resumes_after(project, mishap):
    project.patch(a=50).loop()
    mishap(project)
    assert project.patch(b=50).finish() == {1: "kept", 2: "kept"}
    assert project.git("show", "autoresearch/c:src/b.sh") == "b=50"


def test_a_full_disk_stops_the_campaign_and_loses_nothing(project):
    project.patch(a=50).patch(b=50).campaign.plan()
    room = (project.folder / "ledger.jsonl").stat().st_size + 1500
    code = (
        "import sys, autoresearch_nb as a\n"
        "try: a.Campaign.open(sys.argv[1]).loop()\n"
        "except a.CampaignError as error: sys.exit(str(error))"
    )
    done = subprocess.run(
        [sys.executable, "-B", "-c", code, project.folder],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert "Nothing recorded is lost" in done.stderr and "Traceback" not in done.stderr
    assert project.finish() == {1: "kept", 2: "kept"} and len(project.records("proposal")) == 2


def test_a_checked_out_campaign_branch_is_not_moved_under_the_user(project):
    project.patch(a=50).loop()
    project.git("switch", "-q", "autoresearch/c")
    before = project.checkout_state()
    assert project.patch(b=50).loop() == ["keep", "keep"] and project.checkout_state() == before


def hostile_settings(project):
    for hook in ("pre-commit", "post-checkout", "reference-transaction", "post-index-change"):
        project.write({f".git/hooks/{hook}": f"#!/bin/sh\ntouch {project.root}/hooked; exit 1\n"})
        (project.root / ".git/hooks" / hook).chmod(0o755)
    settings = {"commit.gpgsign": "true", "user.useConfigOnly": "true", "diff.noprefix": "true"}
    for name, value in (settings | {"color.ui": "always", "diff.external": "false"}).items():
        project.git("config", name, value)


def elsewhere(*command):
    def prepare(project):
        project.commit({"second": ""})
        target = project.root.with_name("elsewhere")
        project.git(*(word.format(project.root) for word in command), str(target))
        project.root, project.folder = target, target / "autoresearch" / "c"

    return prepare


def subfolder(project):
    (project.root / "app").mkdir()
    project.git("mv", "src", "tests", "app")
    project.git("commit", "-qm", "Move")
    project.configure(repo="../../app")


def submodule(project):
    library = Project(project.root.with_name("library"), z=1)
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "lib")
    project.git("commit", "-qm", "Add a submodule")
    project.configure(script=". lib/src/z.sh")


@pytest.mark.parametrize(
    "prepare",
    [
        hostile_settings,
        subfolder,
        submodule,
        elsewhere("worktree", "add", "-q"),
        elsewhere("clone", "-q", "--depth=1", "file://{}"),
        lambda project: project.git("switch", "-q", "--detach"),
        lambda project: project.git("sparse-checkout", "set", "--sparse-index", "tests"),
        lambda project: project.git("update-index", "--index-version=4", "--split-index"),
    ],
)
def test_odd_repositories(project, prepare):
    prepare(project)
    if not project.folder.exists():
        project.configure()
    before = project.checkout_state()
    assert project.patch(a=50).patch(b=50).finish(split=True) == {1: "kept", 2: "kept"}
    assert project.checkout_state() == before


@pytest.mark.whole
def test_odd_paths_names_and_sha_256_work_through_papermill(tmp_path):
    project = Project(tmp_path / "a {b} $c 'é", "--object-format=sha256", a=100, b=1, c=1)
    project.folder = project.root / "autoresearch" / "001 {x}..lock"
    assert "Report:" in project.configure().patch(a=50).cli("run", project.folder)
    assert len(project.git("rev-parse", "autoresearch/001-x-lock-final")) == 64


def test_binary_renamed_crlf_and_mode_changed_files_survive(project):
    project.commit({"src/old.txt": "one\r\ntwo\r\n", "src/dos.txt": "x\r\n"})
    script = r"""echo a=50 > src/a.sh; chmod +x src/b.sh; mv src/old.txt 'src/né w.txt'
    printf '\0\377' > src/blob; printf 'y\r\n' >> src/dos.txt
    git add -A; git -c user.name=a -c user.email=a@b commit -qm mine"""
    assert project.propose_with(script, budget__max_iterations=1).finish() == {1: "kept"}
    assert not project.git("diff", "autoresearch/c", "autoresearch/c-final", "--")
    assert project.git("rev-list", "--count", "main..autoresearch/c") == "1"
    assert "mode change" in project.git("diff", "--summary", "main", "autoresearch/c-final")


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ("echo > tests/check.sh", "is a test"),
        ("echo > conftest.py", "is a test"),
        ("echo > bench.sh", "part of the benchmark"),
        ("echo x >> .gitignore", "how everything is checked"),
        ("ln -s /etc src/out", "outside the tree"),
        ("ln -s ../.. src/out", "outside the tree"),
        ("git update-index --assume-unchanged tests/check.sh; echo > tests/check.sh", "is a test"),
        ("echo 'echo METRIC ms=1' >> src/a.sh", "METRIC lines"),
        ("head -c 11000000 /dev/urandom > src/big", "10 MB"),
        ('echo "$MY_API_KEY" > src/key', "holds a key"),
    ],
)
def test_a_proposer_that_cuts_corners_is_rejected(project, monkeypatch, edit, reason):
    monkeypatch.setenv("MY_API_KEY", "made-up-0123456789")
    project.propose_with(f"echo b=1 > src/b.sh; {edit}", scope=["**"], budget__max_iterations=1)
    assert project.loop() == ["rejected"] and reason in project.column("reason")[0]


def test_planted_ignored_files_and_agent_litter_change_nothing(project):
    project.commit({".gitignore": "z.sh\n"})
    script = "echo a=1 > src/z.sh; mkdir .claude; touch .claude/x .aider.log; echo b=150 > src/b.sh"
    assert project.propose_with(script, budget__max_iterations=1).loop() == ["discard"]


def test_edit_tests_frees_the_tests(project):
    project.propose_with("echo a=1 > src/a.sh; touch tests/more.sh", budget__max_iterations=1)
    assert project.set(scope=["**"], edit_tests=True).loop() == ["keep"]


@pytest.mark.parametrize(
    ("edit", "evidence"),
    [
        ('echo "#" >> "$AUTORESEARCH_CAMPAIGN/campaign.toml"', "campaign.toml"),
        ('echo "#" >> "$AUTORESEARCH_CAMPAIGN/bench.sh"', "bench.sh"),
        ('cd "$AUTORESEARCH_CAMPAIGN"; mkdir hooks; touch hooks/after.sh', "after.sh"),
        ('echo "{}" > "$AUTORESEARCH_CAMPAIGN/ledger.jsonl"', "ledger-altered"),
        ("echo a=999 | tee ../one/src/a.sh ../two/src/a.sh", "src/a.sh"),
        (
            "git -c user.name=a -c user.email=a@b commit -qam x; git branch -f autoresearch/c",
            "autoresearch/c",
        ),
    ],
)
def test_a_proposer_that_reaches_outside_stops_the_campaign(project, edit, evidence):
    with pytest.raises(CampaignError, match=evidence):
        project.propose_with(f"echo b=1 > src/b.sh; {edit}").loop()
    assert project.column("status") == []
    assert project.records("segment")


def test_git_variables_from_a_hook_do_not_redirect_us(project, monkeypatch):
    before = project.patch(a=50).checkout_state()
    with monkeypatch.context() as hook:
        hook.setenv("GIT_DIR", str(project.root / ".git"))
        hook.setenv("GIT_INDEX_FILE", str(project.root / ".git/index"))
        assert project.loop() == ["keep"]
    assert project.checkout_state() == before


def test_oversized_input_is_refused_under_a_memory_cap(project):
    with open(huge := Path(project.root, "huge.tsv"), "wb") as file:
        file.truncate(8 * 2**30)
    os.link(huge, project.folder / "patches" / "1.patch")
    cap = lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))  # noqa: E731
    command = [*CLI, "import", huge, "--into", project.root / "new"]
    done = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)
    assert done.returncode == 2 and "limit of 100 MB" in done.stderr
    assert project.loop() == ["rejected"] and "limit of 10 MB" in project.column("reason")[0]
    with pytest.raises(InputError, match="limit of 1 MB"):
        huge.replace(project.folder / "campaign.toml")
        project.loop()
