"""How often the loop keeps a change to a score over examples, in a seeded simulation.

The base gets each example right with a chance of 70%. A change redraws a share of them, and
may also fix more. With seed noise, every run also redraws a tenth, at an accuracy of its own.
"""

import argparse
import random
from statistics import fmean

from autoresearch_nb.core.stats.contest import Contest
from autoresearch_nb.core.stats.draws import Draws
from autoresearch_nb.core.stats.runs import EXAMPLES, Method

RIGHT = 0.7


class Simulated(Draws):
    def __init__(self, rng, count, churn, gain, noisy):
        self.rng, self.noisy, self.tables, self.pairs = rng, noisy, {}, {}
        self.method = Method(exact=[] if noisy else ["score"], examples=True)
        base = [rng.random() < RIGHT for _ in range(count)]
        candidate = [rng.random() < RIGHT if rng.random() < churn else was for was in base]
        self.sides = base, [was or rng.random() < gain / (1 - RIGHT) for was in candidate]

    def _run(self, scores):
        if self.noisy:
            luck = self.rng.gauss(RIGHT, 0.1)
            scores = [self.rng.random() < luck if self.rng.random() < 0.1 else s for s in scores]
        self.tables[len(self.tables)] = {str(n): float(score) for n, score in enumerate(scores)}
        return {"score": fmean(scores), EXAMPLES: len(self.tables) - 1}

    def solo(self, index):
        return self._pair(-1 - index)

    def _pair(self, index):
        if index not in self.pairs:
            self.pairs[index] = tuple(map(self._run, self.sides))
        return self.pairs[index]


def kept(count, churn, gain, noisy, trials, by_examples=True):
    rng = random.Random(1)
    made = (Simulated(rng, count, churn, gain, noisy) for _ in range(trials))
    judges = (Contest(draws, "score", "higher", examples=by_examples) for draws in made)
    return fmean(judge.compare().verdict == "better" for judge in judges)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    print(
        "| Examples | Redrawn | Seed noise | No effect is kept | By the mean alone | +10 points |"
    )
    print("|---" * 6 + "|")
    for count in (60, 500):
        for churn, noisy in ((0.05, False), (0.2, False), (0.5, False), (0.2, True)):
            questions = ((0, True), (0, False), (0.1, True))
            shares = [kept(count, churn, gain, noisy, trials, paired) for gain, paired in questions]
            cells = " | ".join(f"{share:.1%}" for share in shares)
            print(f"| {count} | {churn:.0%} | {'yes' if noisy else 'no'} | {cells} |", flush=True)
