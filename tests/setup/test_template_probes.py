import json
import subprocess
import sys

import pytest
from helpers import needs
from library import Library
from templates import PYTHON_BENCH, run_probe

from autoresearch_nb.config.folder import Folder
from autoresearch_nb.setup.create import copy_template

TEXT = "'\\n'.join(f'* item {rng.random()}, *bold*' for _ in range(200))"


@pytest.fixture
def few_cases():
    """A fixed number of cases, however slow the machine is."""

    def limit(place, language="python", most=600):
        copy_template(language, Folder(place))
        for file in place.glob("autoresearch_probe.*"):
            file.write_text(file.read_text().replace("MOST_CASES = 5000", f"MOST_CASES = {most}"))

    return limit


@pytest.mark.parametrize(
    ("sample", "kind"),
    [
        (TEXT, "str"),
        ("rng.randbytes(3000)", "bytes"),
        ("rng.random() * 1000", "float"),
        ("[{'id': n, 'tags': ['a', 'b'], 'at': (n, 0.5)} for n in range(500)]", "list"),
        ("{n: {n, -n} for n in range(300)}", "dict"),
        ("(numpy.random.default_rng(rng.randrange(99)).random((80, 3)))", "ndarray"),
        ("(object(), 'some words ' * 40)", "tuple"),
    ],
)
def test_python_inputs_are_small_varied_of_their_type_and_can_be_replayed(
    tmp_path, few_cases, sample, kind
):
    few_cases(tmp_path)
    given = (tmp_path, "python", sample, "[type(data).__name__, data]")
    cases = run_probe(*given, seconds=120, imports="import numpy")
    assert len({json.dumps(case["input"]) for case in cases}) > 400
    assert {case["result"][0] for case in cases} == {kind}
    assert sorted(len(json.dumps(case["input"])) for case in cases)[len(cases) // 2] < 1500
    again = run_probe(*given, [case["input"] for case in cases], 0, "import numpy")
    assert json.dumps(again) == json.dumps(cases)


@needs("node")
@pytest.mark.parametrize(
    "sample",
    [
        "Array.from({ length: 200 }, () => `* item ${random()}`).join('\\n')",
        "{ rows: Array.from({ length: 300 }, (_, id) => ({ id, x: random() })), at: new Date(5) }",
    ],
)
def test_node_inputs_are_varied_and_can_be_replayed(tmp_path, few_cases, sample):
    few_cases(tmp_path, "node")
    given = (tmp_path, "node", sample, "return new Map([[typeof data, data]]);")
    cases = run_probe(*given, seconds=120)
    assert len({json.dumps(case["input"]) for case in cases}) == 600
    assert len({case["result"]["$Map"][0][0] for case in cases}) == 1
    assert run_probe(*given, [case["input"] for case in cases], 0) == cases


@pytest.mark.parametrize(
    ("language", "target"),
    [
        ("python", "[print, lambda _: os._exit(4), time.sleep, 'x'.index][data](99) or 'fine'"),
        pytest.param(
            "node",
            "console.log(99); if (data == 1) process.exit(4); while (data == 2); "
            "if (data == 3) null.x; return 'fine';",
            marks=needs("node"),
        ),
    ],
)
def test_a_crash_a_hang_or_an_error_costs_one_case(tmp_path, language, target):
    cases = run_probe(tmp_path, language, "0", target, [1, 2, 3, 0], 0, "import os, time")
    assert [case.get("result", case) for case in cases] == [
        {"crashed": "exit 4"},
        {"input": 2, "timed_out": True, "typed": True},
        {"raised": "TypeError"},
        {"returned": "fine", "printed": "99\n"},
    ]


@pytest.mark.parametrize("language", ["python", pytest.param("node", marks=needs("node"))])
def test_the_users_own_inputs_come_first_and_a_bad_one_is_named(tmp_path, language):
    given = (tmp_path, language, "'text'", "data" if language == "python" else "return data;")
    (tmp_path / "inputs").mkdir()
    (tmp_path / "inputs" / ".DS_Store").write_bytes(b"\xff")
    (tmp_path / "inputs" / "mine.txt").write_bytes("\ufeffcafé\r\n".encode())
    assert run_probe(*given)[0] == {"input": "café\r\n", "result": "café\r\n", "typed": True}
    (tmp_path / "inputs" / "other.txt").write_text("café", encoding="utf-16")
    assert "other.txt must hold UTF-8 text" in run_probe(*given)


@pytest.mark.parametrize("language", ["python", pytest.param("node", marks=needs("node"))])
@pytest.mark.parametrize(("name", "text"), [("a.txt", "b\r\na\r\n"), ("a.json", '["b", "a"]')])
def test_a_list_of_texts_can_be_given_as_lines_or_as_json(tmp_path, language, name, text):
    (tmp_path / "inputs").mkdir()
    (tmp_path / "inputs" / name).write_bytes(text.encode())
    target = "data" if language == "python" else "return data;"
    assert run_probe(tmp_path, language, "['x', 'y']", target)[0]["input"] == ["b", "a"]


def test_the_template_refuses_a_change_that_only_odd_input_shows(tmp_path, few_cases):
    library = Library(tmp_path / "l", "def shout(text):\n    return ' '.join(text.split())\n")
    few_cases(library.folder)
    steps = "import app, cost, sys\nif len(sys.argv) == 1: print(f'METRIC steps={cost.STEPS}')"
    bench = PYTHON_BENCH.format(sample=TEXT, target="app.shout(data)", imports=steps)
    library.write({"bench.py": bench}, library.folder)
    command = f'{sys.executable} "$AUTORESEARCH_CAMPAIGN/bench.py"'
    library.set(benchmark__command=command, behaviour__command=f"{command} --cases")
    library.set(behaviour__seconds=120)
    wrong = "import re\ndef shout(text):\n    return re.sub('[ \\n]+', ' ', text).strip()\n"
    library.set(guards=["output_crc == base"]).faster(wrong).faster(
        wrong.replace("[ \\n]", "\\\\s")
    )
    assert library.loop() == ["checks_failed", "keep"]
    assert len(library.difference(1)["input"]) <= 50


def test_a_benchmark_that_ignores_the_flag_has_no_probe_and_says_so(tmp_path):
    command = f'{sys.executable} "$AUTORESEARCH_CAMPAIGN/bench.py" --cases'
    library = Library(tmp_path / "l", behaviour__command=command)
    assert library.shouting("str.upper(text)").finish() == {1: "kept"}
    assert library.assurance["behaviour"][0] == "not_checked"
    assert "printed no case" in library.campaign.status()["warnings"][0]


@pytest.mark.parametrize("body", ["return sum(data)", "yield sum(data)"])
def test_a_coroutine_is_awaited_by_the_benchmark_and_by_the_probe(tmp_path, body):
    imports = f"import asyncio\nasync def total(data):\n    await asyncio.sleep(0.03)\n    {body}"
    (case,) = run_probe(tmp_path, "python", "[1, 2]", "total(data)", [[3, 4]], 0, imports)
    assert case["result"] in (7, [7])
    printed = subprocess.check_output([sys.executable, tmp_path / "bench.py"], text=True)
    assert float(printed.split()[1].removeprefix("time_ms=")) >= 25  # a sleep is never shorter
