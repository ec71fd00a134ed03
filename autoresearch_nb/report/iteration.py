"""One notebook for each experiment and each distill step, with the raw values to recompute it."""

import json
from base64 import b64decode
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from pprint import pformat
from typing import Any

from ..assurance.recomputing import evidence_json, recompute, recompute_status
from ..behaviour.wording import same_results
from ..bench.pairs.keeping import NOTE, files_under
from ..bench.results import Check, Probed
from ..campaign import artifacts
from ..common import text
from ..config.folder import Folder
from ..config.settings import Config
from ..core.stats.contest import series_of
from ..core.stats.draws import Stored
from ..core.stats.examples import Examples
from ..core.stats.load import CLOCKS
from ..core.stats.runs import EXAMPLES, Comparison, Pairs, Runs
from ..knowledge.measurements import curve_text, measured_values
from ..ledger.history import History
from ..ledger.records import Experiment, Step
from ..ledger.segment import SegmentHistory
from .html import saved_diff
from .notebook import Cell, code, picture, prose, side_by_side, write_notebook
from .pictures.gallery import Exhibit, exhibits

FOLDED = {"jupyter": {"source_hidden": True}}
LARGEST_DIFF = 100_000


def experiment_path(folder: Folder, number: int) -> Path:
    return folder.iterations / f"{number:03}.ipynb"


def write_missing(folder: Folder, history: History) -> None:
    """Write the notebooks that are missing, as after a crash between a record and its notebook."""
    for e in history.now.experiments:
        if not experiment_path(folder, e.number).exists():
            write_experiment(folder, history.now, e, history.now.judged_under[e.number])
    steps = list(history.now.steps.values())
    for position, step in enumerate(steps, history.step_count - len(steps) + 1):
        if not (folder.iterations / f"distill-{position:03}.ipynb").exists():
            write_step(folder, history, step, position)


def write_experiment(
    folder: Folder, now: SegmentHistory, e: Experiment, config: Config | None
) -> None:
    verdict, runs = e.trial.verdict, e.trial.runs
    cells = [
        prose(f"# Experiment {e.number}: {text.markdown(e.description)}"),
        prose(f"**{e.status}**: {text.markdown(e.reason)}"),
        _facts(e),
        *_diff(folder, e.patch),
        *_checks(e.trial.checks),
        *_probe(e.trial.probed),
    ]
    if e.trial.output:
        cells.append(prose(f"## Output\n\n{text.fenced(e.trial.output)}"))
    if config and runs:
        if verdict.comparison:
            cells += _evidence("Comparison", verdict.comparison, runs, config, now.segment.unit)
            if verdict.cold:
                cells += _evidence("Cold metric", verdict.cold, runs, config, "", plot=False)
        cells += _status(e, runs, config)
    write_notebook(experiment_path(folder, e.number), cells + _artifacts(folder, now, e))


def _facts(e: Experiment) -> Cell:
    change, fresh_start = e.change, bool(e.lineage.against)
    facts = {
        "Hypothesis": e.reply.hypothesis,
        "Change": f"+{change.added} −{change.removed} lines" if change.files else "",
        "Cost flags": change.flags_with_lines,
        "To review": " ".join(f"It {suspicion.what}" for suspicion in change.suspicions),
        "Builds on": ", ".join(map(str, e.lineage.builds_on)),
        "Judged against": f"the tip {e.rival[:12]}, as a fresh start" if fresh_start else "",
        "Measured again": "its first verdict is in the ledger" if e.again else "",
        "Repairs": str(e.repairs or ""),
        "Measured": measured_values(e),
        "Curve, until it was ended": curve_text(e.trial.curve),
        "Same hypothesis as experiment": str(e.repeats or ""),
        "Cost": str(e.reply.cost or ""),
        "Commit": f"{e.commit[:12]} on {e.parent[:12]}" if e.commit else "",
        "Host": e.trial.host,
        "Device": e.trial.device,
    }
    lines = [f"- {name}: {text.markdown(fact)}" for name, fact in facts.items() if fact]
    return prose("\n".join(lines))


