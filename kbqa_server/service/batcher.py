"""Gathers the questions of all callers into batches, and runs them on a few threads.

There is no timer. A thread that comes free takes what is waiting, up to a token budget, so a lone
question starts at once and batches grow with the load.
"""

import asyncio
import itertools
import struct
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import NamedTuple

from grpc import StatusCode

from kbqa_server._proto import kbqa_pb2, result_pb2
from kbqa_server.errors import KbqaError
from kbqa_server.options import AskOptions
from kbqa_server.protocol import MAX_REPLY_BYTES, RpcError
from kbqa_server.service import metrics
from kbqa_server.service.failures import Overloaded, as_status, log_fault

# As `Engine.answer_batch`.
Answerer = Callable[[list[str], AskOptions, Callable[[], bool]], list[bytes]]

# Concatenated messages are merged, so this and a double add one timing to a serialized result.
_QUEUE_TIMING = result_pb2.Result(timings_ms={"queue": 1}).SerializeToString()[:-8]
_TYPICAL_TOKENS = 16
_MAX_QUEUED_CHARACTERS = 64_000_000
_SAMPLE_SECONDS = 0.01  # Stage metrics come from one result this often. The rest go unparsed.
_SAMPLE_DELAY_SECONDS = 0.002


def error_result(question: str, message: str) -> bytes:
    return result_pb2.Result(question=question, status="error", message=message).SerializeToString()


def _tokens(question: str) -> int:
    """An estimate. A token is about four bytes in English and in Chinese."""
    return len(question.encode()) // 4 + 4


class _Job:
    """One call's questions."""

    __slots__ = ("arrived", "bytes", "lone", "missing", "questions", "reply", "results", "taken")

    def __init__(self, questions: Sequence[str], lone: bool, reply: asyncio.Future[bytes]) -> None:
        self.questions = questions
        self.lone = lone
        self.reply = reply
        self.arrived = time.monotonic()
        self.taken = 0
        self.missing = len(questions)
        self.bytes = 0
        self.results = [b""] * len(questions)


class _Share(NamedTuple):
    """The questions of one job that are in one batch."""

    job: _Job
    start: int
    stop: int


