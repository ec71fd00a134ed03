import pytest
from scripts import COUNT, counting


def frugal(project, metric, script=""):
    return counting(project).configure(metric, f"{COUNT}; {script}", benchmark__effort="frugal")


@pytest.mark.parametrize("lucky", [1, 3, 5, 14, 15])
def test_one_lucky_run_spoils_no_frugal_verdict(project, lucky):
    frugal(project, f"100 * a + n * 7 % 20 - 3000 * (n == {lucky} && a == 100)")
    assert project.patch(b=1, stacks=False).patch(a=95).loop()[1] == "keep"
    assert project.campaign.status()["segments"][0]["baseline"] == pytest.approx(10_010, abs=10)
    assert project.column("gain_pct")[1] == pytest.approx(5, abs=0.3)


def test_a_discard_that_diverges_leaves_the_frugal_noise_as_it_was(project):
    diverge = 'w=0; [ $b = 100 ] || mkdir "$AUTORESEARCH_CAMPAIGN/once" || w=$((n * n * 900))'
    frugal(project, "100 * a + b + n * 7 % 20 + w", diverge)
    assert project.patch(b=0, stacks=False).patch(a=95).loop() == ["discard", "keep"]
    assert project.records("experiment")[1]["trial"]["runs"]["method"]["noise"]["sigma"]["ms"] < 10


def test_the_frugal_noise_follows_the_tip_and_a_keeps_interval_shows_a_gain(project):
    frugal(project, "a * (1000 + n * 7 % 20 * 4)")
    assert project.patch(a=16).patch(a=14).patch(a=12).loop() == ["keep"] * 3
    assert min(project.column("low_pct")) > 0 and max(project.column("high_pct")) <= 100
    assert project.campaign.verify()


def test_a_frugal_campaign_goes_on_without_a_guard_that_it_began_with(project):
    frugal(project, "100 * (a + b + c) + n * 7 % 20", "echo size: 1 >&2").set(guards=["size < 2"])
    project.patch(a=50).loop()
    assert project.set(guards=None).patch(b=50).patch(c=50).loop() == ["keep"] * 3
