"""Getting a campaign ready: a segment whose benchmark is the one in force."""

import platform
import re
from statistics import median

from ...config.settings import Config, Proposer
from ...core.errors import InputError
from ...core.stats.guards import base_breaches
from ...core.stats.runs import Calibration
from ...core.text import count
from ...ledger.facts import Machine, Preflight
from ...ledger.records import Profile, Segment, Started
from ...proposers.agent import PRESETS
from ..distill.finalize import final_commit
from ..fingerprint import fingerprint
from ..knowledge.hotspots import can_profile, take_profile
from ..session import Session
from .preflight import preflight, units_of
from .programs import borrowed_warnings, changed_pythons

SMALL_QUERY_SHARE = 0.2


def ensure_planned(session: Session, new_segment: bool = False) -> None:
    config, history = session.config, session.history
    _require_prices(config)
    resumed = session.planned and not new_segment
    if not session.planned:
        _begin_segment(session, session.repository.resolve(config.base), first=True)
    else:
        now = history.now
        session.repository.resolve(now.tip)
        before, after = now.segment.fingerprint, fingerprint(session)
        changed = sorted(k for k in {*before, *after} if before.get(k) != after.get(k))
        if changed and not new_segment:
            raise InputError(
                f"The benchmark has changed since its baseline was taken ({', '.join(changed)}), "
                "so new figures would not compare with old ones. Undo that, or start a new "
                f"segment: autoresearch-nb run {session.folder.path} --new-segment"
            )
        if new_segment and (changed or now.distilled):
            _begin_segment(session, _next_base(session), first=False)
            if now.kept and not now.distilled:
                session.warn(
                    "The base of this segment holds changes that the one before kept but did "
                    "not distill. They will be in the final branch, unjudged."
                )
        elif not (session.folder.trees / "fixtures").is_dir():
            session.gather_fixtures()
    _mention_what_is_fixed(session)
    base, units = history.now.segment.base_commit, None
    if history.now.units is None:
        units = session.measure(units_of, base)
    session.record(Started(config=config, machine=Machine.here(), units=units))
    session.sync_branch()
    if (found := history.now.segment.preflight) and resumed and found.host == platform.node():
        for warning in changed_pythons(
            found.programs, session.repository.root, session.folder.path
        ):
            session.warn(warning)
    if not history.now.profiles:
        profile(session, "baseline")


def _next_base(session: Session) -> str:
    """What distill dropped or held back does not come in again through a new segment."""
    now = session.history.now
    if now.finalized:
        return now.finalized.commit
    if not now.distilled:
        return now.tip
    stands = now.distilled.survivors and not now.distilled.blocked
    return final_commit(session, now.distilled) if stands else now.segment.base_commit


def _mention_what_is_fixed(session: Session) -> None:
    first, config = session.history.stretches[0].segment, session.config
    if first.imported:
        return
    if session.repository.find(config.base) != first.base_commit:
        base = first.base_commit[:12]
        session.listener.say(f"The base stays {base}. To start from a later commit, use `clear`.")
    if config.name != first.name:
        session.listener.say(f"The branches keep their name, {first.branch}.")


def profile(session: Session, why: str) -> None:
    if can_profile(session.config.benchmark):
        tip = session.history.now.tip
        hotspots, output = session.measure(take_profile, tip)
        session.record(Profile(commit=tip, why=why, hotspots=hotspots, output=output))


def _begin_segment(session: Session, base: str, first: bool) -> None:
    config, repository = session.config, session.repository
    if first:
        for name in session.branches.claim(may_rename=session.folder.cleared.exists()):
            session.listener.say(f"An earlier campaign's branch now stands as {name}.")
    session.listener.say(f"Preflight on {base[:12]}: checks, calibration and canary.")
    files = repository.files(base)
    editable = session.scope.editable(files)
    matching = list(session.scope.allowed.match_files(files))
    if matching and not editable:
        raise InputError(
            f"Nothing may be edited: {matching[0]} {session.scope.objection(matching[0])}. "
            "Widen `scope`, or set edit_tests = true."
        )
    protected = [
        p for p in matching if re.search("benchmark|check$", session.scope.objection(p) or "")
    ]
    fixtures = session.gather_fixtures()
    found = session.measure(preflight, base, editable=editable)
    places = {"editable": editable[:500], "copied": fixtures.copied[:200]}
    found = found.model_copy(update=places | {"left_out": fixtures.left_out[:200]})
    main = found.calibration["main"]
    session.branches.keep(base)
    session.record(
        Segment(
            name=config.name,
            metric=config.benchmark.name,
            unit=(main.units or {}).get(config.benchmark.name) or config.benchmark.shown_unit,
            direction=config.benchmark.direction,
            baseline=main.value,
            base_commit=base,
            branch=session.branches.main,
            config=config,
            machine=Machine.here(),
            fingerprint=fingerprint(session),
            preflight=found,
            warnings=_warnings(session, found, protected),
        )
    )
    session.folder.cleared.unlink(missing_ok=True)


