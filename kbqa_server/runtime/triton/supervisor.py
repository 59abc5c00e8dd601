"""Keeps tritonserver running until standard input closes: `supervisor.py FOLDER COMMAND...`.

As a process of its own, it can clean up even after its parent was killed. It creates the file
FOLDER/exited when the server exits.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path


def supervise(folder: Path, command: list[str]) -> None:
    stop = threading.Event()

    def watch_parent() -> None:
        os.read(0, 1)
        stop.set()

    threading.Thread(target=watch_parent, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    try:
        while not stop.is_set():
            _run_once(folder, command, stop)
            stop.wait(1)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _run_once(folder: Path, command: list[str], stop: threading.Event) -> None:
    with (folder / "log").open("a") as log:
        server = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
    try:
        dead: set[str] = set()
        while server.poll() is None and not stop.wait(0.25):
            # Triton never replaces a model's process, and still reports the model as ready.
            earlier, dead = dead, _dead_children(server.pid)
            if earlier & dead:
                break
        server.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.wait(10)
    finally:
        # A server that was killed may leave a model's process behind, if that hangs.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
    (folder / "exited").touch()


def _dead_children(parent: int) -> set[str]:
    dead = set()
    with contextlib.suppress(OSError):  # Threads and children come and go.
        for children in Path(f"/proc/{parent}/task").glob("*/children"):
            for child in children.read_text().split():
                if "\nState:\tZ" in Path(f"/proc/{child}/status").read_text():
                    dead.add(child)
    return dead


if __name__ == "__main__":
    supervise(Path(sys.argv[1]), sys.argv[2:])
