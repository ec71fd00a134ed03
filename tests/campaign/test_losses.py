"""What belongs to the user is never lost or altered."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest
from filelock import FileLock
from helpers import wait_for
from sample import CLI

from autoresearch_nb import Campaign, CampaignError, InputError
from autoresearch_nb.common import text
from autoresearch_nb.common.keys import secrets
from autoresearch_nb.config.folder import Folder
from autoresearch_nb.report.html import saved_diff


def worktrees(project):
    return len(project.git("worktree", "list").splitlines()) - 1


def test_a_cleaned_campaign_is_restored_resumes_and_verifies(project):
    project.write({"steer.md": "Mind the parser."}, project.folder)
    project.patch(a=50).patch(b=50).set(budget__max_iterations=1).loop()
    project.git("clean", "-xdf")
    assert "restore" in project.cli("status", project.folder, code=2)
    assert "Restored" in project.cli("restore", "autoresearch/c")
    assert (project.folder / "steer.md").read_text() == "Mind the parser."
    assert project.set(budget=None).finish() == {1: "kept", 2: "kept"}
    assert project.git("status", "--porcelain") == ""


def test_a_clean_in_mid_run_loses_no_record(project, tmp_path):
    clean = f"[ $b = 100 ] || ! mkdir {tmp_path}/once || git -C {project.root} clean -xdfq"
    with pytest.raises(CampaignError, match="deleted while it ran"):
        project.configure(script=clean).patch(a=50).patch(b=50).loop()
    project.cli("restore", project.folder)
    assert project.finish() == {1: "kept", 2: "kept"}


def test_starting_again_after_a_clean_does_not_overwrite_the_copy(project):
    project.patch(a=50).loop()
    project.git("clean", "-xdf")
    with pytest.raises(InputError, match="restore"):
        project.configure(goal="Typed again").loop()
    assert "Your campaign.toml was kept" in project.cli("restore", project.folder)
    assert project.finish() == {1: "kept"}


@pytest.mark.parametrize("damage", [lambda d: d.replace(b"Change", b"Chanje"), lambda d: d[:900]])
def test_a_damaged_ledger_is_restored(project, damage):
    project.patch(a=50).loop()
    ledger = project.folder / "ledger.jsonl"
    ledger.write_bytes(damage(whole := ledger.read_bytes()))
    project.cli("restore", project.folder)
    assert ledger.read_bytes() == whole


def test_clear_is_not_undone_and_an_unknown_folder_is_named(project):
    project.patch(a=50).loop()
    project.cli("clear", project.folder, "--yes")
    assert "Nothing was missing" in project.cli("restore", project.folder)
    assert str(project.folder) in project.cli("restore", "autoresearch/typo", code=2)


def test_hand_edits_outlast_a_change_of_the_trees_settings(project):
    project.write({"src/a.sh": "a=50\n", "src/new.sh": "c=1\n"}, project.campaign.tree())
    row = project.set(trees__setup="true").campaign.try_change("By hand")
    assert row["value"] == 151 and len(list(project.folder.glob("untried/*.patch"))) == 1


@pytest.mark.parametrize("event", ["proposer", "clear", "rename"])
def test_hand_edits_are_saved_before_their_tree_goes(project, event):
    project.write({"src/a.sh": "a=50\n"}, project.set(hidden=["src/c.sh"]).campaign.tree())
    if event == "proposer":
        project.patch(b=1).loop()
    elif event == "clear":
        assert "untried edits" in project.cli("clear", project.folder, "--yes")
    else:
        project.folder = project.folder.rename(project.folder.with_name("d"))
        project.campaign.plan()
    (patch,) = project.folder.glob("untried/*.patch")
    assert project.git("apply", "--numstat", str(patch)) == "1\t1\tsrc/a.sh"


def test_a_proposers_leftovers_are_not_taken_for_hand_edits(project):
    project.patch(a=500).loop()
    assert (project.campaign.tree() / "src/a.sh").read_text() == "a=100\n"


@pytest.mark.parametrize("cleared", [False, True])
def test_a_copy_takes_no_branch_from_its_original(project, cleared):
    project.set(name="c").patch(a=50).finish()
    before, original = project.git("branch", "-v"), project.folder
    project.folder = shutil.copytree(original, original.with_name("copy"))
    if cleared:
        project.cli("clear", project.folder, "--yes")
    with pytest.raises(InputError, match="belongs to the campaign in"):
        project.patch(b=50).loop()
    assert project.git("branch", "-v") == before
    project.cli("clear", original, "--yes")
    Campaign.open(original, quiet=True).loop()


def test_a_copy_of_the_whole_repository_is_a_campaign_of_its_own(project, tmp_path):
    project.patch(a=50).loop()
    trees = Folder(project.folder).trees
    project.root = shutil.copytree(project.root, tmp_path / "copy")
    project.folder = project.root / "autoresearch/c"
    assert project.patch(b=50).finish() == {1: "kept", 2: "kept"} and trees.is_dir()


def test_a_renamed_campaign_goes_on_and_leaves_no_trees(project):
    project.patch(a=50).loop()
    before, trees = worktrees(project), Folder(project.folder).trees
    project.folder = project.folder.rename(project.folder.with_name("d"))
    assert project.patch(b=50).loop() == ["keep"] * 2
    assert worktrees(project) == before and not trees.exists()
    project.folder = project.folder.rename(project.folder.with_name("e"))
    project.cli("clear", project.folder, "--yes")
    assert worktrees(project) == 0


@pytest.mark.parametrize("name", ["steer.md", "ideas.md", "brief.md"])
@pytest.mark.parametrize("lines", [60, 600])
def test_the_newest_lines_reach_the_brief_and_a_cut_is_told(project, name, lines):
    notes = "".join(
        f"- Note {n}: look at the inner loop of the parser first.\n" for n in range(lines)
    )
    project.write({name: notes + "- The newest.\n"}, project.folder)
    project.propose_with("echo AUTORESEARCH_COMPLETE").loop()
    brief = (project.folder / "briefs/001.md").read_text()
    told = any(name in warning for warning in project.campaign.status()["warnings"])
    assert "The newest." in brief and told == (lines == 600) == ("Note 0:" not in brief)


def test_a_failing_preflight_shows_no_key_or_control_character(project, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "made-up-0123456789")
    project.set(checks=["echo $SOME_API_KEY; printf '\\033]0;x\\007\\033c'; false"])
    said = project.cli("run", project.folder, code=2)
    assert "[redacted]" in said and "\x1b" not in said
    assert "made-up" not in said + (project.folder / "loop.ipynb").read_text()


@pytest.mark.parametrize("variable", ["SONAR_PROJECT_KEY", "DB_PASSWORD"])
def test_a_name_that_is_also_a_variables_value_stays(project, monkeypatch, variable):
    monkeypatch.setenv(variable, "shop-api")
    project.commit({"README": "shop-api"})
    project.set(name="shop-api").patch({"src/shop-api.sh": "c=1\n"}).finish()
    assert project.campaign.status()["distill"]["final_branch"] == "autoresearch/shop-api-final"


def test_keys_are_told_from_words():
    words = {"CACHE_KEY": "users:v2", "SORT_KEY": "createdAt_desc", "S3_KEY": "data/2026/a.csv"}
    keys = {"STRIPE_KEY": "rk_live_51HxT9aB3", "MAP_KEY": "9f8e7d6c5b4a", "API_KEY": "made-up-key"}
    assert {*secrets(words | keys)} & {*(words | keys).values()} == {*keys.values()}


def test_a_diff_is_shown_as_it_is_or_with_a_mark(project, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    project.patch({"src/x.sh": f"URL=/home/index.html\nP={tmp_path}/me/x # \u202e\x07\n"}).loop()
    diff = saved_diff(Folder(project.folder), project.records("experiment")[0]["patch"], 9999)
    assert "+URL=/home/index.html\n+P=[home folder]/x # [U+202E][U+0007]" in diff
    assert text.without_home("/home/feed, /home/ann/.cache/x") == "/home/feed, ~/.cache/x"


def test_a_pause_blames_no_change_and_is_no_work(project, tmp_path):
    until_woken = f"until [ -e {tmp_path}/woken ]; do sleep 0.05; done"
    script = f"[ $a = 100 ] || ! mkdir {tmp_path}/mark || {{ {until_woken}; a=900; }}"
    project.configure(script=script, benchmark__timeout_s=4).patch(a=50)
    run = subprocess.Popen([*CLI, "run", project.folder], stdout=subprocess.DEVNULL)
    wait_for((tmp_path / "mark").exists)
    family = [root := psutil.Process(run.pid), *root.children(recursive=True)]
    for number, seconds in ((signal.SIGSTOP, 6), (signal.SIGCONT, 0)):
        for each in family:
            with suppress(psutil.NoSuchProcess):
                each.send_signal(number)
        time.sleep(seconds)  # the pause itself, which is longer than the timeout
    (tmp_path / "woken").touch()
    assert run.wait() == 0 and project.column("value") == [250]
    assert project.records("experiment")[0]["idle_s"] >= 6


def test_waiting_for_the_host_is_said_and_is_no_work(project):
    project.patch(a=50).campaign.plan()
    with FileLock(os.environ["AUTORESEARCH_LOCK"]):
        run = subprocess.Popen([*CLI, "run", project.folder], stdout=subprocess.PIPE, text=True)
        assert any("Waiting for another measurement" in line for line in run.stdout)
    run.communicate()
    assert project.records("experiment")[0]["idle_s"] >= 1


def test_idle_sleep_is_held_off_while_the_loop_runs(project, tmp_path, monkeypatch):
    holder = f'#!/bin/sh\ntouch {tmp_path}/awake; shift; "$@"; rm {tmp_path}/awake\n'
    project.write({"bin/caffeinate": holder}, tmp_path)
    (tmp_path / "bin/caffeinate").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    project.campaign.loop(lambda *_: wait_for((tmp_path / "awake").exists) and None)
    wait_for(lambda: not (tmp_path / "awake").exists())


@pytest.mark.parametrize("outcome", ["finished", "failed", "stopped", "interrupted"])
def test_the_finished_hook_hears_once_of_any_ending(project, tmp_path, outcome):
    project.write({"hooks/finished.sh": f"#!/bin/sh\ncat >> {tmp_path}/told\n"}, project.folder)
    (project.folder / "hooks/finished.sh").chmod(0o755)
    project.patch(a=50)
    if outcome == "failed":
        project.write({"campaign.toml": "scope ="}, project.folder)
    elif outcome == "stopped":
        project.propose_with("exit 75", proposer__waits_s=[])
    elif outcome == "interrupted":
        project.propose_with(f"touch {tmp_path}/mark; sleep 600")
    if outcome == "interrupted":
        run = subprocess.Popen([*CLI, "run", project.folder], stdout=subprocess.DEVNULL)
        wait_for((tmp_path / "mark").exists)
        run.terminate()
        run.wait()
    else:
        project.execute(["run", str(project.folder)], "")
    told = json.loads((tmp_path / "told").read_text())
    assert told["outcome"] == outcome and told["summary"].startswith(f"c {outcome}.")
    assert told["final_branch"] == ("autoresearch/c-final" if outcome == "finished" else None)


def test_a_restore_that_is_cut_short_spoils_neither_the_file_nor_its_copy(project):
    project.write({"cases.txt": (cases := "case\n" * 100_000)}, project.folder)
    project.campaign.plan()
    project.git("clean", "-xdfq")
    limited = f"ulimit -f 100; exec {shlex.join([*CLI, 'restore', str(project.folder)])}"
    assert subprocess.run(["sh", "-c", limited], cwd=project.root, capture_output=True).returncode
    assert not (project.folder / "cases.txt").exists()
    project.write({"campaign.toml": "scope = ['src/']\n", "research.md": "Notes"}, project.folder)
    project.configure()
    with pytest.raises(InputError, match="A restore was cut short"):
        project.campaign.plan()
    project.cli("restore", project.folder)
    project.campaign.plan()
    assert (project.folder / "cases.txt").read_text() == cases
