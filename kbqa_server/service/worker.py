"""One worker process: an engine, and the connections that the supervisor hands to it."""

import asyncio
import gc
import pickle
import signal
import socket
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import replace

import uvloop
from aiohttp import web

from kbqa_server.errors import KbqaError
from kbqa_server.service import metrics
from kbqa_server.service.api import Api
from kbqa_server.service.control import Control, Word
from kbqa_server.service.engines import Engines
from kbqa_server.service.failures import log_fault
from kbqa_server.service.health import Health
from kbqa_server.service.logs import log, start_logging
from kbqa_server.service.methods import methods
from kbqa_server.service.rpc import RpcServer
from kbqa_server.service.settings import Settings
from kbqa_server.service.web import application

_HEALTH_SECONDS = 0.25


def main(descriptor: int) -> None:
    """Reads its settings from standard input."""
    settings: Settings = pickle.load(sys.stdin.buffer)
    start_logging(settings.log_questions)
    control = Control(socket.socket(fileno=descriptor))
    try:
        engines = Engines(settings)
    except (KbqaError, OSError) as error:
        control.send("failed", str(error))
        sys.exit(1)
    try:
        uvloop.run(_work(settings, engines, control))
    finally:
        engines.close()


async def _work(settings: Settings, engines: Engines, control: Control) -> None:
    await _Worker(settings, engines, control).run()


class _Worker:
    def __init__(self, settings: Settings, engines: Engines, control: Control) -> None:
        self._settings = settings
        self._engines = engines
        self._control = control
        self._loop = asyncio.get_running_loop()
        self._stop = asyncio.Event()
        self._api = Api(settings, engines, lambda: self._loop.call_soon_threadsafe(self._stop.set))
        self._health = Health()
        self._rpc = RpcServer(
            methods(self._api, self._health, settings.allow_updates), settings.accepts
        )
        self._web = web.AppRunner(
            application(settings, self._api, self._health),
            access_log=None,
            handler_cancellation=True,
            shutdown_timeout=settings.drain_seconds,
        )
        self._load_certificate()
        self._tasks: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        await self._web.setup()
        self._loop.add_signal_handler(signal.SIGTERM, self._stop.set)
        self._control.listen(self._obey)
        self._health.set(self._engine_ready())
        self._spawn(self._follow_health())
        metrics.worker_starts.inc()
        gc.freeze()  # A full collection would otherwise walk every module, and show in p99.
        self._control.send("ready")

        await self._stop.wait()
        self._control.send("leaving")
        self._health.stop()
        await asyncio.gather(self._rpc.drain(self._settings.drain_seconds), self._web.cleanup())
        self._api.close()

    def _obey(self, word: Word, text: str, client: socket.socket | None) -> None:
        if client and self._stop.is_set():
            client.close()
        elif client:
            protocol = self._rpc.connection if word == "grpc" else self._web.server
            assert protocol is not None
            self._spawn(self._adopt(client, protocol, word))
        elif word == "reload":
            self._spawn(self._reload(text or None))
        elif word == "ping":
            self._control.send("pong", str(self._api.batcher.oldest_batch))
        elif word == "rebalance":
            self._rpc.ask_clients_to_reconnect()
        elif word in ("stop", "gone"):
            self._stop.set()

    async def _adopt(
        self, client: socket.socket, protocol: Callable[[], asyncio.BaseProtocol], word: Word
    ) -> None:
        with suppress(OSError):  # The client left, or failed the TLS handshake.
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            client.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
            client.setblocking(False)
            await self._loop.connect_accepted_socket(protocol, client, ssl=self._tls[word])

    async def _reload(self, triton: str | None) -> None:
        try:
            self._load_certificate()
            await asyncio.to_thread(self._engines.reload, replace(self._settings, triton=triton))
        except Exception as error:
            if not isinstance(error, KbqaError | OSError):
                log_fault(error)
            log.error("The reload failed, so the loaded model stays: %r", str(error))
            metrics.reloads.labels("failed").inc()
            self._control.send("kept")
        else:
            metrics.reloads.labels("done").inc()
            self._control.send("reloaded")

    def _load_certificate(self) -> None:
        self._tls = {"grpc": self._settings.tls("h2"), "http": self._settings.tls("http/1.1")}

    async def _follow_health(self) -> None:
        while not self._stop.is_set():
            ready = await asyncio.to_thread(self._engine_ready)
            if ready != self._health.serving and not self._stop.is_set():
                log.warning("The backend is back." if ready else "The backend is unavailable.")
                self._health.set(ready)
            if not ready and not self._settings.triton:
                self._stop.set()  # A fault on the GPU lasts as long as the process does.
            await asyncio.sleep(_HEALTH_SECONDS)

    def _engine_ready(self) -> bool:
        with self._engines.use() as engine:
            return engine.ready()

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)  # The loop holds only a weak reference.
        task.add_done_callback(self._tasks.discard)
