import csv
import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autoresearch_nb import Campaign, InputError
from autoresearch_nb.config.file import load_config
from autoresearch_nb.config.folder import Folder
from autoresearch_nb.config.scope import Scope
from autoresearch_nb.git.repository import Repository
from autoresearch_nb.importers.adopt import adopt
from autoresearch_nb.importers.logs import import_log
from autoresearch_nb.importers.numbers import read_column

TSV = """commit\tval_bpb\tmemory_gb\tstatus\tdescription
a1b2c3d\t0.9979\t44.0\tkeep\tbaseline
b2c3d4e\t0.000000\t0.0\tcrash\ttoo wide
c3d4e5f\t0.9861\t43.9\tkeep\thalve the batch
d4e5f6a\t0.9700\t43.9\tdiscard\t=cheat()
"""
CONFIG = {"type": "config", "name": "n", "metricName": "val_bpb", "bestDirection": "lower"}
ROWS = [(0.9979, "keep"), (0, "crash"), (0.9861, "keep"), (0.97, "discard")]
JSONL = "".join(
    json.dumps(row) + "\n" for row in [CONFIG, *({"metric": m, "status": s} for m, s in ROWS)]
)
MARKDOWN = """# Progress
| # | Commit | Median (ms) | Δ% | Conf | Cost | Status | Description | Learned |
|---|---|---|---|---|---|---|---|---|
| 0 | a1b2c3d | 1,200.5 | — | — | — | baseline | Start | — |
| 1 | b2c3d4e | **900** | -25% | 3.1 | $0.50 | tentative | a \\| b | It helps |
| 2 | — | — | — | — | $0.25 | crash | Boom | — |
"""


def imported(tmp_path, content, metric=None, direction=None):
    (tmp_path / "log").write_bytes(content.encode())
    import_log(tmp_path / "log", Folder(tmp_path / "into"), metric, direction)
    return Campaign.open(tmp_path / "into").status()


@pytest.mark.parametrize(
    "content",
    [
        TSV,
        "\ufeff" + TSV.replace("\n", "\r\n"),
        TSV.upper(),
        TSV.replace("\t", ","),
        TSV.replace("\t", ", "),
        "sep=;\n" + TSV.replace("\t", ";").replace(".", ","),
        TSV.replace("\t", "   "),
        "My results\t\t\t\t\n\n" + TSV.replace("\n", "\n\t\t\t\t\n") + "That is all, folks.",
        TSV.replace("\t", ",").replace("too wide", '"too\nwide, ""really"""'),
        TSV.replace("too wide", '"too wide'),
        JSONL,
        "\ufeff" + JSONL.replace("\n", "\r\n\r\n") + '{"metric": 0.1, "sta',
        JSONL.upper(),
    ],
    ids=range(13),
)
def test_a_log_reads_the_same_however_it_was_saved(tmp_path, content):
    status = imported(tmp_path, content)
    assert [(e["value"], e["status"]) for e in status["experiments"]] == [
        (m or None, s) for m, s in ROWS
    ]
    segment = status["segments"][0]
    assert (segment["baseline"], segment["best"], segment["direction"]) == (0.9979, 0.9861, "lower")
    assert all(e["low_pct"] is None and "claim" in e["reason"] for e in status["experiments"])


def test_a_markdown_progress_table(tmp_path):
    status = imported(tmp_path, MARKDOWN)
    assert (status["segments"][0]["baseline"], status["segments"][0]["best"]) == (1200.5, 900)
    assert status["cost_usd"] == 0.75 and "Skipped 1 line" in status["warnings"][0]
    assert [status["experiments"][1][key] for key in ("description", "learned")] == [
        "a | b",
        "It helps",
    ]


