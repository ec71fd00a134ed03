"""Fresh outputs for the final branch's notebooks, where the user had committed any."""

import shlex
import tempfile
from pathlib import Path

from ..bench.bench import Bench
from ..bench.meter import OutOfBudget
from ..bench.run.role import Role
from ..bench.settings import RUN_NOTEBOOK
from ..campaign.journal import Journal
from ..campaign.measurer import Measurer
from ..campaign.project import Project
from ..common import cells
from ..common.keys import redact
from ..common.text import last_line, one_line
from ..ledger.records import Distilled


def with_fresh_outputs(
    project: Project, journal: Journal, measurer: Measurer, distilled: Distilled
) -> Distilled:
    """Add to the result a commit whose changed and measured notebooks have been executed."""
    if not distilled.survivors:
        return distilled
    repository, origin, final = project.repository, journal.history.origin, distilled.commit
    measured = project.config.benchmark.notebook
    names = {*repository.changed_notebooks(origin, final), measured} & {*repository.files(final)}
    contents, warnings = {}, []
    for name in sorted(filter(None, names)):
        before, after = (repository.read(commit, name) for commit in (origin, final))
        same = cells.as_text(before) == cells.as_text(after)
        contents[name] = before if same else after
        if cells.has_outputs(before) and (name == measured or not same):
            journal.doing(name)
            executed, problem = measurer.measure(_execute, final, name=name)
            fresh = cells.with_outputs(contents[name], executed)
            contents[name] = fresh or cells.without_outputs(contents[name])
            if not fresh:
                warnings.append(
                    f"{name} has no outputs on the final branch. Run as it stands, it {problem}."
                )
    if not contents:
        return distilled
    commit = repository.commit(repository.rewritten(final, contents), final, "Outputs", time=0)
    project.branches.keep(commit)
    return distilled.but(with_outputs=commit, warnings=[*distilled.warnings, *warnings])


def _execute(bench: Bench, commit: str, name: str) -> tuple[bytes, str]:
    """Run a notebook. Returns the executed copy, and what to blame if that is of no use.

    The copy is empty if the run failed. Otherwise it is of no use only if its cells have changed.
    """
    bench.progress("executing it afresh")
    tree = bench.hold(commit)
    try:
        bench.meter.begin(1 if name == bench.benchmark.notebook else 0)
    except OutOfBudget as refusal:
        return b"", f"would have passed {refusal.limit}"
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "executed.ipynb")
        line = f"{RUN_NOTEBOOK} {shlex.join([name, str(copy)])}"
        env, timeout_s = {"TMPDIR": scratch, "AUTORESEARCH_ARTIFACTS": scratch}, tree.timeout_s
        result = tree.executor.run(Role.BENCHMARK, line, timeout_s, env, scratch=[Path(scratch)])
        tree.tidy()
        if result.ok and copy.is_file():
            return redact(copy.read_text(errors="replace")).encode(), "changed its own cells"
    said = one_line(last_line(redact(result.stderr)), 300)
    return b"", said if said.startswith("failed") else result.ending
