"""What the two clients share: their settings, their channels and their requests."""

import itertools
import math
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict

import grpc

from kbqa_server._proto import kbqa_pb2 as pb
from kbqa_server._proto import result_pb2
from kbqa_server.client.channels import ChannelPlan, plan_channel
from kbqa_server.client.errors import translated
from kbqa_server.errors import KbqaError
from kbqa_server.options import MAX_QUESTION_CHARACTERS, Mode
from kbqa_server.protocol import DEFAULT_PORT, MAX_UPDATE_BYTES, SERVICE, authorization
from kbqa_server.result import Result

File = str | os.PathLike[str]

# Together these keep a server busy, and fit in its queue.
CHUNK_QUESTIONS = 128
CHUNKS_UNDER_WAY = 8

_UNARY = ("Ask", "AskBatch", "Link", "Expand", "Info", "Update")


class Choices(TypedDict, total=False):
    """The keywords of `Engine.ask`. One that is left out or None takes the server's default."""

    mode: Mode | None
    min_confidence: float | None
    limit: int | None
    offset: int | None


class BaseClient(ABC):
    def __init__(
        self,
        address: str | Sequence[str] = f"127.0.0.1:{DEFAULT_PORT}",
        *,
        timeout: float | None = 30,
        retries: int = 4,
        token: str | None = None,
        tls: bool = False,
        ca_file: File | None = None,
        server_name: str | None = None,
        connections: int = 4,
    ) -> None:
        """Connects on the first call.

        `address` is HOST:PORT, several of those (a list, or with commas), or dns:///NAME:PORT.
        `timeout` is each call's deadline in seconds, retries included. `ca_file` implies `tls`.
        `server_name` is the name that the certificate must have, if it isn't the (first) host.
        Calls take turns over `connections` to each server, since one reaches only one worker.
        """
        if connections < 1:
            raise KbqaError("A client needs at least one connection.")
        addresses = address.split(",") if isinstance(address, str) else list(address)
        self._plan = plan_channel(addresses, tls, ca_file, server_name, retries)
        self._address = ",".join(addresses)
        self._timeout = timeout
        self._retries = retries
        self._metadata = None if token is None else (("authorization", authorization(token)),)
        self._connections = connections
        self._channels: list[Any] = []
        self._methods: list[dict[str, Any]] = []
        self._turn = itertools.count()
        self._closed = False

    @abstractmethod
    def _open_channel(self, plan: ChannelPlan) -> Any: ...

    def _connect(self) -> None:
        self._channels = [self._open_channel(self._plan) for _ in range(self._connections)]
        self._methods = [
            {name: channel.unary_unary(f"/{SERVICE}/{name}") for name in _UNARY}
            | {"AskStream": channel.stream_stream(f"/{SERVICE}/AskStream")}
            for channel in self._channels
        ]

    def _method(self, name: str) -> Any:
        if self._closed:
            raise KbqaError("The client is closed.")
        if not self._methods:
            self._connect()
        return self._methods[next(self._turn) % self._connections][name]

    @contextmanager
    def _stream(
        self, requests: object, failures: list[Exception], timeout: float | None
    ) -> Iterator[Any]:
        """Gives the call. `failures` gets what `requests` would raise, which gRPC would hide."""
        call = self._method("AskStream")(requests, timeout=timeout, metadata=self._metadata)
        try:
            yield call
        except grpc.RpcError as error:
            raise translated(error, self._address) from None
        finally:
            call.cancel()
        if failures:
            raise failures[0]

    def _patience(self, timeout: float | None) -> float:
        """Until when a refused chunk is sent again. Other callers' chunks can fill the queue for
        longer than gRPC's few retries last, and that shouldn't lose all the other results."""
        seconds = self._timeout if timeout is None else timeout
        if not self._retries:
            return -math.inf
        return math.inf if seconds is None else time.monotonic() + seconds

    def _settings(self, timeout: float | None) -> dict[str, Any]:
        return {
            "timeout": self._timeout if timeout is None else timeout,
            "metadata": self._metadata,
        }


def ask_request(question: str, options: pb.Options | None) -> bytes:
    return pb.AskRequest(question=_sendable(question), options=options).SerializeToString()


def too_long(question: str) -> bool:
    """`Ask` refuses such a question. In a batch it gets the result that `Engine.ask` gives."""
    return len(question) > MAX_QUESTION_CHARACTERS


def link_request(text: str) -> bytes:
    return pb.LinkRequest(text=_sendable(text)).SerializeToString()


def expand_request(entity_id: str, limit: int | None) -> bytes:
    try:
        return pb.ExpandRequest(id=entity_id, limit=limit).SerializeToString()
    except ValueError as error:
        raise KbqaError("The id must be valid text, and the limit can't be negative.") from error


def chunks(questions: Iterable[str]) -> Iterator[list[str]]:
    if isinstance(questions, str):
        raise TypeError("ask_many takes a list of questions. For one question, use ask.")
    remaining = iter(questions)
    while chunk := list(itertools.islice(remaining, CHUNK_QUESTIONS)):
        yield chunk


def batch_request(chunk: list[str], options: pb.Options | None) -> bytes:
    return pb.AskBatchRequest(questions=map(_sendable, chunk), options=options).SerializeToString()


def batch_results(reply: bytes, chunk: list[str]) -> list[Result]:
    results = list(map(Result, pb.EncodedResults.FromString(reply).results))
    for position, question in enumerate(chunk):
        if len(question) > MAX_QUESTION_CHARACTERS + 1:  # It was cut. A later field wins.
            whole = result_pb2.Result(question=_encodable(question)).SerializeToString()
            results[position] = Result(results[position].to_bytes() + whole)
    return results


def update_request(add: File | Iterable[File], remove: File | Iterable[File]) -> bytes:
    request = pb.UpdateRequest()
    room = MAX_UPDATE_BYTES
    for files, field in ((add, request.add), (remove, request.remove)):
        for path in map(Path, [files] if isinstance(files, str | os.PathLike) else files):
            with path.open("rb") as stream:
                content = stream.read(room + 1)
            room -= len(content) + 512  # With its name and framing.
            if room < 0:
                raise KbqaError(
                    f"An update over the network can have at most {MAX_UPDATE_BYTES >> 20} MiB:"
                    " compress or split the files, or use --index on the server's machine."
                )
            field.add(name=_encodable(path.name), content=content)
    return request.SerializeToString()


def update_notes(reply: bytes) -> list[str]:
    return list(pb.UpdateResponse.FromString(reply).notes)


def info_fields(reply: bytes) -> dict[str, str]:
    return dict(sorted(pb.InfoResponse.FromString(reply).info.items()))


def _sendable(question: str) -> str:
    """One character too many is enough to be refused, and can't make a whole batch too large."""
    if not isinstance(question, str):
        raise TypeError(f"A question must be a str, not {type(question).__name__}.")
    return _encodable(question[: MAX_QUESTION_CHARACTERS + 1])


def _encodable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()
