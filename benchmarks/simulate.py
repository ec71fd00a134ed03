"""Error rates of the gate, distill and frugal effort, on seeded noise. No clock is read."""

import argparse
import random
from collections import Counter
from functools import partial
from statistics import fmean

from noise_models import MODELS, Simulated, gaussian, traces
from rules import fixed_rule, single_run

from autoresearch_nb import compare
from autoresearch_nb.bench.pairs.calibrate import FRUGAL_RUNS
from autoresearch_nb.core.stats.contest import Contest
from autoresearch_nb.core.stats.estimate import noise_pct
from autoresearch_nb.core.stats.noise import pooled_noise
from autoresearch_nb.core.stats.runs import Method
from autoresearch_nb.core.stats.samples import Sampled

GAINS = (0.01, 0.02, 0.03, 0.05, 0.10, 0.30)
VERDICTS = ("better", "worse", "no_effect", "unresolved")
# How often each true gain turns up in a campaign.
MIX = {0: 0.5, -0.01: 0.05, -0.03: 0.075, -0.10: 0.075, **dict.fromkeys(GAINS, 0.05)}


def gate(base, candidate):
    """As the loop asks it."""
    draws = Sampled(base, candidate, random.getrandbits(32))
    return Contest(draws, "value").compare().verdict == "better"


RULES = {"single run": single_run, "fixed rule": fixed_rule, "gate": gate}


def kept(rule, model, gain, trials, unit=1):
    """The share of trials kept, and the mean number of runs."""
    random.seed(f"coin {gain}")
    rng, keeps, runs = random.Random(f"noise {gain}"), 0, []
    for _ in range(trials):
        run = model(rng)

        def sample(gain, run=run):
            runs.append(gain)
            return run(gain) * unit

        keeps += rule(lambda: sample(0), lambda: sample(gain))
    return keeps / trials, len(runs) / trials - (rule is single_run)


def verdicts(model, gain, trials):
    """The share of each of `compare`'s verdicts, and under "runs" the mean number of runs."""
    rng, counts = random.Random(f"both ways {gain}"), Counter()
    for _ in range(trials):
        run = model(rng)
        found = compare(partial(run, 0), partial(run, gain), seed=rng.getrandbits(32))
        counts.update({found.verdict: 1 / trials, "runs": found.runs / trials})
    return counts


def both_ways_table(trials):
    def mean(gain, what, trials=trials):
        return fmean(verdicts(model, gain, trials)[what] for model in MODELS.values())

    print("\n| Change | Gain found | Loss found |\n|---|---|---|")
    for gain in GAINS:
        print(f"| {gain:.0%} | {mean(gain, 'better'):.1%} | {mean(-gain, 'worse'):.1%} |")
    same = {name: verdicts(model, 0, 5 * trials) for name, model in MODELS.items()}
    same["all"] = {key: fmean(each[key] for each in same.values()) for key in (*VERDICTS, "runs")}
    print(f"\n| Identical code | {' | '.join(VERDICTS)} | Runs |" + "\n" + "|---" * 6 + "|")
    for name, shares in same.items():
        cells = " | ".join(f"{shares[verdict]:.1%}" for verdict in VERDICTS)
        print(f"| {name} | {cells} | {shares['runs']:.0f} |")


def rules_table(trials):
    print("| Rule | False keeps | Power | Runs |\n|---|---|---|---|")
    for name, rule in RULES.items():
        found = {
            gain: [kept(rule, m, gain, trials * (1 if gain else 5)) for m in MODELS.values()]
            for gain in MIX
        }
        share, runs = ({g: fmean(r[i] for r in found[g]) for g in MIX} for i in (0, 1))
        power, cost = fmean(share[g] for g in GAINS), sum(runs[g] * MIX[g] for g in MIX)
        print(f"| {name} | {share[0]:.1%} | {power:.1%} | {cost:.1f} |")


