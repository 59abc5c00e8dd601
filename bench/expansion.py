"""Every chain of up to two steps from a question's entity: ours, and three graph databases'."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from bench.peers.stores import Chains, EdgeLists, Ladybug, Oxigraph, Peer, Virtuoso
from bench.report import Rows
from bench.timing import seconds
from bench.workload import Workload
from kbqa_server._core.search import expand_many
from kbqa_server._core.store import Graph


def our_chains(graph: Graph, node: int) -> Chains:
    return {tuple(edges): ends for edges, ends in expand_many(graph, [graph.id(node)])[0]}


def open_peers(lists: EdgeLists, scratch: Path) -> Iterator[tuple[str, Peer]]:
    """One at a time, since each takes a gigabyte or so."""
    yield "Oxigraph, in memory", Oxigraph(lists)
    yield "Oxigraph, on disk", Oxigraph(lists, scratch / "oxigraph")
    yield "Ladybug", Ladybug(lists, scratch / "ladybug")
    if Virtuoso.is_installed():
        with Virtuoso.running(lists, scratch / "virtuoso") as virtuoso:
            yield "Virtuoso", virtuoso


def measure(workload: Workload, count: int) -> Rows:
    graph = workload.graph
    with workload.engine() as engine:
        questions = [pair.question for pair in workload.sample(count)]
        results = engine.ask_many(questions, min_confidence=0)
    topics = [topic for result in results for topic in workload.topics(result)[:1]]
    rows: Rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, peer in open_peers(EdgeLists(graph), Path(scratch)):
            # The check is each side's first pass, and warms its caches.
            same = sum(peer.expand(topic) == our_chains(graph, topic) for topic in topics)
            times = []
            for topic in topics:
                ours = seconds(partial(our_chains, graph, topic), time.thread_time)
                times.append((ours, seconds(partial(peer.expand, topic), peer.cpu_seconds)))
            (our_median, median), (our_p99, p99) = np.percentile(times, (50, 99), axis=0)
            rows.append(
                {
                    "peer": name,
                    "suite": workload.name,
                    "same chains": f"{same} of {len(topics)}",
                    "speed-up at the median": median / our_median,
                    "speed-up at p99": p99 / our_p99,
                }
            )
    return rows
