"""Trains the heads and the GNN. Each batch is searched with the heads as they are, so the
negatives are always the ones that the model would now fall for."""

import copy
import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from kbqa_server._core import train
from kbqa_server._core.search import Lexicon
from kbqa_server._core.train import Example
from kbqa_server.training.descent import Descent, batches
from kbqa_server.training.examples import without_topics
from kbqa_server.training.losses import Graded
from kbqa_server.training.reader import Reader

_log = logging.getLogger(__name__)
_SORTED_TOGETHER = 16


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    rate: float


def train_ranker(
    reader: Reader,
    examples: Sequence[Example],
    held_out: Sequence[Example],
    schedule: Schedule,
    chance: random.Random,
    fast: bool = False,
) -> None:
    matchers = reader.matchers
    networks = [matchers.fast] if fast else [matchers.question, matchers.graph]
    name = "Fast heads" if fast else "Heads and GNN"
    parameters = [each for network in networks for each in network.parameters()]
    priors = matchers.fast.priors() if fast else matchers.question.priors()
    descent = Descent(name, parameters, schedule.rate, schedule.epochs * len(examples), priors)
    best_f1, best_state = -1.0, None
    for epoch in range(1, schedule.epochs + 1):
        matchers.train()
        everything = [*examples, *without_topics(examples, chance)]
        for batch in _shuffled_batches(everything, schedule.batch, matchers.lexicon, chance):
            descent.step(_loss(reader, batch, fast), sum(not each.lacks_topic for each in batch))
        if not (scores := held_out_f1(reader, held_out, fast)).size:
            continue
        _log.info("%s, epoch %d: F1 %.3f on %d held out.", name, epoch, scores.mean(), len(scores))
        # A small slice is noisy, so only a fall of twice its standard error counts.
        if scores.mean() < best_f1 - 2 * scores.std() / len(scores) ** 0.5 and best_state:
            if epoch > schedule.epochs / 2:
                matchers.load_state_dict(best_state)
                break
        elif scores.mean() >= best_f1:
            best_f1, best_state = float(scores.mean()), copy.deepcopy(matchers.state_dict())
    descent.progress.close()


def held_out_f1(
    reader: Reader, held_out: Sequence[Example], fast: bool = False
) -> NDArray[np.float32]:
    """Of each question that has an answer."""
    answerable = [example for example in held_out if example.answerable]
    ranked = (
        reader.rank(some, "fast" if fast else "balanced") for some in batches(answerable, 128)
    )
    return np.array([f1 for batch in ranked for f1 in train.verdicts(batch)[0]], np.float32)


def _loss(reader: Reader, examples: Sequence[Example], fast: bool) -> Tensor | None:
    batch, heads, nodes = reader.read(examples, fast)
    train.mine(batch, examples)
    if not (rows := batch.rows()):
        return None
    graded = Graded(rows, len(examples), reader.device)
    scores = graded.search_scores(heads)
    loss = graded.answer_loss(scores) + graded.shape_loss(scores, heads)
    return loss if fast else loss + graded.answer_loss(scores + reader.graph_scores(rows, nodes))


def _shuffled_batches(
    examples: list[Example], size: int, lexicon: Lexicon, chance: random.Random
) -> list[Sequence[Example]]:
    """Of similar lengths, to save padding."""
    chance.shuffle(examples)
    groups = batches(examples, size * _SORTED_TOGETHER)
    ordered = (sorted(group, key=lambda it: len(lexicon.tokenize(it.question))) for group in groups)
    every = [batch for group in ordered for batch in batches(group, size)]
    chance.shuffle(every)
    return every
