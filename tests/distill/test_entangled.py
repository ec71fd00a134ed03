"""Changes that share lines are judged too."""

from sample import Project


def listed(*terms):
    return {"src/a.sh": "a=$((100\n" + "".join(f"  - {term}\n" for term in terms) + "))\n"}


def test_changes_that_add_to_one_list_are_each_judged(project):
    project.commit(listed())
    project.files |= listed()
    for terms in ([20], [20, 1], [20, 1, 30], [20, 1, 30, 10]):
        project.patch(listed(*terms))
    assert project.finish() == {1: "kept", 2: "dropped", 3: "kept", 4: "kept"}
    assert project.final("a") == listed(20, 30, 10)["src/a.sh"].strip()


def test_one_line_rewritten_again_and_again_is_judged_newest_first(project):
    assert project.patch(a=80).patch(a=60).patch(a=40).finish() == dict.fromkeys([1, 2, 3], "kept")
    findings = [fate["finding"] for fate in project.records("distilled")[-1]["fates"]]
    assert [round(finding["main"]["gain_pct"], 1) for finding in findings] == [6.7, 7.1, 7.7]
    assert "With 2, 3 taken off" in project.campaign.status()["distill"]["changes"][0]["reason"]


def test_a_searchs_result_is_one_change_less_what_does_not_matter(tmp_path):
    project = Project(tmp_path / "search", a=100, b=100, c=100).configure("a + c")
    ranges = [{"file": f"src/{name}.sh", "name": name, "low": 1, "high": 99} for name in "abc"]
    project.set(proposer={"kind": "search", "parameters": ranges}, budget__max_iterations=14)
    outcomes = project.finish()
    assert len(outcomes) > 1 and list(outcomes.values()).count("kept") == 1
    assert project.final("b") == "b=100" and project.final("a") != "a=100"
    log = project.git("log", "--format=%s", "main..autoresearch/c-final", "--")
    assert len(log.splitlines()) == 1 and "b =" not in log and "a =" in log
