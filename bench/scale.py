"""Measures importing, opening, asking and updating on generated graphs of several sizes.

    python -m bench.scale 1_000_000 10_000_000 --oxigraph 10_000_000

A million triples take 115 MB of scratch space as N-Triples. Everything is removed at the end.
"""

import argparse
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench.synthetic_graph import NEW_TRIPLE, SyntheticGraph
from kbqa_server import Engine
from kbqa_server._core.store import Store
from kbqa_server.ingest import update_index
from kbqa_server.options import Mode

QUESTIONS = 600
REPEATS = 20

OXIGRAPH = """
import sys, pyoxigraph
store = pyoxigraph.Store(sys.argv[2])
store.bulk_load(path=sys.argv[1], format=pyoxigraph.RdfFormat.N_TRIPLES)
store.flush()
"""


def run_import(arguments: list[str | Path], out: Path, triples: int) -> dict[str, float]:
    """A whole process, start-up included."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if child.returncode:
        sys.exit(f"The import into {out} failed.")
    disk = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    return {
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_gb": usage.ru_maxrss * 1024 / 1e9,
        "bytes_per_triple": disk / triples,
    }


def median_ms(steps: dict[int, list[Callable[[], object]]]) -> dict[int, float]:
    """The sizes take turns, so that other work on the machine slows them alike."""
    times: dict[int, list[float]] = {size: [] for size in steps}
    for turn in zip(*steps.values(), strict=True):
        for size, step in zip(steps, turn, strict=True):
            start = time.perf_counter()
            step()
            times[size].append(time.perf_counter() - start)
    return {size: 1000 * statistics.median(taken) for size, taken in times.items()}


def measure_imports(
    indexes: dict[int, Path], compared: list[int]
) -> Iterator[dict[str, str | float]]:
    for size, index in indexes.items():
        file, theirs = index.with_suffix(".nt"), index.with_suffix(".oxigraph")
        with file.open("wb") as stream:
            stream.writelines(SyntheticGraph(size).pieces())
            stream.flush()
            os.fsync(stream.fileno())
        ours = run_import(["-m", "kbqa_server", "index", file, "--out", index], index, size)
        yield {"what": "kbqa index", "triples": size, **ours}
        if size in compared:
            other = run_import(["-c", OXIGRAPH, file, theirs], theirs, size)
            shutil.rmtree(theirs)
            yield {"what": "pyoxigraph bulk_load", "triples": size, **other}
            yield {"what": "pyoxigraph / kbqa", **{key: other[key] / ours[key] for key in ours}}
        file.unlink()


def measure_use(indexes: dict[int, Path]) -> Iterator[dict[str, str | float]]:
    def row(what: str, steps: dict[int, list[Callable[[], object]]]) -> dict[str, str | float]:
        return {"what": what, **{f"ms at {size:,}": ms for size, ms in median_ms(steps).items()}}

    yield row("open", {size: [partial(Store, it)] * REPEATS for size, it in indexes.items()})

    with ExitStack() as stack:
        engines = {
            size: stack.enter_context(Engine.open(it, threads=1)) for size, it in indexes.items()
        }

        def ask(size: int, question: str, mode: Mode, answered: Counter[int]) -> None:
            answered[size] += bool(engines[size].ask(question, mode=mode, min_confidence=0).answers)

        # Each question is asked once, so most of them read a part of the index for the first time.
        questions = {size: SyntheticGraph(size).questions(2 * QUESTIONS) for size in indexes}
        modes: tuple[Mode, ...] = ("fast", "balanced")
        for half, mode in enumerate(modes):
            answered: Counter[int] = Counter()
            steps: dict[int, list[Callable[[], object]]] = {
                size: [partial(ask, size, it, mode, answered) for it in questions[size][half::2]]
                for size in engines
            }
            timed = row(f"ask, {mode}", steps)
            yield timed | {"least share answered": min(answered.values()) / QUESTIONS}

    stores = {size: Store(index) for size, index in indexes.items()}
    numbers = itertools.count()

    def update(size: int, triples: int = 1) -> None:
        file, added = indexes[size].with_suffix(".nt"), list(itertools.islice(numbers, triples))
        file.write_text("".join(NEW_TRIPLE.format(it, it % (size // 10)) for it in added))
        update_index(stores[size], [file])
        assert stores[size].snapshot().find_named(f"New {added[0]}")

    singles: dict[int, list[Callable[[], object]]] = {
        size: [partial(update, size)] * REPEATS for size in stores
    }
    yield row("add a triple and see it", singles)
    yield row("add 100,000", {size: [partial(update, size, 100_000)] for size in stores})
    yield row("add a triple after those", singles)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="+", help="in triples")
    parser.add_argument("--oxigraph", type=int, nargs="*", default=[], help="sizes to compare at")
    parser.add_argument("--scratch", type=Path, help="a folder on the disk to measure")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        indexes = {size: Path(scratch, f"{size}.kbqa") for size in arguments.sizes}
        for rows in (measure_imports(indexes, arguments.oxigraph), measure_use(indexes)):
            for row in rows:
                rounded = {k: v if isinstance(v, str) else round(v, 2) for k, v in row.items()}
                print(json.dumps(rounded | {"load": round(os.getloadavg()[0], 1)}), flush=True)


if __name__ == "__main__":
    main()
