"""`measure`, and the repair of failed checks."""

import pytest
from helpers import needs
from scripts import play

LOGGED = "echo $AUTORESEARCH_SCENARIO $a; [ $AUTORESEARCH_SCENARIO = main ] || a=$((a + 4000))"
AT_WORK = """[ $AUTORESEARCH_PURPOSE = change ] || exit 0
{ grep -c 'You have a shell'
  echo 'a=50; broken=1' > src/a.sh; autoresearch-nb measure; echo "exit $?"
  echo a=70 > src/a.sh; (cd src; autoresearch-nb measure); echo "exit $?"
  autoresearch-nb measure --profile
  echo x > tests/check.sh; autoresearch-nb measure; echo "exit $?"; git checkout -q tests
} > "$AUTORESEARCH_SCRATCH/seen" 2>&1
echo a=60 > src/a.sh; echo Shrink a"""


@pytest.mark.parametrize("mode", ["off", pytest.param("required", marks=needs("bwrap"))])
@pytest.mark.parametrize("workers", [None, 2])
def test_a_proposer_measures_its_edits_and_that_is_no_evidence(project, mode, workers):
    project.configure(script=LOGGED, benchmark__holdout=True, sandbox__mode=mode)
    project.set(benchmark__profile=". src/a.sh; echo $a% hot", budget__max_iterations=1)
    project.propose_with(AT_WORK, parallel=workers and {"workers": workers})
    assert project.loop() == ["keep"] and project.column("value") == [260]
    seen = next(project.root.parent.rglob("seen")).read_text()
    expected = [
        "1\n`sh tests/check.sh` failed.\n\n(exited with 1)\nexit 1",
        "ms gains +10.0% in",
        "no verdict",
    ]
    expected += ["exit 0\n 70.0%  hot", "It would be rejected. tests/check.sh"]
    assert [text for text in expected if text not in seen] == [], seen
    assert "holdout" not in seen and len(project.records("proposal")) == 1
    assert project.campaign.verify() and not project.campaign.status()["warnings"]


def test_by_hand_it_records_nothing_and_keeps_the_edits(project):
    tree = project.set(proposer__kind="manual").campaign.tree()
    assert "no change" in project.cli("measure", project.folder, code=1).lower()
    project.write({"src/a.sh": "a=70\n"}, tree)
    project.root, root = tree / "src", project.root
    assert "ms gains +10.0%" in project.cli("measure")
    project.root = root
    assert "name the campaign's folder" in project.cli("measure", code=2)
    assert not project.records("proposal") and (tree / "src/a.sh").read_text() == "a=70\n"


def test_a_failed_check_goes_back_to_the_proposer_with_its_output(project):
    project.commit({"tests/check.sh": '. src/a.sh; [ -z "$broken" ] || { echo "a slip"; exit 1; }'})
    briefs = play(project, ("50; broken=1", "Halve a"), (50, "Mend"))
    assert project.column("status") == ["keep"] and project.column("description") == ["Halve a"]
    assert "# Repair of experiment 1" in briefs[1] and "failed.\na slip" in briefs[1]
