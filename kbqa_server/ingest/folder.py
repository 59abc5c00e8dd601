"""Changes an index folder, so that a crash at any point leaves the old state or the new one."""

import fcntl
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from kbqa_server._core.store import INDEX_VERSION
from kbqa_server.errors import KbqaError

Manifest = dict[str, Any]

MANIFEST = "manifest.json"
UPDATES = "updates.log"

_NEXT_MANIFEST = "manifest.next"
_GRAPH = re.compile(r"graph-[0-9a-f]{16}")


@contextmanager
def locked(folder: Path, wait: bool = True) -> Iterator[None]:
    """Excludes other writers. Readers take no lock, and a killed process's lock goes with it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def writing(index: Path) -> Iterator[None]:
    """Turns a full disk, and the like, into one sentence."""
    try:
        yield
    except OSError as error:
        raise KbqaError(
            f"The index {index} could not be written: {error.strerror or error}."
        ) from error


def read_manifest(index: Path) -> Manifest:
    manifest: Manifest = json.loads((index / MANIFEST).read_bytes())
    return manifest


def commit(index: Path, manifest: Manifest) -> None:
    """Needs the index's lock."""
    (index / _NEXT_MANIFEST).write_text(json.dumps(manifest, indent=1), "ascii")
    _sync(index / _NEXT_MANIFEST)
    (index / _NEXT_MANIFEST).replace(index / MANIFEST)
    _sync(index)


def append_updates(graph: Path, committed: int, frames: bytes) -> int:
    """Needs the index's lock. Returns the log's new size, which counts once it is committed."""
    with (graph / UPDATES).open("r+b") as log:
        log.truncate(committed)
        log.seek(committed)
        log.write(frames)
    _sync(graph / UPDATES)
    return committed + len(frames)


def check_destination(index: Path) -> None:
    """Refuses to write into anything but an index, or an empty or new folder."""
    if not index.exists():
        return
    if index.is_dir():
        names = set(os.listdir(index)) - {_NEXT_MANIFEST, "lost+found"}
        graphs = set(filter(_GRAPH.fullmatch, names))
        if names == graphs or (graphs and MANIFEST in names):
            return
        with suppress(OSError, ValueError, TypeError):
            if "kbqa_index" in read_manifest(index):
                return
    raise KbqaError(f"{index} exists and is not a kbqa index: choose another path for --out.")


class Draft:
    """A graph's folder while it is being written. No reader sees it until it is published."""

    def __init__(self, index: Path, cleanup: ExitStack) -> None:
        self.index = index
        name = secrets.token_hex(8)
        if index.exists():
            self._home = index
            self.folder = self._claim(index / f"graph-{name}", cleanup)
        else:
            index.parent.mkdir(parents=True, exist_ok=True)
            self._home = self._claim(index.with_name(f".{index.name}.draft-{name}"), cleanup)
            self.folder = self._home / f"graph-{name}"
            self.folder.mkdir()

    def publish(self, details: Manifest, updates: bytes = b"") -> None:
        """Needs `committing`."""
        files = sorted(path for path in self.folder.rglob("*") if path.is_file())
        sizes = {str(path.relative_to(self.folder)): path.stat().st_size for path in files}
        (self.folder / UPDATES).write_bytes(updates)
        for path in (*self.folder.rglob("*"), self.folder, self._home):
            _sync(path)
        manifest = {
            "kbqa_index": INDEX_VERSION,
            "graph": self.folder.name,
            "update_bytes": len(updates),
            "files": sizes,
        }
        commit(self._home, manifest | details)
        if self._home != self.index:
            self._home.rename(self.index)
            _sync(self.index.parent)

    @contextmanager
    def committing(self) -> Iterator[None]:
        """Keeps other writers out. A new index's folder is locked already, as a draft."""
        with ExitStack() as stack:
            if self._home == self.index:
                stack.enter_context(locked(self.index))
            yield

    def _claim(self, folder: Path, cleanup: ExitStack) -> Path:
        """A draft is locked for as long as its process works on it."""
        self._sweep(folder.parent)
        with locked(folder.parent):
            folder.mkdir()
            cleanup.callback(self._sweep, folder.parent)
            cleanup.enter_context(locked(folder))
        return folder

    def _sweep(self, parent: Path) -> None:
        """Removes replaced graphs, and drafts that failed or whose process was killed."""
        with locked(parent):
            pattern = re.compile(re.escape(f".{self.index.name}.draft-") + "[0-9a-f]{16}")
            current = None
            if parent == self.index:
                pattern = _GRAPH
                try:
                    current = read_manifest(parent)["graph"]
                except FileNotFoundError:
                    pass
                except ValueError, LookupError, TypeError:
                    return
            for name in filter(pattern.fullmatch, os.listdir(parent)):
                if name != current:
                    with suppress(OSError), locked(parent / name, wait=False):
                        shutil.rmtree(parent / name)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
