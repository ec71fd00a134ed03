"""A main branch that moves."""

import re
from subprocess import CalledProcessError

import pytest

from autoresearch_nb import InputError


def mergeable(project):
    status = project.campaign.status()
    row = next(row for row in status["distill"]["assurance"] if row["name"] == "mergeable")
    return row["state"], row["detail"]


def rebased(project, *arguments):
    (campaign := project.campaign).rebase(*arguments)
    campaign.distill()
    campaign.finalize()
    assert campaign.verify()
    return [
        (e["status"], e["reason"]) for e in campaign.status()["experiments"] if e["segment"] > 1
    ]


def test_assurance_follows_the_users_branch(project):
    project.patch(a=50).finish()
    assert mergeable(project)[0] == "shown" and "gives the measured tree" in mergeable(project)[1]
    project.commit({"notes": "x"})
    assert "not measured or checked with its 1 later commit" in mergeable(project)[1]
    project.git("merge", "--squash", "autoresearch/c-final")
    project.git("commit", "-qm", "Faster")
    assert "holds its changes" in mergeable(project)[1] and "git merge" not in repr(
        project.campaign
    )


@pytest.mark.parametrize(
    ("name", "staged", "in_the_way"),
    [
        ("src/b.sh", False, False),
        ("src/new/other.sh", False, False),
        ("src/b.sh", True, True),
        ("src/a.sh", False, True),
        ("src/new/d.sh", False, True),
    ],
)
def test_uncommitted_work_is_named_just_when_git_refuses(project, name, staged, in_the_way):
    project.patch({"src/new/d.sh": "d=1\n"}, a=50).finish()
    project.commit({"notes": "x"})
    project.write({name: "mine=1\n"})
    if staged:
        project.git("add", name)
    before, (state, detail) = project.checkout_state(), mergeable(project)
    assert (state != "shown") == (f"work in {name} is" in detail) == in_the_way
    assert project.checkout_state() == before
    if in_the_way:
        assert "c-final  # once uncommitted work" in repr(project.campaign)
        with pytest.raises(CalledProcessError):
            project.git("merge", "autoresearch/c-final")
        project.git(*re.search("`git (stash.*?)`", detail)[1].split())
    project.git("merge", "autoresearch/c-final")


def test_the_report_still_says_why_distill_dropped_a_change_before_a_rebase(project):
    project.patch(a=99).patch(b=50).finish()
    project.commit({"notes": "x"})
    rebased(project)
    assert "Distill dropped it. Its gain is real" in project.campaign.show("experiments").data


def test_a_merge_that_conflicts_is_not_offered_and_rebase_drops_only_that_change(project):
    project.patch(a=50).patch(b=50).finish()
    old = project.git("rev-parse", "autoresearch/c-final")
    head = project.commit({"src/a.sh": "a=90\n"})
    assert mergeable(project)[0] == "doubt" and "src/a.sh" in mergeable(project)[1]
    assert "git merge" not in (said := repr(project.campaign)) and "rebase autoresearch/c" in said
    before, ledger = project.checkout_state(), (project.folder / "ledger.jsonl").read_bytes()
    said = project.cli("rebase", project.folder)
    assert "conflicts with the new base in src/a.sh" in said and "git merge" in said
    assert (project.final("a"), project.final("b")) == ("a=90", "b=50")
    assert project.git("rev-parse", "autoresearch/c-final^") == head
    assert project.git("rev-parse", f"autoresearch/earlier-{old[:7]}-c-final") == old
    assert project.campaign.status()["distill"]["base_value"] == 290 and project.campaign.verify()
    assert (project.folder / "ledger.jsonl").read_bytes().startswith(ledger)
    assert project.checkout_state() == before and "earlier segments" not in said


def test_a_removed_commit_is_not_brought_back(project):
    project.commit({"secret": "x"}, "By mistake")
    project.patch(a=50).finish()
    project.git("reset", "-q", "--hard", "HEAD~")
    assert '"By mistake"' in project.campaign.status()["warnings"][0]
    assert rebased(project)[0][0] == "keep" and not project.campaign.status()["warnings"]
    assert "secret" not in project.git("ls-tree", "autoresearch/c-final")


