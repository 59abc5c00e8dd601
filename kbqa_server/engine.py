"""The question answerer, to embed in a program."""

import asyncio
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from kbqa_server._core.search import Batch, Domain, FastHeads
from kbqa_server.errors import KbqaError
from kbqa_server.matching.live_domain import LiveDomain
from kbqa_server.matching.pipeline import Pipeline, Stages
from kbqa_server.model import Model
from kbqa_server.options import AskOptions, Backend, Mode
from kbqa_server.result import Result
from kbqa_server.runtime import open_runtime

if TYPE_CHECKING:
    from kbqa_server.ingest.update import Updated

PathLike = str | os.PathLike[str]

# On a CPU a larger batch only spills out of the cache, while a GPU needs one to be kept busy.
_CPU_BATCH, _GPU_BATCH = 32, 128


class Ask(TypedDict, total=False):
    """The keywords of `ask`. AskOptions has their defaults."""

    mode: Mode
    min_confidence: float | None
    limit: int
    offset: int


class Engine:
    """Any number of threads and tasks may share one. A forked process must open its own."""

    def __init__(self, model: Model, domain: LiveDomain, pipeline: Pipeline, threads: int) -> None:
        self.model, self.pipeline, self.threads = model, pipeline, threads
        self._domain = domain
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="kbqa")
        self._process: int | None = os.getpid()

    @classmethod
    def open(
        cls,
        index: PathLike,
        *,
        model: PathLike | None = None,
        encoder: PathLike | None = None,
        backend: Backend = "auto",
        triton: str | None = None,
        threads: int | None = None,
        corrections: PathLike | None = None,
        hidden: Sequence[str] = (),
    ) -> Self:
        """`hidden` lists relations, by id or by name, that no call may use or show."""
        if threads is not None and threads < 1:
            raise KbqaError("There must be at least one thread.")
        if isinstance(hidden, str):
            raise TypeError("hidden takes a list of relations.")
        opened = Model.open(model, encoder)
        fast = FastHeads(str(opened.fast_heads))
        file = Path(corrections).absolute() if corrections else None
        domain = LiveDomain(Path(index).absolute(), opened, fast, file, hidden)
        runtime = open_runtime(backend, opened.networks, opened.weights, opened.encoder, triton)
        pipeline = Pipeline(runtime, fast, opened)
        return cls(opened, domain, pipeline, threads or len(os.sched_getaffinity(0)))

    def ask(self, question: str, **options: Unpack[Ask]) -> Result:
        return Result.from_bytes(self.answer_batch([question], AskOptions(**options))[0])

    def ask_many(self, questions: Iterable[str], **options: Unpack[Ask]) -> list[Result]:
        """The results in order. A bad question gets the status `error`, and the rest go on."""
        answer = partial(self.answer_batch, options=AskOptions(**options))
        batches = self._pool.map(answer, self._split(questions))
        return [Result.from_bytes(encoded) for batch in batches for encoded in batch]

    async def ask_async(self, question: str, **options: Unpack[Ask]) -> Result:
        return (await self.ask_many_async([question], **options))[0]

    async def ask_many_async(
        self, questions: Iterable[str], **options: Unpack[Ask]
    ) -> list[Result]:
        """Cancelling it, as a timeout does, drops the batches that have not started."""
        answer = partial(self.answer_batch, options=AskOptions(**options))
        start = partial(asyncio.get_running_loop().run_in_executor, self._pool, answer)
        batches = await asyncio.gather(*map(start, self._split(questions)))
        return [Result.from_bytes(encoded) for batch in batches for encoded in batch]

    def answer_batch(
        self,
        questions: Sequence[str],
        options: AskOptions,
        cancelled: Callable[[], bool] | None = None,
    ) -> list[bytes]:
        """Serialized results, from one batch on the calling thread."""
        if not questions:
            return []
        stages = Stages(cancelled)
        batch = Batch(self.domain(), [_utf8(question) for question in questions])
        self.pipeline.rank(batch, options.mode, stages)
        threshold = options.min_confidence
        return batch.results(
            self.model.calibration[options.mode],
            self.model.min_confidence if threshold is None else threshold,
            options.limit,
            options.offset,
            stages.milliseconds,
        )

    def link_encoded(self, text: str) -> bytes:
        return self.domain().link(_utf8(text))

    def expand_encoded(self, entity: str, limit: int) -> bytes:
        return self.domain().expand(_utf8(entity), limit)

    def update(
        self, add: Sequence[PathLike] = (), remove: Sequence[PathLike] = (), **options: Any
    ) -> Updated:
        """Removes and adds the triples of some files, at once and durably, for every process."""
        from kbqa_server.ingest import update_index

        self._check_open()
        return update_index(self._domain.store, add=add, remove=remove, **options)

    def domain(self) -> Domain:
        """The graph as it is now, with its words."""
        self._check_open()
        return self._domain.current()

    def info(self) -> dict[str, str]:
        return {
            "index": self._domain.index.name,
            "nodes": str(self._domain.store.snapshot().node_count),
            "model": self.model.folder.name,
            "encoder": self.model.encoder.name,
            "backend": self.pipeline.runtime.name,
            "min_confidence": str(self.model.min_confidence),
        }

    def ready(self) -> bool:
        return self._process == os.getpid() and self.pipeline.runtime.ready()

    def close(self) -> None:
        if self._process == os.getpid():
            self._pool.shutdown()
            self._process = None
            self.pipeline.runtime.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._process is None:
            raise KbqaError("The engine is closed.")
        if self._process != os.getpid():
            raise KbqaError("An engine's threads don't survive a fork: open one in each process.")

    def _split(self, questions: Iterable[str]) -> list[list[str]]:
        self._check_open()
        if isinstance(questions, str):
            raise TypeError("ask_many takes a list of questions: use ask for one.")
        every = list(questions)
        most = _CPU_BATCH if self.pipeline.runtime.name == "onnx" else _GPU_BATCH
        size = max(1, min(most, -(-len(every) // self.threads)))
        return [every[start : start + size] for start in range(0, len(every), size)]


def _utf8(text: str) -> bytes:
    """A lone surrogate becomes "?", which keeps the offsets right."""
    return str.encode(text, errors="replace")
