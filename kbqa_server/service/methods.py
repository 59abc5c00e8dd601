"""Every gRPC method of the server, by its path."""

from collections.abc import AsyncGenerator, AsyncIterator

from grpc import StatusCode
from grpc_reflection.v1alpha import reflection
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest

from kbqa_server.protocol import MAX_UPDATE_BYTES, SERVICE
from kbqa_server.service.api import Api
from kbqa_server.service.health import Health
from kbqa_server.service.rpc import Method

_HEALTH = "grpc.health.v1.Health"
_NO_UPDATES = Method.refusing(
    StatusCode.PERMISSION_DENIED, "The server was started without --allow-updates."
)


def methods(api: Api, health: Health, allow_updates: bool) -> dict[str, Method]:
    update = Method(unary=api.update, max_bytes=MAX_UPDATE_BYTES)
    return {
        f"/{SERVICE}/Ask": Method(unary=api.ask, admit=api.batcher.admit),
        f"/{SERVICE}/AskBatch": Method(unary=api.ask_batch, admit=api.batcher.admit),
        f"/{SERVICE}/AskStream": Method(streaming=api.ask_stream),
        f"/{SERVICE}/Link": Method(unary=api.link),
        f"/{SERVICE}/Expand": Method(unary=api.expand),
        f"/{SERVICE}/Info": Method(unary=api.info),
        f"/{SERVICE}/Update": update if allow_updates else _NO_UPDATES,
        f"/{_HEALTH}/Check": Method(unary=health.check, public=True, max_bytes=1024),
        f"/{_HEALTH}/Watch": Method(streaming=health.watch, public=True, max_bytes=1024),
        # The two versions have the same messages.
        "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo": Method(streaming=_reflect),
        f"/{reflection.SERVICE_NAME}/ServerReflectionInfo": Method(streaming=_reflect),
    }


async def _reflect(requests: AsyncIterator[bytes]) -> AsyncGenerator[bytes]:
    servicer = reflection.ReflectionServicer([SERVICE, _HEALTH, reflection.SERVICE_NAME])
    async for data in requests:
        request = ServerReflectionRequest.FromString(data)
        for response in servicer.ServerReflectionInfo(iter([request]), None):  # type: ignore[arg-type]
            yield response.SerializeToString()
