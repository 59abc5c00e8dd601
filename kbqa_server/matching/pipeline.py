"""The order of the stages in each mode."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter

from kbqa_server._core.search import Batch, FastHeads
from kbqa_server.model import Model
from kbqa_server.options import Mode
from kbqa_server.runtime import Runtime

# The pair matcher reads this many answers, and only those within this of the best in log odds.
PAIR_TOP = 4
PAIR_MARGIN = 4.0


@dataclass
class Stages:
    """Times the stages that run on a whole batch, and stops between them if nobody is waiting."""

    cancelled: Callable[[], bool] | None = None
    milliseconds: dict[str, float] = field(default_factory=dict)

    def check(self) -> None:
        if self.cancelled and self.cancelled():
            raise CancelledError

    @contextmanager
    def run(self, name: str) -> Iterator[None]:
        self.check()
        start = perf_counter()
        yield
        self.milliseconds[name] = (perf_counter() - start) * 1000
        self.check()


@dataclass(frozen=True)
class Pipeline:
    runtime: Runtime
    fast: FastHeads
    model: Model

    def rank(self, batch: Batch, mode: Mode, stages: Stages) -> None:
        """Leaves each question of a linked batch with its scored candidates."""
        if mode == "fast":
            stages.check()
            batch.set_fast_heads(self.fast)
            batch.search(mode)
            return
        with stages.run("encoder"):
            heads = self.runtime.run("question", batch.token_inputs())
            batch.set_heads(
                heads["vectors"], heads["weights"], heads["tokens"], self.model.emphasis
            )
        batch.search(mode)
        with stages.run("gnn"):
            if rows := batch.rows():
                inputs = rows.graph_inputs() | {"nodes": heads["nodes"][rows.questions()]}
                rows.add_scores(self.runtime.run("graph", inputs)["scores"])
        if mode == "thorough":
            with stages.run("pair"):
                if rows := batch.close_rows(PAIR_TOP, PAIR_MARGIN):
                    scores = self.runtime.run("pair", rows.pair_inputs())["scores"]
                    rows.reorder(self.model.pair_weight * scores)