def _status(e: Experiment, runs: Runs, config: Config) -> list[Cell]:
    """The cells that recompute the experiment's status."""
    evidence = evidence_json(config, e.change, e.trial.allowances, runs, e.rules)
    call = f"print(recompute_status({evidence!r}))"
    source = f"from autoresearch_nb import recompute_status\n\n{call}"
    return [
        prose("## Status\n\nThis cell reaches it again, from the thresholds and every run."),
        code(source, recompute_status(evidence)) | {"metadata": FOLDED},
    ]


def exhibits_of(folder: Folder, now: SegmentHistory, e: Experiment) -> list[Exhibit]:
    base, own = artifacts.of_commit(folder, now, e.rival), artifacts.of_experiment(folder, e.number)
    return exhibits({"base": base, "candidate": own})


def _artifacts(folder: Folder, now: SegmentHistory, e: Experiment) -> list[Cell]:
    place = artifacts.of_experiment(folder, e.number)
    if not (files := sorted(files_under(place))):
        return []
    names = text.markdown(", ".join(str(file.relative_to(place)) for file in files[:30]))
    note = text.markdown((place / NOTE).read_text()) if (place / NOTE).exists() else ""
    where = place.relative_to(folder.path)
    return [
        prose(f"## Artifacts\n\nOne run left these in `{where}`: {names}. {note}"),
        *(side_by_side(text.markdown(n), pictures) for n, pictures in exhibits_of(folder, now, e)),
    ]


def write_step(folder: Folder, history: History, step: Step, position: int) -> None:
    """Write a distill step's notebook. `position` counts the campaign's steps, from 1."""
    finding, config = step.finding, history.config
    patches = [e.patch for e in history.now.line if e.number in step.numbers] or [step.patch]
    cells = [
        prose(f"# Distill: {text.markdown(step.title)}"),
        prose(f"**{finding.outcome}**: {text.markdown(finding.reason)}"),
        *_acceptances(history.now, step),
        *(cell for patch in patches[:5] for cell in _diff(folder, patch)),
        *_checks(step.checks),
        *_probe(step.probed),
    ]
    for name in ("main", "holdout", "cold", "serial"):
        found, runs = getattr(finding, name), step.runs.get("main" if name == "cold" else name)
        if config and found and runs:
            unit = "" if name == "cold" else history.now.segment.unit
            cells += _evidence(name.capitalize(), found, runs, config, unit)
    write_notebook(folder.iterations / f"distill-{position:03}.ipynb", cells)


def _acceptances(now: SegmentHistory, step: Step) -> list[Cell]:
    """Say so if the user has overruled what a step finds against a change."""
    overruled = [] if step.finding.stays else [n for n in step.numbers if n in now.accepted]
    return [prose(text.markdown(f"Experiment {n} stays. {now.rulings[n]}")) for n in overruled]


def _diff(folder: Folder, patch: str) -> list[Cell]:
    diff = saved_diff(folder, patch, LARGEST_DIFF)
    return [prose(f"## Diff\n\n{text.fenced(diff, 'diff')}")] if diff else []


def _checks(checks: list[Check]) -> list[Cell]:
    lines = [
        f"{'Passed' if check.passed else '**Failed**'} in {text.duration(check.seconds)}:\n\n"
        + text.fenced(f"$ {check.command}\n{check.output}")
        for check in checks
    ]
    return [prose("\n\n".join(["## Checks", *lines]))] if checks else []


def _probe(probed: Probed | None) -> list[Cell]:
    if not probed:
        return []
    if not (found := probed.difference):
        return [prose(f"## Behaviour\n\n{text.markdown_with_code(same_results(probed))}")]
    where = f"The smallest case found that differs, under seed {found.seed} of {found.scenario}:"
    return [prose(f"## Behaviour\n\n{where}\n\n{text.fenced(text.plain(str(found)))}")]


def _evidence(
    title: str,
    found: Comparison,
    runs: Runs,
    config: Config,
    unit: str,
    plot: bool = True,
) -> list[Cell]:
    """The cells that state a comparison, plot its pairs and recompute it."""
    from .pictures.figures import pairs_plot

    why = f" Pairing: {text.markdown(runs.method.why)}." if runs.method.why else ""
    line, *details = map(text.markdown, str(found).splitlines())
    listed = "".join(f"\n- {detail}" for detail in details)
    cells = [prose(f"## {title}\n\n{text.markdown(found.metric)}: {line}.{why}\n{listed}".strip())]
    if found.examples:
        cells += [prose(text.markdown(names)) for names in found.examples.lists]
    if plot:
        cells.append(picture(pairs_plot(found, unit), "The pairs"))
    arguments = _recompute_arguments(found, runs, config)
    return [
        *cells,
        prose(
            "Run this cell to recompute it from the raw (base, candidate) values. "
            "The count of runs includes those made alone."
        ),
        code(_recompute_source(arguments), str(recompute(**arguments))),
    ]


