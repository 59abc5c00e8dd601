"""One call at a time: each feature through each interface, and each kind of question."""

import http.client
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import get_args
from urllib.parse import urlsplit

import numpy as np

from bench.report import Rows
from bench.synthetic_graph import NEW_TRIPLE, SyntheticGraph
from bench.timing import seconds
from bench.workload import Workload
from kbqa_server import Engine, build_index
from kbqa_server.client import Client
from kbqa_server.options import Mode

KBQA = [sys.executable, "-m", "kbqa_server"]
MODES: tuple[Mode, ...] = get_args(Mode)
TOKEN = secrets.token_hex()
HEADERS = {"Content-Type": "application/json", "Authorization": f"Bearer {TOKEN}"}
INTERFACES = ("Engine", "gRPC", "HTTP", "C++", "CLI")
TRIPLES_PER_QUESTION = 50_000  # The large graph grows with the sample.


def median_ms(call: Callable[[str], object], texts: Sequence[str], warm: bool = True) -> float:
    for text in texts if warm else ():
        call(text)
    return 1000 * median(seconds(partial(call, text)) for text in texts)


def run(*command: str | Path, text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def build_cpp(library: Path, scratch: Path) -> Path:
    run("cmake", "--install", library, "--prefix", scratch, "--component", "library")
    source = Path(__file__).with_name("cpp")
    run("cmake", "-S", source, "-B", scratch / "cpp", f"-DCMAKE_PREFIX_PATH={scratch}")
    run("cmake", "--build", scratch / "cpp")
    run(*KBQA, "bundle", "--out", scratch / "bundle")
    return scratch / "cpp/time_calls"


@contextmanager
def serving(index: Path) -> Iterator[tuple[Client, http.client.HTTPConnection]]:
    options = ["--port=0", "--http-port=0", "--workers=1", "--backend=onnx", "--allow-updates"]
    command = [*KBQA, "serve", f"--index={index}", *options]
    environment = os.environ | {"KBQA_TOKEN": TOKEN}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            assert server.stdout is not None
            address, url = (server.stdout.readline().split()[-1] for _ in range(2))
            web = http.client.HTTPConnection(urlsplit(url).netloc)
            with Client(address, token=TOKEN) as client, closing(web):
                yield client, web
        finally:
            server.terminate()


def time_features(
    index: Path, questions: list[str], program: Path | None, scratch: Path
) -> dict[str, dict[str, float]]:
    """It updates the index."""
    times: dict[str, dict[str, float]] = defaultdict(dict)
    start = time.perf_counter()
    with serving(index) as (client, web):
        client.ask(questions[0])
        times["start, and one answer"]["gRPC"] = 1000 * (time.perf_counter() - start)
        start = time.perf_counter()
        with Engine.open(index, backend="onnx", threads=1) as engine:
            engine.ask(questions[0])
            times["start, and one answer"]["Engine"] = 1000 * (time.perf_counter() - start)

            def post(path: str, field: str, text: str, **more: object) -> None:
                body = json.dumps({field: text, **more})
                web.request("POST", f"/v1/{path}", body, HEADERS)
                response = web.getresponse()
                reply = response.read()
                assert response.status == 200, reply

            results = engine.ask_many(questions, min_confidence=0)
            entities = [it.mentions[0].id for it in results if it.mentions]
            for mode in MODES:
                options = {"mode": mode, "min_confidence": 0}
                calls = {
                    "Engine": partial(engine.ask, **options),
                    "gRPC": partial(client.ask, **options),
                    "HTTP": partial(post, "ask", "question", **options),
                }
                times[f"ask, `{mode}`"] = {k: median_ms(it, questions) for k, it in calls.items()}
            calls = {
                "Engine": engine.link_encoded,
                "gRPC": client.link,
                "HTTP": partial(post, "link", "text"),
            }
            times["link"] = {name: median_ms(call, questions) for name, call in calls.items()}
            calls = {
                "Engine": partial(engine.expand_encoded, limit=100),
                "gRPC": client.expand,
                "HTTP": partial(post, "expand", "id"),
            }
            times["expand"] = {name: median_ms(call, entities) for name, call in calls.items()}

            ask = partial(run, *KBQA, "ask", f"--index={index}", "--backend=onnx")
            times["start, and one answer"]["CLI"] = median_ms(ask, questions[:3], warm=False)
            if program:
                cpp = partial(run, program, index, scratch / "bundle")
                once = partial(cpp, "ask", text=questions[0])
                times["start, and one answer"]["C++"] = 1000 * seconds(once)
                for row, texts in (("ask, `fast`", questions), ("link", questions)):
                    printed = cpp(row.partition(",")[0], text="\n".join(texts))
                    times[row]["C++"] = median(map(float, printed.split()))
                printed = cpp("expand", text="\n".join(entities))
                times["expand"]["C++"] = median(map(float, printed.split()))

            updates: dict[str, Callable[[str], object]] = {
                "Engine": lambda file: engine.update([file]),
                "gRPC": lambda file: client.update(add=[file]),
                "CLI": partial(run, *KBQA, "update", f"--index={index}", "--add"),
            }
            for name, update in updates.items():
                files = [scratch / f"{name}{number}.nt" for number in range(3)]
                for file in files:
                    file.write_text(NEW_TRIPLE.format(file.stem, 0))
                times["add a triple"][name] = median_ms(update, list(map(str, files)), warm=False)
    return times


def by_interface(small: Workload, count: int, library: Path) -> Rows:
    """`library` is a CMake build folder. Without it, C++ is left out."""
    triples = TRIPLES_PER_QUESTION * count
    synthetic = SyntheticGraph(triples)
    rows: Rows = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        program = build_cpp(library, scratch) if library.exists() else None
        with (scratch / "large.nt").open("wb") as file:
            file.writelines(synthetic.pieces())
        build_index([scratch / "large.nt"], scratch / "large")
        shutil.copytree(small.index, scratch / "small")
        for name, index, questions in (
            (small.name, "small", [pair.question for pair in small.sample(count)]),
            (f"{triples:,} triples", "large", synthetic.questions(count)),
        ):
            for call, times in time_features(scratch / index, questions, program, scratch).items():
                cells = {interface: times.get(interface, "") for interface in INTERFACES}
                rows.append({"graph": name, "call": call, **cells})
    return rows


def by_kind(workloads: list[Workload], count: int) -> Rows:
    """Up to `count` questions of each kind from each suite, each asked once in each mode."""
    times: dict[str, dict[Mode, list[float]]] = defaultdict(lambda: defaultdict(list))
    for workload in workloads:
        samples = {kind: workload.sample(count, f"^{kind}$") for kind in workload.kinds()}
        with workload.engine() as engine:
            for mode in MODES:
                ask = partial(engine.ask, mode=mode, min_confidence=0)
                engine.ask_many([pair.question for pair in workload.sample(count)], mode=mode)
                for kind, pairs in samples.items():
                    times[kind][mode] += [1000 * seconds(partial(ask, it.question)) for it in pairs]
    rows: Rows = []
    for kind, by_mode in sorted(times.items()):
        rows.append({"kind": kind, "questions": str(len(by_mode["fast"]))})
        for mode, taken in by_mode.items():
            middle, high = np.percentile(taken, (50, 95))
            rows[-1] |= {f"{mode}, median": middle, f"{mode}, p95": high}
    return rows
