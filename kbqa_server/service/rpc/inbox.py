"""The requests of a streaming call."""

import asyncio
import time
from collections import deque
from collections.abc import Callable

QUIET_SECONDS = 1.0  # While draining, a stream that sends nothing for this long is ended.
_MAX_UNREAD_MESSAGES = 64


class Inbox:
    """The client is held back while many are unread."""

    def __init__(self, pause: Callable[[bool], None]) -> None:
        self._pause = pause
        self._paused = False
        self._messages: deque[bytes] = deque()
        self._changed = asyncio.Event()
        self._end: Exception | None = None
        self._last_read = time.monotonic()

    def put(self, message: bytes) -> None:
        if self._end is not None:
            return
        self._messages.append(message)
        self._changed.set()
        if not self._paused and (
            len(self._messages) >= _MAX_UNREAD_MESSAGES or len(message) > 1 << 16
        ):
            self._paused = True
            self._pause(True)

    def end(self, error: Exception) -> None:
        """The reader gets `error` after the messages that have come."""
        self._end = self._end or error
        self._changed.set()

    @property
    def quiet(self) -> bool:
        return not self._messages and time.monotonic() - self._last_read > QUIET_SECONDS

    def __aiter__(self) -> Inbox:
        return self

    async def __anext__(self) -> bytes:
        while not self._messages:
            if self._end is not None:
                raise self._end
            if self._paused:
                self._paused = False
                self._pause(False)
            self._changed.clear()
            await self._changed.wait()
        self._last_read = time.monotonic()
        return self._messages.popleft()
