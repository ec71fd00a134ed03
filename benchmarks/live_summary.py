"""A table and a figure from the trials of live.py. Usage: live_summary.py TRIALS FIGURE"""

import sys

import pandas
from matplotlib.figure import Figure

from autoresearch_nb.report.pictures.figures import BLUE, GREEN, ORANGE

COLOURS = {"autoresearch-nb": BLUE, "asv": GREEN, "pyperf": ORANGE}


def share(flags):
    return f"{flags.sum()} of {len(flags)}" if len(flags) else ""


trials = pandas.read_json(sys.argv[1], lines=True)
trials["size_pct"] = trials.gain.abs()
truth = trials.gain.map(lambda gain: "better" if gain > 0 else "worse")
called = trials.verdict != "neither"
trials["found"] = called & ((trials.verdict == truth) | (trials.gain == 0))
trials["backwards"] = called & ~trials.found

print("| Program | True change | Tool | Reported, quiet | Loaded | Wrong way | Seconds |")
print("|---" * 7 + "|")
for (subject, size, tool), rows in trials.groupby(["subject", "size_pct", "tool"]):
    cells = [subject.capitalize(), f"{size}%" if size else "None", tool]
    cells += [share(rows.found[~rows.loaded]), share(rows.found[rows.loaded])]
    cells += [str(rows.backwards.sum()) if size else "", f"{rows.seconds.median():.1f}"]
    print(f"| {' | '.join(cells)} |")
print(trials.groupby(["subject", "loaded", "pairing"]).size())

figure = Figure((8, 1.9), dpi=130, layout="constrained")
titles = {3: "A 3% change is found", 0: "Identical code is called different"}
for axes, (size, title) in zip(figure.subplots(1, 2, sharey=True), titles.items(), strict=True):
    found = trials[(trials.subject == "library") & (trials.size_pct == size)].groupby("tool").found
    bars = axes.barh([*COLOURS], 100 * found.mean()[[*COLOURS]], color=[*COLOURS.values()])
    axes.bar_label(bars, [share(found.get_group(tool)) for tool in COLOURS], padding=3)
    axes.set(title=title, xlabel="% of trials", xlim=(0, 125), xticks=range(0, 101, 25))
    axes.spines[["top", "right"]].set_visible(False)
figure.axes[0].invert_yaxis()
figure.savefig(sys.argv[2])
