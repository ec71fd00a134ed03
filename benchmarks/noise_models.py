"""Sources of runs. Each model takes a generator and returns `run(gain)` for one comparison."""

import csv
from math import exp, sqrt
from pathlib import Path
from statistics import geometric_mean

from autoresearch_nb.core.stats.draws import Draws
from autoresearch_nb.core.stats.runs import Method

RECORDED = Path(__file__).with_name("noise")


def independent(draw):
    return lambda rng: lambda gain: draw(rng) * (1 - gain)


def gaussian(sigma):
    return independent(lambda rng: rng.gauss(100, sigma))


def spikes(share):
    return independent(
        lambda rng: rng.gauss(100, 2) * (rng.uniform(1.2, 2) if rng.random() < share else 1)
    )


def drift(rng):
    level = rng.gauss(0, 5)

    def run(gain):
        nonlocal level
        level = 0.95 * level + rng.gauss(0, 5 * sqrt(1 - 0.95**2))
        return (100 + level + rng.gauss(0, 1.5)) * (1 - gain)

    return run


def coarse_timer(rng):
    offset = rng.uniform(-2, 2)
    return lambda gain: 4 * round((rng.gauss(100, 1.5) + offset) * (1 - gain) / 4)


MODELS = {
    "Gaussian 1%": gaussian(1),
    "Gaussian 3%": gaussian(3),
    "Gaussian 8%": gaussian(8),
    "lognormal": independent(lambda rng: 97 + 3 * exp(rng.gauss(0, 0.8))),
    "spikes 5%": spikes(0.05),
    "spikes 10%": spikes(0.1),
    "drift": drift,
    "bimodal": independent(lambda rng: rng.gauss(100, 1) * (1.1 if rng.random() < 0.3 else 1)),
    "coarse timer": coarse_timer,
}


def replayed(values, step):
    """Recorded runs in their order, from a random start."""

    def model(rng):
        position = step * rng.randrange(len(values) // step) - 1

        def run(gain):
            nonlocal position
            position += 1
            return values[position % len(values)] * (1 - gain)

        return run

    return model


def traces():
    for path in sorted(RECORDED.glob("*.csv")):
        rows = list(csv.DictReader(path.read_text().splitlines()))
        if "ms" in rows[0]:
            yield path.stem, replayed([float(row["ms"]) for row in rows], 1)
            continue
        for column in ("wall_ms", "cpu_ms", "process_cpu_ms"):
            values = [float(row[f"{side}_{column}"]) for row in rows for side in "ab"]
            yield f"{path.stem} {column}", replayed(values, 2)


class Suite(Draws):
    """Workloads with these true gains. Each has a run of its own from the model."""

    def __init__(self, model, rng, gains):
        self.runs = {f"w{index}": (model(rng), gain) for index, gain in enumerate(gains)}
        self.method, self.drawn = Method(workloads=[*self.runs]), {}

    def _side(self, changed):
        run = {name: draw(gain * changed) for name, (draw, gain) in self.runs.items()}
        return run | {"geomean": geometric_mean(run.values())}

    def solo(self, index):
        return self._pair(("solo", index))

    def _pair(self, index):
        if index not in self.drawn:
            self.drawn[index], self.made = (self._side(0), self._side(1)), self.made + 2
        return self.drawn[index]


class Simulated(Draws):
    """Pairs from a model, for the questions that `compare` does not ask."""

    def __init__(self, run, gain, method=None, stored=None):
        self.run, self.gain, self.stored = run, gain, stored
        self.method, self.drawn = method or Method(), {}

    def _draw(self, key, base=None):
        if key not in self.drawn:
            self.made += 2 if base is None else 1
            self.drawn[key] = ({"t": base or self.run(0)}, {"t": self.run(self.gain)})
        return self.drawn[key]

    def solo(self, index):
        return self._draw(("solo", index), self.stored)

    def _pair(self, index):
        return self._draw(index)
