import json
import venv

import pytest
from library import APP, PROBE, PYTHON, Library

from autoresearch_nb import InputError


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path / "library")


def test_a_different_result_fails_before_the_benchmark_with_its_smallest_case(library):
    library.shouting("text.upper().replace(' ', '_')").shouting("str.upper(text)")
    assert library.loop() == ["checks_failed", "keep"] and library.column("runs")[0] == 0
    found = library.difference(1)
    text = json.loads(found["input"])
    assert len(text) < 20 and " " in text and found["input"] in library.column("reason")[0]
    assert json.loads(found["base"]) == text.upper() and "_" in found["candidate"]
    notebook = (library.folder / "iterations/001.ipynb").read_text()
    assert text.upper().replace(" ", "_") in notebook


@pytest.mark.parametrize(
    ("fault", "said"),
    [("__import__('os')._exit(3)", "exited with 3"), ("__import__('time').sleep(99)", "timed out")],
)
def test_a_crash_or_hang_is_blamed_on_the_case_that_it_came_in(tmp_path, fault, said):
    library = Library(tmp_path / "l", check_timeout_s=4)
    library.shouting(f"{fault} if len(text) == 30 else text.upper()")
    assert library.loop() == ["checks_failed"]
    found = library.difference(1)
    assert len(json.loads(found["input"])) == 30 and said in found["candidate"]


@pytest.mark.parametrize(
    "varying", ["random.random()", "random.random() < 0.5", "list({'a', 'b', 'c', 'd', 'e', 'f'})"]
)
def test_cases_that_the_base_does_not_repeat_are_left_out_and_counted(tmp_path, varying):
    app = "import random\n" + APP.replace("return", f"return {varying} if len(text) > 36 else")
    library = Library(tmp_path / "l", app)
    library.shouting("text.upper().replace('B', 'C')")
    library.faster(app.replace("'a', 'b'", "'b', 'a'").replace("text.upper", "text[0:].upper"))
    assert library.finish() == {2: "kept"}
    assert len(json.loads(library.difference(1)["input"])) <= 36
    assert "Same results on" in library.assurance["behaviour"][1]
    assert "list(" in varying or "Left out" in library.assurance["behaviour"][1]


@pytest.mark.parametrize(("tolerance", "first"), [(0, "checks_failed"), (1e-9, "keep")])
def test_numbers_have_a_tolerance(tmp_path, tolerance, first):
    app = APP.replace("text.upper()", "[len(text) / 10 + 0.2]")
    library = Library(tmp_path / "l", app, behaviour__tolerance=tolerance)
    library.faster(app.replace("0.2", "0.2001"))
    library.faster(app.replace("len(text) / 10 + 0.2", "(len(text) + 2) / 10"))
    assert library.loop() == ["checks_failed", first]


def test_a_repair_is_told_the_case_and_the_case_outlives_the_process(tmp_path):
    # Each seed has a case of its own, and the faulty change is wrong for the first seed's alone.
    probe = PROBE + 'text = os.environ["AUTORESEARCH_SEED"]\n'
    probe += 'print(json.dumps({"input": text, "result": app.shout(text)}))\n'
    library, briefs = Library(tmp_path / "l", probe=probe, budget__max_iterations=1), []

    def wrong_for_numbers(tree, brief):
        briefs.append(brief)
        wrong = "'no' if text.isdigit() else " * (len(briefs) == 1)
        (tree / "app.py").write_text(APP.replace("return ", f"return {wrong}"))
        (tree / "cost.py").write_text("STEPS = 50\n")

    assert library.loop(wrong_for_numbers) == ["keep"]
    case = library.records("proposal")[1]["mends"]["input"]
    assert f'input:     {case}\nbase:      {case}\ncandidate: "no"' in briefs[1]
    library.set(budget__max_iterations=2).shouting(f"'no' if text == {case} else text.upper()")
    patch = library.folder / "patches/1.patch"
    patch.write_text(patch.read_text().replace("= 100", "= 50").replace("= 80", "= 10"))
    assert library.loop() == ["keep", "checks_failed"] and library.difference(2)["input"] == case


def test_distill_drops_what_differs_on_the_holdout_and_no_brief_hears_of_it(tmp_path):
    library = Library(tmp_path / "l", benchmark__holdout=True)
    library.shouting("text.upper().replace('XY', 'Q')").patch({"more.py": "STEPS = 50\n"})
    assert library.loop() == ["keep", "keep"]
    briefs = []

    def simplify(tree, brief):
        briefs.append(brief)
        (tree / "more.py").write_text("STEPS = 50\n")
        (tree / "app.py").write_text("shout = lambda text: text.upper().replace('X', '')\n")

    library.campaign.distill(simplify)
    library.campaign.finalize()
    changes = library.campaign.status()["distill"]["changes"]
    assert [change["stays"] for change in changes] == [False, True]
    assert library.git("diff", "--name-only", "main", "autoresearch/c-final") == "more.py"
    cases = [s["probed"].get("difference") for s in library.records("step") if "probed" in s]
    assert "an input of the holdout" in briefs[1] and any(cases)
    assert not any(case["input"] in brief for case in filter(None, cases) for brief in briefs)
    library.campaign.verify()


