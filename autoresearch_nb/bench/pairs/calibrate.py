"""Comparing identical code with itself, to learn how to measure it and what can be seen."""

from contextlib import suppress
from math import sqrt
from statistics import median

from ...common.errors import InputError
from ...common.progress import Progress
from ...core.stats import gate
from ...core.stats.estimate import estimate, noise_pct
from ...core.stats.examples import is_pass_or_fail
from ...core.stats.frugal import explores
from ...core.stats.noise import pooled_noise, typical_runs
from ...core.stats.runs import EXAMPLES, Calibration, Method, Noise, Pair, Pairing, Pairs, Run
from ..output.examples import mean_warnings
from ..settings import Benchmark
from .fairness import LONGEST_RUN_S
from .live import DuetFailed, Live, new_seed
from .runner import Runner, Side

EXACT_PAIRS = 5  # that must all agree for a metric to count as exact
SERIAL_PAIRS = (3, 5, 10)  # after each of these, serial noise is weighed against the other kind
PAIRS, HOLDOUT_PAIRS = 10, 6
FRUGAL_RUNS = 5
PILOT_PAIRS = 5
CALM_PCT = 1  # serial noise at which turns are not worth a try
TURNS_SHARE = 0.8  # turns are chosen only if their noise is under this share of the serial noise
# The gain that the gate finds four times in five, in standard deviations of one pair.
DETECTABLE = 0.6
FRUGAL_DETECTABLE = 2.0
HOPELESS_PCT = 30  # Few changes gain more.


def calibrate(runner: Runner, sides: list[Side], progress: Progress) -> Calibration:
    if runner.benchmark.effort == "frugal":
        found = _calibrate_frugally(runner, sides, progress)
    else:
        found = _calibrate_in_pairs(runner, sides, progress)
    found = found.but(method=found.method.but(clocked=bool(runner.clocked)))
    if runner.scores_examples:
        found = _with_examples(runner, found)
    if found.detectable_pct > HOPELESS_PCT:
        warning = (
            f"Only a gain of over {found.detectable_pct:,.0f}% could be shown, so the campaign is "
            "likely to find nothing. Give a run more examples or more work, or less noise."
        )
        found = found.but(warnings=[warning, *found.warnings])
    return found


def _with_examples(runner: Runner, found: Calibration) -> Calibration:
    """Add what one run's examples tell: their scores, and the least gain that they can show."""
    run, _ = found.serial.at(0)
    scores, benchmark = runner.tables[int(run[EXAMPLES])], runner.benchmark
    # The least gain that shows in pass-or-fail scores is five examples fixed and none broken.
    fewest_pct = 500 / (abs(sum(scores.values())) or 1) if is_pass_or_fail(scores) else 0.0
    return found.but(
        method=found.method.but(examples=True),
        examples=scores,
        detectable_pct=max(found.detectable_pct, fewest_pct),
        warnings=[*found.warnings, *mean_warnings(benchmark, run[benchmark.name], scores)],
    )


def _calibrate_in_pairs(runner: Runner, sides: list[Side], progress: Progress) -> Calibration:
    metric = runner.benchmark.name
    alone = Live(runner, sides[0], sides[1], Method(), progress=progress, identical=True)
    is_exact = _is_exact(alone)
    why = "the metric is exact" if is_exact else "pairing is set to serial"
    method = wish = Method(why=why, flaky=alone.method.flaky, workloads=runner.workloads)
    at_once = Pairs()
    if not is_exact:
        if runner.benchmark.pairing != "serial":
            wish, at_once = _try_at_once(alone, wish)
        method = _against_serial(wish, at_once, alone)
    duets = [*map(at_once.at, range(len(at_once.seeds)))] if method.pairing == "duet" else []
    exact = _exact_in(runner, [*map(alone.pair, range(alone.used)), *duets])
    method = method.but(exact=exact, flaky=wish.flaky or alone.method.flaky)
    serial = alone.runs().pairs
    used = _values(serial if method.pairing == "serial" else at_once, metric)
    run_s = median(serial.base["_wall_s"])
    warnings = _warnings(runner, used, serial, method, run_s)
    if alone.wrote:
        warnings.append(
            "The benchmark writes into its tree, which is tidied after every run. "
            "Write to $TMPDIR instead."
        )
    return Calibration(
        method=method,
        units=runner.units.known,
        value=median(serial.base[metric] + serial.candidate[metric]),
        noise_pct=noise_pct(used),
        detectable_pct=DETECTABLE * (noise_pct(used) or _between_seeds(serial, metric)),
        run_s=run_s,
        serial=serial,
        duet=at_once if wish.pairing == "duet" else Pairs(),
        turns=at_once if wish.pairing == "turns" else Pairs(),
        warnings=warnings,
    )


