"""One budget for preflight, the loop and distill."""

import pytest
from costly import endless, logged_runs, training
from scripts import JITTER

from autoresearch_nb import InputError
from autoresearch_nb.bench.meter import Allowance, Meter, OutOfBudget, Price
from autoresearch_nb.bench.results import Spent
from autoresearch_nb.campaign.journal import Journal, Listener
from autoresearch_nb.campaign.limits.budget import out_of_budget
from autoresearch_nb.config.folder import Folder
from autoresearch_nb.ledger.history import History


def night(project):
    project.loop(endless())
    project.campaign.distill()
    project.campaign.finalize()
    return project.campaign.status()


def gain_row(status):
    return status["distill"]["assurance"][0]


def test_max_runs_covers_all_phases_and_most_of_them_try_ideas(project):
    status = night(training(project, budget__max_runs=22))
    assert len(logged_runs(project)) <= status["runs"] <= 22
    assert len(status["experiments"]) >= 10 and {e["runs"] for e in status["experiments"]} == {1}
    assert "max_runs" in status["stop_reason"] and status["distill"]["final_branch"]
    assert (
        gain_row(status)["state"] == "shown"
        and "Never shown by itself" in gain_row(status)["detail"]
    )
    assert "Never shown by itself" in status["distill"]["changes"][0]["reason"]
    seeds_of_the_loop = {seed for _, seed, _ in logged_runs(project)[:-6]}
    assert seeds_of_the_loop.isdisjoint(seed for _, seed, _ in logged_runs(project)[-6:])
    project.campaign.verify()


def test_the_benchmarks_cost_counts_and_is_shown_apart(project):
    training(project, "echo METRIC cost_usd=0.25", budget__max_cost_usd=4)
    assert "The budget buys about" in project.cli("plan", project.folder)
    status = night(project)
    assert 3.5 <= 0.25 * len(logged_runs(project)) <= status["benchmark_cost_usd"] <= 4
    assert status["cost_usd"] is None and gain_row(status)["state"] == "shown"
    assert "benchmark cost $" in project.cli("status", project.folder)


def test_a_budget_that_cannot_reach_a_verdict_is_refused_as_soon_as_that_is_known(project):
    training(project, "echo METRIC cost_usd=1", budget__max_runs=5)
    with pytest.raises(InputError, match="max_runs is too little.*at least 11 runs"):
        project.campaign.plan()
    assert not logged_runs(project)
    with pytest.raises(InputError, match=r"max_cost_usd.*cost \$11"):
        project.set(budget__max_runs=None, budget__max_cost_usd=5).campaign.plan()
    assert len(logged_runs(project)) == 1
    project.set(budget__max_cost_usd=50).campaign.plan()
    assert project.campaign.status()["benchmark_cost_usd"] >= len(logged_runs(project))


def test_a_budget_that_ends_in_distill_leaves_a_branch_and_says_what_was_not_judged(project):
    project.configure(f"100 * (a + b + c) + {JITTER}", benchmark__pairing="serial")
    project.patch(a=50).patch(b=50).loop()
    spent = int(project.campaign.status()["runs"])
    assert project.set(budget__max_runs=spent + 8).finish() == {1: "unmeasured", 2: "unmeasured"}
    status = project.campaign.status()
    assert status["runs"] <= spent + 8 and status["distill"]["final_branch"]
    assert gain_row(status)["state"] == "doubt" and "experiment 1, 2" in gain_row(status)["detail"]
    project.campaign.verify()
    project.campaign.report()
    assert project.set(budget__max_runs=None).finish() == {1: "kept", 2: "kept"}


def test_the_loop_leaves_distill_its_minutes(project):
    training(project).patch(a=99).loop()
    history = History.read(project.folder / "ledger.jsonl")
    history.now.seconds = 3599.99
    hour, two = (
        history.config.but(budget=history.config.budget.but(max_minutes=m)) for m in (60, 120)
    )
    assert "max_minutes" in out_of_budget(hour, history).reason and not out_of_budget(two, history)


def test_runs_that_no_record_holds_still_count_after_a_kill(project):
    training(project, budget__max_runs=100).campaign.plan()
    before = project.campaign.status()["runs"]
    killed = Journal(Folder(project.folder), Listener())
    killed.spend(Spent(runs=7, usd=2), durably=True)
    killed.clock.stop()
    for _ in range(2):
        project.campaign.plan()
        assert project.campaign.status()["runs"] == before + 7


def test_a_run_counts_by_its_share_and_one_that_cannot_be_paid_is_not_begun():
    meter = Meter(Allowance(max_cost_usd=5), Price(usd=2, seconds=10))
    meter.end(meter.begin(1), seconds=3, usd=None, share=0.25)
    meter.end(meter.begin(1), seconds=10, usd=3, share=1)
    assert meter.spent == Spent(runs=1.25, usd=3.5)
    with pytest.raises(OutOfBudget, match="max_cost_usd"):
        meter.begin(1)
