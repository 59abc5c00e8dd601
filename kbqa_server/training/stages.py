"""The stages of a training run, in order, with the effort that each is given."""

import os
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from kbqa_server._core.search import SHAPE_SLOT, SHAPES, VECTOR_WIDTH, Domain
from kbqa_server._core.store import Graph, Store
from kbqa_server._core.train import Example
from kbqa_server.encoder import Encoder
from kbqa_server.model import Emphasis
from kbqa_server.schema_vectors import schema_vectors
from kbqa_server.training.calibration import calibrate
from kbqa_server.training.matchers import Matchers
from kbqa_server.training.pair_matcher import train_pair_matcher
from kbqa_server.training.rankers import Schedule, held_out_f1, train_ranker
from kbqa_server.training.reader import Reader
from kbqa_server.training.word_vectors import whitening


@dataclass(frozen=True)
class Plan:
    ranker: Schedule
    fast: Schedule
    pair: Schedule
    pair_questions: int
    trained_layers: int | None = None  # Of each encoder, from the top. None: all.
    emphases: Sequence[Emphasis] = (Emphasis(),)  # The held-out questions choose one.
    condition_odds: float = 0  # Added to its log odds that a second name is a condition.


@dataclass(frozen=True)
class Source:
    """An open index, with its schema's sentence vectors."""

    graph: Graph
    sentences: NDArray[np.float32]

    @classmethod
    def open(cls, index: Path, encoder: Encoder) -> Source:
        graph = Store(str(index)).snapshot()
        return cls(graph, schema_vectors(index, graph, encoder))

    def domain(self, matchers: Matchers) -> Domain:
        vectors = matchers.fast.projection(torch.tensor(self.sentences)).numpy()
        return Domain(self.graph, matchers.lexicon, vectors)


def start(seed: int, threads: int | None) -> tuple[random.Random, int]:
    threads = threads or len(os.sched_getaffinity(0))
    torch.manual_seed(seed)
    torch.set_num_threads(1 if torch.cuda.is_available() else threads)
    torch.set_float32_matmul_precision("high" if torch.cuda.is_available() else "highest")
    return random.Random(seed), threads


def fit_projection(matchers: Matchers, sentences: NDArray[np.float32]) -> None:
    """Fixes how every schema's sentence vectors are cut down."""
    mean, projection = map(torch.tensor, whitening(sentences, VECTOR_WIDTH))
    weight = projection.T.float()
    # Rounded as it will be stored, so that training and asking see the same vectors.
    matchers.fast.projection.weight.copy_(weight.half())
    matchers.fast.projection.bias.copy_((-weight @ mean).half())


def run(
    matchers: Matchers,
    examples: Sequence[Example],
    held_out: Sequence[Example],
    plan: Plan,
    chance: random.Random,
    threads: int,
) -> Reader:
    frozen = 0
    if plan.trained_layers:
        frozen = max(0, len(matchers.question.bert.layers) - plan.trained_layers)
        matchers.pair.bert.layers[: -plan.trained_layers].requires_grad_(False)
    matchers.emphasis = Emphasis()
    reader = Reader(matchers, threads, frozen)
    train_ranker(reader, examples, held_out, plan.ranker, chance)
    train_ranker(reader, examples, held_out, plan.fast, chance, fast=True)
    emphasis = _best_emphasis(reader, held_out, plan.emphases)
    distinct = list(dict.fromkeys(examples))
    tried = chance.sample(distinct, min(len(distinct), 4 * plan.pair_questions))
    train_pair_matcher(reader, tried, held_out, plan.pair, plan.pair_questions, chance)
    matchers.emphasis = emphasis
    matchers.question.biases.data[SHAPE_SLOT, SHAPES.index("has")] += plan.condition_odds
    calibrate(reader, held_out, chance)
    return reader


def _best_emphasis(
    reader: Reader, held_out: Sequence[Example], emphases: Sequence[Emphasis]
) -> Emphasis:
    def total_f1(emphasis: Emphasis) -> float:
        reader.matchers.emphasis = emphasis
        scores = held_out_f1(reader, held_out)
        reader.matchers.emphasis = Emphasis()
        return float(scores.sum())

    return max(emphases, key=total_f1) if len(emphases) > 1 else emphases[0]
