"""Getting a campaign ready: a segment whose benchmark is the one in force."""

import re
from pathlib import Path
from statistics import median

from ..config import Config, Proposer
from ..errors import InputError
from ..facts import Machine, Preflight
from ..files import digest
from ..measure.guards import broken_guard
from ..proposers.agent import PRESETS
from ..ratchet.scope import command_words
from ..records import Profile, Segment, Started
from ..text import count
from .hotspots import can_profile, take_profile
from .preflight import preflight
from .session import Session

SMALL_QUERY_SHARE = 0.2


def ensure_planned(session: Session, new_segment: bool = False) -> None:
    config, history = session.config, session.history
    _require_prices(config)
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
            _begin_segment(session, now.finalized.commit if now.finalized else now.tip, first=False)
            if now.kept and not now.finalized:
                session.warn(
                    "The base of this segment holds changes that the one before kept but did "
                    "not distill. They will be in the final branch, unjudged."
                )
        elif not (session.folder.trees / "fixtures").is_dir():
            session.gather_fixtures()
    _mention_what_is_fixed(session)
    session.record(Started(config=config, machine=Machine.here()))
    session.sync_branch()
    if not history.now.profiles:
        profile(session, "baseline")


def _mention_what_is_fixed(session: Session) -> None:
    first, config = session.history.stretches[0].segment, session.config
    if first.imported:
        return
    if session.repository.find(config.base) != first.base_commit:
        base = first.base_commit[:12]
        session.listener.say(f"The base stays {base}. To start from a later commit, use `clear`.")
    if config.name != first.name:
        session.listener.say(f"The branches keep their name, {first.branch}.")


def benchmark_files(session: Session) -> list[Path]:
    """Files outside the trees that the benchmark's command names, and scripts beside those."""
    folder = session.folder
    command = re.sub(r"\$\{?AUTORESEARCH_CAMPAIGN\}?", "/\0", session.config.benchmark.command)
    words = [word.replace("/\0", str(folder.path)) for word in command_words(command)]
    named = {path for path in map(Path, words) if path.is_absolute() and path.is_file()}
    named = {path for path in named if path.stat().st_size < 2**20 and path.suffix[1:].isalpha()}
    suffixes = {path.suffix for path in named if path.parent == folder.path}
    others = " ".join([session.config.proposer.model_dump_json(), *session.config.checks])
    beside = {p for p in folder.support_files() if p.parent == folder.path and p.suffix in suffixes}
    texts = " ".join(path.read_text(errors="replace") for path in named)
    return sorted(named | {p for p in beside if p.stem in texts and p.name not in others})


def fingerprint(session: Session) -> dict[str, str]:
    ignored = {"unit", "timeout_s", "profile", "canary"}
    if session.config.benchmark.effort == "normal":  # frugal needs each metric's noise
        ignored.add("secondary")
    settings = session.config.benchmark.model_dump(exclude=ignored, exclude_defaults=True)
    found = {f"benchmark.{key}": digest(str(value))[:16] for key, value in settings.items()}
    if session.config.trees.build:
        found["trees.build"] = digest(session.config.trees.build)[:16]
    return found | {path.name: digest(path.read_bytes())[:16] for path in benchmark_files(session)}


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
    session.branches.keep(base)
    session.record(
        Segment(
            name=config.name,
            metric=config.benchmark.name,
            unit=config.benchmark.shown_unit,
            direction=config.benchmark.direction,
            baseline=found.calibration["main"].value,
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
    warnings = list(main.warnings)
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
    run = main.serial.at(0)[0]
    if broken := broken_guard(config.guards, (run, run)):
        warnings.append(f"On the base already: {broken}")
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
