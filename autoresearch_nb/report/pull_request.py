"""What `compare` found, as Markdown for a pull request."""

from ..behaviour.wording import same_results
from ..bench.results import Check
from ..common import text
from ..common.text import markdown, markdown_with_code
from ..core.criteria import GEOMEAN
from ..core.stats.runs import Comparison
from ..two_commits import WORKING_TREE, Examined, Terms
from .markdown import table

ORDER = ("worse", "better", "unresolved", "no_effect")


def outcome(found: Examined, terms: Terms) -> str:
    """Say whether the candidate passed or failed, and why."""
    if not found.comparison or found.loss:
        return f"Failed. {found.failure or found.loss}"
    most, comparison = terms.max_loss_pct, found.comparison
    lows = {row.name: row.low_pct for row in comparison.workloads}
    lows = lows or {comparison.metric: comparison.low_pct or 0}
    unsure = text.one_line(", ".join(name for name, low in lows.items() if low < -most))
    doubt = f", though one is not ruled out for {unsure}" if unsure else ""
    return f"Passed. No loss of over {most:g}% is shown{doubt}."


def what_passed(found: Examined, terms: Terms) -> list[str]:
    lines = [_check_line(check) for check in found.checks]
    lines += [f"The guard `{guard}` holds." for guard in terms.guards]
    if found.probed:
        lines.append(same_results(found.probed))
    return lines


def _check_line(check: Check) -> str:
    result = "ran no tests" if check.ran_no_tests else "passes"
    if check.tests and check.tests.ran:
        result += f", with {text.count(check.tests.passed, 'test')}"
    return f"`{check.command}` {result}."


def summary(found: Examined, terms: Terms, direction: str) -> str:
    candidate, base = _named(found.candidate, found.commit), _named(found.base, found.base_commit)
    parts = [f"### Benchmark: {candidate} against {base}"]
    if terms.gated or found.failure:
        parts.append(f"**{markdown_with_code(outcome(found, terms))}**")
    if not (comparison := found.comparison):
        if output := text.last_part(text.visible(found.output), 3000):
            parts.append(text.fenced(output))
        return "\n\n".join(parts) + "\n"
    method = (
        f"{direction.capitalize()} is better, and a positive gain is an improvement. Intervals are "
        f"90%. {text.count(comparison.runs, 'run')}, {comparison.pairing}."
    )
    if comparison.workloads:
        method += " The verdicts allow for the number of workloads."
    notes = [*comparison.warnings, *what_passed(found, terms), method]
    parts += [_table(comparison), "\n".join(f"- {markdown_with_code(note)}" for note in notes)]
    return text.without_home("\n\n".join(parts)) + "\n"


def _named(ref: str, commit: str) -> str:
    if ref == WORKING_TREE:
        return "the working tree"
    return commit[:7] if commit.startswith(ref) else f"{markdown(ref)} ({commit[:7]})"


def _table(found: Comparison) -> str:
    if not found.workloads:
        only = (found.metric, found.gain, found.verdict.replace("_", " "))
        return table(["Metric", "Gain", "Verdict"], [only])
    ranked = sorted(found.workloads, key=lambda row: (ORDER.index(row.verdict), -abs(row.gain_pct)))
    rows = [(row.name, row.gain, row.verdict.replace("_", " ")) for row in ranked]
    if found.metric == GEOMEAN:
        rows.append(("All, as their geometric mean", found.gain, "—"))
    return table(["Workload", "Gain", "Verdict"], rows)