def _recompute_arguments(found: Comparison, runs: Runs, config: Config) -> dict[str, Any]:
    """What `recompute` needs to give this comparison again. Defaults are left out."""
    method, noise, benchmark = runs.method, runs.method.noise, config.benchmark
    used = _pairs_used(found, runs)

    def column(name: str) -> dict[str, object]:
        return {
            "solo": _values(name, runs.solo),
            "pairs": _values(name, runs.pairs)[:used],
            "exact": name in method.exact,
            "noise": (noise.sigma.get(name, 0), noise.degrees) if noise else None,
            "noise_at": noise.level.get(name) if noise else None,
        }

    pairs = [runs.pairs.at(index) for index in range(used)]
    clocks = [tuple([run.get(name) for name in CLOCKS] for run in pair) for pair in pairs]
    workloads = {w.name: column(w.name) | {"max_loss_pct": w.max_loss_pct} for w in found.workloads}
    for name in workloads.keys() & benchmark.objectives:
        workloads[name]["direction"] = benchmark.objectives[name]
    arguments = {
        **column(found.metric),
        "runs": found.runs,
        "direction": benchmark.direction if found.metric == benchmark.name else "lower",
        "min_gain_pct": config.thresholds.min_gain_pct,
        "pairing": method.pairing,
        "counts": found.counts,
        "filled": found.basis == "estimate",
        "clocks": clocks if found.flattered else None,
        "workloads": workloads or None,
        "objective": found.metric if found.metric in benchmark.objectives else None,
        **(_scores(found, runs, used, config) if found.examples else {}),
    }
    return {
        name: value for name, value in arguments.items() if value is not None and value is not False
    }


def _scores(found: Comparison, runs: Runs, used: int, config: Config) -> dict[str, Any]:
    """The examples' scores as arguments of `recompute`: whole if they are few and exact."""
    if found.metric in runs.method.exact and not (used or runs.samples):
        base, candidate = (runs.tables[int(run[EXAMPLES])] for run in runs.solo.at(0))
        return {"examples": dict(Counter((base[name], candidate[name]) for name in base))}
    draws = Stored(runs)
    draws.used = used
    sample = Examples(series_of(draws, found.metric, config.benchmark.direction)).sample()
    unnamed = sample.but(changed=sample.changed.but(fixed_ids=[], broken_ids=[]))
    return {"sample": unnamed.model_dump(exclude_defaults=True)}


def _pairs_used(found: Comparison, runs: Runs) -> int:
    """How many of `runs.pairs` the comparison saw: none, if it rests on solo runs.

    A later question may have drawn more pairs after it.
    """
    count = len(found.pairs)
    return count if _values(found.metric, runs.pairs)[:count] == found.pairs else 0


def _values(metric: str, pairs: Pairs) -> list[tuple[float, float]]:
    return list(zip(pairs.base.get(metric, []), pairs.candidate.get(metric, []), strict=True))


def _recompute_source(arguments: Mapping[str, object]) -> str:
    lines = [
        f"    {name}={pformat(value, compact=True, width=80, sort_dicts=False)},"
        for name, value in arguments.items()
    ]
    call = "\n".join(lines).replace("\n (", "\n        (")  # indents the lines of a long list
    return f"from autoresearch_nb import recompute\n\nprint(recompute(\n{call}\n))"


def stored_plot(folder: Folder, number: int) -> bytes | None:
    """The plot in an experiment's notebook, if it has one.

    Drawing hundreds of plots again would take most of a report's time.
    """
    try:
        cells = json.loads(experiment_path(folder, number).read_bytes())["cells"]
        return next(
            b64decode("".join(c["attachments"]["plot.png"]["image/png"]))
            for c in cells
            if "plot.png" in c.get("attachments", ())
        )
    except (OSError, ValueError, KeyError, StopIteration):
        return None
