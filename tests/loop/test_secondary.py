SIZE = "echo METRIC size=$((1000 * (a < 100 ? 119 : 100) * (b < 100 ? 119 : 100) * c / 1000000))"


def test_a_secondary_metric_is_held_from_the_base(project):
    project.configure("a + b", SIZE, benchmark__secondary={"size": "lower"})
    assert project.patch(a=50).patch(b=50).loop() == ["keep", "discard"]
    assert "than on the base" in project.column("reason")[1] and project.finish() == {1: "kept"}
    assert "size gains -19.0%" in project.campaign.show("headline").data


def test_distill_holds_a_secondary_metric_that_the_loop_did_not_watch(project):
    assert project.configure("a + b", SIZE).patch(a=50).patch(b=50).loop() == ["keep"] * 2
    project.set(benchmark__secondary={"size": "lower"})
    assert project.finish() == {1: "kept", 2: "dropped"}