def test_interlab_leaves_out_a_zero_and_each_config_opens_a_segment(tmp_path):
    config = {"type": "config", "metric_name": "errors", "direction": "lower_is_better"}
    rows = [config, {"decision": "keep", "metric_value": 8}, {"decision": "keep"}, config]
    segments = imported(tmp_path, "\n".join(map(json.dumps, rows)))["segments"]
    assert [(s["baseline"], s["best"]) for s in segments] == [(8, 0), (None, None)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TSV.replace("val_bpb", "score"), "--direction"),
        (TSV.replace("val_bpb", "accuracy"), "--direction"),
        (TSV.replace("memory_gb", "mfu"), "--metric with one of: val_bpb, mfu"),
        (
            TSV.replace("0.9979", "1,234")
            .replace("0.9861", "2")
            .replace("0.9700", "3")
            .replace("0.000000", "0"),
            "thousands or decimals",
        ),
        (TSV.replace("0.9979", "2 s").replace("0.9861", "900 ms"), "mixes units"),
        (TSV.replace("\t43.9\tkeep", "\t\t43.9\tkeep"), "line 4"),
        ("Dear diary", "cannot be imported"),
    ],
    ids=range(7),
)
def test_it_asks_instead_of_guessing(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        imported(tmp_path, content)
    assert not (tmp_path / "into").exists()


@given(
    st.lists(st.floats(-1e9, 1e9), min_size=1), st.sampled_from(["{:.4f}", "{:,.4f}", "{:.4f} ms"])
)
def test_a_column_reads_the_same_in_either_convention(values, form):
    cells, swap = [form.format(value) for value in values], str.maketrans(",.", ".,")
    expected = pytest.approx(values, abs=1e-4)
    assert (
        read_column("x", cells) == expected == read_column("x", [c.translate(swap) for c in cells])
    )


def public_logs():
    """Other people's files, so they are not in this project."""
    if not (folder := os.environ.get("PEER_LOGS")):
        why = "optional: set PEER_LOGS to a folder of public logs with an EXPECTED.tsv"
        return [pytest.param(None, None, marks=pytest.mark.skip(reason=why))]
    rows = list(
        csv.DictReader(Path(folder, "EXPECTED.tsv").read_text().splitlines(), delimiter="\t")
    )
    assert rows
    return [pytest.param(Path(folder, row["file"]), row, id=row["file"]) for row in rows]


@pytest.mark.parametrize(("log", "row"), public_logs())
def test_real_logs_give_their_known_totals(tmp_path, log, row):
    flags = (row["metric"], row["direction"]) if row["direction_source"] != "file" else ()
    status = imported(tmp_path, log.read_text(), *flags)
    segments, statuses = status["segments"], [e["status"] for e in status["experiments"]]
    counts = [len(segments), len(statuses), statuses.count("keep")]
    assert counts == [int(row[name]) for name in ("segments", "rows", "kept")]
    for name in ("baseline", "best"):
        assert segments[0][name] == (float(row[name]) if row[name] else None)


def test_export_is_safe_in_a_spreadsheet_and_reads_back(project, tmp_path):
    before = imported(tmp_path, TSV)
    rows = list(csv.DictReader(project.cli("export", tmp_path / "into").splitlines()))
    assert rows[3]["description"] == "'=cheat()" and rows[0]["value"] == "0.9979"
    project.cli("export", tmp_path / "into", "-o", "results.tsv")
    project.cli("import", "results.tsv", "--into", tmp_path / "back")
    assert Campaign.open(tmp_path / "back").status()["segments"] == before["segments"]
    assert "already holds" in project.cli(
        "import", "results.tsv", "--into", tmp_path / "back", code=2
    )


def test_adopting_a_setup_gives_a_campaign_that_runs(project):
    prompt = """# Faster\n## Objective\nBe quick.\n## Metrics
- **Primary**: ms (ms, lower is better)
## Files in Scope\n- `src/` — the code\n## Off Limits\n- `src/c.sh`\n## Constraints\n- No threads
## Guards\n- `memory_mb < 900`\n- Stay readable\n## What's Been Tried\n- Nothing\n"""
    measure = 'cd "$(dirname "$0")/.."; . src/a.sh || exit; echo METRIC ms=$a\n'
    files = {"prompt.md": prompt, "measure.sh": measure, "checks.sh": "sh tests/check.sh\n"}
    files |= {
        "ideas.md": "- Halve a\n",
        "hooks/before.sh": "",
        "config.json": '{"maxIterations": 7}',
    }
    project.write(files, project.root / ".auto")
    said = project.cli("adopt")
    assert "Stay readable" in said and "whatsbeentried" in said
    project.folder = project.root / "autoresearch/adopted"
    config = load_config(project.folder / "campaign.toml")
    assert (config.scope, config.guards) == (["src/", "!src/c.sh"], ["memory_mb < 900"])
    assert config.budget.max_iterations == 7 and (project.folder / "hooks/before.sh").exists()
    (project.campaign.tree() / "src/a.sh").write_text("a=5\n")
    assert project.campaign.try_change("Halve a")["status"] == "keep"


@pytest.mark.parametrize(
    ("line", "closed"),
    [
        ("Do not touch src/a.sh.", "a"),
        ("src/a.sh, src/b.sh", "ab"),
        ("**a.sh** and `./src/c.sh` (the public API)", "ac"),
        ("Everything outside `src/`", ""),
        ("src/a.sh: called from [b](src/b.sh)", "ab"),
        ("Anything in src/ except src/b.sh", "ac"),
    ],
)
def test_adopt_closes_every_file_that_is_off_limits(project, line, closed):
    document = f"## Metrics\n- Primary: ms\n## Files in Scope\n- `src/`\n## Off Limits\n- {line}\n"
    project.write({"autoresearch.md": document, "autoresearch.sh": "true"})
    adopt(Repository(project.root), folder := Folder(project.root / "adopted"), {})
    scope = Scope(load_config(folder.config))
    assert "".join(name for name in "abc" if scope.objection(f"src/{name}.sh")) == closed


def test_an_audit_separates_real_gains_from_noise_that_was_kept(project):
    project.commit(
        {
            "measure.sh": ". src/a.sh; . src/b.sh\n"
            "echo METRIC ms=$((a + b + AUTORESEARCH_SEED % 9))\n"
        }
    )
    edits = [("c", "100"), ("a", "100 # lucky"), ("a", "50"), ("c", "7"), ("b", "50"), ("b", "60")]
    lines = ["commit\tms\tstatus\tdescription"]
    for index, (name, value) in enumerate(edits):
        commit = project.commit({f"src/{name}.sh": f"{name}={value}\n", "log.txt": f"{index}"})
        lines.append(f"{commit[:7]}\t{210 - index}\tkeep\tSet {name} to {value}")
    project.write({"results.tsv": "\n".join([*lines, "fffffff\t1\tkeep\tLost"])})
    project.cli("import", "results.tsv", "--into", "autoresearch/theirs")
    assert "--command" in project.cli("audit", "autoresearch/theirs", code=2)
    said = project.cli(
        "audit", "autoresearch/theirs", "--command", "sh measure.sh", "--scope", "src/"
    )
    assert "Of 5 claimed gains, 2 showed again." in said and "Left out: 1 keep" in said
    project.folder = project.root / "autoresearch/theirs-audit"
    assert project.column("status") == ["discard", "keep", "discard", "keep", "discard"]
    changed = project.git("diff", "--name-only", "main~5", "autoresearch/theirs-audit-final")
    assert changed.split() == ["src/a.sh", "src/b.sh"] and project.campaign.verify()


def test_adopt_follows_the_working_folder_and_the_order_of_checks(project):
    document = "## Metrics\n- Primary: `ms` (lower is better)\n## Files in Scope\n- `src/`\n"
    measure = '. ../src/a.sh; echo $a > last.txt; echo "METRIC ms=$a"\n'
    check = "[ ! -f last.txt ] || [ $(cat last.txt) -gt 20 ]\n"
    files = {
        "autoresearch.md": document,
        "autoresearch.sh": measure,
        "autoresearch.checks.sh": check,
    }
    project.commit({f"my study/{name}": text for name, text in files.items()})
    project.write({"autoresearch.config.json": '{"workingDir": "my study"}'})
    assert "runs the benchmark first" in project.cli("adopt")
    project.folder = project.root / "autoresearch/adopted"
    (project.folder / "patches").mkdir()
    project.set(proposer__kind="patches").patch(a=10, stacks=False).patch(a=50)
    assert project.loop() == ["checks_failed", "keep"]
