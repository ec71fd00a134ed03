import json
import random
import sys

import nbformat
import pytest
from sample import Project

from autoresearch_nb import CampaignError, InputError

RANDOM = "$(od -An -N1 -tu1 /dev/urandom)"
NOISE = "(AUTORESEARCH_SEED % 50)"


def test_each_change_gets_its_verdict_patch_and_notebook(project, capsys):
    project.patch(a=50).patch(b=150, stacks=False).patch(broken=1, stacks=False).patch(c=99)
    project.patch({"src/b.sh": "b=100\n[ $0 = tests/check.sh ] || exit 3\n"}, stacks=False)
    project.patch({"notes.txt": "x\n"}).patch(b=150, stacks=False)
    project.write({"patches/8.patch": "not a patch", "patches/README": "ignored"}, project.folder)
    project.write({"src/a.sh": "a=1 # uncommitted\n"})
    before = project.checkout_state()
    expected = ["keep", "discard", "checks_failed", "tentative", "crash", *["rejected"] * 3]
    assert project.loop() == expected
    assert project.column("reason")[5:] == [
        "notes.txt is outside the scope.",
        "It repeats the patch of experiment 2.",
        "The patch does not apply.",
    ]
    status = project.campaign.status()
    assert (status["segments"][0]["baseline"], status["segments"][0]["best"]) == (300, 249)
    assert project.git("rev-parse", "autoresearch/c") == status["tip_commit"]
    assert project.column("runs")[:2] == [4, 1] and "uncommitted" in status["warnings"][0]
    assert project.checkout_state() == before and project.git("status", "--short") == "M src/a.sh"
    assert len(list(project.folder.glob("patches-tried/*"))) == 7
    assert len(list(project.folder.glob("iterations/*"))) == 8
    assert project.loop() == expected


@pytest.mark.parametrize(
    "settings",
    [{}, {"metric": f"a + {NOISE}"}, {"metric": f"a + {NOISE} / 9", "benchmark__effort": "frugal"}],
    ids=["exact", "noisy", "frugal"],
)
def test_a_notebook_recomputes_its_comparison(project, capsys, settings):
    project.configure(**settings).patch(a=20).finish()
    for path in project.folder.glob("iterations/*.ipynb"):
        notebook = nbformat.read(path, 4)
        nbformat.validate(notebook)
        for cell in [cell for cell in notebook.cells if cell.cell_type == "code"]:
            exec(cell.source, {})
            printed = capsys.readouterr().out
            assert printed == cell.outputs[0].text and printed.startswith("better")
            assert printed.split(",")[0] in path.read_text().split("Run this cell")[0]


def test_an_exact_gain_must_repeat(project):
    lucky = 'a=200; mkdir "$AUTORESEARCH_CAMPAIGN/once" 2>/dev/null && a=1; true\n'
    assert project.set(checks=None).patch({"src/a.sh": lucky}).loop() == ["discard"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"checks": ["echo why; false"]}, "(?s)fails on the base.*why"),
        ({"benchmark__command": "echo hello"}, "printed no metric `ms`"),
        ({"benchmark__command": "sleep 60", "benchmark__timeout_s": 0.2}, "timed out"),
        ({"benchmark__command": "echo METRIC ms=1"}, "not running this tree's code"),
        ({"guards": ["size < 3"]}, "no metric `size`"),
        ({"scope": ["tests/"]}, "tests are protected"),
        ({"trees__link": ["data"]}, "trees.link"),
        ({"trees__setup": "false"}, "trees.setup"),
        ({"trees__build": "false"}, "The build exited"),
        ({"base": "nowhere"}, "not a commit"),
        ({"script": "echo METRIC n=$$", "benchmark__counter": "n"}, "same code and seed"),
        (
            {"script": "[ $AUTORESEARCH_SCENARIO = main ] || exit 1", "benchmark__holdout": True},
            "exited with 1",
        ),
    ],
)
def test_preflight_refuses(project, settings, message):
    with pytest.raises(InputError, match=message):
        project.configure(**settings).campaign.plan()
    assert not project.git("branch", "--list", "autoresearch/*")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"checks": ["true"]}, "does not test them"),
        ({"metric": f"a + {RANDOM} * 9"}, "Noise is"),
        ({"metric": f"a * 100000 + {RANDOM} % 7"}, "meant to be exact"),
        ({"script": "case $PWD in */one) a=110;; esac", "benchmark__pairing": "serial"}, "Bias"),
        ({"script": "echo x >> out.txt"}, "writes into its tree"),
        ({"scope": ["new/"]}, "matches no file"),
        ({"benchmark__effort": "frugal"}, "lucky seed"),
        ({"script": "echo METRIC query_ms=3"}, "Queries take only 1%"),
    ],
)
def test_preflight_warns(project, settings, message):
    project.configure(**settings).campaign.plan()
    assert message in " ".join(project.campaign.status()["warnings"])


