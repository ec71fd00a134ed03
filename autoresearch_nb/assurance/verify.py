"""Auditing a ledger: its hash chain, every verdict from its raw runs, every patch by its commit."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import isclose
from typing import Any

from pydantic import BaseModel

from ..changes.diff import Diff
from ..changes.inspection import code_growth, summarize, with_flags
from ..common.errors import CampaignError, InputError
from ..common.files import digest
from ..common.text import count
from ..common.version import RULES
from ..config.file import load_config, open_repository
from ..config.folder import Folder
from ..config.settings import Config
from ..core.stats.contest import Contest
from ..core.stats.draws import Stored, TooFewRuns
from ..core.verdict import decide
from ..distill.questions.kinds import MEASURED
from ..git.repository import Repository
from ..ledger.file import Ledger, name_record
from ..ledger.history import History
from ..ledger.patch_files import DIVIDER
from ..ledger.records import (
    AnyRecord,
    Distilled,
    Experiment,
    Finalized,
    Ruling,
    Step,
    measured_value,
)


class Broken(Exception):
    """A record does not hold. The message is the rest of a sentence that names the record."""


def verify(folder: Folder) -> str:
    """Returns what was verified, or raises with the first record that does not hold."""
    ledger, audit = Ledger(folder.ledger), Audit(folder)
    for record in ledger.read():
        if ledger.fault:
            break
        try:
            audit.check(record)
        except (Broken, TooFewRuns, KeyError) as problem:
            why = problem if isinstance(problem, Broken) else "lacks runs that its verdict needs"
            raise CampaignError(
                f"Does not hold: {name_record(ledger.count, record)} {why}."
            ) from None
        audit.history.add(record)
    if ledger.fault:
        raise CampaignError(f"Does not hold: {ledger.fault}")
    if not ledger.count:
        raise InputError(f"{folder.ledger} holds no records. Run the campaign first.")
    audit.check_branch()
    lines = [
        f"Verified {count(ledger.count, 'record')}: {count(audit.verdicts, 'verdict')} recomputed, "
        f"{audit.matched} of {audit.patches} patches matched to their commits.",
        f"Last hash: {ledger.last_hash}",
    ]
    if audit.earlier:
        lines.append(
            f"Not recomputed: {count(audit.earlier, 'verdict')} of an earlier release's rules."
        )
    if audit.matched < audit.patches:
        lines.append("The other commits are not in this repository; their patches match by hash.")
    if any(stretch.segment.imported for stretch in audit.history.segments):
        lines.append("Imported verdicts are another tool's claims, with no runs to recompute.")
    return "\n".join(lines)


class Audit:
    """Checks each record against the history before it, and counts what it could check."""

    def __init__(self, folder: Folder) -> None:
        self.folder, self.history = folder, History()
        self.verdicts = 0  # recomputed
        self.earlier = 0  # verdicts of an earlier release's rules, which cannot be recomputed
        self.patches = 0
        self.matched = 0  # patches that were shown to give their commits
        self.repository: Repository | None = None
        with suppress(InputError):
            self.repository = open_repository(folder, load_config(folder.config))

    def check(self, record: AnyRecord) -> None:
        config = self.history.config
        if config is None:
            return
        if isinstance(record, Experiment):
            self._experiment(record, config)
        elif isinstance(record, Ruling):
            self._ruling(record)
        elif isinstance(record, Step):
            self._step(record, config)
        elif isinstance(record, Distilled):
            self._distilled(record)
        elif isinstance(record, Finalized):
            self._finalized(record, config)

    def _experiment(self, e: Experiment, config: Config) -> None:
        now = self.history.now
        if e.kept and (e.rival != now.tip or not all(c.passed for c in e.trial.checks)):
            raise Broken("was kept, though it failed a check or was not made on the tip")
        skipped_probe = now.known_cases is not None and not e.trial.probed
        if e.kept and (e.trial.difference or skipped_probe):
            raise Broken("was kept, though the probe did not show the same results")
        if e.trial.runs:
            criteria, draws = config.criteria, Stored(e.trial.runs)
            # With several workers, the tip may have moved on while a discard was measured.
            left = now.ratchet.allowances(criteria) if e.rival == now.tip else e.trial.allowances
            self._require_same(e, e.trial.verdict, lambda: decide(criteria, e.change, draws, left))
            if e.value != measured_value(e.trial):
                raise Broken("gives a value that its runs do not")
        elif e.kept:
            raise Broken("was kept without any runs")
        if e.patch:
            self._change(e)

    def _change(self, e: Experiment) -> None:
        """Check what the record says of its change against the patch and the commit."""
        diff = self._patch(e.patch, e.patch_hash, e.parent, e.commit)
        recorded = e.change.but(code=None, suspicions=[], flags=[], signs={})
        if e.rules == RULES and summarize(diff, e.change.files) != recorded:
            raise Broken("gives a size that its patch does not have")
        if e.rules == RULES and self._hides_flags(e):
            raise Broken("gives cost flags that its commit does not have")
        if e.trial.verdict.simplification and e.change.code and self._adds_code(e):
            raise Broken("is said to remove code, and its commit does not")

    def _ruling(self, ruling: Ruling) -> None:
        now = self.history.now
        e = now.experiment(ruling.number)
        if ruling.parent != now.tip or not (e and (e.kept or e.status == "discard")):
            raise Broken("was not made on the tip, or names no change that passed the checks")

    def _hides_flags(self, e: Experiment) -> bool:
        if not (repository := self._with_commits(e)):
            return False
        found = with_flags(e.change, Diff(repository, e.parent, e.commit), e.reply.flags)
        return (found.flags, [*found.signs]) != (e.change.flags, [*e.change.signs])

    def _adds_code(self, e: Experiment) -> bool:
        repository = self._with_commits(e)
        return bool(repository and code_growth(repository, e.parent, e.commit).lines >= 0)

    def _with_commits(self, e: Experiment) -> Repository | None:
        """The repository, if it is here and has the experiment's commits."""
        repository = self.repository
        has_both = repository and repository.find(e.parent) and repository.find(e.commit)
        return repository if has_both else None

    def _step(self, step: Step, config: Config) -> None:
        if step.runs:
            draws = {name: Stored(runs) for name, runs in step.runs.items()}
            question = MEASURED[step.question](step.change, step.strong, step.fault, step.noise_pct)
            again = partial(question.find, config.criteria, draws.__getitem__)
            self._require_same(step, step.finding, again)
            kept = [e.number for e in self.history.now.experiments if e.status == "keep"]
            in_a_search = any(e.reply.parameters for e in self.history.now.line)
            if step.strong and not (set(kept) & set(step.numbers) or in_a_search):
                raise Broken("takes a tentative change for a keep")
        if step.probed and step.probed.difference and step.finding.stays:
            raise Broken("passes a tree whose results differ")
        proposals = self.history.now.step_proposals.values()
        if step.patch:
            parent = next((p.parent for p in proposals if p.commit == step.candidate), "")
            self._patch(step.patch, step.patch_hash, parent, step.candidate)

    def _distilled(self, distilled: Distilled) -> None:
        steps, repository = self.history.now.steps.values(), self.repository
        measured = [
            s.candidate for s in steps if s.question == "total" and s.finding == distilled.total
        ]
        if (distilled.survivors or distilled.total) and not measured:
            raise Broken("gives a total that no step measured")
        if measured and repository and all(map(repository.find, [*measured, distilled.commit])):
            trees = set(map(repository.tree_of, measured))
            if repository.tree_of(distilled.commit) not in trees:
                raise Broken("names a tree other than the one whose total was measured")

    def _finalized(self, final: Finalized, config: Config) -> None:
        distilled, repository = self.history.now.distilled, self.repository
        if distilled is None:
            raise Broken("follows no distill")
        here = repository and repository.find(final.commit) and repository.find(distilled.commit)
        if repository and here and repository.diff(distilled.commit, final.commit):
            raise Broken("names a final commit whose tree is not the one that was measured")
        for part in final.parts:
            if part.runs and part.comparison:
                contest = Contest.of(Stored(part.runs), config.criteria)
                self._require_same(final, part.comparison, contest.summarize)

    def _require_same(
        self, record: AnyRecord, recorded: BaseModel, recompute: Callable[[], BaseModel]
    ) -> None:
        if record.rules != RULES:
            self.earlier += 1
            return
        self.verdicts += 1
        if difference := _difference(recorded.model_dump(), recompute().model_dump(), ""):
            raise Broken(f"does not follow from its raw runs: {difference}")

    def _patch(self, name: str, expected: str, parent: str, commit: str) -> bytes:
        """Check a saved patch against its hash and, if it is here, its commit. Return its diff."""
        path, repository = self.folder.patches / name, self.repository
        if not path.is_file() or digest(patch := path.read_bytes()) != expected:
            raise Broken(f"names the patch {name}, which is missing or was edited")
        diff = patch.partition(DIVIDER)[2]
        self.patches += 1
        if repository and repository.find(parent) and repository.find(commit):
            tree = repository.apply(diff, parent)
            if not tree or (tree != repository.tree_of(commit) and repository.diff(tree, commit)):
                raise Broken(f"names the patch {name}, which does not give commit {commit[:12]}")
            self.matched += 1
        return diff

    def check_branch(self) -> None:
        """Require that the campaign's branch is at a commit that the ledger names.

        A ledger that was cut short still has a sound chain, but the branch is then ahead of it.
        """
        branch = self.history.now.segment.branch if self.history.segments else ""
        head = self.repository.find(f"refs/heads/{branch}") if self.repository and branch else None
        if head and head not in self.history.our_commits:
            raise CampaignError(
                f"Does not hold: {branch} is at {head[:12]}, which no record names. The branch "
                "was moved, or the ledger's last records were removed."
            )


def _difference(recorded: Any, recomputed: Any, name: str) -> str | None:
    """Describe the first field that differs, or return None.

    Not compared: wording, which may change between releases, seeds, and the tally of runs.
    """
    if isinstance(recorded, dict) and isinstance(recomputed, dict):
        keys = [key for key in recorded if key not in ("reason", "warnings", "runs", "seed")]
        found = (_difference(recorded[key], recomputed.get(key), key) for key in keys)
        return next(filter(None, found), None)
    numbers = isinstance(recorded, float) and isinstance(recomputed, float)
    if recorded == recomputed or (numbers and isclose(recorded, recomputed, abs_tol=1e-6)):
        return None
    return f"{name} is recorded as {str(recorded)[:40]} and recomputed as {str(recomputed)[:40]}"
