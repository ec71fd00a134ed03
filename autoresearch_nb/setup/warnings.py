"""What preflight says of a set-up that works, but may mislead."""

import os
import re
from statistics import median

from ..bench.pairs.contrast import is_checksum
from ..bench.run import bubblewrap
from ..campaign.project import Project
from ..changes.shortcuts.printed_score import printing_lines
from ..common import cells
from ..common.text import count
from ..config.folder import is_our_copy
from ..config.scope import Objection
from ..config.settings import Config
from ..core.stats.guards import base_breaches, parse_guard
from ..core.stats.runs import Calibration
from ..ledger.records import Preflight
from ..proposers.agent import PRESETS
from .programs import borrowed_warnings
from .suggestions import suggest

SMALL_QUERY_SHARE = 0.2
ALTERS_THE_SCORE = "a change can alter how it is scored"
CANARY_IS_WAIVED = "The canary is waived"
LOST_SETTING = "so the campaign's is lost"
BUILDS = re.compile(r"\b(?:cargo (?:run|bench)|go (?:run|test)|make|mvn|gradlew?|dotnet run)\b")


def may_fake_a_gain(warning: str) -> bool:
    return any(phrase in warning for phrase in (ALTERS_THE_SCORE, CANARY_IS_WAIVED, LOST_SETTING))


def preflight_warnings(project: Project, found: Preflight, base: str) -> list[str]:
    config, main = project.config, found.calibration["main"]
    return [
        *borrowed_warnings(found.programs),
        *_calibration_warnings(found),
        *_tree_warnings(project, found, base),
        *_notebook_warnings(project, base),
        *_check_warnings(project, found),
        *_tolerance_warnings(config),
        *_guard_warnings(config.guards, main),
        *_benchmark_warnings(config, found),
        *_trust_warnings(project, base),
    ]


def _calibration_warnings(found: Preflight) -> list[str]:
    main = found.calibration["main"]
    warnings = list(main.warnings)
    if holdout := found.calibration.get("holdout"):
        warnings += [f"Holdout: {text}" for text in holdout.warnings if text not in main.warnings]
    return warnings


def _tree_warnings(project: Project, found: Preflight, base: str) -> list[str]:
    """Warn of what a tree holds, what may be edited in it, and how it is set up."""
    config, warnings = project.config, []
    if dirty := [p for p in project.repository.uncommitted() if "autoresearch/" not in p]:
        warnings.append(
            f"The checkout has uncommitted work in {count(len(dirty), 'path')}, such as "
            f"{dirty[0]!a}. It is left alone, and is not part of the base."
        )
    if not found.editable:
        warnings.append("The scope matches no file yet, so the canary was skipped.")
    elif not config.benchmark.canary:
        warnings.append(f"{CANARY_IS_WAIVED}: nothing shows that the benchmark runs this code.")
    in_scope = list(project.scope.allowed.match_files(project.repository.files(base)))
    scripts = (Objection.BENCHMARK, Objection.CHECK)
    for path in [p for p in in_scope if project.scope.objection(p) in scripts][:3]:
        warnings.append(
            f"{path} is in scope, but {project.scope.objection(path)}. If it is meant to be "
            "edited, name it in full in `scope`."
        )
    if re.search(r"pip3? install", setup := config.trees.setup or "") and "venv" not in setup:
        warnings.append("trees.setup installs into your own environment. Make a .venv in it first.")
    return warnings


def _check_warnings(project: Project, found: Preflight) -> list[str]:
    """Warn if there are no checks, and of each that does not test the code in scope."""
    config, warnings = project.config, []
    is_guarded = config.checks or config.benchmark.notebook or config.behaviour.command
    if not (is_guarded or is_our_copy(project.repository.root)):
        warnings.append("There are no checks, so a change that breaks the code can be kept.")
    idle = [
        f"`{check.command}`"
        for check in found.checks
        if check.ran_no_tests and check.command in config.checks
    ]
    runners = [f"`{c}`" for c in suggest(project.repository.root).checks if c not in config.checks]
    remedy = f"This project seems to use {runners[0]}." if runners else "Use the project's runner."
    warnings += [f"{check} ran no tests, so it checks nothing. {remedy}" for check in idle]
    warnings += [
        f"{canary.subject} still passed with the files in scope broken, so it does not test them."
        for canary in found.canaries
        if canary.of_check and not canary.noticed and canary.subject not in idle
        if canary.subject[1:-1] in config.checks  # the subject is the command in backticks
    ]
    return warnings


def _tolerance_warnings(config: Config) -> list[str]:
    if not config.behaviour.tolerance:
        return []
    return [
        f"The guard `{guard}` allows no rounding, whatever behaviour.tolerance says. Remove "
        "the guard, or the tolerance."
        for guard in config.guards
        if is_checksum(parse_guard(guard).metric)
    ]


