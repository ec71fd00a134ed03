"""A quick look at edits that are not yet an experiment. Nothing of it is recorded."""

from functools import partial
from typing import NamedTuple

from ..bench.bench import failed
from ..campaign.journal import Journal
from ..campaign.limits.budget import headline_runs
from ..campaign.measurer import Measurer
from ..campaign.project import Project
from ..campaign.trial import run_trial
from ..common.text import gain, last_part, value
from ..core.verdict import glance
from ..knowledge.profiling import profile_text, take_profile
from ..ledger.records import Proposal, Trial

NO_PROFILE = (
    "There is no profile. One is made only for a timed Python, Node or native program. For any "
    "other, set benchmark.profile."
)


class Glance(NamedTuple):
    ok: bool
    text: str


def look_at(
    project: Project, journal: Journal, measurer: Measurer, edits: Proposal, profile: bool
) -> Glance:
    """Check the edits and compare them quickly with the tip or, with `profile`, profile them."""
    if edits.reply.rejection and (edits.change.files or not profile):
        return Glance(False, f"It would be rejected. {edits.reply.rejection}")
    if profile:
        commit = edits.commit or edits.parent
        found = measurer.measure(take_profile, commit, editable=measurer.project.editable(commit))
        said = profile_text(found, project.hiding) or NO_PROFILE
        return Glance(bool(found.hotspots or found.output), said)
    cases = journal.now.known_cases
    if cases:  # the holdout's cases are not for a proposer to see
        cases = [case for case in cases if case.scenario == "main"]
    rule = partial(glance, project.config.criteria)
    trial = measurer.measure_leaving(
        headline_runs(project.config, journal.now),
        run_trial,
        edits.rival,
        edits.commit,
        rule=rule,
        seed=None,
        known=cases,
        counts=False,
    )
    if not trial.verdict.comparison:
        return Glance(False, project.hiding.masked(evidence_of(trial)))
    return Glance(True, "\n".join(_findings(project, edits, trial)))


def evidence_of(trial: Trial) -> str:
    """Why a change crashed or failed its checks."""
    check = failed(trial.checks)
    output = str(trial.difference or "") or (check.output if check else trial.output)
    return f"{trial.verdict.reason}\n{last_part(output, 7000)}".strip()


def _findings(project: Project, edits: Proposal, trial: Trial) -> list[str]:
    found, runs, change = trial.verdict.comparison, trial.runs, edits.change
    assert found and runs
    base, edited = runs.solo.at(0)
    others = [name for name in project.config.recipe.metrics if name != found.metric]
    required = change.required_gain(project.config.criteria)
    why = change.why_complex(project.config.criteria)
    gained = found.gain if len(found.pairs) > 1 else gain(found.gain_pct)
    return [
        *(["The checks pass."] if trial.checks else []),
        *(
            [f"Same results in {trial.probed.cases:,} cases."]
            if trial.probed and trial.probed.cases
            else []
        ),
        f"Against the tip, {found.metric} gains {gained} in {found.runs} runs.",
        *(f"Workload {row}" for row in found.workloads),
        *(
            f"In one pair, {name} is {value(edited[name])}, and {value(base[name])} on the tip."
            for name in others
        ),
        f"To be kept in the end, it must gain {required:g}%. {why}".strip(),
        *(f"A reviewer would be told that it {each.what}" for each in change.suspicions),
        "This is no verdict. That takes fresh runs, once you have finished.",
    ]
