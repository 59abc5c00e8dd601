"""The HTTP port: the JSON endpoints, the page, health and metrics."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from functools import partial
from importlib.resources import files
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler
from google.protobuf import json_format
from google.protobuf.message import Message
from grpc import StatusCode
from prometheus_client import CONTENT_TYPE_LATEST

from kbqa_server._proto import kbqa_pb2 as pb
from kbqa_server.errors import KbqaError
from kbqa_server.protocol import MAX_REQUEST_BYTES, RpcError, is_loopback
from kbqa_server.result import Links, Neighbourhood, Result
from kbqa_server.service import metrics
from kbqa_server.service.api import Api
from kbqa_server.service.failures import as_status, unauthenticated
from kbqa_server.service.health import Health
from kbqa_server.service.settings import Settings

_HTTP_STATUS = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.OUT_OF_RANGE: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.UNAVAILABLE: 503,
}
_PAGE = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/diagram.js": ("diagram.js", "text/javascript"),
    "/icon.svg": ("icon.svg", "image/svg+xml"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

_dumps = partial(json.dumps, ensure_ascii=False)


def application(settings: Settings, api: Api, health: Health) -> web.Application:
    endpoints = _Endpoints(settings, api, health)
    app = web.Application(client_max_size=MAX_REQUEST_BYTES)
    app.on_response_prepare.append(_add_headers)
    app.router.add_post("/v1/ask", endpoints.guarded("http_ask", endpoints.ask))
    app.router.add_post("/v1/link", endpoints.guarded("http_link", endpoints.link))
    app.router.add_post("/v1/expand", endpoints.guarded("http_expand", endpoints.expand))
    app.router.add_get("/v1/info", endpoints.guarded("http_info", endpoints.info))
    app.router.add_get("/metrics", endpoints.guarded("http_metrics", _metrics))
    app.router.add_get("/healthz", endpoints.health)
    for path in _PAGE:
        app.router.add_get(path, _page)
    return app


class _Endpoints:
    def __init__(self, settings: Settings, api: Api, health: Health) -> None:
        self._settings = settings
        self._api = api
        self._health = health
        # Any web site can point a name of its own at 127.0.0.1, and so read a local server.
        self._local_names_only = is_loopback(settings.host) and settings.token is None

    def guarded(
        self, name: str, endpoint: Callable[[web.Request], Awaitable[web.Response]]
    ) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            started, code = time.monotonic(), StatusCode.CANCELLED
            try:
                self._check_caller(request)
                response = await endpoint(request)
                code = StatusCode.OK
            except Exception as error:
                status = as_status(error)
                code = status.code
                body = _dumps({"code": code.name, "message": status.message})
                response = web.json_response(text=body, status=_HTTP_STATUS.get(code, 500))
            finally:
                metrics.call_recorder(name, code)(time.monotonic() - started)
            return response

        return handle

    async def ask(self, request: web.Request) -> web.Response:
        fields = await _body(request)
        options = {
            f.name: fields.pop(f.name) for f in pb.Options.DESCRIPTOR.fields if f.name in fields
        }
        fields.setdefault("options", {})
        if options:
            fields["options"] = options
        if "questions" not in fields:
            reply = await self._api.ask(_encode(fields, pb.AskRequest(), "question"), None)
            return web.json_response(text=Result.from_bytes(reply).to_json())
        reply = await self._api.ask_batch(_encode(fields, pb.AskBatchRequest(), "questions"), None)
        return web.json_response(text=await asyncio.to_thread(_batch_json, reply))

    async def link(self, request: web.Request) -> web.Response:
        reply = await self._api.link(_encode(await _body(request), pb.LinkRequest(), "text"), None)
        return web.json_response(text=Links.from_bytes(reply).to_json())

    async def expand(self, request: web.Request) -> web.Response:
        data = _encode(await _body(request), pb.ExpandRequest(), "id")
        reply = await self._api.expand(data, None)
        return web.json_response(text=Neighbourhood.from_bytes(reply).to_json())

    async def info(self, request: web.Request) -> web.Response:
        info = pb.InfoResponse.FromString(await self._api.info(b"", None)).info
        body = {"info": dict(sorted(info.items())), "examples": self._settings.examples}
        return web.json_response(text=_dumps(body))

    async def health(self, request: web.Request) -> web.Response:
        if self._health.serving:
            return web.Response(text="SERVING\n")
        return web.Response(text="NOT_SERVING\n", status=503)

    def _check_caller(self, request: web.Request) -> None:
        header = request.headers.get("Authorization", "").encode(errors="replace")
        if not self._settings.accepts(header):
            raise unauthenticated()
        if self._local_names_only and not is_loopback(_host_name(request)):
            raise RpcError(
                StatusCode.PERMISSION_DENIED,
                "A server on loopback with no token answers only as localhost or by its address.",
            )


def _host_name(request: web.Request) -> str:
    try:
        return request.url.host or ""
    except ValueError:
        return ""


async def _body(request: web.Request) -> dict[str, Any]:
    try:
        body = json.loads(await request.read())
    except web.HTTPRequestEntityTooLarge as error:
        raise KbqaError(f"A request can have at most {MAX_REQUEST_BYTES} bytes.") from error
    except (ValueError, RecursionError) as error:
        raise KbqaError("The request must be a JSON object, in UTF-8.") from error
    if not isinstance(body, dict):
        raise KbqaError("The request must be a JSON object, in UTF-8.")
    return body


def _encode(fields: dict[str, Any], message: Message, required: str) -> bytes:
    if fields.get(required) is None:
        raise KbqaError(f'The request has no "{required}".')
    try:
        return json_format.ParseDict(fields, message).SerializeToString()
    except (json_format.ParseError, SystemError) as error:
        reason = ascii(str(error).splitlines()[0][:200])[1:-1].rstrip(".")
        raise KbqaError(f"The request is not valid: {reason}.") from error


def _batch_json(reply: bytes) -> str:
    results = pb.EncodedResults.FromString(reply).results
    return _dumps({"results": [Result.from_bytes(result).to_dict() for result in results]})


async def _metrics(request: web.Request) -> web.Response:
    report = await asyncio.to_thread(metrics.report)
    return web.Response(body=report, headers={"Content-Type": CONTENT_TYPE_LATEST})


async def _page(request: web.Request) -> web.Response:
    name, content_type = _PAGE[request.path]
    body = (files("kbqa_server.service") / "page" / name).read_bytes()
    return web.Response(body=body, content_type=content_type, charset="utf-8")


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
