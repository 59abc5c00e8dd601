"""A worker, as the supervisor sees it."""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
from contextlib import suppress

from kbqa_server.service.control import Control, Word
from kbqa_server.service.logs import log
from kbqa_server.service.settings import Settings

# A worker leaves the terminal's signals to the supervisor, and finds its modules as that does.
_WORKER = """import sys; sys.path[:] = sys.argv[2:]
import signal as s; s.signal(s.SIGINT, s.SIG_IGN); s.signal(s.SIGHUP, s.SIG_IGN)
from kbqa_server.service.worker import main; main(int(sys.argv[1]))"""
_PING_SECONDS = 0.25
_STALLED_SECONDS = 2


class WorkerProcess:
    def __init__(self, settings: Settings, metrics_folder: str) -> None:
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", _WORKER, str(theirs.fileno()), *sys.path],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PROMETHEUS_MULTIPROC_DIR": metrics_folder},
            )
        assert self.process.stdin is not None
        with suppress(BrokenPipeError), self.process.stdin as pipe:
            pickle.dump(settings, pipe)
        self.control = Control(ours)
        self.news = asyncio.Queue[tuple[Word, str]]()  # "ready", "failed", "leaving" or "gone".
        self._reloads = asyncio.Queue[bool]()
        self._hang_seconds = settings.hang_seconds
        self._oldest_batch = 0
        self._seconds_without_progress = 0.0
        self.control.listen(self._hear)

    @property
    def stalled(self) -> bool:
        return self._seconds_without_progress > _STALLED_SECONDS

    async def reload(self, triton: str) -> bool:
        return self.control.send("reload", triton) and await self._reloads.get()

    async def exited(self) -> int:
        while self.process.poll() is None:
            await asyncio.sleep(0.02)
        return self.process.returncode

    def _hear(self, word: Word, text: str, _: socket.socket | None) -> None:
        if word == "pong":
            earlier, self._oldest_batch = self._oldest_batch, int(text)
            if not self._oldest_batch or self._oldest_batch != earlier:
                self._seconds_without_progress = 0
        elif word in ("reloaded", "kept"):
            self._reloads.put_nowait(word == "reloaded")
        else:
            self.news.put_nowait((word, text))
            if word == "ready":
                self._watch()
            elif word == "gone":
                self._reloads.put_nowait(False)

    def _watch(self) -> None:
        """Kills a worker whose event loop is silent, or whose batch doesn't end."""
        if self.process.poll() is not None:
            return
        if self._seconds_without_progress > self._hang_seconds:
            log.error("Worker %d has hung for %g s.", self.process.pid, self._hang_seconds)
            self.process.kill()
            return
        # Counted, and not read from a clock: a server that was suspended has not hung.
        self._seconds_without_progress += _PING_SECONDS
        self.control.send("ping")
        asyncio.get_running_loop().call_later(_PING_SECONDS, self._watch)
