"""The socket between the supervisor and one worker."""

import asyncio
import socket
from collections.abc import Callable
from typing import Literal, cast

# "grpc" and "http" come with a client's socket, and "reload" with Triton's address.
_Order = Literal["grpc", "http", "reload", "rebalance", "ping", "stop"]
# "failed" comes with the reason. "reloaded" and "kept" are the two answers to "reload".
# "pong" comes with the number of the oldest batch under way, or 0.
_News = Literal["ready", "failed", "reloaded", "kept", "pong", "leaving"]
Word = _Order | _News | Literal["gone"]
Listener = Callable[[Word, str, socket.socket | None], None]

_MAX_BYTES = 8192


class Control:
    def __init__(self, channel: socket.socket) -> None:
        """`channel` is a SOCK_SEQPACKET socket, which keeps messages apart."""
        self._channel = channel
        channel.setblocking(False)
        channel.set_inheritable(False)

    def send(self, word: Word, text: str = "", client: socket.socket | None = None) -> bool:
        """False when the other side has gone, or has stopped reading."""
        message = f"{word} {text}".encode(errors="replace")[:_MAX_BYTES]
        try:
            socket.send_fds(self._channel, [message], [client.fileno()] if client else [])
        except OSError:
            return False
        return True

    def listen(self, listener: Listener) -> None:
        """The last word that `listener` gets is "gone"."""
        asyncio.get_running_loop().add_reader(self._channel, self._read, listener)

    def _read(self, listener: Listener) -> None:
        try:
            message, descriptors, _, _ = socket.recv_fds(self._channel, _MAX_BYTES, 1)
        except BlockingIOError:
            return
        except ConnectionError:
            message, descriptors = b"", []
        if not message:
            asyncio.get_running_loop().remove_reader(self._channel)
            self._channel.close()
        word, _, text = (message or b"gone").decode(errors="replace").partition(" ")
        client = socket.socket(fileno=descriptors[0]) if descriptors else None
        listener(cast(Word, word), text, client)
