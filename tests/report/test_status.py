import json
import re

import pytest
from scripts import JITTER

from autoresearch_nb.common import text
from autoresearch_nb.ledger.history import History
from autoresearch_nb.report.pictures import figures, progress
from autoresearch_nb.report.pictures.progress import progress_chart


def test_values_are_measured_and_the_headline_is_of_the_final_tree(project):
    """The machine gets slower after preflight, and distill drops the tip's last change."""
    slow = '[ ! -e "$AUTORESEARCH_CAMPAIGN/slow" ] || a=$((a + 1000))'
    project.configure(f"10 * (a + b + c) + {JITTER}", slow, final_checks=["grep b=100 src/b.sh"])
    project.set(budget__target=2900).patch(a=0).patch(b=0).campaign.plan()
    (project.folder / "slow").touch()
    project.set(thresholds__min_gain_pct=1).finish()
    assert project.column("value") == pytest.approx([12008, 11008], abs=10)
    status = project.campaign.status()
    assert "no ideas left" in status["stop_reason"]
    ends = status["distill"]["base_value"], status["distill"]["final_value"]
    assert ends == pytest.approx((13008, 12008), abs=10)
    said = f"is {ends[0]:.0f} on the base and {ends[1]:.0f} on the final tree"
    assert said in repr(project.campaign) and said in project.campaign.show("headline").data


def test_the_result_names_what_distill_dropped_and_what_earlier_segments_left(project):
    project.patch(a=99).patch(b=50).finish()
    assert re.search("1 dropped .* Change 1 .*Its gain is real", repr(project.campaign))
    project.patch(c=50).loop(new_segment=True)
    project.finish()
    assert "also holds the changes of earlier segments" in repr(project.campaign)
    assert "also holds the changes of earlier segments" in project.campaign.show("headline").data


def test_underscores_stay_text_in_markdown():
    assert text.markdown("a/__init__.py time_ms") == r"a/\_\_init\_\_.py time_ms"


def test_an_iteration_notebook_recomputes_its_status(project, capsys):
    project.set(guards=["ms < 400"]).patch(a=97).patch(b=50).patch(c=900).loop()
    for e in project.campaign.status()["experiments"]:
        notebook = json.loads((project.folder / f"iterations/{e['number']:03}.ipynb").read_text())
        exec(next(c["source"] for c in notebook["cells"] if "recompute_status" in c["source"]))
        assert capsys.readouterr().out == f"{e['status']}: {e['reason']}\n"
    assert project.column("status") == ["tentative", "keep", "checks_failed"]


def test_a_label_holds_no_character_that_would_be_a_box():
    assert figures.legible("1. é \U0010fff0\U0010fff1 x") == "1. é … x"


def test_a_discard_with_no_value_is_not_drawn_as_a_failure(project, monkeypatch):
    memory = 'echo "METRIC memory=$b"'
    project.configure("a", memory, benchmark__secondary={"memory": "lower"})
    assert project.patch(a=50, b=200).loop() == ["discard"]
    monkeypatch.setattr(progress, "as_png", lambda axes, _: axes.get_legend_handles_labels()[1])
    labels = progress_chart(History.read(project.folder / "ledger.jsonl").now)
    assert "discard, no value" in labels and "failed or refused" not in labels


def test_timings_from_different_minutes_are_not_given_as_a_plain_before_and_after(project):
    project.configure(f"10 * (a + b + c) + {JITTER}", benchmark__unit="ms").patch(a=0).loop()
    assert re.search(r"% by the loop's pairs, from 3\.0[0-2] s;", repr(project.campaign))


def test_a_command_in_a_reason_is_set_as_code(project):
    project.patch({"src/d.sh": "broken=1\n"}).loop()
    summary = project.campaign.show("experiments").data.partition("</summary>")[0]
    assert ">sh tests/check.sh</code>" in summary and "`" not in summary


def test_the_list_gives_a_crash_its_last_words_and_the_tally_counts_what_the_user_dropped(project):
    crash = "1; [ $0 = tests/check.sh ] || { echo 'MemoryError: too wide' >&2; exit 1; }"
    project.patch(a=50).patch(b=50).patch(c=crash).loop()
    project.campaign.drop(2, "Too clever")
    said = repr(project.campaign)
    assert "2 kept, 1 dropped by you" in said and "MemoryError: too wide" in said
