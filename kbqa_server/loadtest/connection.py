"""A gRPC connection that costs far less a call than the server that it measures."""

import asyncio
import ssl
from collections import deque
from collections.abc import Callable
from typing import cast

from grpc import StatusCode

from kbqa_server._core import wire
from kbqa_server.errors import KbqaError
from kbqa_server.loadtest.load import Load
from kbqa_server.protocol import (
    MAX_REPLY_BYTES,
    SERVICE,
    STATUS_CODES,
    authorization,
    split_address,
)

# Takes the connection, the time that the request was due, how it ended, and the reply.
Outcome = Callable[["Connection", float, StatusCode, bytes], None]


async def connect(address: str, load: Load, on_outcome: Outcome) -> Connection:
    context = None
    if load.tls or load.ca_file:
        context = ssl.create_default_context(cafile=load.ca_file)
        context.set_alpn_protocols(["h2"])
    _, connection = await asyncio.get_running_loop().create_connection(
        lambda: Connection(address, load, on_outcome), *split_address(address), ssl=context
    )
    return connection


class Connection(asyncio.Protocol):
    def __init__(self, address: str, load: Load, on_outcome: Outcome) -> None:
        self.usable = True
        self._on_outcome = on_outcome
        self._streaming = load.stream
        self._session = wire.Session(False, 2 * MAX_REPLY_BYTES, 0)
        self._headers = (
            f"/{SERVICE}/{load.method}",
            "" if load.stream else f"{min(round(load.timeout * 1000), 10**8 - 1)}m",
            "" if load.token is None else authorization(load.token),
            address,
            bool(load.tls or load.ca_file),
        )
        self._stream = 0
        self._due: dict[int, deque[float]] = {}  # By call, for the requests without an outcome.
        self._replies: dict[int, bytes] = {}
        self._flush_due = False

    def send(self, request: bytes, due: float) -> bool:
        """False if the connection takes no more."""
        call = self.usable and (self._stream or self._session.open(*self._headers))
        if not call:
            self.usable = False
            return False
        self._session.send(call, request)
        if self._streaming:
            self._stream = call
        else:
            self._session.half_close(call)
        self._due.setdefault(call, deque()).append(due)
        if not self._flush_due:
            self._flush_due = True
            asyncio.get_running_loop().call_soon(self._flush)
        return True

    def close(self, code: StatusCode) -> None:
        """What is still under way ends with `code`."""
        self.usable = False
        self._transport.abort()
        for call in list(self._due):
            self._end(call, code)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._flush()

    def connection_lost(self, exc: Exception | None) -> None:
        self.close(StatusCode.UNAVAILABLE)

    def data_received(self, data: bytes) -> None:
        try:
            self._session.receive(data)
        except KbqaError:
            self.close(StatusCode.UNAVAILABLE)
            return
        for kind, call, payload in self._session.take_events():
            if kind == wire.ENDED:
                self._end(call, STATUS_CODES.get(payload[0], StatusCode.UNKNOWN))
            elif not self._streaming:
                self._replies[call] = payload
            elif waiting := self._due.get(call):
                self._on_outcome(self, waiting.popleft(), StatusCode.OK, payload)
        self._flush()

    def _end(self, call: int, code: StatusCode) -> None:
        if call == self._stream:
            self._stream = 0
        reply = self._replies.pop(call, None)
        if code is StatusCode.OK and reply is None:
            code = StatusCode.INTERNAL
        for due in self._due.pop(call, ()):
            self._on_outcome(self, due, code, reply or b"")

    def _flush(self) -> None:
        self._flush_due = False
        if not self._transport.is_closing():
            self._transport.write(self._session.output())
            if not self._session.alive():
                self.close(StatusCode.UNAVAILABLE)
