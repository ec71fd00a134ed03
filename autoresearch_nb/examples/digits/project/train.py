"""Train a small network on scikit-learn's handwritten digits, and print its validation loss."""

import os
import warnings

import settings
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

warnings.simplefilter("ignore", ConvergenceWarning)  # the number of epochs is fixed on purpose
pixels, digits = load_digits(return_X_y=True)
pixels /= 16
holdout = os.environ.get("AUTORESEARCH_SCENARIO") == "holdout"
train, test = slice(0, 1100), slice(1450, None) if holdout else slice(1100, 1450)
model = MLPClassifier(
    hidden_layer_sizes=[settings.HIDDEN_UNITS],
    learning_rate_init=settings.LEARNING_RATE,
    alpha=settings.WEIGHT_DECAY,
    max_iter=20,
    random_state=int(os.environ.get("AUTORESEARCH_SEED", "0")) + settings.SEED_OFFSET,
).fit(pixels[train], digits[train])
print(f"val_loss: {log_loss(digits[test], model.predict_proba(pixels[test])):.5f}")
