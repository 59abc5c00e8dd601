from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbqa_server._core.store import Graph

SLOTS: int
ITEM_SLOTS: int
SHAPE_SLOT: int
VARIANTS: int
VECTOR_WIDTH: int
CHANNELS: int
FEATURES: int
PLACES: int
STEPS: int
DOUBTS: int
FLAG_VALUES: int
PART_WIDTH: int
WORD_FEATURES: int
SHAPES: list[str]

class Lexicon:
    def __init__(self, folder: str) -> None: ...
    @property
    def width(self) -> int: ...
    def tokenize(self, text: str) -> list[int]: ...

class FastHeads:
    def __init__(self, file: str) -> None: ...
    def project(self, sentences: NDArray[Any]) -> NDArray[np.float32]: ...

class Domain:
    def __init__(
        self,
        graph: Graph,
        lexicon: Lexicon,
        vectors: NDArray[Any],
        entities: Sequence[tuple[str, str]] = ...,
        relations: Sequence[tuple[str, str]] = ...,
    ) -> None: ...
    def link(self, text: bytes) -> bytes: ...
    def expand(self, entity: bytes, limit: int) -> bytes: ...

class Rows:
    """Some of a batch's candidates, grouped by question."""

    def __len__(self) -> int: ...
    def questions(self) -> NDArray[np.int64]: ...
    def graph_inputs(self) -> dict[str, NDArray[Any]]: ...
    def pair_inputs(self) -> dict[str, NDArray[Any]]: ...
    def add_scores(self, scores: NDArray[Any]) -> None: ...
    def reorder(self, scores: NDArray[Any]) -> None: ...

class Batch:
    def __init__(self, domain: Domain, questions: Sequence[str | bytes]) -> None: ...
    def token_inputs(self) -> dict[str, NDArray[Any]]: ...
    def set_heads(
        self,
        vectors: NDArray[Any],
        weights: NDArray[Any],
        tokens: NDArray[Any],
        emphasis: tuple[float, float] = ...,
    ) -> None: ...
    def set_fast_heads(self, heads: FastHeads) -> None: ...
    def search(self, mode: str = "balanced") -> None: ...
    def rows(self) -> Rows: ...
    def close_rows(self, top: int, margin: float) -> Rows: ...
    def results(
        self,
        calibration: Sequence[float],
        min_confidence: float,
        limit: int,
        offset: int,
        shared_ms: Mapping[str, float],
    ) -> list[bytes]: ...

def expand_many(
    graph: Graph, entities: Sequence[str], depth: int = 2
) -> list[list[tuple[list[int], int]]]:
    """For each entity id, every chain of up to `depth` steps that leads somewhere.

    A chain is its edges (twice the relation's position in the schema, plus 1 if walked backwards)
    and the number of distinct nodes at its end. A pass through a CVT node is two edges and one
    step, and never ends on the node that it left. Label and meta relations are not followed.
    """
