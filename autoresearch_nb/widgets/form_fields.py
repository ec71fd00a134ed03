"""The form's fields by the key that each writes: the few that everyone needs, and then the rest."""

from ..proposers.agent import PRESETS, installed_agents
from ..setup.suggestions import Suggestions
from .constants import Constants
from .fields import (
    Choice,
    Field,
    Line,
    Lines,
    Member,
    Number,
    Objectives,
    OnOffOrAuto,
    Prose,
    Switch,
)

KINDS = [
    ("A coding agent", "agent"),
    ("A model, through its API", "llm"),
    ("A parameter search", "search"),
    ("A planner that routes by size", "routed"),
    ("A command of my own", "command"),
    ("A folder of patches", "patches"),
    ("Me, by hand", "manual"),
]
SEALING = [("Where possible", "auto"), ("Required", "required"), ("Off", "off")]
DIRECTIONS = [("As the metric's name says", ""), ("lower", "lower"), ("higher", "higher")]
ROLES = ("planner", "trivial", "focused", "complex")
# For the fields that only some kinds of proposer use, those kinds.
USED_BY = {
    "proposer.agent": ["agent"],
    "proposer.model": ["agent", "llm"],
    "proposer.base_url": ["llm"],
    "proposer.command": ["command"],
    "proposer.path": ["patches"],
    "proposer.parameters": ["search"],
    **{f"proposer.{role}": ["routed"] for role in ROLES},
}


def first_fields(offers: Suggestions) -> dict[str, Field]:
    installed = installed_agents()
    agents = [
        (f"{preset.title} ({'installed' if name in installed else 'not installed'})", name)
        for name, preset in PRESETS.items()
    ]
    member = "An agent with its model, or provider:model."
    return {
        "name": Line("Name", "For its folder and its branches. Fixed once it is saved."),
        "goal": Prose("Goal", "What should get better? The proposer reads this."),
        "benchmark.command": Line(
            "Command", "Takes one measurement, from the project's root.", offers.benchmarks
        ),
        "benchmark.notebook": Line("Notebook", "To run in place of a command.", offers.notebooks),
        "benchmark.metric": Line("Metric", "A number that it prints. Empty: its own time."),
        "benchmark.direction": Choice(
            "Better is",
            "A name such as time_ms or accuracy says it. For any other, choose.",
            DIRECTIONS,
            "",
        ),
        "scope": Lines("Scope", "What may be edited. Pick above, or write gitignore patterns."),
        "checks": Lines("Checks", "Commands that every change must pass, one a line."),
        "proposer.kind": Choice(
            "Proposer", "Who makes the changes?", KINDS, "agent" if installed else "manual"
        ),
        "proposer.agent": Choice(
            "Agent", "It uses your login.", agents, next(iter(installed), "claude")
        ),
        "proposer.model": Line("Model", "Optional for an agent. For an API, provider:model."),
        "proposer.base_url": Line("Server", "Optional: a local server's address."),
        "proposer.command": Line("Proposer command", "It gets its task on standard input."),
        "proposer.path": Line("Patches", "Their folder. Empty: `patches` in the campaign's."),
        "proposer.parameters": Constants("Constants", "Each is set once in its file."),
        **{f"proposer.{role}": Member(role.capitalize(), member, installed) for role in ROLES},
    }


def folded_fields() -> dict[str, dict[str, Field]]:
    """The fields that are folded away at first, by the title of their fold."""
    efforts = [("normal", ""), ("frugal", "frugal")]
    pairings = [("auto", ""), *((name, name) for name in ("duet", "turns", "serial"))]
    return {
        "Budget and thresholds": {
            "budget.max_iterations": Number("Most experiments", "Empty: 30.", whole=True),
            "budget.max_runs": Number(
                "Most runs", "Of the benchmark, in all. Empty: no limit.", whole=True
            ),
            "budget.max_minutes": Number("Most minutes", "Empty: no limit."),
            "budget.max_cost_usd": Number(
                "Most dollars", "For proposer and benchmark. Empty: no limit."
            ),
            "thresholds.min_gain_pct": Number(
                "Least gain, %",
                "For a simple change. Empty: 2. Choosing a score as the metric fills in 0.1.",
            ),
            "thresholds.complex_min_gain_pct": Number(
                "If complex, %", "For a long one or a cache. Empty: 5. A score fills in 0.25."
            ),
            "thresholds.max_loss_pct": Number("Most loss, %", "For any one workload. Empty: 2."),
            "explore.policy": Choice(
                "Explore",
                "A tree also builds on changes that were not kept.",
                [("greedy", ""), ("tree", "tree")],
                "",
            ),
        },
        "More about the benchmark": {
            "benchmark.workloads": Lines(
                "Workloads", "Several metrics in place of one: a name a line, or * for all."
            ),
            "benchmark.objectives": Objectives(
                "Objectives",
                "In place of the metric, each its own way: `accuracy higher`, one a line.",
            ),
            "benchmark.unit": Line("Unit", "Such as ms."),
            "benchmark.pattern": Line("Pattern", "A regular expression whose group is the value."),
            "benchmark.cold_metric": Line("Cold metric", "The first call's time, if it prints it."),
            "benchmark.counter": Line("Counter", "An exact count that matters, such as queries."),
            "benchmark.effort": Choice("Effort", "Frugal where a run takes minutes.", efforts, ""),
            "benchmark.pairing": Choice(
                "Pairing", "How two versions share the machine. Auto tries them.", pairings, ""
            ),
            "benchmark.holdout": Switch(
                "It has a holdout scenario", "Other input, which tests the changes at the end."
            ),
            "benchmark.fresh_input": Switch(
                "No input repeats within a run", "Then a cache cannot win by remembering answers."
            ),
            "benchmark.repeats_input": Switch(
                "It repeats its input", "As suites and tests do. Then no cache is kept."
            ),
            "benchmark.timeout_s": Number("Timeout, s", "For one run. Empty: 600."),
            "benchmark.artifacts_mb": Number("Artifacts, MB", "For logs and files. Empty: 1000."),
        },
        "Safeguards": {
            "guards": Lines("Guards", "Limits for every run, such as memory_mb < 512."),
            "final_checks": Lines("Final checks", "A slow suite, run once at the end."),
            "behaviour.tests": OnOffOrAuto(
                "Cases from tests",
                "Calls like the tests' must give the same results.",
                "If the metric is a time",
            ),
            "behaviour.command": Line("Probe", "Prints cases whose results must stay the same."),
            "behaviour.tolerance": Number("Tolerance", "Relative, for numbers. Empty: 0."),
            "behaviour.same": Lines(
                "Same variables", "A notebook's. Empty: the tables that it shows."
            ),
            "behaviour.ignore": Lines("What may differ", "messages, order, output or warnings."),
            "constraints": Lines("Constraints", "Rules for the proposer, in words."),
            "hidden": Lines("Hidden", "What no proposer may see, such as the holdout's data."),
            "sandbox.mode": Choice(
                "Sandbox", "Measured code then keeps nothing, and has no network.", SEALING, "auto"
            ),
            "sandbox.network": Switch("Allow the network", "For the benchmark and the checks."),
            "sandbox.writable": Lines("Writable", "Folders in which their writes may last."),
        },
        "Setting up and building": {
            "trees.setup": Line("Setup", "Run once in each copy of the project, such as npm ci."),
            "trees.build": Line("Build", "Run for each change, untimed."),
            "parallel.devices": Lines("GPUs", "One a line, such as 0. Each runs an experiment."),
            "trees.link": Lines("Links", "Large paths that git ignores, such as data."),
        },
    }