def test_the_trees_own_python_runs_and_never_stale_bytecode(project, monkeypatch):
    project.files["src/app.py"] = "COST = 90\n"
    project.commit({"src/app.py": "COST = 90\n"})
    monkeypatch.setenv("PYTHONPATH", str(project.root / "src"))  # as an editable install does
    project.set(benchmark__command=f"{sys.executable} -c 'import app; print(\"ms:\", app.COST)'")
    for cost in (80, 85, 70, 75):
        project.patch({"src/app.py": f"COST = {cost}\n"}, stacks=cost % 10 == 0)
    project.loop()
    assert project.column("value") == [80, 85, 70, 75]


def test_ignored_files_links_setup_and_build_reach_the_trees(project):
    project.commit({".gitignore": "*.mo\ndata\n.venv\nbig.bin\nbuilt\n"})
    tool = {".venv/bin/tool": "#!/bin/sh\n", "data/x": "", "de.mo": "", "big.bin": "x" * 2**21}
    project.write(tool)
    (project.root / ".venv/bin/tool").chmod(0o755)
    needs = "set -e; cat de.mo data/x made; tool; .venv/bin/tool; . ./built"
    project.configure(script=needs, trees__link=["data"], trees__setup="touch made")
    assert (
        project.set(trees__build="cat src/*.sh > built").patch(a=1).patch(b=1).loop()
        == ["keep"] * 2
    )
    found = project.records("segment")[0]["preflight"]
    assert found["copied"] == ["de.mo"] and "big.bin" in found["left_out"]


def test_a_flaky_base_is_not_blamed_on_the_candidate(project):
    random.seed(1)  # which side runs first, and so which one fails
    count = 'n=$(cat "$AUTORESEARCH_CAMPAIGN/n"); echo $((n + 1)) > "$AUTORESEARCH_CAMPAIGN/n"'
    project.write({"n": "1"}, project.folder)
    project.configure(script=f"{count}; [ $((n % 4)) != 0 ] || exit 1")
    assert project.patch(a=50).patch(b=50).patch(c=50).loop() == ["keep"] * 3


@pytest.mark.parametrize("what", ["check", "benchmark"])
def test_a_base_that_breaks_stops_the_campaign_without_a_verdict(project, what):
    down = '[ ! -e "$AUTORESEARCH_CAMPAIGN/down" ] || exit 1'
    project.set(checks=[down]) if what == "check" else project.configure(script=down)
    project.patch(a=50).campaign.plan()
    (project.folder / "down").touch()
    with pytest.raises(CampaignError, match="no change is blamed"):
        project.loop()
    (project.folder / "down").unlink()
    assert project.loop() == ["keep"]


@pytest.mark.parametrize(
    "save",
    [
        lambda patch: b"\xef\xbb\xbf" + patch.replace(b"\n", b"\r\n"),
        lambda patch: patch.rstrip(),
        lambda patch: patch.replace(b" a/", b" ").replace(b" b/", b" "),
    ],
)
def test_a_patch_applies_as_editors_save_it(project, save):
    path = project.patch(a=50).folder / "patches" / "1.patch"
    path.write_bytes(save(path.read_bytes()))
    assert project.loop() == ["keep"] and project.git("show", "autoresearch/c:src/a.sh") == "a=50"


