import inspect
import sqlite3
import threading

import pytest

from autoresearch_nb import Campaign, InputError, optimize

QUICK = {"behaviour.seconds": 0.3, "memory.share": "off"}
# As if typed into a notebook. A function of this module would have each run import it all.
TYPED = """COPIES = 40
def repeated(numbers):
    return [number for number in numbers for _ in range(COPIES)]
def total(numbers):
    return sum(repeated(numbers)) // COPIES
"""


@pytest.fixture(autouse=True)
def outside_git(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


def in_turn(*versions):
    left = list(versions)
    return lambda current, brief: left.pop(0) if left else None


def test_a_function_gets_faster_and_a_second_call_resumes(tmp_path):
    (tmp_path / "cell.py").write_text(TYPED)
    exec(compile(TYPED, tmp_path / "cell.py", "exec"), namespace := {"__name__": "__main__"})
    total = namespace["total"]
    inputs, wrong = [([*range(500)],)], "def total(numbers):\n    return 124750\n"
    right = "def total(numbers):\n    return sum(numbers)\n"
    proposer = in_turn("def total(:", wrong, right)
    work = optimize(total, inputs=inputs, proposer=proposer, settings=QUICK)
    assert isinstance(work, Campaign) and work.verify() and (work.path / "report.html").exists()
    assert list(work.experiments.status) == ["checks_failed", "checks_failed", "keep"]
    assert "SyntaxError" in work.experiments.reason.iloc[0] and "$" not in repr(work.experiments)
    rows = {row["name"]: row["state"] for row in work.status()["distill"]["assurance"]}
    assert rows["checks"] == "not_checked"
    assert work.best([1, 2]) == 3 and inspect.getsource(work.best) == right
    assert "-def repeated(numbers):" in work.diff and "+    return sum(numbers)" in repr(work)
    again = optimize(total, inputs=inputs, proposer=in_turn(), settings=QUICK)
    assert again.path == work.path and again.source == right
    with pytest.raises(InputError, match="other code or data"):
        optimize(total, inputs=[([1],)], proposer=in_turn(), name=work.path.name)


def test_a_text_is_scored_even_if_it_starts_no_better_than_nonsense():
    def evaluate(prompt, seed):
        return {"metric": 1 + prompt.count("please"), "length": len(prompt)}

    proposer = in_turn("Sum it up.", "Sum up, please.")
    work = optimize("Sum up.", evaluate, direction="higher", proposer=proposer, settings=QUICK)
    assert work.best == "Sum up, please." and list(work.experiments.length) == [10, 15]
    assert "improved-subject.txt" in work.show("headline").data


def test_parameters_are_searched():
    def evaluate(values, seed):
        return 100 + values["depth"] - 50 * (values["kind"] == "b")

    space, settings = {"depth": (1, 2), "kind": ["a", "b"]}, QUICK | {"budget.max_iterations": 4}
    assert optimize(space, evaluate, direction="lower", settings=settings).best == {
        "depth": 1,
        "kind": "b",
    }


@pytest.mark.parametrize("held", [threading.Lock(), sqlite3.connect(":memory:")])
def test_what_cannot_leave_the_kernel_is_named_and_nothing_is_written(held, tmp_path):
    def uses(n):
        return held and n

    with pytest.raises(InputError, match="`held` cannot leave the kernel"):
        optimize(uses, inputs=[1], proposer=in_turn())
    with pytest.raises(InputError, match="`evaluate`.* cannot leave the kernel"):
        optimize("text", lambda text, seed: held and 1, direction="lower", proposer=in_turn())
    assert not list((tmp_path / "work").iterdir())


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: optimize("text", len, proposer=in_turn()), "direction"),
        (
            lambda: optimize("text", lambda *_: "good", direction="lower", proposer=in_turn()),
            "Return a number",
        ),
        (lambda: optimize(len, inputs=["a"], proposer=in_turn()), "plain `def`"),
        (
            lambda: optimize(in_turn, inputs=[1], proposer=in_turn(), direction=1, evaluate=1),
            "Give a function",
        ),
        (lambda: optimize(in_turn, proposer="cloud"), "Name a proposer"),
        (lambda: optimize({"a": [None]}, max, direction="lower"), "Give a a range"),
    ],
)
def test_a_mistake_is_named(call, said):
    with pytest.raises(InputError, match=said):
        call()


def test_a_campaign_is_created_from_python(project, monkeypatch):
    monkeypatch.chdir(project.root)
    benchmark = {"command": ". src/a.sh; echo accuracy=$a", "metric": "accuracy"}
    made = Campaign.create(
        name="mine", scope=["src/"], benchmark=benchmark, settings={"budget.max_runs": 50}
    )
    (made.tree() / "src/a.sh").write_text("a=101\n")
    assert made.path == project.root / "autoresearch/mine"
    assert made.try_change("More")["status"] == "keep"
    with pytest.raises(InputError, match="exists already"):
        Campaign.create(made.path, scope=["src/"], benchmark=benchmark)