class Batcher:
    """Used from the event loop. Cancelling a reply stops its work."""

    def __init__(
        self, answer: Answerer, threads: int, batch_tokens: int, max_queue: int, fill: int = 1
    ) -> None:
        """While two batches run, a further one starts only when `fill` questions wait for it."""
        self._answer = answer
        self._fill = fill
        self._batch_tokens = batch_tokens
        self._max_queue = max_queue
        self._loop = asyncio.get_running_loop()
        self._changed = threading.Condition(threading.Lock())
        # Only questions with equal options share a batch. The first queue has the next turn.
        self._queues: dict[AskOptions, deque[_Job]] = {}
        self._jobs = 0
        self._questions = 0
        self._characters = 0
        self._running: list[int] = []  # The serial numbers of the batches under way.
        self._serials = itertools.count(1)
        self._closed = False
        self._seconds_per_question = 0.0
        self._last_sample = 0.0
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(threads)]
        for thread in self._threads:
            thread.start()

    @property
    def full(self) -> bool:
        return self._questions >= self._max_queue

    @property
    def oldest_batch(self) -> int:
        """Its serial number, or 0 if none is running."""
        with self._changed:
            return min(self._running, default=0)

    def admit(self, timeout: float | None) -> None:
        """Raises if a call should be refused. It's cheap, so call it before parsing the request."""
        seconds_each = self._seconds_per_question / len(self._threads)
        if self.full:
            raise Overloaded(backlog_seconds=self._questions * seconds_each)
        if timeout is not None:
            # Work that ends just after its deadline is wasted, and under overload all of it would.
            ahead = min(self._questions, self._jobs * self._batch_tokens / _TYPICAL_TOKENS)
            if (wait := ahead * seconds_each) > timeout / 2:
                raise Overloaded("this call would miss its deadline", wait)

    def ask(self, question: str, options: AskOptions) -> asyncio.Future[bytes]:
        """Gives a serialized `Result`."""
        return self._enqueue(_Job((question,), True, self._loop.create_future()), options)

    def ask_many(self, questions: Sequence[str], options: AskOptions) -> asyncio.Future[bytes]:
        """Gives a serialized `AskBatchResponse`."""
        reply: asyncio.Future[bytes] = self._loop.create_future()
        if not questions:
            reply.set_result(b"")
            return reply
        # A batch may have questions of any length, so their number doesn't bound the memory.
        characters = sum(map(len, questions))
        if self._characters + characters > _MAX_QUEUED_CHARACTERS:
            raise Overloaded
        self._characters += characters
        reply.add_done_callback(lambda _: self._release(characters))
        return self._enqueue(_Job(questions, False, reply), options)

    def close(self) -> None:
        """Waits for the running batches, and drops the rest."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _release(self, characters: int) -> None:
        self._characters -= characters

    def _enqueue(self, job: _Job, options: AskOptions) -> asyncio.Future[bytes]:
        with self._changed:
            self._queues.setdefault(options, deque()).append(job)
            self._jobs += 1
            self._questions += len(job.questions)
            if self._can_start():
                self._changed.notify()
        return job.reply

    def _can_start(self) -> bool:
        return self._questions >= (1 if len(self._running) < 2 else self._fill)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._can_start() or self._closed)
                if self._closed:
                    return
                self._running.append(serial := next(self._serials))
                options, shares = self._take()
                if self._can_start():
                    self._changed.notify()
                metrics.queued.set(self._questions)
            if shares:
                self._run(options, shares)
            with self._changed:
                self._running.remove(serial)

    def _take(self) -> tuple[AskOptions, list[_Share]]:
        options = next(iter(self._queues))
        queue = self._queues.pop(options)
        tokens = self._batch_tokens
        idle = len(self._threads) - len(self._running)
        room = max(self._fill, -(-self._questions // (idle + 1)))  # Leaves idle threads their part.
        shares = []
        while queue and tokens > 0 and room > 0:
            job = queue.popleft()
            start, end = job.taken, len(job.questions)
            if job.reply.done():
                job.taken = end
            else:
                while job.taken < end and tokens > 0 and room > 0:
                    tokens -= _tokens(job.questions[job.taken])
                    room -= 1
                    job.taken += 1
                shares.append(_Share(job, start, job.taken))
            self._questions -= job.taken - start
            if job.taken < end:
                queue.append(job)  # To the back, so that a large call doesn't hold up small ones.
            else:
                self._jobs -= 1
        if queue:
            self._queues[options] = queue
        return options, shares

    def _run(self, options: AskOptions, shares: list[_Share]) -> None:
        questions = [q for job, start, stop in shares for q in job.questions[start:stop]]
        started = time.monotonic()
        try:
            results = self._answer_apart(
                questions, options, lambda: all(share.job.reply.done() for share in shares)
            )
        except CancelledError:
            return
        except Exception as error:
            status = as_status(error, otherwise=StatusCode.FAILED_PRECONDITION)
            self._loop.call_soon_threadsafe(self._fail, shares, status)
            return
        self._loop.call_soon_threadsafe(self._deliver, shares, results, started)
        # Large batches say most about a queue's speed, and one slow question says little.
        weight = min(len(questions) / 256, 0.25)
        seconds = (time.monotonic() - started) / len(questions)
        self._seconds_per_question += weight * (seconds - self._seconds_per_question)
        metrics.record_batch(options.mode, len(questions))

    def _answer_apart(
        self, questions: list[str], options: AskOptions, cancelled: Callable[[], bool]
    ) -> list[bytes]:
        """A question that trips a fault in the engine must not take its batch mates with it."""
        try:
            return self._answer(questions, options, cancelled)
        except CancelledError, KbqaError:
            raise
        except Exception as error:
            if len(questions) == 1:
                log_fault(error)
                return [error_result(questions[0], "The server failed on this question.")]
        middle = len(questions) // 2
        halves = questions[:middle], questions[middle:]
        return [r for half in halves for r in self._answer_apart(half, options, cancelled)]

    def _deliver(self, shares: list[_Share], results: list[bytes], started: float) -> None:
        if started - self._last_sample > _SAMPLE_SECONDS:
            self._last_sample = started
            # Later, so that a lone caller's reply doesn't wait for it.
            sample = _timed(results[0], shares[0].job, started)
            self._loop.call_later(_SAMPLE_DELAY_SECONDS, metrics.record_sample, sample)
        position = 0
        for job, start, stop in shares:
            own = results[position : position + stop - start]
            position += stop - start
            if job.reply.done():
                continue
            job.bytes += sum(map(len, own))
            if job.bytes > MAX_REPLY_BYTES:
                message = f"The reply would pass {MAX_REPLY_BYTES >> 20} MiB: lower the limit."
                job.reply.set_exception(RpcError(StatusCode.OUT_OF_RANGE, message))
            elif job.lone:
                job.reply.set_result(_timed(own[0], job, started))
            else:
                job.results[start:stop] = [_timed(result, job, started) for result in own]
                job.missing -= len(own)
                if not job.missing:
                    batch = kbqa_pb2.EncodedResults(results=job.results)
                    job.reply.set_result(batch.SerializeToString())

    def _fail(self, shares: list[_Share], error: RpcError) -> None:
        for share in shares:
            if not share.job.reply.done():
                share.job.reply.set_exception(RpcError(error.code, error.message))


def _timed(result: bytes, job: _Job, started: float) -> bytes:
    return result + _QUEUE_TIMING + struct.pack("<d", (started - job.arrived) * 1000)
