"""Judging a change whose lines later changes have rewritten."""

from ...ledger.records import Fate, Finding
from .standing import Standing


def judge_entangled(standing: Standing, fate: Fate) -> None:
    """With the later changes that rewrote its lines, and then alone once they are off."""
    later, peeled, without = _on_top_of(standing, fate)
    numbers = ", ".join(str(each.number) for each in later)
    reason = "Later changes build on it, so it cannot be taken out alone."
    finding = Finding(outcome="entangled", stays=True, reason=reason)
    if peeled and without:
        group, title = [fate, *later], f"Without {fate.number} and {numbers}, which share lines"
        together = standing.step(
            "removal", title, group, without, standing.current, whole=False
        ).finding
        may_go = not any(each.number in standing.accepted for each in group)
        if may_go and not together.stays:
            reason = f"As one change, {fate.number} and {numbers}: {together.reason}"
            _drop_all(standing, group, together.but(reason=reason), without)
            return
        if together.main:
            title = f"Without {fate.number}, once {numbers} is off: {fate.description}"
            alone = standing.step("removal", title, [fate], without, peeled).finding
            if may_go and alone.main_only:
                reason = (
                    f"{fate.number} and {numbers} share lines. Of {fate.number}: {alone.reason}"
                )
                _drop_all(standing, group, alone.but(reason=reason), without)
                return
            if alone.main and alone.stays:
                finding = alone.but(reason=f"With {numbers} taken off: {alone.reason}")
            elif alone.main:
                reason = (
                    f"With {numbers} taken off: {alone.reason} It stays because they share "
                    f"lines, and gain {together.main.gain} together."
                )
                finding = alone.but(outcome="entangled", stays=True, small=False, reason=reason)
    standing.settle(fate.commit, standing.as_ruled(fate, finding))


def _drop_all(standing: Standing, group: list[Fate], finding: Finding, without: str) -> None:
    for each in group:
        standing.settle(each.commit, finding.but(small=False))
    standing.current = without


def _on_top_of(standing: Standing, fate: Fate) -> tuple[list[Fate], str | None, str | None]:
    """What must come off first, newest first; the tree then; and that without the change."""
    commits, files, later = [each.commit for each in standing.survivors], {*fate.change.files}, []
    for each in standing.survivors[commits.index(fate.commit) + 1 :]:
        if files & {*each.change.files}:
            files |= {*each.change.files}
            later.append(each)
    for spared in reversed(later):  # those that are not in the way stay on
        fewer = [each for each in later if each is not spared]
        later = fewer if standing.shift([fate, *fewer], standing.current, undo=True) else later
    peeled = standing.shift(later, standing.current, undo=True)
    return later, peeled, peeled and standing.shift([fate], peeled, undo=True)
