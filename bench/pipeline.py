"""The whole pipeline beside the bare encoder, on one thread and on two."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from statistics import fmean

from bench.peers.yardstick import Yardstick
from bench.report import Row
from bench.timing import best_seconds, seconds
from bench.workload import Workload
from kbqa_server.engine import Engine
from kbqa_server.evaluation import f1_score
from kbqa_server.options import Mode
from kbqa_server.pairs import Pair

ROUNDS = 3
# A rival goes through the sample several times in one call, until it has taken this long for each
# of the sample's questions. In a short call, one thread idles while the other ends the last batch.
LEAST_SECONDS = 0.004
ALL_ANSWERS = 100_000
MODES: tuple[Mode, ...] = ("balanced", "fast")
_yardstick = cache(Yardstick)


def mean_f1(engine: Engine, pairs: Sequence[Pair], mode: Mode) -> float:
    questions = [pair.question for pair in pairs]
    results = engine.ask_many(questions, mode=mode, min_confidence=0, limit=ALL_ANSWERS)
    return fmean(
        f1_score([answer.label for answer in result.answers], pair.answers)
        for result, pair in zip(results, pairs, strict=True)
    )


def against_yardstick(workload: Workload, count: int) -> Row:
    questions = [pair.question for pair in workload.sample(count)]
    pairs = workload.sample(count, "hop|intersection")
    with workload.engine(1) as one, workload.engine(2) as two:
        yardstick = _yardstick(one.model.encoder)
        trials = {
            size: partial(yardstick.run, yardstick.batches(questions[:128], size))
            for size in (4, 8, 16, 32)
        }
        trial_seconds = best_seconds(trials, 2)
        feeds = yardstick.batches(questions, min(trials, key=trial_seconds.__getitem__))
        f1 = {mode: mean_f1(two, pairs, mode) for mode in MODES}

        def work(name: Mode | str, engine: Engine, passes: int) -> Callable[[], object]:
            if name == "yardstick":
                return partial(yardstick.run, feeds * passes, engine.threads)
            return partial(engine.ask_many, questions * passes, mode=name, min_confidence=0)

        one.ask(questions[0])
        names = (*MODES, "yardstick")
        passes = {it: math.ceil(LEAST_SECONDS * count / seconds(work(it, one, 1))) for it in names}
        rivals = {(it, e.threads): work(it, e, passes[it]) for it in names for e in (one, two)}
        spent = {key: taken / passes[key[0]] for key, taken in best_seconds(rivals, ROUNDS).items()}
    row: Row = {"suite": workload.name}
    row |= {f"{mode} / yardstick": spent["yardstick", 1] / spent[mode, 1] for mode in MODES}
    row["fast F1 / balanced F1"] = f1["fast"] / f1["balanced"] if f1["balanced"] else math.nan
    return row | {f"{name}, 2 threads / 1": spent[name, 1] / spent[name, 2] for name in names}