def traces_table(trials):
    print(f"\n| False keeps on | {' | '.join(RULES)} |\n|---|---|---|---|")
    for name, model in traces():
        cells = [f"{kept(rule, model, 0, trials * 5)[0]:.1%}" for rule in RULES.values()]
        print(f"| {name} | {' | '.join(cells)} |")
    print("\nA 3% gain at 3% noise, kept when the unit is ms, s and ns:")
    for name, rule in RULES.items():
        shares = [kept(rule, gaussian(3), 0.03, trials, unit)[0] for unit in (1, 1e-3, 1e6)]
        print(f"  {name}: " + ", ".join(f"{share:.1%}" for share in shares))


def coverage(trials):
    rng, shares = random.Random(1), {}
    for name, model in MODELS.items():
        hits = []
        for gain in rng.choices(list(MIX), list(MIX.values()), k=trials * 2):
            found = Contest(Simulated(model(rng), gain), "t").compare()
            hits.append(found.low_pct <= 100 * gain <= found.high_pct)
        shares[name] = fmean(hits)
    print("\nIntervals that hold the true gain after stopping:")
    print("  " + ", ".join(f"{name} {share:.0%}" for name, share in shares.items()))


def distill_table(trials):
    print("\n| Noise | 5% gain dropped | unresolved | No effect confirmed | Headline bias |")
    print("|---|---|---|---|---|")
    for sigma in (3, 8):
        rng = random.Random(sigma)

        def judges(gain, sigma=sigma, rng=rng):
            return [Contest(Simulated(gaussian(sigma)(rng), gain), "t") for _ in range(trials * 2)]

        real, none = ([judge.earns(2) for judge in judges(gain)] for gain in (0.05, 0))
        bias = fmean(judge.summarize().gain_pct - 5 for judge in judges(0.05))
        shares = [real.count("no"), real.count("unresolved"), none.count("yes")]
        cells = " | ".join(f"{share / len(real):.1%}" for share in shares)
        print(f"| {sigma}% | {cells} | {bias:+.2f} points |")


def winners_table(trials):
    """A change that the loop has plainly shown to gain, and that a later one may have made idle."""
    print("\n| Noise | A 10% gain: runs | and as any other change | An idle one is confirmed |")
    print("|---|---|---|---|")
    for sigma in (1, 3, 8):
        rng = random.Random(sigma)

        def judged(gain, is_winner, sigma=sigma, rng=rng):
            draws = Simulated(gaussian(sigma)(rng), gain)
            noise = noise_pct([(draws.run(0), draws.run(0)) for _ in range(40)])  # as in a loop
            contest = Contest(draws, "t")
            repeats = is_winner and contest.series.repeats(2, noise)
            return repeats or contest.earns(2) == "yes", draws.made

        runs = [fmean(judged(0.1, way)[1] for _ in range(trials)) for way in (True, False)]
        idle = fmean(judged(0, True)[0] for _ in range(trials * 5))
        print(f"| {sigma}% | {runs[0]:.0f} | {runs[1]:.0f} | {idle:.1%} |")


def frugal(trials):
    """Campaigns of 30 experiments on a timing with 1% noise, so that 1% is one sigma."""
    rng, results = random.Random(1), {gain: [] for gain in (*MIX, 0.04)}
    for _ in range(trials):
        run = gaussian(1)(rng)
        tip = [{"t": run(0)} for _ in range(FRUGAL_RUNS)]
        for gain in rng.choices(list(results), [*MIX.values(), 0.05], k=30):
            method = Method(noise=pooled_noise([tip], ["t"]))
            draws = Simulated(run, gain, method, stored=rng.choice(tip)["t"])
            results[gain].append((Contest(draws, "t").compare().verdict == "better", draws.made))
            tip += [draws.pair(index)[0] for index in range(draws.used)]
    share, runs = ({g: fmean(r[i] for r in rows) for g, rows in results.items()} for i in (0, 1))
    print(
        f"\nFrugal: {sum(runs[g] * MIX[g] for g in MIX):.2f} runs an experiment, "
        f"{share[0]:.1%} false keeps, {share[0.04]:.1%} of 4-sigma gains kept"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--only", nargs="*", help="These functions' tables.")
    options = parser.parse_args()
    for table in (
        rules_table,
        both_ways_table,
        traces_table,
        coverage,
        distill_table,
        winners_table,
        frugal,
    ):
        if not options.only or table.__name__ in options.only:
            table(options.trials)
