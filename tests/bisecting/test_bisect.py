import json

import pytest
from sample import LOAD

from autoresearch_nb.bisecting.measuring import Steps

BENCH = f'{LOAD}; echo "METRIC ms=$a"; echo "METRIC other_ms=$b"'
FLAGS = ["--command", BENCH, "--pairing", "serial", "--build", f'{LOAD}; [ -z "$broken" ]']


def history(project, *values):
    start = project.git("rev-parse", "HEAD")
    made = [project.commit({"src/a.sh": f"{v} # {n}\n"}, f"<b>{n}") for n, v in enumerate(values)]
    return [start, *made]


def culprits(project, good, *flags):
    found = json.loads(project.cli("bisect", good, "HEAD", *FLAGS, *flags, "--json"))
    return [(culprit["commit"], round(culprit["gain_pct"])) for culprit in found["culprits"]], found


def test_two_losses_are_found_past_a_commit_that_does_not_build(project, tmp_path):
    commits = history(project, "a=100", "a=110", "a=110", "broken=1", "a=110", "a=132", "a=132")
    project.write({"src/a.sh": "unsaved work"})
    before, page = project.checkout_state(), tmp_path / "page.html"
    named, found = culprits(project, commits[0], "--metric", "ms", "--html", page)
    assert named == [(commits[2], -10), (commits[6], -20)]
    assert [each["commit"] for each in found["skipped"]] == [commits[4]]
    assert project.checkout_state() == before
    assert "&lt;b&gt;1" in page.read_text() and "data:image/png" in page.read_text()
    assert "1.20× slower" in page.read_text()


def test_a_loss_in_one_workload_is_followed_into_the_branch_that_a_merge_brought(project):
    good = project.git("rev-parse", "HEAD")
    project.git("checkout", "-qb", "side")
    guilty = project.commit({"src/b.sh": "b=150\n"})
    project.commit({"notes": "x"})
    project.git("checkout", "-q", "main")
    history(project, "a=50")
    project.git("merge", "--no-ff", "-qm", "Merge", "side")
    assert [commit for commit, _ in culprits(project, good, "--workload", "*")[0]] == [guilty]


def test_a_loss_is_found_beside_a_gain_that_makes_up_for_it(project):
    commits = history(project, "a=120", "a=100")
    for notes in "123":
        project.commit({"notes": notes})
    assert culprits(project, commits[0], "--metric", "ms")[0] == [(commits[1], -20)]


def test_it_resumes_without_repeating_a_comparison(project, monkeypatch):
    commits, measure, asked = history(project, "a=100", "a=120", "a=120"), Steps._measure, []

    def interrupted_once(steps, question):
        asked.append(question)
        if len(asked) == 3:
            raise OSError("cut off")
        return measure(steps, question)

    monkeypatch.setattr(Steps, "_measure", interrupted_once)
    project.cli("bisect", commits[0], "HEAD", *FLAGS, "--metric", "ms", code=1)
    assert culprits(project, commits[0], "--metric", "ms")[0] == [(commits[2], -20)]
    assert asked[3] == asked[2] and len(set(asked)) == len(asked) - 1


@pytest.mark.parametrize(
    ("values", "ends", "code", "said"),
    [
        (["a=100"], ["HEAD~1", "HEAD"], 0, "No loss of 2% or more"),
        (["a=101", "a=102", "a=103", "a=104"], ["HEAD~4", "HEAD"], 3, "spread over"),
        (["a=100", "a=101.8"], ["HEAD~2", "HEAD"], 0, "Under that, -1.8% against its parent"),
        (["a=120"], ["HEAD", "HEAD~1"], 2, "Name the good one first"),
        (["broken=1"], ["HEAD~1", "HEAD"], 2, "Both ends must run"),
    ],
)
def test_what_is_said_where_no_commit_is_named(project, values, ends, code, said):
    history(project, *values)
    flags = [*FLAGS, "--metric", "ms", "--fail-on-loss", "2"]
    assert said in project.cli("bisect", *ends, *flags, code=code)
