"""Reading the benchmark's and the probe's source for the ledger, and trying out the probe."""

from typing import NamedTuple

from ..behaviour.cases import agree
from ..behaviour.probing import ProbingBench, require_probe_notices
from ..bench.results import Probed
from ..bench.run.role import Role
from ..bench.settings import RUN_NOTEBOOK
from ..bench.workspace import Workspace
from ..campaign.project import Project
from ..common.commands import scripts_of
from ..common.errors import InputError
from ..common.text import first_part, plain
from ..config.fingerprint import script_files, scripts_stamp
from ..ledger.records import Scripts

LARGEST_SOURCE, LARGEST_SAMPLE = 40_000, 1500
FORM = '`{"input": …, "result": …}`, one on each line of its standard output'


class ProbeTryout(NamedTuple):
    """What came of running the probe on the base."""

    probed: Probed | None = None
    doubt: str = ""  # why the probe may show little, in words for the user
    sample: str = ""  # some of its input, for briefs
    calls: int = 0  # that the tests make into the project


def read_scripts(project: Project, base: str, tryout: ProbeTryout) -> Scripts:
    folder, config, repository = project.folder, project.config, project.repository
    commands = [config.benchmark.command, config.behaviour.command or ""]
    committed = {name for c in commands for name in scripts_of(c)} & {*repository.files(base)}
    committed |= {config.benchmark.notebook} if config.benchmark.notebook else set()
    sources = {path.name: path.read_bytes() for path in script_files(folder, config)}
    for name in sorted(committed):
        sources[name] = repository.source(base, name)
    shown = {
        name: first_part(plain(source.decode("utf-8-sig", "replace")), LARGEST_SOURCE)
        for name, source in sources.items()
        if b"\0" not in source
    }
    return Scripts(stamp=scripts_stamp(folder, config), sources=shown, **tryout._asdict())


def try_cases(bench: ProbingBench, base: str, editable: list[str]) -> ProbeTryout:
    """Try the probe, and record the calls that the tests make."""
    tryout, watched = _try_probe(bench, base, editable), bench.watch_tests(base)
    return tryout._replace(calls=watched.calls if watched else 0)


def _try_probe(bench: ProbingBench, base: str, editable: list[str]) -> ProbeTryout:
    """Run the probe twice on the base, and leave out the cases whose results do not repeat."""
    if not (differ := bench.differ):
        return ProbeTryout()
    tree = bench.hold(base)
    bench.progress("trying the probe")
    first = differ.explore(tree, differ.usual)
    if not first.lines and "METRIC " in first.output and not first.failure:
        said = "The probe ran the benchmark and printed no case, so behaviour is not compared."
        return ProbeTryout(doubt=said)
    if first.failure or not first.lines:
        form = f"It must print cases as {FORM}, and exit with 0."
        if differ.probe.command.startswith(RUN_NOTEBOOK):
            raise InputError(f"The notebook must run from top to bottom.\n{first.output.strip()}")
        raise InputError(
            f"The probe {first.failure or 'printed no case'} on the base.\n{first.output.strip()}\n"
            f"{form} Correct that, or behaviour.command."
        )
    second = differ.again(tree, differ.usual, first.inputs, first.seconds)
    tree.tidy()
    shared = [key for key in first.lines if key in second.lines or key in second.hung]
    if len(shared) < len(first.lines) / 2:
        raise InputError(
            "The probe printed other inputs when it was run again. Draw them from "
            f"AUTORESEARCH_SEED alone, and not in the order of a set.\n{second.failure}".strip()
        )
    steady = [
        key
        for key in shared
        if key in second.lines and agree(first.lines[key], second.lines[key], differ.tolerance)
    ]
    differ.leave_out(written for written, _ in first.lines.keys() - steady)
    require_probe_notices(bench, base, editable)
    cases = len({written for written, _ in steady})
    probed = Probed(
        cases=cases,
        left_out=len({written for written, _ in [*first.lines, *first.hung]}) - cases,
        raised=len({written for written, _ in first.raised.intersection(steady)}),
        seconds=round(second.seconds, 3),
    )
    doubt = _doubt(probed, {first.result(key) for key in steady})
    return ProbeTryout(probed, doubt, _sample(differ.probe.command, tree, first.inputs))


def _sample(command: str, tree: Workspace, inputs: list[str]) -> str:
    """Show what the probe's input looks like.

    A template can describe a whole input. Of any other probe, a few cases are shown.
    """
    if any("$sample" in written for written in inputs):
        env = {"AUTORESEARCH_SCENARIO": "main", "AUTORESEARCH_SEED": "1"}
        result = tree.executor.run(Role.PROBE, f"{command} --sample", 60, env)
        tree.tidy()
        return first_part(plain(result.stdout).strip(), LARGEST_SAMPLE) if result.ok else ""
    some = inputs[:: len(inputs) // 4 + 1]
    return "\n".join(first_part(written, LARGEST_SAMPLE // 4) for written in some)


def _doubt(probed: Probed, results: set[str]) -> str:
    """Say why a probe that works may still miss a change of behaviour. Empty if all is well."""
    if probed.left_out > probed.cases:
        return (
            f"The base does not repeat its result for {probed.left_out:,} of the probe's "
            f"{probed.cases + probed.left_out:,} cases. Leave times and random values out of it."
        )
    if len(results) == 1 and probed.cases > 1:
        return (
            f"Every case of the probe has the result {first_part(min(results), 60)}. Let it give "
            "the code's whole result."
        )
    if probed.raised > 0.98 * probed.cases:
        return (
            f"{probed.raised:,} of the probe's {probed.cases:,} cases are errors on the base. "
            "Give it inputs that the code accepts."
        )
    return ""
