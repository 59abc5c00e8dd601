"""The blocking client."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, Unpack

import grpc

from kbqa_server.client import base
from kbqa_server.client.base import BaseClient, Choices, File
from kbqa_server.client.channels import ChannelPlan
from kbqa_server.client.errors import OverloadedError, translated
from kbqa_server.protocol import options_message
from kbqa_server.result import Links, Neighbourhood, Result

_connecting = threading.Lock()


class Client(BaseClient):
    """Asks a server as `Engine` asks an index. Threads can share one.

    A `timeout` that is None takes the client's.
    """

    def ask(
        self, question: str, *, timeout: float | None = None, **choices: Unpack[Choices]
    ) -> Result:
        request = base.ask_request(question, options_message(**choices))
        if base.too_long(question):
            return self.ask_many([question], timeout=timeout)[0]
        return Result(self._call("Ask", request, timeout))

    def ask_many(
        self, questions: Iterable[str], *, timeout: float | None = None, **choices: Unpack[Choices]
    ) -> list[Result]:
        """Takes any number of questions, and sends them in chunks. `timeout` is for each chunk."""
        options = options_message(**choices)
        results: list[Result] = []
        under_way: deque[tuple[grpc.Future[bytes], list[str], float]] = deque()

        def send(chunk: list[str]) -> grpc.Future[bytes]:
            request = base.batch_request(chunk, options)
            call: grpc.Future[bytes] = self._method("AskBatch").future(
                request, **self._settings(timeout)
            )
            return call

        def collect(down_to: int) -> None:
            while len(under_way) > down_to:
                call, chunk, patience = under_way[0]
                try:
                    results.extend(base.batch_results(call.result(), chunk))
                    under_way.popleft()
                except grpc.RpcError as error:
                    failure = translated(error, self._address)
                    if not isinstance(failure, OverloadedError) or time.monotonic() > patience:
                        raise failure from None
                    under_way[0] = send(chunk), chunk, patience

        try:
            for chunk in base.chunks(questions):
                collect(down_to=base.CHUNKS_UNDER_WAY - 1)
                under_way.append((send(chunk), chunk, self._patience(timeout)))
            collect(down_to=0)
        finally:
            for call, _, _ in under_way:
                call.cancel()
        return results

    def ask_stream(
        self, questions: Iterable[str], *, timeout: float | None = None, **choices: Unpack[Choices]
    ) -> Iterator[Result]:
        """Yields each result, in order, while `questions` is read on another thread.

        The stream has no deadline unless `timeout` gives one.
        """
        options = options_message(**choices)
        failures: list[Exception] = []

        def requests() -> Iterator[bytes]:
            try:
                for question in questions:
                    yield base.ask_request(question, options)
            except Exception as error:
                failures.append(error)

        with self._stream(requests(), failures, timeout) as call:
            yield from map(Result, call)

    def link(self, text: str, *, timeout: float | None = None) -> Links:
        """Every reading of every name in `text`."""
        return Links(self._call("Link", base.link_request(text), timeout))

    def expand(
        self, entity_id: str, *, limit: int | None = None, timeout: float | None = None
    ) -> Neighbourhood:
        """What is one step from an entity, with up to `limit` neighbours for each step."""
        return Neighbourhood(self._call("Expand", base.expand_request(entity_id, limit), timeout))

    def info(self, *, timeout: float | None = None) -> dict[str, str]:
        return base.info_fields(self._call("Info", b"", timeout))

    def update(
        self,
        *,
        add: File | Iterable[File] = (),
        remove: File | Iterable[File] = (),
        timeout: float | None = 600,
    ) -> list[str]:
        """Adds and removes the files' triples, all or none. Returns notes on how they were read."""
        return base.update_notes(self._call("Update", base.update_request(add, remove), timeout))

    def close(self) -> None:
        self._closed = True
        for channel in self._channels:
            channel.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _call(self, method: str, request: bytes, timeout: float | None) -> bytes:
        try:
            reply: bytes = self._method(method)(request, **self._settings(timeout))
        except grpc.RpcError as error:
            raise translated(error, self._address) from None
        return reply

    def _connect(self) -> None:
        with _connecting:
            if not self._methods:
                super()._connect()

    def _open_channel(self, plan: ChannelPlan) -> Any:
        if plan.credentials is None:
            return grpc.insecure_channel(plan.target, plan.options)
        return grpc.secure_channel(plan.target, plan.credentials, plan.options)