@pytest.mark.parametrize(
    ("probe", "said"),
    [
        ("print('hello')", "printed no case"),
        (PROBE + "raise SystemExit('broken')", "exited with 1.*\nbroken"),
        (PROBE.replace('os.environ["AUTORESEARCH_SEED"]', ""), "from AUTORESEARCH_SEED alone"),
        (PROBE.replace("import app", "").replace("app.shout", ""), "not running this tree's code"),
    ],
)
def test_a_probe_that_cannot_work_is_refused_and_can_then_be_corrected(tmp_path, probe, said):
    library = Library(tmp_path / "l", probe=probe)
    with pytest.raises(InputError, match=said):
        library.campaign.plan()
    library.write({"probe.py": PROBE}, library.folder)
    library.campaign.plan()


def test_a_probe_that_shows_little_leaves_behaviour_in_doubt(tmp_path):
    library = Library(
        tmp_path / "l", probe=PROBE.replace("app.shout(text)", "app.shout(text) and '' ")
    )
    library.shouting("text.upper() + ''").finish()
    assert library.assurance["behaviour"][0] == "doubt"
    assert any("Every case" in warning for warning in library.campaign.status()["warnings"])


def test_a_probe_that_is_added_later_judges_what_was_kept(library):
    command = f'{PYTHON} "$AUTORESEARCH_CAMPAIGN/probe.py"'
    library.set(behaviour__command=None).shouting("text.upper().strip()")
    assert library.finish() == {1: "kept"} and library.assurance["behaviour"][0] == "not_checked"
    library.set(behaviour__command=command)
    with pytest.raises(InputError, match="Distill again"):
        library.campaign.finalize()
    assert library.finish() == {1: "dropped"} and not library.git("branch", "-l", "*-final")


def test_assurance_opens_every_view_and_names_the_lines_that_never_ran(library):
    rare = (
        "    # why\n    if text == 'never':\n        return str(\n            'NEVER')\n    return"
    )
    library.faster(APP.replace("    return", rare))
    said = library.cli("run", library.folder)
    shown = library.assurance
    assert [*library.campaign.status()["distill"]][0] == "assurance"
    assert shown["changed_lines"] == (
        "doubt",
        "3 of 4 changed lines were never run: app.py:4-5, cost.py:1.",
    )
    assert (
        shown["checks"][0] == "doubt"
        and "2 tests. No check fails with cost.py" in shown["checks"][1]
    )
    assert (
        shown["gain"][0] == "shown" and shown["holdout"][0] == shown["growth"][0] == "not_checked"
    )
    assert (
        "Same results on 1" in shown["behaviour"][1]
        and "noticed at app.py:4" in shown["behaviour"][1]
    )
    assert shown["behaviour"][0] == "doubt" and "never ran" in shown["behaviour"][1]
    page, summary = ((library.folder / f"report.{end}").read_text() for end in ("html", "md"))
    assert "never run: app.py:4-5" in "".join(said.splitlines()[-12:])
    assert page.index("never run") < page.index("Survivors") and "rng.choices" in page
    assert summary.split("\n")[2].startswith("| Assurance") and "rng.choices" in summary
    assert "zlib.crc32" in page and "zlib.crc32" in summary


def test_lines_are_followed_in_a_python_without_coverage_and_in_its_children(tmp_path):
    library = Library(tmp_path / "l", behaviour__command=None)
    environment = tmp_path / "bare"
    venv.create(environment)
    before = sorted(environment.rglob("*.py"))
    child = "import subprocess, sys; subprocess.run([sys.executable, '-m', 'unittest'], check=True)"
    library.set(checks=[f'{environment}/bin/python -c "{child}"'])
    library.shouting("str.upper(text)").finish()
    assert library.assurance["changed_lines"] == (
        "doubt",
        "1 of 2 changed lines was never run: cost.py:1.",
    )
    assert sorted(environment.rglob("*.py")) == before


@pytest.mark.parametrize("ending", ["os.kill(os.getpid(), 9)", "os._exit(0)"])
def test_lines_that_a_killed_process_ran_are_followed(tmp_path, ending):
    library = Library(tmp_path / "l", behaviour__command=None)
    check = f"import app, cost, os; app.shout('a'); {ending}"
    library.set(checks=[f'{PYTHON} -c "{check}"; true']).shouting("str.upper(text)").finish()
    assert library.assurance["changed_lines"][0] == "shown"


def test_lines_are_followed_in_a_check_that_measures_coverage_itself(tmp_path):
    library = Library(tmp_path / "l", behaviour__command=None)
    library.set(checks=[f"{PYTHON} -m coverage run -m unittest"]).shouting(
        "str.upper(text)"
    ).finish()
    assert library.assurance["changed_lines"][1].endswith("never run: cost.py:1.")