def _is_exact(alone: Live) -> bool:
    """Whether the metric has one value in all runs of the first few serial pairs."""
    runner, first = alone.runner, [alone.pair(index) for index in range(2)]
    # Runs that agree on every single example leave less doubt than those that agree on a number.
    tables = {run.get(EXAMPLES) for pair in first for run in pair}
    most = 2 if runner.scores_examples and len(tables) == 1 else EXACT_PAIRS
    return all(
        runner.benchmark.name in _exact_in(runner, [*map(alone.pair, range(pairs))])
        for pairs in (min(SERIAL_PAIRS[0], most), most)
    )


def _against_serial(wish: Method, at_once: Pairs, alone: Live) -> Method:
    """Choose between the wished pairing and serial runs, by their noise.

    Further serial pairs are run only while they may yet be what is used.
    """
    metric, method = alone.runner.benchmark.name, wish
    for pairs in SERIAL_PAIRS:
        alone.pair(pairs - 1)
        if wish.pairing != "serial":
            serial_pct = noise_pct(_values(alone.runs().pairs, metric))
            method = _choose(wish, alone.runner, serial_pct, noise_pct(_values(at_once, metric)))
        if method.pairing == "duet":
            break
    return method


def _try_at_once(alone: Live, serial: Method) -> tuple[Method, Pairs]:
    """Run pairs as duets, or else in turns. Returns the method used, and the pairs.

    The method is serial again if neither is fair.
    """
    runner = alone.runner
    wish = serial.but(pairing=first_choice(runner.benchmark), why="")
    draws = Live(runner, alone.base, alone.candidate, wish, progress=alone.progress, identical=True)
    draws.share_solo_runs(alone)
    count = PAIRS if runner.scenario == "main" else HOLDOUT_PAIRS
    if not (others := _other_pairings(draws)):
        pairs = _pairs_at_once(draws, count)
        return draws.method, pairs
    for other in others:
        draws.pair_anew(other)
        pairs = _pairs_at_once(draws, count)
        if draws.method.threads:
            alone.pair(PILOT_PAIRS - 1)
            noises = (
                noise_pct(_values(each, runner.benchmark.name))
                for each in (alone.runs().pairs, pairs)
            )
            if _choose(draws.method, runner, *noises).threads:
                break
    return draws.method, pairs


def _other_pairings(draws: Live) -> list[Method]:
    """Make the solo runs. If they rule out a plain duet, return what else is worth a try."""
    draws.prepare()
    found = draws.obstacle
    if not (found and found.of_duets and draws.runner.benchmark.pairing == "auto"):
        return []
    turns = Method(pairing="turns", why=found.why)
    threads = Method(pairing="duet", threads=True, why="both sides use their threads alike")
    return [threads, turns] if found.of_threads and draws.keeps_its_threads() else [turns]


def first_choice(benchmark: Benchmark) -> Pairing:
    return "duet" if benchmark.pairing == "auto" else benchmark.pairing


def _pairs_at_once(draws: Live, count: int) -> Pairs:
    """Run this many pairs with both sides at once. It stops if they have to be serial."""
    with suppress(DuetFailed):
        draws.prepare()
        if draws.method.pairing != "serial":
            draws.pair(count - 1)
    return draws.runs().pairs


def settle_pairing(draws: Live) -> None:
    """Choose how to pair runs where a plain duet is unfair and nothing is calibrated.

    A few pairs of each kind decide by their spread, which a real gain does not affect.
    """
    if not (others := _other_pairings(draws)):
        return
    metric = draws.runner.benchmark.name
    draws.pair(PILOT_PAIRS - 1)
    serial_pct = noise_pct(_values(draws.runs().pairs, metric))
    for other in others if serial_pct > CALM_PCT else []:
        draws.pair_anew(other)
        pairs = _pairs_at_once(draws, PILOT_PAIRS)
        if draws.method.pairing != "serial":
            own_pct = noise_pct(_values(pairs, metric))
            chosen = _choose(draws.method, draws.runner, serial_pct, own_pct)
            if chosen.pairing != "serial":
                draws.pair_anew(chosen)
                return
            draws.go_serial(chosen.why)


def _choose(wish: Method, runner: Runner, serial_pct: float, own_pct: float) -> Method:
    """The wished method, whose noise is `own_pct`, or a serial one if that is too much."""
    how = "in a duet" if wish.pairing == "duet" else "in turns"
    why = f"noise is {own_pct:.1f}% {how} and {serial_pct:.1f}% serially"
    why = f"{wish.why}, and {why}" if wish.why else why
    # A quiet minute says little about the night, so serial runs must be clearly calmer than a
    # plain duet. The other ways harm some programs, so they must be calmer than serial runs.
    is_plain_duet = wish.pairing == "duet" and not wish.threads
    most_pct = serial_pct * (2 if is_plain_duet else TURNS_SHARE)
    if own_pct >= most_pct and runner.benchmark.pairing == "auto":
        return wish.but(pairing="serial", threads=False, why=why)
    return wish.but(why=why)


def _values(pairs: Pairs, metric: str) -> list[gate.Values]:
    return list(zip(pairs.base[metric], pairs.candidate[metric], strict=True))


