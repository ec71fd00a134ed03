"""A table and a figure from the trials of live.py. Usage: live_summary.py TRIALS FIGURE"""

import sys

import pandas
from matplotlib.figure import Figure

from autoresearch_nb.report.figures import BLUE, GREEN, GREY, ORANGE, RED

STYLES = {
    "autoresearch-nb": (BLUE, "o-"),
    "fixed rule": (GREEN, "s-"),
    "pyperf": (ORANGE, "D-"),
    "hyperfine": (RED, "^-"),
    "single run": (GREY, "x:"),
}

trials = pandas.read_json(sys.argv[1], lines=True)
print("| Tool | Identical code kept | 1% found | 3% found | 10% found | Runs | Seconds |")
print("|---" * 7 + "|")
for tool in STYLES:
    rows = trials[trials.tool == tool]
    cells = [f"{kept.sum()} of {len(kept)}" for _, kept in rows.groupby("gain").kept]
    print(f"| {tool} | {' | '.join(cells)} | {rows.runs.mean():.0f} | {rows.seconds.mean():.1f} |")
ours = trials[trials.tool == "autoresearch-nb"].groupby(["workload", "gain"])
print(ours.agg(kept=("kept", "sum"), trials=("kept", "size"), runs=("runs", "mean")).round(1))

figure = Figure((8, 3.1), dpi=130, layout="constrained")
for axes, (load, rows) in zip(
    figure.subplots(1, 2, sharey=True), trials.groupby("load"), strict=True
):
    for tool, (colour, style) in STYLES.items():
        shares = 100 * rows[rows.tool == tool].groupby("gain").kept.mean()
        axes.plot([f"{gain}%" for gain in shares.index], shares, style, color=colour, label=tool)
    axes.set(title="Beside bursty load" if load else "Quiet", xlabel="true gain")
    axes.spines[["top", "right"]].set_visible(False)
figure.axes[0].set_ylabel("kept, % of trials")
figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
figure.savefig(sys.argv[2])
