"""The benchmarks that make tables: their samples, their targets and their pages."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bench import expansion, interfaces, link_recall, mentions, pipeline, rankers
from bench.report import Rows, Target
from bench.workload import Workload


@dataclass(frozen=True)
class Part:
    measure: Callable[[list[Workload], int, Namespace], Rows]
    count: int  # The sample's size at --scale 1.
    sample: str
    targets: Sequence[Target] = ()
    plotted: str = ""  # What the names of the plotted columns have in common.
    page: str = "benchmarks.md"


PARTS = {
    "yardstick": Part(
        lambda suites, count, _: [pipeline.against_yardstick(it, count) for it in suites],
        384,
        "{count} `{split}` questions a suite, {model}",
        [
            Target("balanced / yardstick", 0.6),
            Target("fast / yardstick", 6),
            Target("fast F1 / balanced F1", 0.85),
            Target("balanced, 2 threads / 1", 1.8),
            Target("fast, 2 threads / 1", 1.8),
        ],
        "/ yardstick",
    ),
    "ttqa": Part(
        lambda suites, count, _: rankers.against_ttqa(suites, count),
        40,
        "{count} `{split}` questions a suite, {model}",
        [
            Target("speed-up over tuned", 20, rows="^mean$", where="in the mean"),
            Target("F1 lead", -0.01, rows="^mean$", where="in the mean"),
        ],
        "speed-up",
    ),
    "expansion": Part(
        lambda suites, count, _: expansion.measure(max(suites, key=Workload.cvt_edges), count),
        30,
        "{count} `{split}` questions",
        [
            Target("speed-up at the median", 10),
            Target("speed-up at p99", 10),
            Target("speed-up at the median", 50, rows="Oxigraph", where="over Oxigraph"),
        ],
        "speed-up",
    ),
    "interfaces": Part(
        lambda suites, count, arguments: interfaces.by_interface(
            min(suites, key=lambda suite: suite.graph.node_count), count, arguments.library
        ),
        100,
        "{count} questions a graph, the general model",
    ),
    "kinds": Part(
        lambda suites, count, _: interfaces.by_kind(suites, count),
        40,
        "Up to {count} `{split}` questions of each kind from each suite, {model}",
    ),
    "mentions": Part(
        lambda _, count, __: [mentions.compare(it, count) for it in mentions.TEMPLATES],
        1_000_000,
        "{count:,} names",
        [Target("speed", 1), Target("resident memory", 0.1, is_most=True)],
        page="names.md",
    ),
    "link-recall": Part(
        lambda suites, count, _: [row for it in suites if (row := link_recall.measure(it, count))],
        20_000,
        "Up to {count:,} `{split}` questions a suite",
        page="names.md",
    ),
}
