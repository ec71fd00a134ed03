"""The data and the scoring, which no experiment may change."""

import json
import os
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

PIXELS, DIGITS = load_digits(return_X_y=True)
ROWS = {name: np.arange(start, 1797, 3) for start, name in enumerate(["train", "main", "holdout"])}


def training_data():
    return PIXELS[ROWS["train"]], DIGITS[ROWS["train"]]


def learning_curve(fit, seed):
    """Accuracy on the last 199 of the shuffled training images, by how many others it learns."""
    rows = np.random.default_rng(seed).permutation(ROWS["train"])
    lines, unseen = ["training images,accuracy"], rows[400:]
    for size in (60, 100, 150, 200, 300, 400):
        predict = fit(PIXELS[rows[:size]], DIGITS[rows[:size]])
        lines.append(f"{size},{np.mean(predict(PIXELS[unseen]) == DIGITS[unseen]):.3f}")
    print("\n".join(lines))
    if folder := os.environ.get("AUTORESEARCH_ARTIFACTS"):
        Path(folder, "learning-curve.csv").write_text("\n".join(lines))


def score(predict, scenario):
    rows = ROWS[scenario]
    right = predict(PIXELS[rows]) == DIGITS[rows]
    print(f"accuracy: {right.mean():.4f}")
    if file := os.environ.get("AUTORESEARCH_OUTPUT"):
        names = (f"image {row} (digit {DIGITS[row]})" for row in rows)
        examples = dict(zip(names, right.tolist(), strict=True))
        Path(file).write_text(json.dumps({"examples": examples}))
