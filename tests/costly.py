"""A project whose runs stand for costly ones. Each is logged, and its loss is scripted."""

import json

from scripts import counting

LOG = 'echo "$a $AUTORESEARCH_SEED ${CUDA_VISIBLE_DEVICES:--}" >> "$AUTORESEARCH_CAMPAIGN/runs"'
LOSS = "100 * (a + b + c) + AUTORESEARCH_SEED % 1000 / 25"


def training(project, script="", loss=LOSS, **settings):
    counting(project).configure(loss, f"{LOG}\n{script}")
    bench = project.folder / "bench.sh"
    bench.write_text(bench.read_text().replace("METRIC ms", "METRIC loss"))
    usual = {"benchmark__metric": "loss", "benchmark__effort": "frugal", "checks": None}
    return project.set(**usual | {"thresholds__min_gain_pct": 0.1} | settings)


def logged_runs(project):
    """Each run's value of `a`, its seed and its device. The canary's run has none."""
    log = project.folder / "runs"
    return [line.split() for line in log.read_text().splitlines()] if log.exists() else []


def endless(step=1):
    """A proposer that lowers `a` by a step each time."""

    def propose(tree, brief):
        if not brief.startswith("# Experiment"):
            return None
        file = tree / "src/a.sh"
        file.write_text(f"a={int(file.read_text()[2:]) - step}\n")
        return json.dumps({"description": "Lower"})

    return propose
