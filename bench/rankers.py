"""The whole pipeline beside TTQA's method, on the questions that the method covers."""

import time
from collections.abc import Iterable
from functools import cache, partial
from statistics import fmean, geometric_mean

import numpy as np

from bench.peers.reranker import cross_validated_choices, describe
from bench.peers.ttqa import Ttqa, published_seconds_per_token
from bench.pipeline import mean_f1
from bench.report import Row, Rows
from bench.timing import seconds
from bench.workload import Workload
from kbqa_server._core.link import normalize
from kbqa_server._core.store import Graph
from kbqa_server.evaluation import f1_score
from kbqa_server.pairs import Pair

_published_cost = cache(published_seconds_per_token)


def against_ttqa(workloads: list[Workload], count: int) -> Rows:
    rows = [_compare(workload, count) for workload in workloads]
    means: Row = {"suite": "mean"}
    for column in list(rows[0])[1:]:
        mean = geometric_mean if column.startswith("speed-up") else fmean
        means[column] = mean([float(row[column]) for row in rows])
    return [*rows, means]


def _f1(graph: Graph, pair: Pair, nodes: Iterable[int]) -> float:
    language = normalize(pair.question).language
    return f1_score((graph.label(node, language) for node in nodes), pair.answers)


def _compare(workload: Workload, count: int) -> Row:
    pairs, graph = workload.sample(count, "^[12]hop"), workload.graph
    questions = [pair.question for pair in pairs]
    with workload.engine() as engine:
        ttqa = Ttqa(engine, graph)
        ask = partial(engine.ask_many, questions, min_confidence=0)
        topics = [workload.topics(result) for result in ask()]
        ttqa.scores(ttqa.pairs(questions[0], ttqa.retrieve(next(filter(None, topics))[:1])[:1]))
        before = seconds(ask, time.process_time)
        in_store = in_model = 0.0
        lengths, found, scores, grades = [], [], [], []
        for pair, entities in zip(pairs, topics, strict=True):
            start = time.process_time()
            found.append(candidates := ttqa.retrieve(entities))
            retrieved = time.process_time()
            tokens = ttqa.pairs(pair.question, candidates)
            scores.append(ttqa.scores(tokens))
            ranked = time.process_time()
            if candidates:
                ttqa.execute(candidates[scores[-1].argmax()])
            in_store += retrieved - start + time.process_time() - ranked
            in_model += ranked - retrieved
            lengths += map(len, tokens)
            useful = ttqa.reaching(entities, pair.answers)
            f1 = [_f1(graph, pair, ttqa.execute(it)) if it in useful else 0 for it in candidates]
            grades.append(np.array(f1, float))
        ours = fmean([before, seconds(ask, time.process_time)])
        our_f1 = mean_f1(engine, pairs, "balanced")
        features = describe(questions, found, scores, ttqa.names, engine.model.encoder)
    choices = cross_validated_choices(features, grades)
    chosen = zip(grades, choices, strict=True)
    their_f1 = fmean(0 if choice is None else f1[choice] for f1, choice in chosen)
    published = in_store + sum(lengths) * _published_cost(round(fmean(lengths) / 8) * 8)
    return {
        "suite": workload.name,
        "candidates a question": len(lengths) / len(pairs),
        "speed-up over tuned": (in_store + in_model) / ours,
        "speed-up over published": published / ours,
        "balanced F1": our_f1,
        "tuned F1": their_f1,
        "F1 lead": our_f1 - their_f1,
        "its best possible F1": fmean(f1.max(initial=0) for f1 in grades),
    }
