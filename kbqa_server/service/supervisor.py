"""The parent process: it listens, deals connections out to the workers, and keeps them alive.

Dealing in turn loads the workers evenly, which SO_REUSEPORT's hash does not. It also keeps the
port open while a worker is replaced, and keeps a second server from sharing the port unnoticed.
"""

import asyncio
import os
import resource
import signal
import socket
import tempfile
from collections import deque
from contextlib import ExitStack, closing, suppress

from prometheus_client.multiprocess import mark_process_dead

from kbqa_server.errors import KbqaError
from kbqa_server.protocol import is_loopback
from kbqa_server.service.control import Word
from kbqa_server.service.listeners import announce, listen
from kbqa_server.service.logs import log, start_logging
from kbqa_server.service.settings import Settings
from kbqa_server.service.shared_triton import SharedTriton
from kbqa_server.service.worker_process import WorkerProcess


def serve(settings: Settings, open_page: bool = False) -> None:
    """Serves until SIGTERM or SIGINT. Call it on the main thread."""
    start_logging(settings.log_questions)
    # What can be refused is refused now, before a model is loaded.
    settings.tls("h2")
    with ExitStack() as stack:
        listen(settings, stack)
    if not is_loopback(settings.host) and settings.token is None:
        log.warning("With no token, anyone who can reach %s can read the graph.", settings.host)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with (
        tempfile.TemporaryDirectory(prefix="kbqa-metrics-") as metrics_folder,
        closing(SharedTriton(settings)) as triton,
    ):
        asyncio.run(_Supervisor(triton, metrics_folder).run(open_page))


class _Supervisor:
    def __init__(self, triton: SharedTriton, metrics_folder: str) -> None:
        self._triton = triton
        self._settings = triton.worker_settings()
        self._metrics_folder = metrics_folder
        self._workers: set[WorkerProcess] = set()
        # The ready workers. Each port has its own turn, so that scrapes don't skew gRPC's.
        self._turns: dict[Word, deque[WorkerProcess]] = {"grpc": deque(), "http": deque()}
        self._any_ready = asyncio.Event()
        self._reload_wanted = asyncio.Event()

    async def run(self, open_page: bool) -> None:
        loop = asyncio.get_running_loop()
        serving = asyncio.create_task(self._serve(open_page))
        for stop in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(stop, serving.cancel)
        had_terminal = os.isatty(2)

        def on_hangup() -> None:
            if had_terminal and not os.isatty(2):  # The terminal was closed.
                serving.cancel()
            else:
                self._reload_wanted.set()

        loop.add_signal_handler(signal.SIGHUP, on_hangup)
        try:
            with suppress(asyncio.CancelledError):
                await serving
        finally:
            loop.add_signal_handler(signal.SIGINT, self._kill_all)  # A second Ctrl-C doesn't wait.
            await self._drain()

    async def _serve(self, open_page: bool) -> None:
        # The first worker goes alone: it downloads and compiles what the others then find cached.
        workers = [await self._start()]
        workers += await asyncio.gather(
            *(self._start() for _ in range(self._settings.worker_count - 1))
        )
        with ExitStack() as stack:
            listeners = listen(self._settings, stack)
            threads = self._settings.threads_per_worker
            log.info("Ready. Workers: %d. Threads in each: %d.", len(workers), threads)
            announce(self._settings, listeners, open_page)
            await asyncio.gather(
                *(self._deal(word, listener) for word, listener in listeners.items()),
                *(self._keep_alive(worker) for worker in workers),
                self._reload_when_wanted(),
            )

    async def _start(self) -> WorkerProcess:
        worker = WorkerProcess(self._settings, self._metrics_folder)
        self._workers.add(worker)
        word, reason = await worker.news.get()
        if word != "ready":
            status = await self._bury(worker)
            raise KbqaError(reason or f"A worker exited with status {status} as it started.")
        for turns in self._turns.values():
            turns.appendleft(worker)
        self._any_ready.set()
        return worker

    async def _keep_alive(self, worker: WorkerProcess) -> None:
        while True:
            await worker.news.get()  # "leaving" or "gone".
            for turns in self._turns.values():
                turns.remove(worker)
            if not self._turns["grpc"]:
                self._any_ready.clear()
            status = await self._bury(worker)
            log.warning(
                "Worker %d exited with status %d. Replacing it.", worker.process.pid, status
            )
            worker = await self._start_until_ready()
            log.info("Worker %d is ready.", worker.process.pid)
            # The dead worker's clients have moved to the others, and would stay there.
            for other in self._workers - {worker}:
                other.control.send("rebalance")

    async def _start_until_ready(self) -> WorkerProcess:
        pause = 0.5
        while True:
            try:
                return await self._start()
            except (KbqaError, OSError) as error:
                log.error("A worker can't start: %r", str(error))
            await asyncio.sleep(pause)
            pause = min(2 * pause, 30)

    async def _reload_when_wanted(self) -> None:
        while await self._reload_wanted.wait():
            self._reload_wanted.clear()
            try:
                self._settings = await asyncio.to_thread(self._triton.worker_settings)
            except (KbqaError, OSError) as error:
                log.error("The reload failed, so the loaded model stays: %r", str(error))
                continue
            triton = self._settings.triton or ""
            if all(await asyncio.gather(*(worker.reload(triton) for worker in self._workers))):
                await asyncio.to_thread(self._triton.retire)
                log.info("Reloaded.")

    async def _bury(self, worker: WorkerProcess) -> int:
        status = await worker.exited()
        self._workers.discard(worker)
        mark_process_dead(worker.process.pid, self._metrics_folder)  # type: ignore[no-untyped-call]
        return status

    async def _deal(self, word: Word, listener: socket.socket) -> None:
        turns = self._turns[word]
        while True:
            try:
                client, _ = await asyncio.get_running_loop().sock_accept(listener)
            except OSError as error:
                log.warning("A connection can't be accepted: %s", error.strerror)
                await asyncio.sleep(0.1)
                continue
            with client:
                while True:
                    await self._any_ready.wait()
                    if not turns:
                        continue
                    turns.rotate(-1)
                    if turns[-1].stalled and not all(worker.stalled for worker in turns):
                        continue
                    if turns[-1].control.send(word, client=client):
                        break
                    await asyncio.sleep(0.001)  # That worker is behind, or has just died.

    def _kill_all(self) -> None:
        for worker in self._workers:
            worker.process.kill()

    async def _drain(self) -> None:
        if self._turns["grpc"]:
            log.info("Stopping after the calls under way.")
        for worker in self._workers:
            # One that is still loading has no calls to finish.
            if worker not in self._turns["grpc"] or not worker.control.send("stop"):
                worker.process.terminate()
        overdue = self._settings.drain_seconds + 5
        asyncio.get_running_loop().call_later(overdue, self._kill_all)
        await asyncio.gather(*(worker.exited() for worker in self._workers))
