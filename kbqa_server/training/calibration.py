"""Fits the map from an answer's cues to its chance of being right, on held-out questions."""

import random
from collections.abc import Sequence
from typing import get_args

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kbqa_server._core import train
from kbqa_server._core.search import Batch
from kbqa_server._core.train import Example
from kbqa_server.matching.pipeline import PAIR_MARGIN, PAIR_TOP
from kbqa_server.model import Calibration
from kbqa_server.options import Mode
from kbqa_server.training.descent import batches
from kbqa_server.training.examples import without_topics
from kbqa_server.training.reader import Reader, to_numpy

# How strongly the earlier calibration holds: a few dozen questions should move it only a little.
# A doubt is 0 for most questions, so the same pull would let none of them move at all.
_PRIOR, _DOUBT_PRIOR = 20.0, 1.0
# Held-out questions seldom name what the graph lacks, as users do, so they underrate the doubts.
# In the order of csrc/kbqa/answer/doubts.h, and chosen on the training questions of unseen graphs.
_LEAST_DOUBTS = (2.0, 3.0, 2.5, 1.0, 1.0, 0.3)
# Questions without their entity are drawn this many times too often, and each counts for less.
_OVERSAMPLING = 8


@torch.no_grad()
def calibrate(reader: Reader, held_out: Sequence[Example], chance: random.Random) -> None:
    if not held_out:
        return
    for some in batches(held_out, 128):
        reader.rank(some, mine=True)
    examples = [*held_out, *without_topics(held_out, chance, _OVERSAMPLING)]
    shares = torch.tensor([1 / _OVERSAMPLING if it.lacks_topic else 1 for it in examples])
    calibration = reader.matchers.calibration
    for mode in get_args(Mode):
        found = [train.verdicts(_rank(reader, some, mode)) for some in batches(examples, 64)]
        f1, cues, _ = (torch.from_numpy(np.concatenate(it)) for it in zip(*found, strict=True))
        calibration[mode] = _fit(cues, f1, shares, calibration[mode])


def _rank(reader: Reader, examples: Sequence[Example], mode: Mode) -> Batch:
    batch = reader.rank(examples, mode)
    if mode == "thorough" and (rows := batch.close_rows(PAIR_TOP, PAIR_MARGIN)):
        with reader.mixed_precision():
            scores = reader.matchers.pair(**reader.tensors(rows.pair_inputs()))
        rows.reorder(reader.matchers.pair_weight * to_numpy(scores))
    return batch


def _fit(cues: Tensor, f1: Tensor, shares: Tensor, earlier: Calibration) -> Calibration:
    prior = torch.tensor(earlier)
    pull = torch.where(torch.arange(len(prior)) < 3, _PRIOR, _DOUBT_PRIOR)
    weights = prior.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        misfit = functional.binary_cross_entropy_with_logits(
            cues @ weights, f1, shares, reduction="sum"
        )
        total = misfit + (pull * (weights - prior).square()).sum()
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimizer.step(loss)  # type: ignore[no-untyped-call]
    weights.data[3:].clamp_(min=torch.tensor(_LEAST_DOUBTS))
    return tuple(round(value, 4) for value in weights.tolist())
