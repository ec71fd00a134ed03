"""Figures claim what was measured, and warnings stand where they matter."""

import pytest
from scripts import JITTER

from autoresearch_nb.campaign.ending import Ending
from autoresearch_nb.common import text


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (text.times_as_fast(83.4), "6.0× faster"),
        (text.times_as_fast(3, 2, 4), "1.03× faster (1.02 to 1.04)"),
        (text.times_as_fast(-25, -30, -20), "1.25× slower (1.20 to 1.30)"),
        (text.gain(-0.001, -0.04, 0.5), "+0.0% (+0.0 to +0.5)"),
        (text.value(9.5317, "ms", noisy=True), "9.53 ms"),
        (text.value(7.94523e-05, "ms", noisy=True), "79.5 ns"),
        (text.value(1234.56, noisy=True), "1235"),
        (text.value(0.912345), "0.912345"),
    ],
)
def test_figures_in_words(found, expected):
    assert found == expected


def test_a_large_gain_in_a_noisy_time_is_a_factor_with_nothing_above_it(project):
    project.configure(f"a + 3 * ({JITTER})", benchmark__unit="ms", benchmark__pairing="serial")
    project.write({"unsaved.txt": ""})
    project.commit({"src/a.sh": "a=200\n"})
    project.files["src/a.sh"] = "a=200\n"
    project.patch(a=15).loop()
    assert (
        "by the loop's pairs" in (so_far := repr(project.campaign))
        and "Warning: The checkout" in so_far
    )
    project.finish()
    top = project.campaign.show("headline").data
    assert "× faster" in top and "× faster" in repr(project.campaign) and "Warning" not in top
    assert "uncommitted work" in project.campaign.show("method").data
    assert any("uncommitted work" in each for each in project.campaign.status()["warnings"])
    (project.folder / ".state/ending").write_text(
        Ending(message="It was killed.").model_dump_json()
    )
    assert "It was killed." in project.campaign.show("headline").data


def test_a_patch_that_was_padded_with_spaces_applies_without_them(project):
    path = project.patch(a=50).folder / "patches/1.patch"
    path.write_text("".join(f"{line:40}\n" for line in path.read_text().splitlines()))
    assert project.finish() == {1: "kept"}
    assert project.git("cat-file", "-s", "autoresearch/c-final:src/a.sh") == str(len("a=50\n"))


def test_a_warning_that_the_gain_may_be_false_stays_at_the_top(project):
    project.commit({"src/score.sh": '. src/a.sh\necho "METRIC ms=$a"\n'})
    project.set(benchmark__command="sh src/score.sh", scope=["src/a.sh", "src/score.sh"])
    project.patch(a=50).finish()
    assert "can alter how it is scored" in project.campaign.show("headline").data


def test_a_failure_on_the_base_names_the_edit_that_is_not_committed(project):
    project.commit({"src/score.sh": "echo wrote out\n"})
    project.write({"src/score.sh": "echo METRIC ms=1\n", "out/model": ""})
    project.set(benchmark__command="sh src/score.sh")
    assert "src/score.sh has uncommitted work" in project.cli("plan", project.folder, code=2)
