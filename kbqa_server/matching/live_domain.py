"""Follows an index's updates, and edits to the corrections file."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from kbqa_server._core.search import Domain, FastHeads
from kbqa_server._core.store import Graph, Store
from kbqa_server.corrections import Corrections, read_corrections
from kbqa_server.errors import KbqaError
from kbqa_server.lexicon import open_lexicon
from kbqa_server.model import Model
from kbqa_server.schema_vectors import schema_vectors

_log = logging.getLogger(__name__)


class LiveDomain:
    def __init__(
        self,
        index: Path,
        model: Model,
        fast: FastHeads,
        corrections: Path | None,
        hidden: Sequence[str],
    ) -> None:
        self.index = index
        self.store = Store(str(index), list(hidden))
        self._encoder, self._fast, self._file = model.encoder, fast, corrections
        self._lexicon = open_lexicon(model.encoder, model.word_vectors)
        self._lock = Lock()
        self._vectors: tuple[int, NDArray[np.float32]] | None = None  # With their generation.
        self._seen = self._look()
        self._corrections = read_corrections(corrections)
        self._domain = self._build(self._seen[0], self._corrections)

    def current(self) -> Domain:
        with self._lock:
            now = self._look()
            if now[0] is not self._seen[0] or now[1] != self._seen[1]:
                self._domain = self._rebuild(now[0])
                self._seen = now
            return self._domain

    def _look(self) -> tuple[Graph, tuple[int, int] | None]:
        stamp = None
        if self._file:
            with suppress(OSError):
                status = self._file.stat()
                stamp = status.st_mtime_ns, status.st_size
        return self.store.snapshot(), stamp

    def _build(self, graph: Graph, corrections: Corrections) -> Domain:
        # Most updates leave the schema's words as they were.
        if self._vectors is None or self._vectors[0] != graph.generation:
            sentences = schema_vectors(self.index, graph, self._encoder)
            self._vectors = graph.generation, self._fast.project(sentences)
        return Domain(graph, self._lexicon, self._vectors[1], *corrections)

    def _rebuild(self, graph: Graph) -> Domain:
        """A slip in the corrections, or an update that outdates one, must not stop a server."""
        try:
            corrections = read_corrections(self._file)
            domain = self._build(graph, corrections)
        except KbqaError as error:
            _log.warning("%r The earlier corrections stay, if they still apply.", str(error))
            with suppress(KbqaError):
                return self._build(graph, self._corrections)
            return self._build(graph, read_corrections(None))
        self._corrections = corrections
        return domain
