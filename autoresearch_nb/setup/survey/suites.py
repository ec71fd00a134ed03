"""The benchmark suites that a project has, each cut down to runs that are short enough."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from ...bench.workspace import Workspace
from ...common import text
from .project import Choice, Committed, at
from .requirements import pyperf_scripts, pytest_benchmarks
from .toolchains import Toolchain
from .trying import Offer, Unfit, in_campaign, runner, try_in

MOST_WORKLOADS = 8
EACH_MS = 20  # for which a workload is repeated in a run
LONGEST_CALL_MS = 250
OUTPUT = '"$AUTORESEARCH_OUTPUT"'
GO_PROGRAM = "autoresearch-tests"
VITEST_NAME = re.compile(r"""\bbench\(\s*["']([^"'\\]+)["']\s*,""")  # if it is a plain text
Times = Mapping[str, float]  # each benchmark's milliseconds for a call, by name


def spread(times: Times, most: int) -> dict[str, float]:
    """Benchmarks that are short enough, from all over the suite, of different kinds if possible."""
    short = [name for name, ms in times.items() if 0 < ms <= LONGEST_CALL_MS and "*" not in name]
    kinds = {re.split(r"[\[/]", name)[0]: name for name in short}
    names = [*kinds.values()] if len(kinds) >= most else short
    if len(names) > most:
        names = [names[index * len(names) // most] for index in range(most)]
    return {name: times[name] for name in names}


def without_rivals(times: Times, packages: Iterable[str]) -> Times:
    """Leave out the benchmarks that are named after other packages, or as a baseline."""

    def words(name: str) -> str:
        return f" {' '.join(re.findall('[a-z0-9]+', name.lower()))} "

    rivals = [*map(words, [*packages, "baseline"])]
    own = {n: ms for n, ms in times.items() if not any(rival in words(n) for rival in rivals)}
    return own or times


def _offer(
    name: str,
    command: Callable[[Times], str],
    most: int = MOST_WORKLOADS,
    settings: Mapping[str, object] = {},
    files: Callable[[Times], dict[str, str]] = lambda _: {},
    rivals: Collection[str] = (),
) -> Offer:
    """`command` and `files` are given the chosen benchmarks, or none to run them all.

    `rivals` are the other packages with which the suite may compare the project.
    """

    def choice(chosen: Times, shown: str) -> Choice:
        own = {"benchmark.command": command(chosen), "benchmark.workloads": [*chosen] or ["*"]}
        own |= {"benchmark.direction": "lower", "benchmark.unit": "ms"}
        why = "A suite repeats its input, so a change that adds a cache is not kept."
        if build := settings.get("trees.build"):
            why += f" To run this suite, the build becomes: {build}"
        chosen_settings = {**own, **settings, "benchmark.repeats_input": True}
        return Choice("Benchmark", shown, why, chosen_settings, files(chosen))

    def fit(tree: Workspace) -> Choice:
        tried = try_in(tree, command({}))
        times = tried.times_ms
        if not (chosen := spread(without_rivals(times, rivals), most)):
            said = text.last_part(tried.output.streams[0].strip(), 600)
            raise Unfit(f"none of it ran in under {LONGEST_CALL_MS} ms a call.\n{said}".strip())
        listed = text.one_line(", ".join(chosen), 600)
        return choice(chosen, f"{len(chosen)} of the {len(times)} that ran in {name}: {listed}")

    return Offer(name, choice({}, name), fit)


def _asv(project: Committed, tools: Toolchain) -> Iterator[Offer]:
    for config in (PurePosixPath(n) for n in project.files if re.search(r"asv\.conf\.jsonc?$", n)):
        # The file is JSON with comments.
        named = re.search(r'(?m)^[ \t{]*"benchmark_dir"\s*:\s*"(.*?)"', project.text(str(config)))
        folder = config.parent / (named[1] if named else "benchmarks")
        yield _asv_suite(tools.python, str(folder))


def _asv_suite(python: str, folder: str) -> Offer:
    script, own_files = runner("autoresearch_asv.py")

    def command(chosen: Times) -> str:
        listed = f" {in_campaign('workloads.txt')}" if chosen else ""
        return f"{python} {script} {shlex.quote(folder)}{listed}"

    def files(chosen: Times) -> dict[str, str]:
        lines = [f"{name} {max(round(EACH_MS / ms), 1)}\n" for name, ms in chosen.items()]
        return own_files | ({"workloads.txt": "".join(lines)} if chosen else {})

    return _offer("the asv suite", command, files=files)


def _pytest_benchmark(project: Committed, tools: Toolchain) -> Iterator[Offer]:
    paths = shlex.join(pytest_benchmarks(project))

    def command(chosen: Times) -> str:
        names = dict.fromkeys(name.rpartition("::")[2] for name in chosen)
        # `-k` takes only plain words. For any other name, the test runs with all its parameters.
        words = [n if re.fullmatch(r"[\w\[\].+-]+", n) else n.partition("[")[0] for n in names]
        selection = f" -k {shlex.quote(' or '.join(words))}" if chosen else ""
        return (
            f"{tools.python} -m pytest -q -o addopts= {paths}{selection} --benchmark-only "
            f"--benchmark-max-time={EACH_MS / 1000} --benchmark-min-rounds=2 "
            f"--benchmark-json {OUTPUT}"
        )

    if paths:
        yield _offer("the pytest-benchmark suite", command)


def _pyperf(project: Committed, tools: Toolchain) -> Iterator[Offer]:
    scripts = pyperf_scripts(project)
    flags = f"-q -p 1 -n 2 -w 1 --min-time {EACH_MS / 2000} --copy-env -o {OUTPUT}"
    if scripts:
        line = f"{tools.python} {shlex.quote(scripts[0])} {flags}"
        yield _offer(f"the pyperf script {scripts[0]}", lambda _: line)


def go_tests(package: str) -> tuple[str, dict[str, object]]:
    """The command that runs a Go package's tests, and the setting that builds them beforehand."""
    folder = shlex.quote(f"./{package}")
    into = f"cd {folder} && " if package != "." else ""
    build = f"go build ./... && {into}go test -c -o {GO_PROGRAM}"
    return f"{into}./{GO_PROGRAM}", {"trees.build": build}


def busiest_go_package(project: Committed, text: str) -> str:
    """The package in whose tests this text stands most often. Empty if it is in none."""
    counts = Counter[str]()
    for name in project.containing(text):
        if name.endswith("_test.go"):
            counts[str(PurePosixPath(name).parent)] += project.text(name).count(text)
    return max(counts, key=counts.__getitem__, default="")


def _go(project: Committed, _: Toolchain) -> Iterator[Offer]:
    if not (package := busiest_go_package(project, "func Benchmark")):
        return
    program, settings = go_tests(package)

    def command(chosen: Times) -> str:
        functions = dict.fromkeys(re.findall(r"Benchmark\w*", name)[0] for name in chosen)
        pattern = shlex.quote(f"^({'|'.join(functions)})$" if chosen else ".")
        return f"{program} -test.run '^$' -test.bench {pattern} -test.benchtime {EACH_MS}ms"

    yield _offer("the Go benchmarks", command, settings=settings)


def _any_of(chosen: Iterable[str]) -> str:
    """A pattern for these names, in a form that Rust and JavaScript read alike."""
    names = (
        re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", name.rpartition(" > ")[2]) for name in chosen
    )
    return shlex.quote(f"({'|'.join(names)})$")


def _criterion(project: Committed, tools: Toolchain) -> Iterator[Offer]:
    targets = [t["name"] for t in project.toml("Cargo.toml").get("bench", []) if "name" in t]
    if not (targets and "criterion" in project.text("Cargo.toml")):
        return
    bench = f"cargo bench -q --bench {shlex.quote(targets[0])}"
    flags, most = "--noplot --sample-size 10 --nresamples 1001", MOST_WORKLOADS
    version = re.search(r'(?s)\bcriterion\b.*?"[~^=]?(\d+\.\d+)', project.text("Cargo.toml"))
    if version and version[1] in ("0.2", "0.3"):  # These take only whole seconds.
        flags, most = f"{flags} --warm-up-time 1 --measurement-time 1", 2
    else:
        flags += f" --discard-baseline --warm-up-time 0.005 --measurement-time {EACH_MS / 1000}"
    yield _offer(
        "the criterion suite",
        lambda chosen: f"{bench} -- {flags} {_any_of(chosen) if chosen else ''}".strip(),
        most,
        settings={"trees.build": f"{tools.build} && {bench} --no-run"},
        rivals=at(project.toml("Cargo.toml"), "dev-dependencies"),
    )


def _vitest(project: Committed, _: Toolchain) -> Iterator[Offer]:
    files = [name for name in project.files if re.search(r"\.bench(mark)?\.[cm]?[jt]sx?$", name)]
    if not (files and "vitest" in project.text("package.json")):
        return
    # A benchmark takes over half a second, so try only a few, of a file that imports the project.
    file = max(files, key=lambda name: bool(re.search(r"from [\"']\.", project.text(name))))
    first = VITEST_NAME.findall(project.text(file))[:MOST_WORKLOADS]
    rivals = at(project.package_json, "devDependencies")
    for output in ("--outputJson", "--reporter=json --outputFile"):  # up to version 4, and later
        line = f"node_modules/.bin/vitest bench --run {shlex.quote(file)} {output} {OUTPUT}"

        def command(chosen: Times, line: str = line) -> str:
            names = chosen or first
            selects = names and "--outputJson" in line  # later versions select tests, not tasks
            return f"{line} -t {_any_of(names)}" if selects else line

        yield _offer("the Vitest benchmarks", command, most=3, rivals=rivals)


def suites_of(project: Committed, tools: Toolchain) -> list[Offer]:
    finders = (_asv, _pytest_benchmark, _pyperf, _go, _criterion, _vitest)
    return [offer for find in finders for offer in find(project, tools)]
