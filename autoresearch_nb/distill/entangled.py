"""Judging a change whose lines later changes have rewritten, so that it cannot be taken out."""

from ..core.stats.runs import Comparison
from ..ledger.records import Fate, Finding
from .standing import Standing

IN_THE_WAY = "Later changes build on it, so it cannot be taken out alone."


def judge_entangled(standing: Standing, fate: Fate) -> None:
    """Judge it together with the changes that rewrote its lines, then alone once they are off."""
    later = _on_top_of(standing, fate)
    peeled = standing.without(later, standing.current)
    bare = peeled and standing.without([fate], peeled)
    finding = Finding(outcome="entangled", stays=True, reason=IN_THE_WAY)
    group, numbers = [fate, *later], ", ".join(str(each.number) for each in later)
    if bare and not standing.examiner.can_ask(standing.removal(group), bare, standing.current):
        return
    if peeled and bare:
        may_go = not any(each.number in standing.accepted for each in group)
        title = f"Without {fate.number} and {numbers}, which share lines"
        together = _earns(standing, group, title, bare, standing.current)
        if may_go and not together.stays:
            reason = f"As one change, {fate.number} and {numbers}: {together.reason}"
            _drop_all(standing, group, together.but(reason=reason), bare)
            return
        if together.main and standing.examiner.can_ask(standing.removal([fate]), bare, peeled):
            title = f"Without {fate.number}, once {numbers} is off: {fate.description}"
            alone = _earns(standing, [fate], title, bare, peeled)
            if may_go and alone.main_only:  # a leak must not stay, whatever is built on it
                reason = f"{fate.number} and {numbers} share lines. Of {fate.number}: "
                _drop_all(standing, group, alone.but(reason=reason + alone.reason), bare)
                return
            if alone.main:
                finding = _stays_anyway(alone, together.main, numbers)
    standing.settle(fate, standing.as_ruled(fate, finding))


def _earns(standing: Standing, fates: list[Fate], title: str, base: str, tree: str) -> Finding:
    about = [fate.number for fate in fates]
    return standing.examiner.ask(standing.removal(fates), title, base, tree, about).finding


def _stays_anyway(alone: Finding, together: Comparison, numbers: str) -> Finding:
    reason = f"With {numbers} taken off: {alone.reason}"
    if alone.stays:
        return alone.but(reason=reason)
    reason += f" It stays because they share lines, and gain {together.gain} together."
    return alone.but(outcome="entangled", stays=True, small=False, reason=reason)


def _drop_all(standing: Standing, group: list[Fate], finding: Finding, without: str) -> None:
    for each in group:
        standing.settle(each, finding.but(small=False))
    standing.current = without


def _on_top_of(standing: Standing, fate: Fate) -> list[Fate]:
    """The later changes that must come off before this one can, oldest first."""
    commits, files, later = [each.commit for each in standing.survivors], {*fate.change.files}, []
    for each in standing.survivors[commits.index(fate.commit) + 1 :]:
        if files & {*each.change.files}:
            files |= {*each.change.files}
            later.append(each)
    for spared in reversed(later):  # those that share a file and are not in the way stay on
        fewer = [each for each in later if each is not spared]
        if standing.without([fate, *fewer], standing.current):
            later = fewer
    return later
