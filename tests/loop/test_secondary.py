SIZE = "echo METRIC size=$((1000 * (a < 100 ? 119 : 100) * (b < 100 ? 119 : 100) * c / 1000000))"


def test_a_secondary_metric_is_held_from_the_base(project):
    project.configure("a + b", SIZE, benchmark__secondary={"size": "lower"})
    assert project.patch(a=50).patch(b=50).loop() == ["keep", "discard"]
    assert "than on the base" in project.column("reason")[1] and project.finish() == {1: "kept"}
    assert "size gains -19.0%" in project.campaign.show("headline").data


def test_a_dropped_change_no_longer_counts_and_distill_holds_what_is_accepted(project):
    project.configure("a + b + c", SIZE, benchmark__secondary={"size": "lower"})
    project.patch(a=50).loop()
    project.campaign.drop(1)
    assert project.patch(c=95).patch(b=50).loop() == ["keep", "tentative", "keep"]
    project.campaign.accept(1, "After all")
    assert project.finish()[1] == "dropped"
    assert "size is over 20% worse" in project.campaign.status()["distill"]["changes"][-1]["reason"]
