"""A small model that predicts the next byte. This is the file that experiments change."""

import torch
from prepare import batch, training
from torch import nn

CONTEXT = 8
EMBEDDING = 16
WIDTH = 128
DEPTH = 2
ACTIVATION = "Tanh"
NORMALIZE = False
RESIDUAL = False
DROPOUT = 0.0
BATCH_SIZE = 64
LEARNING_RATE = 0.002
BETA_1 = 0.9
BETA_2 = 0.999
WEIGHT_DECAY = 0.01
WARM_UP = 0.0  # shares of the run
COOL_DOWN = 0.2
CLIP = 0.0
SMOOTHING = 0.0


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        norm = nn.LayerNorm(WIDTH) if NORMALIZE else nn.Identity()
        activation = getattr(nn, ACTIVATION)()
        self.layers = nn.Sequential(norm, nn.Linear(WIDTH, WIDTH), activation, nn.Dropout(DROPOUT))

    def forward(self, inputs):
        return inputs + self.layers(inputs) if RESIDUAL else self.layers(inputs)


def pace(share):
    """The share of the full learning rate, at this share of the run."""
    warm = min((share + 0.001) / WARM_UP, 1) if WARM_UP else 1
    return warm * (min((1 - share) / COOL_DOWN, 1) if COOL_DOWN else 1)


model = nn.Sequential(
    nn.Embedding(256, EMBEDDING),
    nn.Flatten(),
    nn.Linear(CONTEXT * EMBEDDING, WIDTH),
    *(Block() for _ in range(DEPTH)),
    nn.Linear(WIDTH, 256),
)
optimizer = torch.optim.AdamW(model.parameters(), betas=(BETA_1, BETA_2), weight_decay=WEIGHT_DECAY)
for share in training(model, CONTEXT):
    optimizer.param_groups[0]["lr"] = LEARNING_RATE * pace(share)
    inputs, targets = batch(BATCH_SIZE, CONTEXT)
    loss = nn.functional.cross_entropy(model(inputs), targets, label_smoothing=SMOOTHING)
    optimizer.zero_grad()
    loss.backward()
    if CLIP:
        nn.utils.clip_grad_norm_(model.parameters(), CLIP)
    optimizer.step()