def test_what_cannot_be_followed_is_not_checked_unless_there_is_an_lcov_file(tmp_path):
    library = Library(tmp_path / "l", behaviour__command=None, checks=[f"{PYTHON} -S -m unittest"])
    library.patch({"cost.py": "STEPS = 50\n", "fast.c": "int a;\nint b;\n// c\n"}).finish()
    state, detail = library.assurance["changed_lines"]
    assert state == "not_checked" and "cost.py, fast.c" in detail and "-S -m unittest" in detail
    listing = "SF:$PWD/fast.c\\r\\nDA:1,4\\r\\nDA:2,0\\r\\nend_of_record\\r\\n"
    library.set(checks=[f'printf "{listing}" > lcov.info'], lcov="lcov.info").finish()
    state, detail = library.assurance["changed_lines"]
    assert state == "doubt" and detail.startswith("1 of 2 changed lines was never run: fast.c:2.")


@pytest.mark.parametrize("where", ["checks", "final_checks"])
def test_a_change_under_which_fewer_tests_run_fails(tmp_path, where):
    library = Library(tmp_path / "l", **{"checks": None, where: [f"{PYTHON} -m unittest"]})
    library.faster(APP + "SKIP = True\n").finish()
    status = library.campaign.status()
    reasons = [each["reason"] for each in status["experiments"] + status["distill"]["changes"]]
    assert not status["distill"]["final_branch"] and "runs 1 of the base's 2 tests" in reasons[-1]


def test_a_change_that_ends_the_tests_early_fails(library):
    library.campaign.plan()
    library.faster(APP + "import os, sys\nif 'unittest' in sys.modules: os._exit(0)\n")
    assert library.loop() == ["checks_failed"] and "reports no tests" in library.column("reason")[0]


def test_a_check_that_runs_no_tests_is_not_vouched_for(tmp_path):
    library = Library(tmp_path / "l", checks=[f"{PYTHON} -m unittest -k nothing; [ $? != 1 ]"])
    library.shouting("str.upper(text)").finish()
    assert any("ran no tests" in warning for warning in library.campaign.status()["warnings"])
    assert library.assurance["checks"][0] == "doubt"
    assert not library.records("segment")[0]["preflight"]["canaries"][-1]["noticed"]


def test_a_checksum_that_changes_with_no_guard_is_a_warning(tmp_path):
    library = Library(tmp_path / "l", behaviour__command=None)
    library.shouting("text.title()").finish()
    assert "Experiment 1 changed output_crc" in library.campaign.status()["warnings"][0]
    assert library.assurance["behaviour"][0] == "doubt"


def test_workers_probe_too(tmp_path):
    library = Library(tmp_path / "l", parallel__workers=1)
    library.shouting("text.upper().strip()").shouting("str.upper(text)")
    assert library.finish() == {2: "kept"} and library.assurance["changed_lines"][0] == "doubt"


def test_removed_code_that_nothing_ran_is_not_shown_to_be_needless(tmp_path):
    unused = "def refund(paid):\n    return -paid\n"
    moved = "def whisper(text):\n    return text.lower()\n"
    library = Library(tmp_path / "l", f"{moved}{APP}{unused}")
    library.patch({"app.py": APP, "more.py": f"STEPS = 50\n{moved}"}).finish()
    state, detail = library.assurance["changed_lines"]
    assert state == "doubt" and detail.endswith("needless: the base's app.py:6.")


@pytest.mark.parametrize(
    ("result", "said"),
    [
        ('{"$unread": "function", "size": len(app.shout(text))}', "could not be read"),
        ('app.shout(text) if size == 9 else {"raised": "ValueError"}', "gave a result"),
    ],
)
def test_results_that_are_unread_or_nearly_all_errors_are_not_shown(tmp_path, result, said):
    library = Library(tmp_path / "l", probe=PROBE.replace("app.shout(text)", result))
    library.set(behaviour__ignore=["order"]).shouting("str.upper(text)").finish()
    state, detail = library.assurance["behaviour"]
    assert state == "doubt" and said in detail
    assert "Not compared: order." in detail


def test_behaviour_is_in_doubt_where_no_planted_fault_is_noticed(tmp_path):
    logged = "def log(text):\n    return text + '.' * 2\n"
    app = logged + APP.replace("    return", "    log(text)\n    return")
    library = Library(tmp_path / "l", app)
    library.faster(app.replace("* 2", "* 3").replace("text.upper", "text[0:].upper")).finish()
    state, detail = library.assurance["behaviour"]
    assert library.assurance["changed_lines"][1].endswith("never run: cost.py:1.")
    assert state == "doubt" and "app.py:2" in detail and "changed in `log`" in detail


def test_an_option_that_no_case_sets_is_named(tmp_path):
    app = "def shout(text, twice=False):\n    return text.upper() * (1 + twice)\n"
    library = Library(tmp_path / "l", app)
    library.faster(app.replace("(1 + twice)", "1")).finish()
    state, detail = library.assurance["behaviour"]
    assert state == "doubt" and "`shout(twice=…)`" in detail
