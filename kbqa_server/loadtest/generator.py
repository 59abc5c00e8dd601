"""One process's part of a load test."""

import asyncio
import itertools
import selectors
import time
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field

from grpc import StatusCode

from kbqa_server._proto import kbqa_pb2 as pb
from kbqa_server._proto import result_pb2
from kbqa_server.errors import UnavailableError
from kbqa_server.loadtest.connection import Connection, connect
from kbqa_server.loadtest.load import Load
from kbqa_server.protocol import options_message

_TICK = 0.001  # Requests that are due closer together than this leave in one write.
_TIMED_EVERY = 8  # Reading stage times is the dearest step, so only some results are read.


@dataclass
class Tally:
    """All but `finished` count the requests that were due after the warm-up."""

    latencies: array[float] = field(default_factory=lambda: array("f"))  # Of successful calls.
    lateness: array[float] = field(default_factory=lambda: array("f"))  # Of sending.
    errors: Counter[str] = field(default_factory=Counter)  # Questions, by code.
    statuses: Counter[str] = field(default_factory=Counter)
    stage_ms: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    timed: int = 0
    finished: Counter[int] = field(default_factory=Counter)  # Questions, by the second they ended.
    cpu: float = 0  # The share of one core that this process used.


def generate(
    load: Load, targets: list[str], part: int, parts: int, wait_for_others: Callable[[], object]
) -> Tally:
    """Opens one connection for each entry of `targets`."""
    # select() sleeps to the microsecond. epoll's whole milliseconds would count as latency.
    with closing(asyncio.SelectorEventLoop(selectors.SelectSelector())) as loop:
        try:
            generator = _Generator(load, targets, part, parts)
            return loop.run_until_complete(generator.run(wait_for_others))
        finally:
            if tasks := [task for task in asyncio.all_tasks(loop) if task.cancel()]:
                loop.run_until_complete(asyncio.wait(tasks))


def _requests(load: Load, first: int) -> Iterator[bytes]:
    options = options_message(load.mode, load.min_confidence, load.limit)
    questions = itertools.islice(itertools.cycle(load.questions), first, None)
    request: pb.AskRequest | pb.AskBatchRequest
    for _ in range(0, len(load.questions), load.batch):
        if load.batch == 1:
            request = pb.AskRequest(question=next(questions), options=options)
        else:
            batch = itertools.islice(questions, load.batch)
            request = pb.AskBatchRequest(questions=batch, options=options)
        yield request.SerializeToString()


class _Generator:
    def __init__(self, load: Load, targets: list[str], part: int, parts: int) -> None:
        self._load = load
        self._targets = targets
        self._part = part
        self._parts = parts
        self._requests = itertools.cycle(list(_requests(load, len(load.questions) * part // parts)))
        self._current: list[Connection | None] = [None] * len(targets)
        self._opened: list[Connection] = []
        self._turn = itertools.cycle(range(len(targets)))
        self._under_way = 0
        self._tally = Tally()

    async def run(self, wait_for_others: Callable[[], object]) -> Tally:
        load = self._load
        await self._reconnect()
        if not self._opened:
            raise UnavailableError(f"No connection can be made to {','.join(load.addresses)}.")
        wait_for_others()
        began, cpu = time.monotonic(), time.process_time()
        self._start = began + load.warmup
        self._stop = self._start + load.seconds
        reconnecting = asyncio.create_task(self._keep_connected())
        await (self._closed_loop() if load.rate is None else self._open_loop(began, load.rate))
        await asyncio.sleep(self._stop - time.monotonic())
        self._tally.cpu = (time.process_time() - cpu) / (time.monotonic() - began)

        give_up = time.monotonic() + load.timeout
        while self._under_way and time.monotonic() < give_up:
            await asyncio.sleep(0.005)
        reconnecting.cancel()
        for connection in self._opened:
            connection.close(StatusCode.DEADLINE_EXCEEDED)
        await asyncio.sleep(0)  # A transport closes its socket on the loop's next turn.
        return self._tally

    async def _open_loop(self, began: float, rate: float) -> None:
        interval = self._load.batch / rate
        for number in itertools.count(self._part, self._parts):
            due = began + number * interval
            if due >= self._stop:
                return
            now = time.monotonic()
            if due > now:
                await asyncio.sleep(max(due - now, _TICK))
            elif number // self._parts % 256 == 0:
                await asyncio.sleep(0)  # Behind, but replies must still be read.
            now = time.monotonic()
            if now > self._stop + self._load.timeout:
                return
            if due >= self._start:
                self._tally.lateness.append(now - due)
            self._send(due)

    async def _closed_loop(self) -> None:
        calls = len(range(self._part, self._load.concurrency, self._parts))
        # Each outcome sends the next request. This starts them, and restarts any that failed.
        while time.monotonic() < self._stop:
            for _ in range(calls - self._under_way):
                self._send(time.monotonic())
            await asyncio.sleep(0.01)

    def _send(self, due: float, preferred: Connection | None = None) -> None:
        request = next(self._requests)
        self._under_way += 1
        if preferred and preferred.send(request, due):
            return
        for _ in self._current:
            connection = self._current[next(self._turn)]
            if connection and connection.send(request, due):
                return
        self._on_outcome(None, due, StatusCode.UNAVAILABLE, b"")

    def _on_outcome(
        self, connection: Connection | None, due: float, code: StatusCode, reply: bytes
    ) -> None:
        now = time.monotonic()
        load, tally = self._load, self._tally
        self._under_way -= 1
        if code is not StatusCode.OK:
            if due >= self._start:
                tally.errors[code.name] += load.batch
            return
        if self._start <= now < self._stop:
            tally.finished[int(now - self._start)] += load.batch
        if due >= self._start:
            self._read(reply)
            tally.latencies.append(now - due)
        if load.rate is None and now < self._stop:
            self._send(now, connection)

    def _read(self, reply: bytes) -> None:
        tally = self._tally
        if self._load.batch == 1:
            results = [result_pb2.Result.FromString(reply)]
        else:
            results = list(pb.AskBatchResponse.FromString(reply).results)
        for result in results:
            tally.statuses[result.status] += 1
        if self._load.batch > 1 or len(tally.latencies) % _TIMED_EVERY == 0:
            for result in results[::_TIMED_EVERY]:
                tally.timed += 1
                for stage, milliseconds in result.timings_ms.items():
                    tally.stage_ms[stage] += milliseconds

    async def _keep_connected(self) -> None:
        while time.monotonic() < self._stop:
            await asyncio.sleep(0.05)
            await self._reconnect()

    async def _reconnect(self) -> None:
        for slot, address in enumerate(self._targets):
            connection = self._current[slot]
            if connection is None or not connection.usable:
                with suppress(OSError, asyncio.TimeoutError):
                    connecting = connect(address, self._load, self._on_outcome)
                    self._current[slot] = connection = await asyncio.wait_for(connecting, 2)
                    self._opened.append(connection)
