"""The parts of bench/gpu.py. Each takes its options and a backend's name, and returns figures."""

import json
import pickle
import socket
import statistics
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

from kbqa_server.client import Client
from kbqa_server.engine import Engine
from kbqa_server.errors import KbqaError
from kbqa_server.model import Model
from kbqa_server.options import AskOptions
from kbqa_server.pairs import read_lines
from kbqa_server.runtime import Runtime, Tensors
from kbqa_server.runtime.base import Network, bind_model
from kbqa_server.runtime.devices import open_local

Answers = dict[str, list[list[str]]]


def prepare(options: Namespace, backend: str) -> bool:
    """Fills the cache with plans, and shows whether the backend runs on this machine."""
    for name, network in _networks(options).items():
        open_local(backend, {name: network}).close()
    return True


def reference(options: Namespace, backend: str) -> dict[str, Any]:
    """The CPU's answers, and real calls of each network: for one question, and for a batch."""
    calls: dict[str, tuple[str, Tensors, Tensors]] = {}
    run = Runtime.run

    def record(count: int, runtime: Runtime, network: str, inputs: Tensors) -> Tensors:
        outputs = run(runtime, network, inputs)
        if network != "sentence":
            title = f"{network}, {count} question{'s' * (count > 1)}"
            calls.setdefault(title, (network, inputs, outputs))
        return outputs

    with _engine(options, backend) as engine:
        for count in (1, options.batch):
            with patch.object(Runtime, "run", lambda *it, count=count: record(count, *it)):
                engine.answer_batch(_questions(options)[:count], AskOptions("thorough"))
        return {"calls": calls, "answers": _answers(options, engine)}


def pytorch(options: Namespace, _: str) -> dict[str, float]:
    """Eager PyTorch at its best: adapters merged, and host to host like the others."""
    import torch

    from kbqa_server.training.matchers import Matchers

    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.set_grad_enabled(False)
    matchers = Matchers.load(Model.open(options.model, options.encoder))
    for part in matchers.modules():
        if hasattr(part, "rank") and hasattr(part, "up"):
            part.weight, part.rank = part.weight + part.up @ part.down, 0
    matchers.eval().to(device, torch.half)

    def call(network: str, inputs: Tensors) -> None:
        tensors = {name: torch.from_numpy(array).to(device) for name, array in inputs.items()}
        tensors = {
            name: it.half() if it.is_floating_point() else it for name, it in tensors.items()
        }
        outputs = getattr(matchers, network)(**tensors)
        for output in outputs if isinstance(outputs, tuple) else (outputs,):
            output.to(torch.float32).cpu()

    # Where a network asks for floats it gets fp16, which is faster than autocast's conversions.
    with torch.inference_mode(), patch.object(torch.Tensor, "float", torch.Tensor.half):
        calls = _reference(options)["calls"].items()
        return {
            title: _median_ms(partial(call, name, inputs)) for title, (name, inputs, _) in calls
        }


def in_process(options: Namespace, backend: str) -> dict[str, Any]:
    calls = _reference(options)["calls"]
    differences, times = {}, {}
    with closing(open_local(backend, _networks(options))) as runtime:
        for title, (network, inputs, expected) in calls.items():
            outputs = runtime.run(network, inputs)
            differences[title] = float(
                np.max([abs(outputs[it] - expected[it]).max() for it in expected])
            )
        time.sleep(options.seconds)  # TensorRT-RTX compiles each size's kernels in the background.
        for title, (network, inputs, _) in calls.items():
            times[title] = _median_ms(partial(runtime.run, network, inputs))
    print(runtime.name, "ms:", times, "differences:", differences, flush=True)
    with _engine(options, backend) as engine:
        same = _same_answers(options, engine)
        questions, started = _questions(options)[: options.questions], time.perf_counter()
        engine.ask_many(questions)
        rate = len(questions) / (time.perf_counter() - started)
    return {
        "runtime": runtime.name,
        "network_ms": times,
        "largest_difference": differences,
        "same_answers": same,
        "rate": rate,
    }


def triton(options: Namespace, backend: str) -> dict[str, Any]:
    from kbqa_server.runtime.triton.server import triton_server

    with triton_server(_networks(options), backend=backend, instances=options.instances) as address:
        return serve(options, "triton", f"--triton={address}")


def serve(options: Namespace, backend: str, *more: str) -> dict[str, Any]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    kbqa, address = [sys.executable, "-m", "kbqa_server"], f"127.0.0.1:{port}"
    given = {name: getattr(options, name) for name in ("index", "model", "encoder", "workers")}
    flags = [f"--{name}={value}" for name, value in given.items() if value]
    loads = [
        "--concurrency=1",
        "--concurrency=48 --batch=16",
        f"--rate={options.rate:g} --batch=16",
        f"--rate={options.rate:g}",
        "--sweep=50 --batch=16",
    ]
    runs = {}
    command = [*kbqa, "serve", f"--port={port}", f"--backend={backend}", *flags, *more]
    with subprocess.Popen(command) as server, Client(address) as client:
        try:
            while not _answering(client):
                if server.poll() is not None:
                    raise RuntimeError("The server did not start.")
                time.sleep(0.2)
            same = _same_answers(options, client)
            for load in loads:
                common = [f"--file={options.file}", f"--seconds={options.seconds}", "--json"]
                tester = [*kbqa, "loadtest", address, *common, *load.split()]
                # It reports, and then fails, if no call succeeded. The other loads still count.
                printed = subprocess.run(tester, stdout=subprocess.PIPE).stdout
                runs[load] = json.loads(printed)
                print(load, printed.decode(), end="", flush=True)
        finally:
            server.terminate()
    return {"same_answers": same, "loads": runs}


def _answering(client: Client) -> bool:
    try:
        client.ask("Is it up?")
    except KbqaError:
        return False
    return True


def _networks(options: Namespace) -> dict[str, Network]:
    return bind_model(Model.open(options.model, options.encoder))


def _engine(options: Namespace, backend: str) -> Engine:
    return Engine.open(options.index, model=options.model, encoder=options.encoder, backend=backend)


def _questions(options: Namespace) -> list[str]:
    return list(dict.fromkeys(line for _, line in read_lines(options.file)))


def _reference(options: Namespace) -> Any:
    return pickle.loads((options.work / "reference-onnx.pickle").read_bytes())


def _answers(options: Namespace, asker: Engine | Client) -> Answers:
    questions = _questions(options)[: options.questions]
    # The CPU takes far longer over `thorough`.
    samples = {"balanced": questions, "thorough": questions[::4]}
    return {
        mode: [
            [result.status, *(answer.id for answer in result.answers)]
            for result in asker.ask_many(sample, mode=mode, min_confidence=0)
        ]
        for mode, sample in samples.items()
    }


def _same_answers(options: Namespace, asker: Engine | Client) -> dict[str, float]:
    expected = _reference(options)["answers"]
    return {
        mode: round(statistics.fmean(a == b for a, b in zip(got, expected[mode], strict=True)), 4)
        for mode, got in _answers(options, asker).items()
    }


def _median_ms(call: Callable[[], object]) -> float:
    call()
    times: list[float] = []
    while sum(times) < 0.25:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000
