"""Tables and a figure from the trials of live.py. Usage: live_summary.py TRIALS FIGURE"""

import sys

import pandas
from matplotlib.figure import Figure

from autoresearch_nb.report.pictures.figures import BLUE, GREEN, ORANGE

OURS = "autoresearch-nb"
STYLES = {
    OURS: (BLUE, "o-"),
    "asv": (GREEN, "s-"),
    "pyperf": (ORANGE, "D-"),
}

trials = pandas.read_json(sys.argv[1], lines=True)
trials["size_pct"] = trials.gain.abs()
truth = trials.gain.map(lambda gain: "better" if gain > 0 else "worse")
called = trials.verdict != "neither"
trials["found"] = called & ((trials.verdict == truth) | (trials.gain == 0))
trials["backwards"] = called & ~trials.found


def table(first, groups):
    print(
        f"\n| {first} | Identical code called different | 1% found | 3% | 10% | Wrong way "
        "| Seconds at 1% | At 3% |"
    )
    print("|---" * 8 + "|")
    for name, rows in groups:
        cells = [f"{found.sum()} of {len(found)}" for _, found in rows.groupby("size_pct").found]
        seconds = [f"{rows[rows.size_pct == size].seconds.mean():.1f}" for size in (1, 3)]
        print(f"| {' | '.join([name, *cells, str(rows.backwards.sum()), *seconds])} |")


ours = trials[trials.tool == OURS]
for subject, rows in trials.groupby("subject"):
    table(subject.capitalize(), [(tool, rows[rows.tool == tool]) for tool in STYLES])
conditions = ours.groupby(["subject", "loaded"])
table(
    "Ours", [(f"{s}, {'loaded' if loaded else 'quiet'}", rows) for (s, loaded), rows in conditions]
)
print(ours.groupby(["subject", "loaded", "pairing"]).size())
print(
    ours.groupby(["subject", "gain"]).agg(found=("found", "mean"), read=("read", "median")).round(2)
)

figure = Figure((8, 3.1), dpi=130, layout="constrained")
for axes, (subject, rows) in zip(
    figure.subplots(1, 2, sharey=True), trials.groupby("subject"), strict=True
):
    for tool, (colour, style) in STYLES.items():
        shares = 100 * rows[rows.tool == tool].groupby("size_pct").found.mean()
        axes.plot([f"{size}%" for size in shares.index], shares, style, color=colour, label=tool)
    axes.set(title=subject.capitalize(), xlabel="true gain or loss")
    axes.spines[["top", "right"]].set_visible(False)
figure.axes[0].set_ylabel("found, % of trials\n(at 0%: false alarms)")
figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
figure.savefig(sys.argv[2])
