"""A change that could not be told from noise is no dead end."""

import pytest
from scripts import play

from autoresearch_nb.knowledge import store
from autoresearch_nb.ledger.history import History
from autoresearch_nb.loop import second_chance
from autoresearch_nb.report.pictures import progress
from autoresearch_nb.report.pictures.progress import progress_chart

# Every tree counts its own runs. In the fog, `a` gains much on one run in three and else loses.
FOGGY = """f="$AUTORESEARCH_CAMPAIGN/.state/n$a$b"
n=$(($(cat "$f" 2>/dev/null) + 1)); echo $n > "$f"
[ $a != 100 ] && [ -e "$AUTORESEARCH_CAMPAIGN/.state/fog" ] && a=$((n % 3 ? 104 : 20))"""


@pytest.fixture
def foggy(project):
    project.configure("a + b + c + n % 2", FOGGY, benchmark__pairing="serial")
    project.write({".state/fog": ""}, project.folder)
    return project


def test_it_is_measured_again_before_the_campaign_stops(foggy):
    def propose(tree, brief):
        if "# Experiment 1" in brief:
            (tree / "src/a.sh").write_text("a=70\n")
            return "Shrink a"
        assert foggy.records("experiment")[0]["trial"]["verdict"]["status"] == "discard"
        return (foggy.folder / ".state/fog").unlink(missing_ok=True)

    assert foggy.loop(propose) == ["keep"] and len(foggy.records("experiment")) == 2
    assert [memo.status for memo in store.load(None)] == ["keep"]
    assert foggy.finish() == {1: "kept"}


def test_the_chart_draws_a_second_verdict_after_the_changes_it_rests_on(foggy, monkeypatch):
    assert foggy.patch(a=70, stacks=False).patch(b=10).loop() == ["discard", "keep"]

    def marks(axes, _):
        return {dots.get_label(): dots.get_offsets().tolist() for dots in axes.collections}

    monkeypatch.setattr(progress, "as_png", marks)
    drawn = progress_chart(History.read(foggy.folder / "ledger.jsonl").now)
    [(first_at, first)], [(second_at, second)] = drawn["discard"], drawn["measured again"]
    assert first_at == 1 and 2 < second_at < 3 and first > 290 and second < 220


def test_only_once(foggy):
    assert foggy.patch(a=70).loop() == ["discard"] and foggy.loop() == ["discard"]
    assert len(foggy.records("experiment")) == 2 and foggy.campaign.verify()


def test_it_stays_open_in_this_campaign_and_the_next(foggy, monkeypatch):
    monkeypatch.setattr(second_chance, "RETRIALS", 0)
    losses = [({"b": 200 + n}, f"Grow b by {n}") for n in range(9)]
    last = play(foggy.set(budget__max_misses=20), (70, "Shrink a"), *losses)[-1]
    assert "never shown to gain or to lose\n- 1. Shrink a" in last
    assert "do not repeat these\n- 2. Grow b by 0" in last and last.count("Shrink a (") == 1
    assert "Shrink a" not in (foggy.folder / "ideas.md").read_text().partition("## Rejected")[2]
    foggy.folder = foggy.folder.with_name("second")
    brief = play(foggy.configure())[0]
    assert "Left open by other campaigns\n- Shrink a" in brief and brief.count("Shrink a") == 1
