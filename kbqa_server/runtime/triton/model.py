"""One instance of a network. Our Triton backend (csrc/triton) starts it, and sends it batches."""

import gc
import json
import logging
import signal
import socket
import struct
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kbqa_server.encoder import Encoder
from kbqa_server.errors import KbqaError
from kbqa_server.runtime.base import Network, Tensors
from kbqa_server.runtime.casts import cast
from kbqa_server.runtime.devices import open_local
from kbqa_server.runtime.gpu_thread import on_gpu_thread
from kbqa_server.runtime.signature import LENGTHS, ROWS, Signature
from kbqa_server.runtime.triton.tickets import TICKET, Offers

_SIZES = struct.Struct("=QQ")  # Of a frame's JSON header, and of the tensors that it describes.
_INTERNAL, _INVALID_ARGUMENT = 1, 3  # Triton's error codes.
_log = logging.getLogger("kbqa")


class _Call(NamedTuple):
    tensors: Tensors
    by_ticket: bool  # Then `tensors` also has the room for the outputs.


class _Instance:
    def __init__(self, folder: str, config: dict[str, Any]) -> None:
        parameters = {name: it["string_value"] for name, it in config["parameters"].items()}
        weights = Path(folder, "1/weights.safetensors")
        network = Network(
            name=config["name"].rpartition("-")[0],
            graph=Path(folder, "1/network.onnx"),
            weights=weights if weights.exists() else None,
            encoder=Encoder.open(parameters["encoder"]),
        )
        if network.key != config["name"]:
            raise KbqaError("This repository is for another encoder or version of kbqa.")
        self._name, self._signature = network.name, Signature(network)
        self._input_types = {it.name: it.dtype for it in self._signature.inputs}
        self._input_types[TICKET] = np.dtype(np.int64)
        self._output_types = {
            it["name"]: it["data_type"].removeprefix("TYPE_") for it in config["output"]
        }
        self._offers = Offers(self._signature)
        self._runtime = open_local(parameters["backend"], {network.name: network})
        _log.info("The %s network runs on %s.", network.name, self._runtime.name)
        # A GPU prepares each size on first use, which no caller should have to wait for.
        for rows in ROWS[:1] if self._runtime.name == "onnx" else ROWS:
            for length in LENGTHS[:3]:
                self._runtime.run(self._name, self._signature.example(rows, length))

    def execute(self, requests: list[Any], tensors: memoryview) -> tuple[list[Any], bytearray]:
        """For each request, its error or where its outputs are among the bytes."""
        results: list[Any] = [None] * len(requests)
        calls: dict[int, _Call] = {}
        for number, request in enumerate(requests):
            try:
                calls[number] = self._read(request, tensors)
            except (OSError, ValueError) as error:
                results[number] = {"code": _INVALID_ARGUMENT, "message": str(error)}
        written = bytearray()
        try:
            if inputs := [call.tensors for call in calls.values()]:
                outputs = self._runtime.run_narrow(self._name, self._signature.stack(inputs))
                parts = self._signature.unstack(outputs, inputs)
                for (number, call), part in zip(calls.items(), parts, strict=True):
                    results[number] = self._write(call, part, written)
        except Exception as error:
            if not self._runtime.ready():  # A fault on the GPU lasts as long as the process does.
                raise
            for number in calls:
                results[number] = {"code": _INTERNAL, "message": str(error)}
        return results, written

    def _read(self, request: list[Any], tensors: memoryview) -> _Call:
        given = {
            name: np.frombuffer(tensors[begin:end], self._input_types[name]).reshape(shape)
            for name, shape, begin, end in request
        }
        if TICKET in given:
            return _Call(self._offers.redeem(given[TICKET][0].tolist()), by_ticket=True)
        if len(given) < len(self._signature.inputs):
            raise ValueError("A call needs either a ticket or every input of the network.")
        sizes = self._signature.measure(given)
        if any(given[it.name].shape != it.shape(*sizes) for it in self._signature.inputs):
            raise ValueError("A call's inputs must agree in their lengths.")
        return _Call(given, by_ticket=False)

    def _write(self, call: _Call, outputs: Tensors, written: bytearray) -> list[Any]:
        described = []
        for spec in self._signature.outputs:
            array = cast(outputs[spec.name], spec.dtype)
            if call.by_ticket:
                call.tensors[spec.name][...] = array
                continue
            begin, kind = len(written), self._output_types[spec.name]
            written += array.tobytes()
            described.append((spec.name, array.shape, begin, len(written), kind))
        return described


def _serve(backend: socket.socket) -> None:
    frames = backend.makefile("rb")

    def receive() -> tuple[Any, memoryview]:
        if not (sizes := frames.read(_SIZES.size)):
            raise SystemExit
        header, tensors = map(frames.read, _SIZES.unpack(sizes))
        return json.loads(header), memoryview(tensors)

    def send(described: list[Any], tensors: bytearray) -> None:
        header = json.dumps(described).encode()
        backend.sendall(_SIZES.pack(len(header), len(tensors)) + header + tensors)

    instance = _Instance(**receive()[0])
    gc.freeze()  # A full collection would otherwise walk every module, and show in p99.
    send([], bytearray())
    while True:
        send(*instance.execute(*receive()))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C, Triton first finishes its calls.
    logging.basicConfig(format="%(message)s")
    _log.setLevel(logging.INFO)
    on_gpu_thread(lambda: _serve(socket.socket(fileno=0)))  # So no call changes threads.
