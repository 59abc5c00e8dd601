"""Turns pairs into the core's examples, and holds some of them out."""

import random
import zlib
from collections import Counter
from collections.abc import Sequence

from kbqa_server._core.search import SHAPES, Domain
from kbqa_server._core.train import Example
from kbqa_server.pairs import Pair

_HELD_OUT_SHARE = 0.08
_MOST_HELD_OUT = 400
_WITHOUT_TOPIC_SHARE = 0.06

REACHED = 3
CAUSES = (
    "name nothing that is in the graph",
    "have no answer within three steps of anything that they name",
    "have answers that no query gives even half of",
)


def make_examples(domain: Domain, pairs: Sequence[Pair]) -> list[Example]:
    examples = []
    for pair in pairs:
        examples.append(Example(domain, pair.question, pair.answers))
        if pair.answers and pair.shape is not None and pair.relations is not None:
            shapes = sum(1 << bit for bit, name in enumerate(SHAPES) if name in pair.shape)
            examples[-1].hint(shapes, pair.relations)
    return examples


def split(pairs: Sequence[Pair]) -> tuple[list[Pair], list[Pair]]:
    """Goes by each question's text, so a model and one trained on from it hold out the same."""
    share = min(_HELD_OUT_SHARE, _MOST_HELD_OUT / len(pairs))
    held = [zlib.crc32(pair.question.encode()) < share * 2**32 for pair in pairs]
    if all(held):
        return list(pairs), []
    return (
        [pair for pair, out in zip(pairs, held, strict=True) if not out],
        [pair for pair, out in zip(pairs, held, strict=True) if out],
    )


def without_topics(
    examples: Sequence[Example], chance: random.Random, times: int = 1
) -> list[Example]:
    """Unanswerable questions for free: some of these, asked as if the graph lacked their entity."""
    some = (example for example in examples if chance.random() < times * _WITHOUT_TOPIC_SHARE)
    return [copy for example in some if (copy := example.without_topic())]


def unreached(examples: Sequence[Example]) -> dict[str, int]:
    counts = Counter(example.reach for example in examples if example.answerable)
    return {cause: counts[reach] for reach, cause in enumerate(CAUSES) if counts[reach]}
