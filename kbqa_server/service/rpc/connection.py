"""One client's connection, and the calls under way on it."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, cast

from grpc import StatusCode

from kbqa_server._core import wire
from kbqa_server.errors import KbqaError
from kbqa_server.protocol import STATUS_CODES, RpcError
from kbqa_server.service import metrics
from kbqa_server.service.failures import Overloaded, as_status, unauthenticated
from kbqa_server.service.rpc.encodings import decompress, percent_encode, timeout_seconds
from kbqa_server.service.rpc.inbox import Inbox
from kbqa_server.service.rpc.routes import Method, Routes

# Above a worker's queue, so that overload is refused here and doesn't wait unseen in the client.
_MAX_CALLS = 8192
_MAX_UNSENT_BYTES = 1 << 20
_MAX_REST_SECONDS = 0.01


@dataclass(slots=True)
class _Call:
    id: int
    name: str
    method: Method
    encoding: bytes
    started: float
    timeout: float | None
    timer: asyncio.TimerHandle | None = None
    request: bytes | None = None
    inbox: Inbox | None = None
    work: asyncio.Future[Any] | None = None


class Connection(asyncio.Protocol):
    def __init__(self, routes: Routes, open_connections: set[Connection]) -> None:
        self._routes = routes
        self._open_connections = open_connections
        self._loop = asyncio.get_running_loop()
        self._session = wire.Session(True, routes.max_bytes, _MAX_CALLS)
        self._calls: dict[int, _Call] = {}
        self._flush_due = False
        self._writable = True
        self._resting = False
        self._closing = False
        self._wrote = asyncio.Event()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._open_connections.add(self)
        self._flush()

    def connection_lost(self, exc: Exception | None) -> None:
        self._closing = True
        self._open_connections.discard(self)
        for call in list(self._calls.values()):
            self._forget(call, StatusCode.CANCELLED)

    def pause_writing(self) -> None:
        self._writable = False

    def resume_writing(self) -> None:
        self._writable = True
        self._flush_soon()

    def data_received(self, data: bytes) -> None:
        try:
            self._session.receive(data)
        except KbqaError:  # Not HTTP/2.
            self.abort()
            return
        for kind, call_id, payload in self._session.take_events():
            if kind == wire.OPENED:
                self._open(call_id, *payload)
            elif call := self._calls.get(call_id):
                try:
                    self._advance(call, kind, payload)
                except Exception as error:
                    self._fail(call, error)
        self._flush()

    def go_away(self, final: bool) -> None:
        self._session.go_away(final)
        self._flush()

    def end_quiet_streams(self) -> None:
        for call in self._calls.values():
            if call.inbox and call.inbox.quiet:
                call.inbox.end(RpcError(StatusCode.UNAVAILABLE, "The server is shutting down."))

    def abort(self) -> None:
        self._closing = True
        self._transport.abort()

    def _open(
        self, call_id: int, path: bytes, timeout: bytes, authorization: bytes, encoding: bytes
    ) -> None:
        name, method = self._routes.find(path)
        try:
            if not method.public and not self._routes.accepts(authorization):
                raise unauthenticated()
            seconds = timeout_seconds(timeout)
            if method.admit:
                method.admit(seconds)
        except RpcError as error:
            self._session.finish(call_id, error.code.value[0], percent_encode(error.message))
            metrics.call_recorder(name, error.code)(0)
            if isinstance(error, Overloaded) and not self._resting:
                self._rest(min(error.backlog_seconds / 10, _MAX_REST_SECONDS))
            return
        call = _Call(call_id, name, method, encoding, time.monotonic(), seconds)
        self._calls[call_id] = call
        if method.max_bytes < self._routes.max_bytes:
            self._session.restrict(call_id, method.max_bytes)
        if method.streaming:
            call.inbox = Inbox(lambda paused: self._pause(call_id, paused))
            self._begin(call, asyncio.create_task(self._stream(call, method.streaming(call.inbox))))

    def _rest(self, seconds: float) -> None:
        """Stops reading for a moment. Waking for each call costs more than refusing it does."""

        def resume() -> None:
            self._resting = False
            if not self._transport.is_closing():
                self._transport.resume_reading()

        if seconds >= 0.001:
            self._resting = True
            self._transport.pause_reading()
            self._loop.call_later(seconds, resume)

    def _advance(self, call: _Call, kind: int, payload: Any) -> None:
        if kind == wire.ENDED:
            self._forget(call, STATUS_CODES[payload[0]])
        elif kind != wire.HALF_CLOSED:
            limit = call.method.max_bytes
            if kind == wire.COMPRESSED:
                payload = decompress(payload, call.encoding, limit + 1)
            if len(payload) > limit:
                message = f"A message can have at most {limit} bytes."
                raise RpcError(StatusCode.RESOURCE_EXHAUSTED, message)
            if call.inbox:
                call.inbox.put(payload)
            elif call.request is None:
                call.request = payload
            else:
                raise RpcError(StatusCode.UNIMPLEMENTED, "This method takes one request.")
        elif call.inbox:
            call.inbox.end(StopAsyncIteration())
        elif call.request is not None and call.method.unary:
            self._begin(call, call.method.unary(call.request, call.timeout))
        else:
            raise RpcError(StatusCode.UNIMPLEMENTED, "This method takes one request.")

    def _begin(self, call: _Call, work: asyncio.Future[Any]) -> None:
        call.work = work
        work.add_done_callback(lambda _: self._complete(call, work))
        if call.timeout is not None:
            left = call.started + call.timeout - time.monotonic()
            # The loop's timers count whole milliseconds, and this one must not be early.
            call.timer = self._loop.call_later(left + 0.002, self._expire, call)

    async def _stream(self, call: _Call, replies: AsyncGenerator[bytes]) -> None:
        async with aclosing(replies):
            async for reply in replies:
                self._session.send(call.id, reply)
                self._flush_soon()
                while self._session.unsent(call.id) > _MAX_UNSENT_BYTES:
                    self._wrote.clear()
                    await self._wrote.wait()

    def _complete(self, call: _Call, work: asyncio.Future[Any]) -> None:
        if work.cancelled():
            return
        error = work.exception()
        if call.id not in self._calls:
            return
        if error:
            self._fail(call, error)
            return
        if call.method.unary:
            self._session.send(call.id, work.result())
        self._session.finish(call.id, 0, "")
        self._forget(call, StatusCode.OK)
        self._flush_soon()

    def _expire(self, call: _Call) -> None:
        self._fail(call, RpcError(StatusCode.DEADLINE_EXCEEDED, "The deadline passed."))

    def _fail(self, call: _Call, error: BaseException) -> None:
        status = as_status(error)
        self._session.finish(call.id, status.code.value[0], percent_encode(status.message))
        self._forget(call, status.code)
        self._flush_soon()

    def _forget(self, call: _Call, code: StatusCode) -> None:
        del self._calls[call.id]
        if call.timer:
            call.timer.cancel()
        if call.work:
            call.work.cancel()
        call.timer = call.work = None
        metrics.call_recorder(call.name, code)(time.monotonic() - call.started)

    def _pause(self, call_id: int, paused: bool) -> None:
        self._session.pause(call_id, paused)
        self._flush_soon()

    def _flush_soon(self) -> None:
        if not self._flush_due:
            self._flush_due = True
            self._loop.call_soon(self._flush)

    def _flush(self) -> None:
        self._flush_due = False
        if self._closing or not self._writable or self._transport.is_closing():
            return
        if output := self._session.output():
            self._transport.write(output)
            self._wrote.set()
        if not self._session.alive():
            # Closing a socket with unread bytes resets it, which can lose the last replies.
            self._closing = True
            self._loop.call_later(0.5, self._transport.close)