def test_a_changed_benchmark_needs_a_new_segment(project):
    project.patch(a=50).loop()
    project.configure(metric="2 * a + b").patch(b=50)
    with pytest.raises(InputError, match="bench.sh.*--new-segment"):
        project.loop()
    project.loop(new_segment=True)
    segments = project.campaign.status()["segments"]
    assert [(s["baseline"], s["best"]) for s in segments] == [(300, 250), (200, 150)]
    assert project.finish() == {2: "kept"} and project.final("a") == "a=50"


def test_editing_by_hand_gets_the_same_verdicts(project):
    campaign = project.set(proposer__kind="manual").campaign
    (campaign.tree() / "src/a.sh").write_text("a=150\n")
    assert (campaign.tree() / "src/a.sh").read_text() == "a=150\n"
    assert campaign.try_change("Slower")["status"] == "discard"
    (project.folder / "tree/src/b.sh").write_text("b=10\n")
    assert "keep" in project.cli("try", project.folder, "Faster")
    assert list(campaign.experiments.value) == [350, 210] and "Faster" in campaign._repr_html_()


def test_an_interrupted_try_keeps_newer_edits(project):
    down = '[ ! -e "$AUTORESEARCH_CAMPAIGN/down" ] || exit 1'
    campaign = project.configure(script=down, proposer__kind="manual").campaign
    ((tree := campaign.tree()) / "src/a.sh").write_text("a=50\n")
    (project.folder / "down").touch()
    with pytest.raises(CampaignError):
        campaign.try_change("First")
    (project.folder / "down").unlink()
    (tree / "src/b.sh").write_text("b=50\n")
    assert campaign.try_change("Second")["description"] == "Second"
    assert project.column("value") == [250, 200]


def test_a_patch_is_tried_again_once_the_scope_allows_it(project):
    assert project.set(scope=["src/b.sh"]).patch(a=50).loop() == ["rejected"]
    assert project.set(scope=["src/"]).loop() == project.loop() == ["rejected", "keep"]


def test_a_relative_guard_allows_a_negative_metric_its_margin(project):
    project.configure(script="echo METRIC fit=-$a", guards=["fit <= base * 1.1"])
    assert project.patch(a=95).patch(a=50).loop() == ["tentative", "checks_failed"]


def test_changed_data_does_not_leave_a_stale_base(project):
    project.write({"data": "0"}, project.folder)
    project.configure('a + $(cat "$AUTORESEARCH_CAMPAIGN/data")').patch(a=90).loop()
    project.write({"data": "900"}, project.folder)
    assert project.patch(a=10).loop() == ["keep", "keep"]


def test_a_build_may_rewrite_a_tracked_file(project):
    project.configure("c", trees__build="sh -n src/a.sh && sed s/a/c/ src/a.sh > src/c.sh")
    assert project.patch(a=50).loop() == ["keep"]


def test_setup_cannot_reach_the_users_venv(project):
    project.commit({".gitignore": ".venv\n"})
    project.write({".venv/mine": ""})
    project.set(trees__setup="mkdir -p .venv; rm -f .venv/mine").campaign.plan()
    assert (project.root / ".venv/mine").exists()


def test_compare_needs_no_campaign(tmp_path):
    project = Project(tmp_path / "plain", a=100)
    project.commit({"src/a.sh": "a=80\n"})
    command = ["--command", ". src/a.sh; echo METRIC n=$a", "--metric", "n"]
    found = json.loads(project.cli("compare", "HEAD~", "HEAD", *command, "--json"))
    assert (found["verdict"], found["gain_pct"], found["low_pct"]) == ("better", 20, 20)
    assert "worse" in project.cli("compare", "HEAD~", "HEAD", *command, "--direction", "higher")
    assert "not a commit" in project.cli("compare", "x", "HEAD", *command, code=2)
    assert len(project.git("worktree", "list").splitlines()) == 1
