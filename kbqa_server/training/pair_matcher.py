"""Trains the pair matcher on the questions that the other stages find hardest."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from kbqa_server._core.train import Example
from kbqa_server.matching.pipeline import PAIR_MARGIN, PAIR_TOP
from kbqa_server.training.descent import Descent, batches
from kbqa_server.training.losses import Graded, log_sum
from kbqa_server.training.rankers import Schedule
from kbqa_server.training.reader import Reader

_WEIGHTS = (0.1, 0.25, 0.4, 0.6, 0.8, 1.0)
_FEWEST_TO_WEIGH = 20
# How strongly the earlier weight holds, against the summed loss. Few held-out questions are close,
# and fifty of them place the best weight only to within 0.2.
_PRIOR = 12.5


class _Choice(NamedTuple):
    """One question's top answers, some better than others."""

    texts: list[Tensor]
    scores: Tensor  # From the GNN.
    best: Tensor

    def lead(self) -> float:
        return float(self.scores[self.best].max() - self.scores[~self.best].max())


def train_pair_matcher(
    reader: Reader,
    examples: Sequence[Example],
    held_out: Sequence[Example],
    schedule: Schedule,
    most: int,
    chance: random.Random,
) -> None:
    matchers = reader.matchers
    choices = sorted(_choices(reader, examples, mine=True), key=_Choice.lead)[:most]
    total = schedule.epochs * len(choices)
    descent = Descent("Pair matcher", matchers.pair.parameters(), schedule.rate, total)
    matchers.train()
    for _ in range(schedule.epochs):
        chance.shuffle(choices)
        for batch in batches(choices, schedule.batch):
            descent.step(_loss(batch, _scores(reader, batch)), len(batch))
    descent.progress.close()

    close = _choices(reader, held_out, mine=False)
    if len(close) >= _FEWEST_TO_WEIGH:
        with torch.no_grad():
            own = torch.cat([_scores(reader, batch).cpu() for batch in batches(close, 32)])
        earlier = torch.cat([choice.scores for choice in close])

        def cost(weight: float) -> float:
            misfit = len(close) * float(_loss(close, earlier + weight * own))
            return misfit + _PRIOR * (weight - matchers.pair_weight) ** 2

        matchers.pair_weight = min(_WEIGHTS, key=cost)


def _choices(reader: Reader, examples: Sequence[Example], mine: bool) -> list[_Choice]:
    choices = []
    for some in batches([example for example in examples if example.answerable], 128):
        batch = reader.rank(some, mine=mine)
        if not (rows := batch.close_rows(PAIR_TOP, math.inf if mine else PAIR_MARGIN)):
            continue
        graded = Graded(rows, len(some), torch.device("cpu"))
        inputs = rows.pair_inputs()
        counts = graded.present.sum(1).tolist()
        ids = torch.split(torch.from_numpy(inputs["ids"]), counts)
        lengths = torch.split(torch.from_numpy(inputs["mask"]).sum(1), counts)
        scores, f1 = (torch.split(graded.columns[name], counts) for name in ("score", "f1"))
        for row, count in enumerate(counts):
            if count and f1[row].max() - f1[row].min() > 0.3:
                texts = [text[:length] for text, length in zip(ids[row], lengths[row], strict=True)]
                choices.append(_Choice(texts, scores[row], f1[row] > f1[row].max() - 0.05))
    return choices


def _scores(reader: Reader, choices: Sequence[_Choice]) -> Tensor:
    texts = [text for choice in choices for text in choice.texts]
    ids = pad_sequence(texts, batch_first=True)
    mask = torch.arange(ids.shape[1]) < torch.tensor([len(text) for text in texts])[:, None]
    with reader.mixed_precision():
        scores: Tensor = reader.matchers.pair(ids.to(reader.device), mask.to(reader.device))
    return scores.float()


def _loss(choices: Sequence[_Choice], scores: Tensor) -> Tensor:
    counts = [len(choice.texts) for choice in choices]
    table = pad_sequence(list(torch.split(scores, counts)), batch_first=True)
    best = pad_sequence([choice.best for choice in choices], batch_first=True).to(scores.device)
    present = (torch.arange(table.shape[1]) < torch.tensor(counts)[:, None]).to(scores.device)
    return (log_sum(table, present) - log_sum(table, best)).mean()
