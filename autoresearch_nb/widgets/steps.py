"""The form's steps, in order, with the key that each field writes."""

from ..campaign.setup.suggestions import Suggestions
from ..proposers.agent import PRESETS
from .fields import Choice, Field, Line, Lines, Member, Number, Parameters, Switch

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
ROLES = ("planner", "trivial", "focused", "complex")
USED_BY = {
    "proposer.agent": ["agent"],
    "proposer.model": ["agent", "llm"],
    "proposer.base_url": ["llm"],
    "proposer.command": ["command"],
    "proposer.path": ["patches"],
    "proposer.parameters": ["search"],
    **{f"proposer.{role}": ["routed"] for role in ROLES},
}


def make_steps(offers: Suggestions) -> dict[str, dict[str, Field]]:
    installed = [name for name, preset in PRESETS.items() if preset.installed]
    agents = [
        (f"{preset.title} ({'installed' if name in installed else 'not installed'})", name)
        for name, preset in PRESETS.items()
    ]
    return {
        "1. Goal": {
            "name": Line("Name", "faster-tables"),
            "goal": Line("Goal", "What should get better?"),
        },
        "2. Benchmark": {
            "benchmark.command": Line("Command", "Run from the project's root", offers.benchmarks),
            "benchmark.notebook": Line("Notebook", "In place of a command", offers.notebooks),
            "benchmark.metric": Line("Metric", "Empty: the command's own time"),
            "benchmark.workloads": Lines(
                "Workloads", "In place of a metric: one name a line, or * for a whole suite"
            ),
            "benchmark.unit": Line("Unit"),
            "benchmark.direction": Choice("Better is", ["lower", "higher"], "lower"),
            "benchmark.cold_metric": Line("Cold metric", "Optional: the first call's time"),
            "benchmark.counter": Line("Counter", "Optional: an exact count, such as queries"),
            "benchmark.effort": Choice(
                "Effort", [("normal", ""), ("frugal: a run takes minutes", "frugal")], ""
            ),
            "benchmark.holdout": Switch("It has a holdout scenario"),
            "benchmark.fresh_input": Switch("No input repeats within a run"),
        },
        "3. Files in scope": {
            "scope": Lines("Scope", "Pick above, or write gitignore patterns"),
            "hidden": Lines("Hidden", "What no proposer may see, such as the holdout's data"),
        },
        "4. Checks, guards and constraints": {
            "checks": Lines("Checks", "One command a line"),
            "guards": Lines("Guards", "memory_mb < 512"),
            "behaviour.command": Line(
                "Probe", "Optional: prints cases that must keep their results"
            ),
            "behaviour.tolerance": Number("Its tolerance", "0; relative, for numbers in a result"),
            "sandbox.mode": Choice("Sandbox", SEALING, "off"),
            "constraints": Lines("Constraints", "Keep the public API"),
        },
        "5. Proposer": {
            "proposer.kind": Choice("Proposer", KINDS, "agent" if installed else "manual"),
            "proposer.agent": Choice("Agent", agents, next(iter(installed), "claude")),
            "proposer.model": Line("Model", "For an API, provider:model"),
            "proposer.base_url": Line("Server", "Optional: a local server's address"),
            "proposer.command": Line("Proposer command", "Gets the brief on standard input"),
            "proposer.path": Line("Patches", "patches"),
            "proposer.parameters": Parameters("Constants", "train.py RATE 0.001..0.1 log"),
            **{
                f"proposer.{r}": Member(r.capitalize(), "An agent, or provider:model", installed)
                for r in ROLES
            },
        },
        "6. Thresholds and budget": {
            "thresholds.min_gain_pct": Number("Least gain, %", "2 for a time, 0.1 for a score"),
            "thresholds.complex_min_gain_pct": Number(
                "If complex, %", "5 for a time, 0.25 for a score"
            ),
            "thresholds.max_loss_pct": Number("Most loss, %", "2, for any one workload"),
            "budget.max_iterations": Number("Most experiments", "30"),
            "budget.max_minutes": Number("Most minutes", "No limit"),
            "budget.max_cost_usd": Number("Most dollars", "No limit"),
        },
    }
