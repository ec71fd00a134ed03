"""Three landscapes for explore.py. Each is a set of switches, and the cost as shell arithmetic."""

import random
from typing import NamedTuple

BASE = 10_000


class Landscape(NamedTuple):
    switches: list[str]
    cost: str
    best: int


def _plain(name, effects):
    return {f"{name}{index}": effect for index, effect in enumerate(effects)}


def _sum(effects):
    return " + ".join(f"{effect} * {switch}" for switch, effect in effects.items())


def gains_add_up():
    """Twelve gains of 2.5 to 5.25%, among 24 ideas that cost up to 4.6%."""
    effects = _plain("g", range(-250, -550, -25)) | _plain("d", range(0, 480, 20))
    return Landscape([*effects], f"{BASE} + {_sum(effects)}", BASE - 4650)


def gains_in_pairs():
    """Five pairs whose halves cost 0.3% and that gain 9% whole; three gains of 3%; 11 duds."""
    effects = _plain("g", [-300] * 3) | _plain("d", range(0, 550, 50))
    effects |= _plain("l", [30] * 5) | _plain("r", [30] * 5)
    pairs = " ".join(f"- 960 * l{index} * r{index}" for index in range(5))
    return Landscape([*effects], f"{BASE} + {_sum(effects)} {pairs}", BASE - 5400)


def false_summit():
    """Four gains of 4% shut out a line whose first step costs 0.5%, and whose next six gain 8%."""
    quick, slow = ([f"{name}{index}" for index in range(n)] for name, n in (("a", 4), ("b", 7)))
    a, b, duds = f"({' + '.join(quick)})", f"({' + '.join(slow)})", _plain("d", range(0, 450, 50))
    cost = f"{BASE} + {_sum(duds)} - 400 * {a} + ({a} ? 300 * {b} : {b} ? 850 - 800 * {b} : 0)"
    return Landscape([*quick, *slow, *duds], cost, BASE - 4750)


LANDSCAPES = {make.__name__: make() for make in (gains_add_up, gains_in_pairs, false_summit)}


def blind_proposer(landscape, seed):
    """It goes through its ideas in a seeded order, again and again, and learns nothing."""
    rng, deck = random.Random(seed), []

    def propose(tree, _brief):
        while True:
            if not deck:
                deck.extend(rng.sample(landscape.switches, len(landscape.switches)))
            file = tree / f"src/{(switch := deck.pop())}.sh"
            if file.read_text() == f"{switch}=0\n":
                file.write_text(f"{switch}=1\n")
                return f"Turn on {switch}"

    return propose
