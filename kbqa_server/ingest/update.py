"""Adds and removes triples while an index is being served."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from kbqa_server._core.store import SCOPE_SIZE, Store, prepare_update
from kbqa_server.encoder import Encoder
from kbqa_server.errors import KbqaError
from kbqa_server.ingest.folder import append_updates, commit, locked, read_manifest, writing
from kbqa_server.ingest.read import File, Files, read_files
from kbqa_server.ingest.source import Source


@dataclass(frozen=True)
class Updated:
    """Counts only the triples that changed: not those already there, or already gone."""

    added: int
    removed: int
    skipped: int = 0
    skipped_lines: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # On how tables were read.


def update_index(
    index: File | Store, add: Files = (), remove: Files = (), **reading: Any
) -> Updated:
    """Removes and then adds, as one step that is on disk when this returns.

    Every open `Store` has it in its next snapshot. `reading` is as for `build_index`. Passing an
    open store spares replaying the earlier updates.
    """
    store = index if isinstance(index, Store) else Store(index)
    index = store.folder

    @cache
    def scope_of(source: Source) -> str:
        # By content, so that sending a file twice adds it once, and removing it undoes that.
        return f"_{source.digest().hex()}"[:SCOPE_SIZE]

    removing, adding = (read_files(files, scope_of, **reading) for files in (remove, add))
    with writing(index), locked(index):
        graph, manifest = store.whole_snapshot(), read_manifest(index)
        frame, added, removed, items = prepare_update(graph, removing.triples, adding.triples)
        if items and manifest["encoder"]:
            from kbqa_server.schema_vectors import write_updated_vectors  # Loads NumPy.

            # If that encoder is out of reach here, each reader embeds the new items with its own.
            with suppress(KbqaError):
                write_updated_vectors(graph.folder, items, Encoder.open(manifest["encoder"]))
        if added or removed:
            size = append_updates(graph.folder, manifest["update_bytes"], frame)
            commit(index, manifest | {"update_bytes": size})
    lines = (*removing.skipped_lines, *adding.skipped_lines)
    notes = (*removing.notes, *adding.notes)
    return Updated(added, removed, removing.skipped + adding.skipped, lines, notes)
