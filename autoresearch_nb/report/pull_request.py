"""What `compare` found, as Markdown for a pull request."""

from ..behaviour.wording import same_results
from ..common import text
from ..common.text import markdown, markdown_with_code
from ..core.stats.runs import Comparison
from ..two_commits import WORKING_TREE, Examined, Terms
from .markdown import table

ORDER = ("worse", "better", "unresolved", "no_effect")


def outcome(found: Examined, terms: Terms) -> str:
    """The gate's last word."""
    if not found.comparison or found.loss:
        return f"Failed. {found.failure or found.loss}"
    most, comparison = terms.max_loss_pct, found.comparison
    lows = {row.name: row.low_pct for row in comparison.workloads}
    lows = lows or {comparison.metric: comparison.low_pct or 0}
    unsure = text.one_line(", ".join(name for name, low in lows.items() if low < -most))
    doubt = f", though one is not ruled out for {unsure}" * bool(unsure)
    return f"Passed. No loss of over {most:g}% is shown{doubt}."


def what_passed(found: Examined, terms: Terms) -> list[str]:
    return [
        *(
            f"`{check.command}` "
            + ("ran no tests" if check.ran_no_tests else "passes")
            + (
                f", with {text.count(check.tests.passed, 'test')}."
                if check.tests and check.tests.ran
                else "."
            )
            for check in found.checks
        ),
        *(f"The guard `{guard}` holds." for guard in terms.guards),
        *([same_results(found.probed)] if found.probed else []),
    ]


def summary(found: Examined, terms: Terms, direction: str) -> str:
    sides = [(found.candidate, found.commit), (found.base, found.base_commit)]
    parts = [f"### Benchmark: {' against '.join(_named(*side) for side in sides)}"]
    if terms.gated or found.failure:
        parts.append(f"**{markdown_with_code(outcome(found, terms))}**")
    if not (comparison := found.comparison):
        shown = text.last_part(text.visible(found.output), 3000)
        return "\n\n".join([*parts, *[text.fenced(shown)] * bool(shown)]) + "\n"
    method = (
        f"{direction.capitalize()} is better, and a positive gain is an improvement. Intervals are "
        f"90%. {text.count(comparison.runs, 'run')}, {comparison.pairing}."
        + " The verdicts allow for the number of workloads."
        * bool(comparison.workloads)
    )
    notes = [*comparison.warnings, *what_passed(found, terms), method]
    parts += [_table(comparison), "\n".join(f"- {markdown_with_code(note)}" for note in notes)]
    return text.without_home("\n\n".join(parts)) + "\n"


def _named(ref: str, commit: str) -> str:
    if ref == WORKING_TREE:
        return "the working tree"
    return commit[:7] if commit.startswith(ref) else f"{markdown(ref)} ({commit[:7]})"


def _table(found: Comparison) -> str:
    ranked = sorted(found.workloads, key=lambda row: (ORDER.index(row.verdict), -abs(row.gain_pct)))
    rows = [(row.name, row.gain, row.verdict.replace("_", " ")) for row in ranked]
    whole = "All, as their geometric mean" if rows else found.metric
    rows.append((whole, found.gain, found.verdict.replace("_", " ") if not rows else "—"))
    return table(["Workload" if found.workloads else "Metric", "Gain", "Verdict"], rows)
