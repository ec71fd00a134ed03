"""Each kept change's fate before distill has asked anything."""

from ..common.text import one_line
from ..ledger.records import Experiment, Fate, Finding
from ..ledger.segment import SegmentHistory

NOT_YET_JUDGED = Finding.of(True, "Not judged yet.")
SIMPLIFICATION = Finding.of(True, "A simplification.")  # which stands if it cannot be taken out


def first_fates(now: SegmentHistory, line: list[Experiment]) -> dict[str, Fate]:
    """`line` stays for now. What the loop kept and the tip no longer holds is gone already."""
    in_line = {e.number for e in line}
    fates = {
        f"gone {e.number}": _fate(now, e, Finding.of(False, _why_gone(now, line, e)))
        for e in now.experiments
        if e.number not in in_line and (e.kept or e.number in now.rulings)
    }
    for e in line:
        finding = SIMPLIFICATION if e.trial.verdict.simplification else NOT_YET_JUDGED
        fates[e.commit] = _fate(now, e, finding)
    return fates


def _fate(now: SegmentHistory, e: Experiment, finding: Finding) -> Fate:
    description = e.description
    if e.lineage.move != "combination" and (stones := now.stones_of(e)):
        brought = "; ".join(f"{stone.number}, {stone.description}" for stone in stones)
        description += f" (with {one_line(brought, 300)})"
    fields = e.model_dump(include={"number", "parent", "commit", "change", "patch"})
    return Fate(**fields, description=description, finding=finding)


def _why_gone(now: SegmentHistory, line: list[Experiment], e: Experiment) -> str:
    if (ruling := now.rulings.get(e.number)) and not ruling.accepted:
        return str(ruling)
    if not (holder := now.ratchet.holder(e.number)):
        return "A fresh start replaced the tip that held it."
    if holder.number == e.number:
        return f"The search went on to experiment {line[-1].number}, which is judged whole."
    return f"It is judged as a part of experiment {holder.number}."
