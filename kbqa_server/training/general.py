"""Trains a general model on many graphs at once."""

import logging
import random
import zlib
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from kbqa_server._core.search import Domain
from kbqa_server._core.train import Example
from kbqa_server.encoder import Encoder
from kbqa_server.errors import KbqaError
from kbqa_server.ingest import build_index
from kbqa_server.model import Emphasis, Model
from kbqa_server.pairs import read_pairs
from kbqa_server.training import stages
from kbqa_server.training.examples import make_examples, split, unreached
from kbqa_server.training.matchers import Matchers
from kbqa_server.training.rankers import Schedule
from kbqa_server.training.reader import Reader

_log = logging.getLogger(__name__)

# People's questions are scarce, so a small source of them is seen more than once in an epoch.
_SMALL_SOURCE, _MOST_REPEATS = 4000, 4
_LARGEST_SOURCE = 9000
_STRANGERS = 0.03  # The share of questions that are also asked of another graph.
_NAMES_FOR_PROJECTION = 1500  # From each graph, or the largest schema would decide it alone.
_UNSEEN_SUBJECTS = 14  # One in this many generated subjects is held out whole.
# These two were chosen on the training questions of suites that the models had not seen. New
# phrasings hide a condition from the heads, and the graph rules out most that aren't there.
_EMPHASIS = Emphasis(vectors=0.85, words=1.8)
_CONDITION_ODDS = 2.5


def find_sources(folders: Sequence[Path]) -> list[Path]:
    """Each folder at or under these that has a `train.jsonl` and a `graph.*`."""
    sources = []
    for folder in folders:
        found = sorted(path.parent for path in folder.rglob("train.jsonl"))
        if not found or not all(any(source.glob("graph.*")) for source in found):
            raise KbqaError(f"{folder} needs a train.jsonl with a graph file beside it.")
        sources += found
    return sources


def index_sources(sources: Sequence[Path], cache: Path, encoder: str | None) -> list[Path]:
    """An index for each source. One that `cache` has already is kept."""
    indexes = []
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        jobs = []
        for source in sources:
            graph = next(source.glob("graph.*"))
            indexes.append(cache / f"{source.name}-{zlib.crc32(graph.read_bytes()):08x}.kbqa")
            if not indexes[-1].exists():
                jobs.append(pool.submit(_index, graph, indexes[-1], encoder))
        for job in jobs:
            job.result()
    return indexes


def _index(graph: Path, out: Path, encoder: str | None) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    build_index([graph], out, encoder=encoder)


def train_general(
    sources: Sequence[Path],
    cache: Path,
    *,
    model: Path | None = None,
    encoder: str | None = None,
    epochs: int = 4,
    questions: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Reader:
    """With `model`, training goes on from it, at lower rates, and keeps its pair matcher."""
    chance, threads = stages.start(seed, threads)
    matchers = (
        Matchers.load(Model.open(model, encoder)) if model else Matchers(Encoder.open(encoder))
    )
    indexes = index_sources(sources, cache, encoder or matchers.encoder.name)
    opened = [stages.Source.open(index, matchers.encoder) for index in indexes]
    if not model:
        names = [it.sentences[:: len(it.sentences) // _NAMES_FOR_PROJECTION + 1] for it in opened]
        stages.fit_projection(matchers, np.unique(np.concatenate(names), axis=0))
    domains = {path: each.domain(matchers) for path, each in zip(sources, opened, strict=True)}

    examples, held_out = _gather(domains, chance)
    examples = chance.sample(examples, min(len(examples), questions or len(examples)))
    _log.info("%d questions an epoch, and %d held out.", len(examples), len(held_out))
    plan = stages.Plan(
        ranker=Schedule(epochs, 48, 6e-4) if model else Schedule(epochs, 128, 1.5e-3),
        fast=Schedule(2, 128, 4e-3 if model else 8e-3),
        pair=Schedule(1, 64, 8e-4),
        pair_questions=0 if model else len(examples) // 4,
        trained_layers=4 if model else None,
        emphases=[_EMPHASIS],
        condition_odds=_CONDITION_ODDS,
    )
    reader = stages.run(matchers, examples, held_out, plan, chance, threads)
    for cause, count in unreached(list(dict.fromkeys(examples))).items():
        _log.info("%d questions %s.", count, cause)
    return reader


def _subject(source: Path) -> str:
    """Sources named like `films-1` and `films-2` are about the same things."""
    return source.name.split("-")[0]


def _gather(
    domains: dict[Path, Domain], chance: random.Random
) -> tuple[list[Example], list[Example]]:
    examples: list[Example] = []
    held_out: list[Example] = []
    for source, domain in domains.items():
        pairs = read_pairs(source / "train.jsonl")
        siblings = sum(_subject(other) == _subject(source) for other in domains)
        generated = siblings > 2
        if generated:
            # Confidence must hold on a graph whose words the model has never met.
            unseen = zlib.crc32(_subject(source).encode()) % _UNSEEN_SUBJECTS == 0
            own, held = ([], pairs[::3]) if unseen else (pairs, [])
        else:
            own, held = split(pairs)
        own = chance.sample(own, min(len(own), _LARGEST_SOURCE))
        repeats = 1 if generated else min(max(_SMALL_SOURCE // len(pairs), 1), _MOST_REPEATS)
        others = [each for path, each in domains.items() if _subject(path) != _subject(source)]
        for chosen, part, times in ((examples, own, repeats), (held_out, held[:150], 1)):
            chosen += make_examples(domain, part) * times
            strangers = [pair for pair in part if others and chance.random() < _STRANGERS]
            chosen += [Example(chance.choice(others), pair.question, []) for pair in strangers]
    return examples, held_out
