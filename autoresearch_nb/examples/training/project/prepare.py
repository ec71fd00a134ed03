"""The data, the time budget and the score. No experiment may change this file."""

import math
import os
import sysconfig
import time
from pathlib import Path

import torch
import torch.nn.functional as functional

TIME_BUDGET_S = 4  # of training. CPU time, so that a busy machine does not change the score
CHECKPOINTS = 6
LONGEST_CONTEXT = 32
SEED = int(os.environ.get("AUTORESEARCH_SEED", "1"))

torch.set_num_threads(1)
torch.manual_seed(SEED)


def _corpus():
    """The source of Python's own library, as bytes. Every tenth file is for validation."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))
    parts = [file for at, file in enumerate(files) if at % 10], files[::10]
    texts = (b"".join(file.read_bytes() for file in part) for part in parts)
    return [torch.frombuffer(bytearray(text), dtype=torch.uint8) for text in texts]


TRAINING, VALIDATION = _corpus()


def _examples(text, ends, context):
    """The bytes before each of these places, and the byte at it."""
    return text[ends[:, None] + torch.arange(-context, 0)].long(), text[ends].long()


def batch(size, context):
    return _examples(TRAINING, torch.randint(LONGEST_CONTEXT, len(TRAINING), (size,)), context)


@torch.no_grad()
def bits_per_byte(model, context):
    ends = torch.linspace(LONGEST_CONTEXT, len(VALIDATION) - 1, 6000).long()
    inputs, targets = _examples(VALIDATION, ends, context)
    model.eval()
    loss = functional.cross_entropy(model(inputs), targets).item()
    model.train()
    return loss / math.log(2)


def training(model, context):
    """Yield the share of the time that is used up, once for each step. Then print the score."""
    spent_s, steps, checkpoints = 0.0, 0, 1
    while (share := spent_s / TIME_BUDGET_S) < 1:
        if share >= checkpoints / CHECKPOINTS:
            print(f"PROGRESS {share:.3f} val_bpb={bits_per_byte(model, context):.5f}", flush=True)
            checkpoints += 1
        began = time.process_time()
        yield share
        spent_s, steps = spent_s + time.process_time() - began, steps + 1
    print(f"METRIC val_bpb={bits_per_byte(model, context):.5f}")
    print(f"METRIC steps={steps}")
    print(f"METRIC parameters={sum(weights.numel() for weights in model.parameters())}")
