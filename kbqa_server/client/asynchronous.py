"""The client for asyncio."""

import asyncio
import time
from collections.abc import AsyncIterable, AsyncIterator, Iterable
from typing import Any, Unpack

import grpc

from kbqa_server.client import base
from kbqa_server.client.base import BaseClient, Choices, File
from kbqa_server.client.channels import ChannelPlan
from kbqa_server.client.errors import OverloadedError, translated
from kbqa_server.protocol import options_message
from kbqa_server.result import Links, Neighbourhood, Result


class AsyncClient(BaseClient):
    """`Client` for asyncio. It belongs to the event loop of its first call.

    Cancelling a call stops the server's work on it.
    """

    async def ask(
        self, question: str, *, timeout: float | None = None, **choices: Unpack[Choices]
    ) -> Result:
        request = base.ask_request(question, options_message(**choices))
        if base.too_long(question):
            return (await self.ask_many([question], timeout=timeout))[0]
        return Result(await self._call("Ask", request, timeout))

    async def ask_many(
        self, questions: Iterable[str], *, timeout: float | None = None, **choices: Unpack[Choices]
    ) -> list[Result]:
        """Takes any number of questions, and sends them in chunks. `timeout` is for each chunk."""
        options = options_message(**choices)
        chunks = enumerate(base.chunks(questions))
        answered: dict[int, list[Result]] = {}

        async def send_chunks() -> None:
            for number, chunk in chunks:
                request, patience = base.batch_request(chunk, options), self._patience(timeout)
                while number not in answered:
                    try:
                        reply = await self._call("AskBatch", request, timeout)
                        answered[number] = base.batch_results(reply, chunk)
                    except OverloadedError:
                        if time.monotonic() > patience:
                            raise

        senders = [asyncio.create_task(send_chunks()) for _ in range(base.CHUNKS_UNDER_WAY)]
        try:
            await asyncio.gather(*senders)
        finally:
            for sender in senders:
                sender.cancel()
        return [result for number in sorted(answered) for result in answered[number]]

    async def ask_stream(
        self,
        questions: Iterable[str] | AsyncIterable[str],
        *,
        timeout: float | None = None,
        **choices: Unpack[Choices],
    ) -> AsyncIterator[Result]:
        """Yields each result in order. The stream has no deadline unless `timeout` gives one."""
        options = options_message(**choices)
        failures: list[Exception] = []

        async def requests() -> AsyncIterator[bytes]:
            try:
                if isinstance(questions, AsyncIterable):
                    async for question in questions:
                        yield base.ask_request(question, options)
                else:
                    for question in questions:
                        yield base.ask_request(question, options)
            except Exception as error:
                failures.append(error)

        with self._stream(requests(), failures, timeout) as call:
            async for reply in call:
                yield Result(reply)

    async def link(self, text: str, *, timeout: float | None = None) -> Links:
        """Every reading of every name in `text`."""
        return Links(await self._call("Link", base.link_request(text), timeout))

    async def expand(
        self, entity_id: str, *, limit: int | None = None, timeout: float | None = None
    ) -> Neighbourhood:
        """What is one step from an entity, with up to `limit` neighbours for each step."""
        request = base.expand_request(entity_id, limit)
        return Neighbourhood(await self._call("Expand", request, timeout))

    async def info(self, *, timeout: float | None = None) -> dict[str, str]:
        return base.info_fields(await self._call("Info", b"", timeout))

    async def update(
        self,
        *,
        add: File | Iterable[File] = (),
        remove: File | Iterable[File] = (),
        timeout: float | None = 600,
    ) -> list[str]:
        """Adds and removes the files' triples, all or none. Returns notes on how they were read."""
        request = await asyncio.to_thread(base.update_request, add, remove)
        return base.update_notes(await self._call("Update", request, timeout))

    async def close(self) -> None:
        self._closed = True
        for channel in self._channels:
            await channel.close()

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _call(self, method: str, request: bytes, timeout: float | None) -> bytes:
        try:
            reply: bytes = await self._method(method)(request, **self._settings(timeout))
        except grpc.RpcError as error:
            raise translated(error, self._address) from None
        return reply

    def _open_channel(self, plan: ChannelPlan) -> Any:
        if plan.credentials is None:
            return grpc.aio.insecure_channel(plan.target, plan.options)
        return grpc.aio.secure_channel(plan.target, plan.credentials, plan.options)