def _benchmark_warnings(config: Config, found: Preflight) -> list[str]:
    """Warn where the benchmark may not measure what the user takes it to."""
    main, warnings = found.calibration["main"], []
    if "query_ms" in main.serial.base and config.benchmark.is_time and main.value > 0:
        share = median(main.serial.base["query_ms"]) / main.value
        if share < SMALL_QUERY_SHARE:
            warnings.append(
                f"Queries take only {share:.0%} of the time. Fewer of them will show in the "
                "counter; for time, look at the code around them."
            )
    warnings += [
        f"With the files in scope broken, {canary.subject} {canary.detail}. So nothing shows yet "
        "that it reads them."
        for canary in found.canaries
        if canary.unclear
    ]
    if config.benchmark.holdout and not found.holdout_differs:
        warnings.append(
            "On the base, the holdout's results cannot be told from main's, so it may be the same "
            "input. Choose the input by AUTORESEARCH_SCENARIO, and print a checksum of it, as in "
            "`METRIC input_crc=123`."
        )
    if "_unread_progress" in main.serial.base:
        warnings.append(
            "The benchmark's PROGRESS lines cannot be read, so no run is ended early. Print the "
            f"share that is done, from 0 to 1, as in `PROGRESS 0.33 {config.benchmark.name}=1.21`."
        )
    if found.fixed_seed:
        warnings.append(
            f"The seed is fixed in {found.fixed_seed}, so a change that only shifts the random "
            "numbers can win by luck. Take the seed from AUTORESEARCH_SEED."
        )
    elif config.benchmark.effort == "frugal" and config.benchmark.name in main.method.exact:
        warnings.append(
            "The metric ignores AUTORESEARCH_SEED, so a lucky seed would pass for a gain. "
            "Seed the benchmark from that variable."
        )
    return warnings


def _notebook_warnings(project: Project, base: str) -> list[str]:
    """Warn if the notebook sets a parameter itself, and so overwrites what it is given."""
    benchmark = project.config.benchmark
    notebook = benchmark.notebook and cells.parse(project.repository.read(base, benchmark.notebook))
    if not notebook:
        return []
    code = "\n".join(cell["source"] for cell in notebook["cells"] if cell["cell_type"] == "code")
    declared, warnings = cells.parameters_of(notebook) or "", []
    remedy = (
        "Set it only in the cell with the tag `parameters`."
        if declared
        else "No cell has the tag `parameters`: tag that one, commit, and run `plan` again."
    )
    for name in ("seed", "scenario"):
        setting = re.compile(rf"(?m)^(?:{name}|{name.upper()})\s*(?::\s*\w+\s*)?=\s*[\d\"']")
        if len(setting.findall(code)) > len(setting.findall(declared)):
            warnings.append(f"{benchmark.notebook} sets `{name}` itself, {LOST_SETTING}. {remedy}")
    return warnings


def _trust_warnings(project: Project, base: str) -> list[str]:
    """Warn of what the seal and the scope fail to protect, and of settings that ill fit them."""
    config, repository, warnings = project.config, project.repository, []
    confined = config.recipe.wants_seal and not bubblewrap.obstacle()
    for proposer in config.proposer.members:
        if proposer.agent and not PRESETS[proposer.agent].confined and not confined:
            warnings.append(f"{proposer.agent} can write outside its tree, unless it is sealed.")
        nests = proposer.agent and PRESETS[proposer.agent].has_own_sandbox and confined
        if nests and not bubblewrap.can_nest():
            warnings.append(
                f"This system does not let {proposer.agent} start its own sandbox inside ours, so "
                "it runs in ours alone. Its shell commands can then use the network."
            )
    warnings += [
        f"`{pattern}` in `hidden` matches no file." for pattern in project.hiding.unmatched()
    ]
    if (
        confined
        and config.benchmark.holdout
        and project.hiding.exposure
        and not project.hiding.unmatched()
    ):
        warnings.append(f"The holdout is not hidden. {project.hiding.exposure}")
    named = config.sandbox.variables
    warnings += [
        f"{name} in sandbox.variables is not set." for name in named if name not in os.environ
    ]
    printers = (
        name
        for word in (config.benchmark.metric or "print", "metric")
        for name in project.scope.editable(repository.containing(base, word))
        if printing_lines(repository.source(base, name).decode(errors="replace"), config)
    )
    others = (name for name in printers if name != config.benchmark.notebook)  # whose cell is safe
    if config.proposer.kind != "search" and (printer := next(others, None)):
        warnings.append(
            f"{printer} prints {config.benchmark.name} and is in scope, so {ALTERS_THE_SCORE}. "
            "Score and print it in a file outside the scope."
        )
    if confined and not config.trees.build and (tool := BUILDS.search(config.benchmark.command)):
        warnings.append(
            f"A sealed run keeps nothing, so `{tool[0]}` builds in each. Set trees.build."
        )
    return warnings


def _guard_warnings(guards: list[str], calibration: Calibration) -> list[str]:
    """Warn of each guard that the base breaks when it is compared with itself."""
    pairs = calibration.identical_pairs()
    found = (
        base_breaches(guard, pairs)
        for guard in guards
        if parse_guard(guard).metric in calibration.serial.base
    )
    return [f"On the base already, in {len(b)} of {len(pairs)} pairs: {b[0]}" for b in found if b]
