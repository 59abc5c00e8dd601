"""Passes tensors to our Triton models on the same machine, in memory that both sides map.

Triton then queues and batches only a ticket, which says where the memory is. Its own shared-memory
extension would still copy each tensor to the model's process and back.
"""

import mmap
import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from kbqa_server._core.wire import memory_file
from kbqa_server.runtime.base import Tensors
from kbqa_server.runtime.signature import Layout, Lengths, Signature

TICKET = "ticket"  # The name of the input.


class Place(NamedTuple):
    """An anonymous file, which goes when its users do. Its name has the secret."""

    process: int
    descriptor: int
    secret: int

    @property
    def path(self) -> str:
        return f"/proc/{self.process}/fd/{self.descriptor}"

    def is_at(self, link: str) -> bool:
        with suppress(OSError):
            return os.readlink(link) == f"/memfd:kbqa-{self.secret} (deleted)"
        return False


def ticket_size(signature: Signature) -> int:
    return len(Place._fields) + 1 + len(signature.axes)


def call_layout(signature: Signature, rows: int, lengths: Lengths) -> Layout:
    return Layout(signature.inputs + signature.outputs, rows, lengths)


class Offer:
    """The caller's side: memory for one call at a time."""

    def __init__(self, size: int) -> None:
        secret = secrets.randbits(63)
        self._place = Place(os.getpid(), memory_file(f"kbqa-{secret}"), secret)
        os.ftruncate(self._place.descriptor, size)
        self.memory = mmap.mmap(self._place.descriptor, size)

    def ticket(self, signature: Signature, rows: int, lengths: Lengths) -> list[int]:
        return [*self._place, rows, *(lengths[axis] for axis in signature.axes)]

    def close(self) -> None:
        os.close(self._place.descriptor)


class Offers:
    """The model's side: its callers' memory, each mapped once."""

    def __init__(self, signature: Signature) -> None:
        self._signature = signature
        self._mapped: dict[Place, mmap.mmap] = {}

    def redeem(self, ticket: Sequence[int]) -> Tensors:
        """The call's inputs, and the room for its outputs. Raises OSError or ValueError."""
        process, descriptor, secret, rows, *sizes = ticket
        place = Place(process, descriptor, secret)
        if place not in self._mapped:
            self._mapped = {it: kept for it, kept in self._mapped.items() if it.is_at(it.path)}
            self._mapped[place] = _map(place)
        lengths = dict(zip(self._signature.axes, sizes, strict=True))
        return call_layout(self._signature, rows, lengths).arrays(self._mapped[place])


def _map(place: Place) -> mmap.mmap:
    # Anyone who reaches Triton can send a ticket, so nothing is opened until its name is checked.
    pinned = os.open(place.path, os.O_PATH)
    try:
        if not place.is_at(link := f"/proc/self/fd/{pinned}"):
            raise ValueError("The ticket names no memory that a caller has offered.")
        with open(link, "r+b") as file:
            return mmap.mmap(file.fileno(), 0)
    finally:
        os.close(pinned)
