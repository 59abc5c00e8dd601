"""The methods of kbqa.v1.Kbqa, on serialized messages. gRPC and HTTP both call these."""

import asyncio
import logging
import os
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from grpc import StatusCode

from kbqa_server._proto import kbqa_pb2 as pb
from kbqa_server.engine import Engine
from kbqa_server.errors import KbqaError, UnavailableError
from kbqa_server.options import MAX_QUESTION_CHARACTERS, AskOptions
from kbqa_server.protocol import MAX_BATCH_QUESTIONS, MAX_LIMIT, RpcError
from kbqa_server.service.batcher import Batcher, error_result
from kbqa_server.service.engines import Engines, works
from kbqa_server.service.failures import Overloaded, log_fault
from kbqa_server.service.logs import log
from kbqa_server.service.settings import Settings

Reply = asyncio.Future[bytes]

_STREAM_WINDOW = 512  # The questions that one stream may have under way.
_MAX_WAITING_UPDATES = 8


class _Pool:
    """Threads with a bounded queue, for the calls that aren't batched."""

    def __init__(self, engines: Engines, threads: int, most: int) -> None:
        self._engines = engines
        self._executor = ThreadPoolExecutor(threads)
        self._room = most

    def submit(self, work: Callable[[Engine], bytes]) -> Reply:
        if self._room == 0:
            raise Overloaded
        self._room -= 1
        reply = asyncio.wrap_future(self._executor.submit(self._run, work))
        reply.add_done_callback(self._free)
        return reply

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)

    def _run(self, work: Callable[[Engine], bytes]) -> bytes:
        with self._engines.use() as engine:
            return work(engine)

    def _free(self, _: Reply) -> None:
        self._room += 1


