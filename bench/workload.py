"""A suite's index and a seeded sample of its questions."""

import json
import random
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from kbqa_server._core.store import Graph, Range, Store
from kbqa_server.engine import Engine
from kbqa_server.pairs import Pair, read_lines, read_pairs
from kbqa_server.result import Result


@dataclass
class Workload:
    folder: Path
    index: Path
    split: str
    model: Path | None

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def graph(self) -> Graph:
        return Store(self.index).snapshot()

    def cvt_edges(self) -> int:
        return sum(item.count for item in self.graph.items if item.edges[0].range == Range.CVT)

    @property
    def questions_file(self) -> Path:
        return self.folder / f"{self.split}.jsonl"

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        return [json.loads(line) for _, line in read_lines(self.questions_file)]

    def kinds(self) -> set[str]:
        return {row.get("kind", "any") for row in self.rows}

    def sample(self, count: int, kinds: str = "") -> list[Pair]:
        """`kinds` is a pattern for the rows' `kind`. A row that has none always qualifies."""
        pairs = [
            pair
            for pair, row in zip(read_pairs(self.questions_file), self.rows, strict=True)
            if "kind" not in row or re.search(kinds, row["kind"])
        ]
        random.Random(0).shuffle(pairs)
        return pairs[:count]

    def engine(self, threads: int = 1) -> Engine:
        return Engine.open(self.index, model=self.model, backend="onnx", threads=threads)

    def topics(self, result: Result) -> list[int]:
        nodes = (self.graph.find(mention.id) for mention in result.mentions)
        return list(dict.fromkeys(node for node in nodes if node is not None))
