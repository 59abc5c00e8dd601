"""Builds an index from files, or from an index and its updates."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kbqa_server._core.store import SCOPE_SIZE, Role, Store, TripleSet, read_items, write_names
from kbqa_server.encoder import Encoder
from kbqa_server.errors import KbqaError
from kbqa_server.ingest.folder import (
    UPDATES,
    Draft,
    Manifest,
    check_destination,
    locked,
    read_manifest,
    writing,
)
from kbqa_server.ingest.progress import progress_bar
from kbqa_server.ingest.read import File, Files, read_files
from kbqa_server.ingest.rocks import write_tables
from kbqa_server.ingest.source import Source
from kbqa_server.ingest.summary import Summary, summarise


@dataclass(frozen=True)
class _Declared:
    roles: list[tuple[str, Role]]
    cvts: Sequence[str]
    detect_cvts: bool


def build_index(
    files: Files,
    out: File,
    *,
    labels: Sequence[str] = (),
    aliases: Sequence[str] = (),
    type: str | None = None,
    meta: Sequence[str] = (),
    facts: Sequence[str] = (),
    cvts: Sequence[str] = (),
    detect_cvts: bool = True,
    encoder: File | Encoder | None = None,
    embed: bool = True,
    **reading: Any,
) -> Summary:
    """Indexes the files as one graph. An index at `out` is replaced whole, or left as it was.

    `labels`, `aliases`, `type`, `meta` and `facts` give relations, by id or name, a role in place
    of the one that would be recognised. `cvts` names relations whose objects, or classes whose
    members, are CVT nodes. Without `embed`, the schema is embedded when it is first needed.
    `reading` takes `format`, `encoding`, `skip_bad_lines` and the fields of `TableOptions`.
    """
    index = Path(out).resolve()
    check_destination(index)
    opened = _open_encoder(encoder) if embed else None
    scopes: dict[Source, str] = {}

    def scope_of(source: Source) -> str:
        # The first file's blank nodes keep their labels.
        digest = hashlib.sha256(os.fsencode(f"{len(scopes)} {source.path.name}")).hexdigest()
        return scopes.setdefault(source, f"_{digest}"[:SCOPE_SIZE] if scopes else "")

    by_role = {
        Role.FACT: facts,
        Role.META: meta,
        Role.ALIAS: aliases,
        Role.LABEL: labels,
        Role.TYPE: [type] if type else [],
    }
    roles = [(name, role) for role, names in by_role.items() for name in _listed(names)]
    with ExitStack() as cleanup:
        with writing(index):
            draft = Draft(index, cleanup)
        sink = read_files(files, scope_of, **reading)
        if sink.triples.empty:
            cause = (
                f", and every line was skipped: {sink.skipped_lines[0]}" if sink.skipped else "."
            )
            raise KbqaError(f"The input holds no triples{cause}")
        with writing(index):
            details = _write(
                sink.triples, draft, _Declared(roles, _listed(cvts), detect_cvts), opened
            )
            details |= {"notes": sink.notes, "skipped": sink.skipped}
            with draft.committing():
                draft.publish(details | {"skipped_lines": sink.skipped_lines})
    return summarise(index)


def compact_index(index: File, *, encoder: File | Encoder | None = None) -> Summary:
    """Folds the updates into the base, and refreshes its statistics. Relations keep their roles.

    The index can be read and updated meanwhile.
    """
    index = Path(index).resolve()
    store = Store(index)
    with locked(index):
        graph, before = store.snapshot(), read_manifest(index)
    encoder = encoder or before["encoder"]
    opened = _open_encoder(encoder) if encoder else None
    items = [item for item in graph.items if item.count]
    if not items:
        raise KbqaError(f"The index {index} holds no triples, so there is nothing to compact.")
    declared = _Declared(
        [(item.sparql, item.role) for item in items if item.role != Role.CLASS],
        [item.sparql for item in items if item.declares_cvts],
        graph.detects_cvts,
    )
    triples = TripleSet()
    triples.add_graph(graph)
    with writing(index), ExitStack() as cleanup:
        draft = Draft(index, cleanup)
        details = _write(triples, draft, declared, opened)
        with draft.committing():
            now = read_manifest(index)
            if now["graph"] != before["graph"]:
                raise KbqaError(f"The index {index} was rebuilt meanwhile, and is left as it is.")
            with (graph.folder / UPDATES).open("rb") as log:
                log.seek(before["update_bytes"])
                later = log.read(now["update_bytes"] - before["update_bytes"])
            draft.publish(details | {"notes": [], "skipped": 0, "skipped_lines": []}, later)
    return summarise(index)


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _open_encoder(encoder: File | Encoder | None) -> Encoder:
    return encoder if isinstance(encoder, Encoder) else Encoder.open(encoder)


def _write(
    triples: TripleSet, draft: Draft, declared: _Declared, encoder: Encoder | None
) -> Manifest:
    from kbqa_server.schema_vectors import write_vectors  # Loads NumPy.

    folder = draft.folder
    tables = write_tables(triples, folder)
    schema = tables.describe(folder, declared.roles, declared.cvts, declared.detect_cvts)
    (folder / "schema.bin").write_bytes(schema)
    with ThreadPoolExecutor(1) as pool, progress_bar("Indexing names", 100, "%") as bar:
        earlier = draft.index.glob("graph-*")
        embedding = encoder and pool.submit(
            write_vectors, folder, read_items(folder), encoder, earlier
        )
        counts = write_names(folder, lambda share: bar.update(int(share * 100) - bar.n))
        if embedding:
            embedding.result()
    if encoder is None:
        return {"counts": counts, "encoder": None}
    is_folder = Path(encoder.name).expanduser().is_dir()
    return {"counts": counts, "encoder": str(encoder.folder) if is_folder else encoder.name}