class Api:
    """A method takes a request and the seconds left to its deadline. It may raise at once."""

    def __init__(
        self, settings: Settings, engines: Engines, on_broken: Callable[[], object]
    ) -> None:
        """`on_broken` is called, on any thread, when the engine fails whatever it is asked."""
        self._settings = settings
        self._on_broken = on_broken
        self._engines = engines
        with engines.use() as engine:
            offloaded = engine.info()["backend"] != "onnx"
        # A thread that waits for an accelerator leaves its core to another batch's search. The
        # accelerator takes a small batch in nearly the time of a large one, and one at a time, so
        # many small ones would only queue for it.
        self.batcher = Batcher(
            self._answer,
            threads=settings.threads_per_worker * (2 if offloaded else 1),
            batch_tokens=settings.batch_tokens or (2048 if offloaded else 512),
            max_queue=settings.max_queue,
            fill=48 if offloaded else 1,
        )
        self._lookups = _Pool(engines, settings.threads_per_worker, settings.max_queue)
        self._updates = _Pool(engines, 1, _MAX_WAITING_UPDATES)
        self._options_by_bytes = lru_cache(256)(self._parse_options)

    def ask(self, data: bytes, timeout: float | None) -> Reply:
        self.batcher.admit(timeout)
        return self._ask(pb.AskRequest.FromString(data))

    def ask_batch(self, data: bytes, timeout: float | None) -> Reply:
        self.batcher.admit(timeout)
        request = pb.AskBatchRequest.FromString(data)
        if len(request.questions) > MAX_BATCH_QUESTIONS:
            raise KbqaError(f"A batch can have at most {MAX_BATCH_QUESTIONS:,} questions.")
        return self.batcher.ask_many(list(request.questions), self._options(request.options))

    async def ask_stream(self, requests: AsyncIterator[bytes]) -> AsyncGenerator[bytes]:
        replies: asyncio.Queue[Reply | None] = asyncio.Queue()
        window = asyncio.Semaphore(_STREAM_WINDOW)
        reader = asyncio.create_task(self._read_stream(requests, replies, window))
        reader.add_done_callback(lambda _: replies.put_nowait(None))
        try:
            while reply := await replies.get():
                yield await reply
                window.release()
            await reader
        finally:
            left = [replies.get_nowait() for _ in range(replies.qsize())]
            for future in filter(None, [reader, *left]):
                if not future.cancel() and not future.cancelled():
                    future.exception()  # Seen, or asyncio would log it.

    def link(self, data: bytes, timeout: float | None) -> Reply:
        text = _checked(pb.LinkRequest.FromString(data).text)
        return self._lookups.submit(lambda engine: engine.link_encoded(text))

    def expand(self, data: bytes, timeout: float | None) -> Reply:
        request = pb.ExpandRequest.FromString(data)
        limit = request.limit if request.HasField("limit") else self._settings.defaults.limit
        _check_limit(limit)

        def work(engine: Engine) -> bytes:
            try:
                return engine.expand_encoded(request.id, limit)
            except KbqaError as error:
                raise RpcError(StatusCode.NOT_FOUND, str(error)) from error

        return self._lookups.submit(work)

    def info(self, data: bytes, timeout: float | None) -> Reply:
        settings = self._settings
        server = {
            "workers": settings.worker_count,
            "worker_pid": os.getpid(),
            "default_mode": settings.defaults.mode,
            "updates": "on" if settings.allow_updates else "off",
            "max_question_characters": MAX_QUESTION_CHARACTERS,
            "max_batch_questions": MAX_BATCH_QUESTIONS,
            "max_limit": MAX_LIMIT,
        }
        texts = {name: str(value) for name, value in server.items()}
        return self._lookups.submit(
            lambda engine: pb.InfoResponse(info=engine.info() | texts).SerializeToString()
        )

    def update(self, data: bytes, timeout: float | None) -> Reply:
        return self._updates.submit(lambda engine: _update(engine, data))

    def close(self) -> None:
        self.batcher.close()
        self._lookups.close()
        self._updates.close()

    def _ask(self, request: pb.AskRequest) -> Reply:
        return self.batcher.ask(_checked(request.question), self._options(request.options))

    async def _read_stream(
        self,
        requests: AsyncIterator[bytes],
        replies: asyncio.Queue[Reply | None],
        window: asyncio.Semaphore,
    ) -> None:
        last = None
        async for data in requests:
            await window.acquire()
            if self.batcher.full and last:
                await asyncio.wait([last])  # A stream slows down before it is refused.
            self.batcher.admit(None)
            request = pb.AskRequest.FromString(data)
            try:
                reply = last = self._ask(request)
            except KbqaError as error:
                reply = Reply()
                reply.set_result(error_result(request.question, str(error)))
            replies.put_nowait(reply)

    def _options(self, message: pb.Options) -> AskOptions:
        return self._options_by_bytes(message.SerializeToString())

    def _parse_options(self, data: bytes) -> AskOptions:
        given = {field.name: value for field, value in pb.Options.FromString(data).ListFields()}
        options = replace(self._settings.defaults, **given)
        _check_limit(options.limit)
        return options

    def _answer(
        self, questions: list[str], options: AskOptions, cancelled: Callable[[], bool]
    ) -> list[bytes]:
        if log.isEnabledFor(logging.DEBUG):
            for question in questions:
                log.debug("Question: %r", question[:MAX_QUESTION_CHARACTERS])
        with self._engines.use() as engine:
            try:
                return engine.answer_batch(questions, options, cancelled)
            except CancelledError, KbqaError:
                raise
            except Exception as error:
                if works(engine, options):
                    raise
                # A GPU fault, for one, lasts as long as the process does.
                log_fault(error)
                self._on_broken()
                raise UnavailableError("This worker has failed, and is being replaced.") from error


def _checked(text: str) -> str:
    if len(text) > MAX_QUESTION_CHARACTERS:
        raise KbqaError(f"A question can have at most {MAX_QUESTION_CHARACTERS} characters.")
    return text


def _check_limit(limit: int) -> None:
    if limit > MAX_LIMIT:
        raise KbqaError(f"The limit can be at most {MAX_LIMIT:,}: use the offset to get more.")


def _update(engine: Engine, data: bytes) -> bytes:
    request = pb.UpdateRequest.FromString(data)
    with tempfile.TemporaryDirectory(prefix="kbqa-update-") as folder:
        add, remove = _save(request.add, folder), _save(request.remove, folder)

        def renamed(message: str) -> str:
            """The caller knows each file by its own name."""
            for path in add + remove:
                message = message.replace(str(path), path.name)
            return message

        try:
            updated = engine.update(add=add, remove=remove)
        except KbqaError as error:
            raise KbqaError(renamed(str(error))) from error
    log.info("Applied an update of %d files.", len(add) + len(remove))
    return pb.UpdateResponse(notes=map(renamed, updated.notes)).SerializeToString()


def _save(files: Iterable[pb.UpdateRequest.File], folder: str) -> list[Path]:
    paths = []
    for file in files:
        name = file.name
        if name in ("", ".", "..") or "/" in name or "\0" in name or len(name.encode()) > 255:
            raise KbqaError(f"{name[:300]!r} is not the name of a file.")
        paths.append(Path(tempfile.mkdtemp(dir=folder), name))
        paths[-1].write_bytes(file.content)
    return paths
