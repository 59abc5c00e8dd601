"""What handles a call, by its path."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from dataclasses import dataclass

from grpc import StatusCode

from kbqa_server.protocol import MAX_REQUEST_BYTES, RpcError


@dataclass(frozen=True)
class Method:
    """Has one of the two handlers, unless it admits nobody. The float is the call's timeout."""

    unary: Callable[[bytes, float | None], asyncio.Future[bytes]] | None = None
    streaming: Callable[[AsyncIterator[bytes]], AsyncGenerator[bytes]] | None = None
    # Raises RpcError to refuse a call by its headers, before its request is read.
    admit: Callable[[float | None], None] | None = None
    public: bool = False  # Needs no token.
    max_bytes: int = MAX_REQUEST_BYTES

    @classmethod
    def refusing(cls, code: StatusCode, message: str) -> Method:
        def admit(timeout: float | None) -> None:
            raise RpcError(code, message)

        return cls(admit=admit)


_UNKNOWN = "unknown", Method.refusing(StatusCode.UNIMPLEMENTED, "The server has no such method.")


class Routes:
    def __init__(self, methods: Mapping[str, Method], accepts: Callable[[bytes], bool]) -> None:
        """`methods` is by path. `accepts` judges an `authorization` header."""
        self._named = {path.encode(): (path.rpartition("/")[2], m) for path, m in methods.items()}
        self.accepts = accepts
        self.max_bytes = max(method.max_bytes for method in methods.values())

    def find(self, path: bytes) -> tuple[str, Method]:
        """With the method's name for metrics."""
        return self._named.get(path, _UNKNOWN)
