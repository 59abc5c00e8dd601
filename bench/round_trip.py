"""The CPU time that a call to Triton adds to a network: python bench/round_trip.py

It needs no GPU. The real server runs networks with the model's inputs and outputs and no
arithmetic, and the little time that those take in this process is subtracted.
"""

import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import psutil
from onnx import helper, numpy_helper

from kbqa_server.model import Model
from kbqa_server.runtime import Runtime, Tensors
from kbqa_server.runtime.base import Network, bind_model
from kbqa_server.runtime.graphs import WEIGHT_PREFIX, read_graph
from kbqa_server.runtime.onnx_cpu import CpuRuntime
from kbqa_server.runtime.signature import Signature
from kbqa_server.runtime.triton.client import TritonRuntime
from kbqa_server.runtime.triton.server import triton_server

# The two calls of `balanced`: the rows for each question, and a usual length.
CALLS = {"question": (1, 21), "graph": (6, 4)}
REPEATS = {1: 400, 64: 60}  # By the number of questions in a batch.


def hollow(network: Network, folder: Path) -> Network:
    """Gives zeros. Its first input must start with the rows and the length."""
    model, signature = read_graph(network.graph), Signature(network)
    graph = model.graph
    inputs = [it for it in graph.input if not it.name.startswith(WEIGHT_PREFIX)]
    nodes = [
        helper.make_node("Shape", [inputs[0].name], [axis], start=at, end=at + 1)
        for at, axis in enumerate(("rows", *signature.axes))
    ]
    fixed = {it for spec in signature.outputs for it in spec.axes if isinstance(it, int)}
    sizes = [numpy_helper.from_array(np.array([it]), str(it)) for it in sorted(fixed)]
    for spec in signature.outputs:
        shape = f"{spec.name} shape"
        nodes.append(helper.make_node("Concat", ["rows", *map(str, spec.axes)], [shape], axis=0))
        nodes.append(helper.make_node("ConstantOfShape", [shape], [spec.name]))
    graph.CopyFrom(helper.make_graph(nodes, network.name, inputs, graph.output, sizes))
    onnx.save(model, folder / network.graph.name)
    return replace(network, graph=folder / network.graph.name, weights=None)


def cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    # Linux's clock for a process, as clock_getcpuclockid gives it. psutil counts in 10 ms.
    return sum(time.clock_gettime(~process.pid << 3 | 2) for process in processes)


def cpu_ms(runtime: Runtime, calls: dict[str, Tensors], repeats: int) -> float:
    """In the caller, Triton and its models together."""
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    for count in (5, repeats):  # The first round warms up.
        before = cpu_seconds(processes)
        for _ in range(count):
            for network, inputs in calls.items():
                runtime.run(network, inputs)
    return (cpu_seconds(processes) - before) / repeats * 1000


def example(network: Network, questions: int) -> Tensors:
    rows, length = CALLS[network.name]
    inputs = Signature(network).example(rows * questions, length)
    # The core gives float32.
    return {k: it.astype(np.float32) if it.dtype == np.float16 else it for k, it in inputs.items()}


def main() -> None:
    with ExitStack() as stack:
        folder, real = stack.enter_context(tempfile.TemporaryDirectory()), bind_model(Model.open())
        networks = {name: hollow(real[name], Path(folder)) for name in CALLS}
        address = stack.enter_context(triton_server(networks, backend="onnx", instances=1))
        # A pool is sent the tensors themselves, as another machine is.
        by_ticket, over_grpc = (
            stack.enter_context(closing(TritonRuntime(networks, addresses)))
            for addresses in (address, f"{address},{address}")
        )
        for questions, repeats in REPEATS.items():
            calls = {name: example(network, questions) for name, network in networks.items()}
            own = cpu_ms(CpuRuntime(networks), calls, repeats)
            near, far = (cpu_ms(it, calls, repeats) - own for it in (by_ticket, over_grpc))
            print(
                f"A batch of {questions}: {near:.2f} ms by ticket, {far:.2f} ms over gRPC,"
                f" {far / near:.1f} times as much."
            )


if __name__ == "__main__":
    main()
