"""What every backend is given, and what it offers."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbqa_server.encoder import Encoder
from kbqa_server.errors import KbqaError
from kbqa_server.model import Model
from kbqa_server.runtime.casts import cast

type Tensors = dict[str, NDArray[Any]]

# Raise it when the same network would be bound differently, so that cached files are made again.
_BINDING_VERSION = 4


class NotInstalledError(KbqaError):
    """A backend's optional package is missing."""


@dataclass(frozen=True)
class Network:
    """A weightless graph, with the two sources of its weights."""

    name: str
    graph: Path
    weights: Path | None
    encoder: Encoder

    @cached_property
    def key(self) -> str:
        """Names the files and the Triton model made from it, so that two are never confused."""
        digest = hashlib.sha256(f"{_BINDING_VERSION} {self.encoder.fingerprint}".encode())
        for path in (self.graph, self.weights):
            digest.update(path.read_bytes() if path else b"")
        return f"{self.name}-{digest.hexdigest()[:16]}"


def bind(graphs: Mapping[str, Path], weights: Path | None, encoder: Encoder) -> dict[str, Network]:
    return {name: Network(name, graph, weights, encoder) for name, graph in graphs.items()}


def bind_model(model: Model) -> dict[str, Network]:
    return bind(model.networks, model.weights, model.encoder)


class Runtime(ABC):
    """Runs networks for any number of threads at once."""

    name: str

    def run(self, network: str, inputs: Tensors) -> Tensors:
        """Every tensor's first axis is the batch. Floats come back as float32."""
        return {
            name: cast(array, np.float32) if array.dtype == np.float16 else array
            for name, array in self.run_narrow(network, inputs).items()
        }

    @abstractmethod
    def run_narrow(self, network: str, inputs: Tensors) -> Tensors:
        """Like `run`, but may leave in float16 what the device gave as float16."""

    def ready(self) -> bool:
        return True

    @abstractmethod
    def close(self) -> None: ...


class OnFirstUse[T]:
    """Opens each network once, when it is first run: most callers never need them all."""

    def __init__(self, networks: Mapping[str, Network], open_one: Callable[[Network], T]) -> None:
        self._networks = networks
        self._open_one = open_one
        self._locks = {name: Lock() for name in networks}
        self.opened: dict[str, T] = {}

    def __getitem__(self, name: str) -> T:
        with self._locks[name]:
            if name not in self.opened:
                self.opened[name] = self._open_one(self._networks[name])
            return self.opened[name]
