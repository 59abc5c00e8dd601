"""The standard gRPC health service, for the whole server and for its one service."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator

from grpc import StatusCode
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

from kbqa_server.protocol import SERVICE, RpcError
from kbqa_server.service import metrics


class Health:
    def __init__(self) -> None:
        self.serving = False
        self._stopping = False
        self._changed = asyncio.Event()

    def set(self, serving: bool) -> None:
        self.serving = serving and not self._stopping
        metrics.ready.set(self.serving)
        self._changed.set()
        self._changed = asyncio.Event()

    def stop(self) -> None:
        """Also ends every watch, which would otherwise hold its connection open."""
        self._stopping = True
        self.set(False)

    def check(self, data: bytes, timeout: float | None) -> asyncio.Future[bytes]:
        response = self._response(data)
        if response.status == HealthCheckResponse.SERVICE_UNKNOWN:
            raise RpcError(StatusCode.NOT_FOUND, "The server has no such service.")
        reply = asyncio.Future[bytes]()
        reply.set_result(response.SerializeToString())
        return reply

    async def watch(self, requests: AsyncIterator[bytes]) -> AsyncGenerator[bytes]:
        data = await anext(requests, b"")
        last = None
        while True:
            changed, stopping = self._changed, self._stopping
            if (response := self._response(data)) != last:
                last = response
                yield response.SerializeToString()
            if stopping:
                raise RpcError(StatusCode.UNAVAILABLE, "The server is shutting down.")
            await changed.wait()

    def _response(self, data: bytes) -> HealthCheckResponse:
        if HealthCheckRequest.FromString(data).service not in ("", SERVICE):
            return HealthCheckResponse(status="SERVICE_UNKNOWN")
        return HealthCheckResponse(status="SERVING" if self.serving else "NOT_SERVING")
