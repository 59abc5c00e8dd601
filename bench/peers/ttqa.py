"""TTQA's method from library parts: SPARQL finds every chain, and a BERT pair model reads each.

It is given its topic entities free, and has no parser or graph matcher, so it is timed at less
than the published system's cost.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from bench.peers.stores import EdgeLists, Oxigraph, Shape, sparql_expansion, sparql_pattern
from kbqa_server._core.link import fold, normalize
from kbqa_server._core.store import Graph
from kbqa_server.engine import Engine
from kbqa_server.runtime.sentences import open_tokenizer

BATCH = 32
MOST_TOKENS = 64  # As in the paper.


@dataclass(frozen=True)
class Candidate:
    topic: int
    shape: Shape
    edges: tuple[int, ...]
    example: int = field(compare=False)  # One of its ends.


class Ttqa:
    """The tuned form. Its pair model is the one of `thorough` mode: our encoder, int8, batched."""

    def __init__(self, engine: Engine, graph: Graph) -> None:
        self._runtime = engine.pipeline.runtime
        self._graph = graph
        self.names = [item.names[0] if item.names else "" for item in graph.items]
        self._store = Oxigraph(EdgeLists(graph))
        self._tokenizer = open_tokenizer(engine.model.encoder)

    def retrieve(self, topics: Sequence[int], summary: str = "SAMPLE(?end)") -> list[Candidate]:
        lists = self._store.lists
        return [
            Candidate(topic, shape, tuple(edges), example)
            for topic in topics
            for shape in lists.shapes
            for *edges, example in self._store.select(sparql_expansion(topic, shape, summary))
            if lists.is_chain(shape, tuple(edges))
        ]

    def reaching(self, topics: Sequence[int], answers: Sequence[str]) -> set[Candidate]:
        """The candidates that end on any of the answers, which spares grading all the others."""
        graph = self._graph
        nodes = {node for it in answers for node in (graph.find(it), *graph.find_named(it))}
        listed = ", ".join(f"<n:{node}>" for node in nodes - {None})
        flagged = self.retrieve(topics, f"MAX(IF(?end IN ({listed}), 1, 0))")
        return {candidate for candidate in flagged if candidate.example}

    def pairs(self, question: str, candidates: Sequence[Candidate]) -> list[list[int]]:
        """In the form that the pair model was trained on: the question, the path, one answer."""
        language = normalize(question).language
        texts = []
        for candidate in candidates:
            steps = (f" {'><'[edge % 2]} {self.names[edge // 2]}" for edge in candidate.edges)
            texts.append(self._graph.label(candidate.topic, language) + "".join(steps))
            texts.append(self._graph.label(candidate.example, language))
        start, *rest = self._tokenizer.encode_batch([fold(it) for it in (question, *texts)])
        return [
            (start.ids + path.ids[1:] + answer.ids[1:-1][:6])[: MOST_TOKENS - 1] + start.ids[-1:]
            for path, answer in zip(rest[::2], rest[1::2], strict=True)
        ]

    def scores(self, pairs: Sequence[list[int]]) -> NDArray[np.float64]:
        order = sorted(range(len(pairs)), key=lambda at: len(pairs[at]))
        scores = np.empty(len(pairs))
        for start in range(0, len(order), BATCH):
            rows = order[start : start + BATCH]
            ids = np.zeros((len(rows), len(pairs[rows[-1]])), np.int32)
            mask = np.zeros_like(ids)
            for row, at in enumerate(rows):
                ids[row, : len(pairs[at])], mask[row, : len(pairs[at])] = pairs[at], 1
            scores[rows] = self._runtime.run("pair", {"ids": ids, "mask": mask})["scores"]
        return scores

    def execute(self, candidate: Candidate) -> list[int]:
        edges = [f"<e:{edge}>" for edge in candidate.edges]
        pattern = sparql_pattern(candidate.topic, candidate.shape, edges)
        return [end for (end,) in self._store.select(f"SELECT DISTINCT ?end {{ {pattern} }}")]


def published_seconds_per_token(length: int) -> float:
    """BERT-base in PyTorch fp32 on one thread. Random weights cost what trained ones do."""
    import torch

    torch.set_num_threads(1)
    layer = torch.nn.TransformerEncoderLayer(768, 12, 3072, activation="gelu", batch_first=True)
    model = torch.nn.Sequential(
        torch.nn.Embedding(30_522, 768), torch.nn.TransformerEncoder(layer, 12)
    ).eval()
    ids = torch.randint(1000, 20_000, (16, length))
    with torch.inference_mode():
        model(ids[:2])
        start = time.process_time()
        model(ids)
    return (time.process_time() - start) / ids.numel()