def _between_seeds(pairs: Pairs, metric: str) -> float:
    """The noise between the base's values under one seed and under the next, in percent."""
    values = pairs.base[metric]
    return noise_pct(list(zip(values, values[1:], strict=False))) if len(values) > 2 else 0.0


def _exact(runner: Runner, runs: list[Run]) -> list[str]:
    """The wanted metrics that have one value in all of these runs."""
    return [name for name in runner.wanted if len({run[name] for run in runs}) == 1]


def _exact_in(runner: Runner, pairs: list[Pair]) -> list[str]:
    _require_steady_count(runner, pairs)
    return _exact(runner, [run for pair in pairs for run in pair])


def _require_steady_count(runner: Runner, pairs: list[Pair]) -> None:
    counter = runner.benchmark.counter
    for one, other in pairs:
        if counter and one[counter] != other[counter]:
            raise InputError(
                f"The counter {counter} was {one[counter]:g} and then {other[counter]:g} for the "
                "same code and seed. Draw all input from AUTORESEARCH_SEED, and reset caches "
                "before counting."
            )


def _warnings(
    runner: Runner, used: list[gate.Values], serial: Pairs, method: Method, run_s: float
) -> list[str]:
    noise, bias, metric = noise_pct(used), estimate(used), runner.benchmark.name
    warnings = []
    if abs(gate.score(used)) >= 2.8 and bias.relative:
        warnings.append(
            f"Bias: identical code differed by {abs(bias.gain):.1f}% between the two trees. Look "
            "for state that only one of them has, such as a cache or a build."
        )
    if noise > 5:
        warnings.append(
            f"Noise is {noise:.0f}% a pair, so gains under {DETECTABLE * noise:.0f}% will often "
            "be missed. Give a run more work, report CPU time, or quieten the machine."
        )
    whole = all(value.is_integer() for value in serial.base[metric])
    if 0 < noise < (0.1 if whole else 0.01):
        warnings.append(
            f"{metric} looks meant to be exact, but varies by {noise:.2g}% under one seed. Remove "
            "the cause (a timestamp, an unseeded generator, threads), and one run will decide."
        )
    if method.flaky:
        warnings.append("The benchmark fails now and then on the base. Such runs are repeated.")
    if run_s > LONGEST_RUN_S and metric not in method.exact:
        warnings.append(
            f'A run takes {run_s:.0f} s. effort = "frugal" needs 1 to 3 runs an experiment, not 20.'
        )
    return warnings


def _calibrate_frugally(runner: Runner, sides: list[Side], progress: Progress) -> Calibration:
    """Calibrate from a few runs of one side, with no pairs."""
    metric, seeds, runs = runner.benchmark.name, list[int](), list[Run]()
    while len(runs) < FRUGAL_RUNS and not _will_do_on_a_budget(runner, runs):
        progress(f"{runner.scenario}, run {len(runs) + 1}")
        seeds.append(new_seed())
        runs += runner.run(sides[:1], seeds[-1])
        sides[0].tidy()
    if runner.benchmark.counter:
        _require_steady_count(runner, [(runs[0], runner.run(sides[1:], seeds[0])[0])])
    serial = Pairs.of(seeds, [(run, {}) for run in runs])
    noise, value = pooled_noise([runs], runner.wanted), median(serial.base[metric])
    pair_pct = 100 * sqrt(2) * noise.sigma[metric] / abs(value) if value else 0.0
    return Calibration(
        method=Method(
            why="effort is frugal",
            exact=_exact(runner, runs),
            noise=noise,
            workloads=runner.workloads,
        ),
        value=value,
        noise_pct=pair_pct,
        detectable_pct=FRUGAL_DETECTABLE * pair_pct,
        run_s=median(serial.base["_wall_s"]),
        serial=serial,
        duet=Pairs(),
        units=runner.units.known,
        warnings=_fluke_warnings(runs, metric, value, noise.sigma[metric]),
    )


def _will_do_on_a_budget(runner: Runner, runs: list[Run]) -> bool:
    """Three runs do where one run decides an experiment, unless one of them looks like a fluke."""
    method = Method(noise=Noise(sigma={}, degrees=0), workloads=runner.workloads)
    method = method.but(examples=bool(runner.scores_examples), clocked=bool(runner.clocked))
    if len(runs) != 3 or not (
        runner.meter.is_limited and explores(runner.benchmark.criteria, method)
    ):
        return False
    low, middle, high = sorted(run[runner.benchmark.name] for run in runs)
    return max(middle - low, high - middle) <= 30 * min(middle - low, high - middle)


def _fluke_warnings(runs: list[Run], metric: str, value: float, sigma: float) -> list[str]:
    """Warn if exactly one run lies far from `value`, the median."""
    flukes = [f"{run[metric]:g}" for run in runs if run not in typical_runs(runs, metric)]
    # Among five runs, two can look like flukes by chance.
    if len(flukes) == 1 and abs(float(flukes[0]) - value) > 20 * sigma:
        return [
            f"One run of the base gave {flukes[0]}, and the others about {value:g}. "
            "It is left out of the noise."
        ]
    return []