def _warnings(session: Session, found: Preflight, protected: list[str]) -> list[str]:
    config, main = session.config, found.calibration["main"]
    warnings = [*borrowed_warnings(found.programs), *main.warnings]
    if holdout := found.calibration.get("holdout"):
        warnings += [f"Holdout: {text}" for text in holdout.warnings if text not in main.warnings]
    if dirty := [p for p in session.repository.uncommitted() if "autoresearch/" not in p]:
        warnings.append(
            f"The checkout has uncommitted work in {count(len(dirty), 'path')}, such as "
            f"{dirty[0]!a}. It is left alone, and is not part of the base."
        )
    if not found.editable:
        warnings.append("The scope matches no file yet, so the canary was skipped.")
    elif not config.benchmark.canary:
        warnings.append("The canary is waived: nothing shows that the benchmark runs this code.")
    for path in protected[:3]:
        warnings.append(
            f"{path} is in scope, but {session.scope.objection(path)}. If it is meant to be "
            "edited, name it in full in `scope`."
        )
    if re.search(r"pip3? install", setup := config.trees.setup or "") and "venv" not in setup:
        warnings.append("trees.setup installs into your own environment. Make a .venv in it first.")
    patches = session.folder.locate(config.proposer.path)
    if config.proposer.kind == "patches" and patches.is_dir() and not any(patches.iterdir()):
        session.listener.say(f"There are no patches in {patches} yet.")
    if not config.checks:
        warnings.append("There are no checks, so a change that breaks the code can be kept.")
    checks = [canary for canary in found.canaries if canary.subject.startswith("`")]
    warnings += [
        f"{canary.subject} still passed with the files in scope broken, so it does not test them."
        for canary in checks
        if not canary.noticed
    ]
    warnings += _guard_warnings(config.guards, main)
    if "query_ms" in main.serial.base and config.benchmark.is_time and main.value > 0:
        share = median(main.serial.base["query_ms"]) / main.value
        if share < SMALL_QUERY_SHARE:
            warnings.append(
                f"Queries take only {share:.0%} of the time. Fewer of them will show in the "
                "counter; for time, look at the code around them."
            )
    if config.benchmark.effort == "frugal" and config.benchmark.name in main.method.exact:
        warnings.append(
            "The metric ignores AUTORESEARCH_SEED, so a lucky seed would pass for a gain. "
            "Seed the benchmark from that variable."
        )
    for proposer in _members(config.proposer):
        if proposer.agent and not PRESETS[proposer.agent].confined:
            warnings.append(f"{proposer.agent} can write outside its tree. Run it in a container.")
    return warnings


def _guard_warnings(guards: list[str], calibration: Calibration) -> list[str]:
    pairs = calibration.identical_pairs()
    found = (base_breaches(guard, pairs) for guard in guards)
    return [f"On the base already, in {len(b)} of {len(pairs)} pairs: {b[0]}" for b in found if b]


def _members(proposer: Proposer) -> list[Proposer]:
    team = [proposer.planner, proposer.trivial, proposer.focused, proposer.complex]
    return [member for member in team if member] if proposer.kind == "routed" else [proposer]


def _require_prices(config: Config) -> None:
    for member in _members(config.proposer):
        silent = member.kind == "agent" and not PRESETS[member.agent or ""].reports_dollars
        unpriced = (silent or (member.kind == "llm" and member.base_url)) and not member.prices
        if config.budget.max_cost_usd and unpriced:
            raise InputError(
                f"max_cost_usd is set, but {member.agent or member.model} reports no dollars. Give "
                "the proposer `prices = { input = 3, output = 15 }`, in dollars a million tokens."
            )
