"""Scores answers against known ones, and finds the stage at which each miss was lost."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import fmean

from kbqa_server._core import train
from kbqa_server.engine import Engine
from kbqa_server.matching.pipeline import Stages
from kbqa_server.options import AskOptions, Mode
from kbqa_server.pairs import Pair
from kbqa_server.result import Result

_BATCH = 32
_FOUND = 0.8  # The F1 from which a query counts as the right one.
_PARTLY_REACHED = 2


@dataclass(frozen=True)
class Report:
    questions: int
    f1: float
    hits_at_1: float
    exact_match: float
    answered: int
    f1_when_answered: float
    # The share of answerable questions whose answer is still within reach after each stage.
    recall: dict[str, float]
    misses: dict[str, int]


def comparable(label: str) -> str:
    """Labels compare after NFKC and case folding, and numbers to six digits."""
    text = unicodedata.normalize("NFKC", label).casefold().strip()
    try:
        number = float(text)
    except ValueError:
        return text
    return f"{number:.6g}" if math.isfinite(number) and "_" not in text else text


def f1_score(found: Iterable[str], expected: Iterable[str]) -> float:
    ours, theirs = set(map(comparable, found)), set(map(comparable, expected))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours or theirs else 1.0


def evaluate(
    engine: Engine, pairs: Sequence[Pair], options: AskOptions, explain: bool = True
) -> Report:
    """Without `explain`, the misses are not searched again, and none is put down to a stage."""
    results = engine.ask_many([pair.question for pair in pairs], **vars(options))
    labels = [[answer.label for answer in result.answers] for result in results]
    scores = [f1_score(found, pair.answers) for found, pair in zip(labels, pairs, strict=True)]
    hits = [
        f1_score(found[:1], pair.answers) > 0 for found, pair in zip(labels, pairs, strict=True)
    ]
    answered = [score for score, it in zip(scores, results, strict=True) if it.status == "answered"]

    missed = [i for i, score in enumerate(scores) if explain and score < _FOUND]
    misses = Counter({stage: 0 for stage in ("linking", "search", "ranking", "threshold")})
    with ThreadPoolExecutor(engine.threads) as pool:
        for stages in pool.map(
            lambda some: _stages(engine, [(pairs[i], results[i]) for i in some], options.mode),
            [missed[start : start + _BATCH] for start in range(0, len(missed), _BATCH)],
        ):
            misses.update(stages)
    answerable = max(1, sum(bool(pair.answers) for pair in pairs))
    recall, left = {}, answerable
    for stage in ("linking", "search", "ranking"):
        left -= misses[stage]
        recall[stage] = left / answerable
    return Report(
        questions=len(pairs),
        f1=fmean(scores),
        hits_at_1=fmean(hits),
        exact_match=fmean(score == 1 for score in scores),
        answered=len(answered),
        f1_when_answered=fmean(answered or [0]),
        recall=recall,
        misses=dict(misses),
    )


def _stages(engine: Engine, misses: Sequence[tuple[Pair, Result]], mode: Mode) -> list[str]:
    """A miss is put down to linking if even a far wider search finds none of its answers."""
    examples = [train.Example(engine.domain(), pair.question, pair.answers) for pair, _ in misses]
    batch = train.read(examples, 1)
    engine.pipeline.rank(batch, mode, Stages())
    train.grade(batch, examples)
    first, _, possible = train.verdicts(batch)
    train.search_widely(batch, examples)
    stages = []
    for (pair, result), example, chosen, best in zip(
        misses, examples, first, possible, strict=True
    ):
        if not pair.answers or (chosen >= _FOUND and result.status == "unsure"):
            stages.append("threshold")
        elif best >= _FOUND:
            stages.append("ranking")
        else:
            stages.append("search" if example.reach >= _PARTLY_REACHED else "linking")
    return stages