def test_the_proposer_mends_a_conflict(project):
    project.patch(a=50).finish()
    project.commit({"src/a.sh": "a=100; d=1\n"})

    def mend(tree, brief):
        assert "+a=50" in brief and (tree / "src/a.sh").read_text() == "a=100; d=1\n"
        (tree / "src/a.sh").write_text("a=50; d=1\n")
        return "Merged"

    assert rebased(project, "main", mend)[0][0] == "keep" and project.final("a") == "a=50; d=1"
    assert project.column("description") == ["Change 1"] * 2


def test_what_no_longer_pays_fails_or_is_upstream_goes_and_what_was_accepted_stays(project):
    project.configure("a + b * (1 - ${free:-0}) + c + ${d:-0}")
    project.patch(a=50).patch(b=50).patch(c=50).patch(d=1).loop()
    project.campaign.accept(4, "Wanted")
    check = ". ./src/c.sh; [ $c = 100 ]\n"
    project.commit({"src/a.sh": "a=50\n", "src/free.sh": "free=1\n", "tests/check.sh": check})
    found = rebased(project)
    assert [status for status, _ in found] == ["rejected", "discard", "checks_failed", "discard"]
    assert "holds it already" in found[0][1] and project.final("d") == "d=1"


def test_the_loop_goes_on_after_a_rebase_and_a_second_one_works(project):
    project.patch(a=50).finish()
    project.commit({"notes": "1"})
    rebased(project)
    assert project.patch(b=50).finish() == {2: "kept", 3: "kept"}
    head = project.commit({"notes": "2"})
    rebased(project)
    assert project.git("rev-parse", "autoresearch/c-final~2") == head


def test_changes_of_an_earlier_segment_come_along(project):
    project.patch(a=50).finish()
    project.configure("b + c").patch(b=50).campaign.plan(new_segment=True)
    project.finish()
    head = project.commit({"notes": "1"})
    rebased(project)
    assert (
        project.git("rev-parse", "autoresearch/c-final~2") == head and project.final("a") == "a=50"
    )


def test_a_new_base_that_is_broken_or_our_own_changes_nothing(project):
    project.patch(a=50).finish()
    ledger = (project.folder / "ledger.jsonl").read_bytes()
    project.commit({"src/b.sh": "broken=1\n"})
    for ref, message in {
        "HEAD": "fails on the base",
        "autoresearch/c-final": "own work",
        "x": "not a commit",
    }.items():
        with pytest.raises(InputError, match=message):
            project.campaign.rebase(ref)
    assert (project.folder / "ledger.jsonl").read_bytes() == ledger and project.final("a") == "a=50"


def test_what_was_left_behind_is_a_warning_and_is_tried_again(project):
    project.patch(a=50).patch(b=50).finish()
    project.commit({"src/a.sh": "a=90\n"})
    rebased(project)
    assert "3 (Change 1) was not carried over" in project.campaign.status()["warnings"][0]
    with pytest.raises(InputError, match="Since the rebase, it is 4"):
        project.campaign.drop(2)
    rebased(project, "HEAD", lambda tree, _: str((tree / "src/a.sh").write_text("a=45\n")))
    assert (project.final("a"), project.final("b")) == ("a=45", "b=50")
    assert not project.campaign.status()["warnings"]


def test_a_merge_that_was_undone_or_edited_afterwards_is_told_as_it_is(project):
    project.patch(a=50).finish()
    project.git("merge", "-q", "autoresearch/c-final")
    project.git("revert", "--no-edit", "HEAD")
    assert mergeable(project)[0] == "doubt" and "undid" in mergeable(project)[1]
    project.git("reset", "-q", "--hard", "HEAD~2")
    project.commit({"src/a.sh": "a=50\n"}, "Squashed")
    project.commit({"src/a.sh": "a=49\n"})
    assert mergeable(project)[0] == "shown" and "took its changes" in mergeable(project)[1]


def test_a_change_that_is_dropped_after_its_merge_is_named_until_it_is_reverted(project):
    project.patch(a=50).patch(b=50).finish()
    project.git("merge", "-q", "autoresearch/c-final")
    project.cli("drop", project.folder, 2)
    state, detail = mergeable(project)
    assert state == "doubt" and "still holds experiment 2" in detail
    assert "still holds experiment 2" in project.campaign.show("headline").data
    project.git(*re.search("`git (revert .*?)`", detail)[1].split(), "--no-edit")
    assert mergeable(project)[0] == "shown" and not project.campaign.status()["warnings"]
