"""A real task for explore.py: online bin packing, whose rule for choosing a bin is mutated."""

import random
import sys

from sample import Project

# Each term adds to the score of a bin, from the room that it would have left and the item's size.
TERMS = [
    "left / 100",
    "(left / 100) ** 2",
    "left == 0",
    "0 < left < 5",
    "5 <= left < 12",
    "12 <= left < 22",
    "22 <= left < 35",
    "35 <= left < 50",
    "left + item == 100",
    "left * item / 2500",
    "left < item",
    "min(left % 40, 40 - left % 40) / 20",
]
RULE = "def score(left, item):\n    total = 0\n{}    return total\n"
BENCH = """import random
from rule import score
rng, wasted = random.Random(1), 0
for _ in range(3):
    items = [max(1, min(100, round(rng.weibullvariate(45, 3)))) for _ in range(1000)]
    rooms = [0] * 101  # how many bins have so much room
    for item in items:
        fitting = [room for room in range(item, 100) if rooms[room]] + [100]
        room = max(fitting, key=lambda room: score(room - item, item))
        rooms[room] -= 1
        rooms[room - item] += 1
    wasted += sum(room * count for room, count in enumerate(rooms[:100]))
print(f"METRIC wasted={wasted}")
"""


def _line(term, weight):
    return f"    total += {weight:g} * ({term})\n"


def project(root):
    """It starts from best fit. The items' sizes follow a Weibull distribution."""
    made = Project(root)
    lines = [_line(term, -(index == 0)) for index, term in enumerate(TERMS)]
    made.commit({"rule.py": RULE.format("".join(lines))})
    made.write({"bench.py": BENCH}, made.folder)
    command = f'{sys.executable} -S "$AUTORESEARCH_CAMPAIGN/bench.py"'
    benchmark = {"command": command, "metric": "wasted", "direction": "lower"}
    return made.configure(scope=["rule.py"], checks=[]).set(benchmark=benchmark)


def mutating_proposer(seed):
    """It moves one weight by a random step."""
    rng = random.Random(seed)

    def propose(tree, _brief):
        lines, index = (tree / "rule.py").read_text().splitlines(True), rng.randrange(len(TERMS))
        weight = round(float(lines[2 + index].split()[2]) + rng.gauss(0, 0.6), 3)
        lines[2 + index] = _line(TERMS[index], weight)
        (tree / "rule.py").write_text("".join(lines))
        return f"Weigh {TERMS[index]} by {weight:g}"

    return propose
