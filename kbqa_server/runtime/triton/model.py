"""What Triton's Python backend runs. It can be imported only inside that server."""

import gc
import json
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import triton_python_backend_utils as triton

from kbqa_server.encoder import Encoder
from kbqa_server.errors import KbqaError
from kbqa_server.runtime.base import Network, Tensors
from kbqa_server.runtime.casts import cast
from kbqa_server.runtime.devices import open_local
from kbqa_server.runtime.signature import LENGTHS, ROWS, Signature
from kbqa_server.runtime.triton.tickets import TICKET, Offers


class _Call(NamedTuple):
    tensors: Tensors
    by_ticket: bool  # Then `tensors` also has the room for the outputs.


def _report_unraisable(unraisable: Any) -> None:
    # Triton marks a DLPack capsule as used under a name that NumPy doesn't know. That is harmless,
    # but each output's traceback would slow the call and fill the log.
    if "PyCapsule_GetPointer called with incorrect name" not in str(unraisable.exc_value):
        sys.__unraisablehook__(unraisable)


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        sys.unraisablehook = _report_unraisable
        parameters = json.loads(arguments["model_config"])["parameters"]
        folder = Path(arguments["model_repository"], arguments["model_version"])
        weights = folder / "weights.safetensors"
        network = Network(
            name=arguments["model_name"].rpartition("-")[0],
            graph=folder / "network.onnx",
            weights=weights if weights.exists() else None,
            encoder=Encoder.open(parameters["encoder"]["string_value"]),
        )
        if network.key != arguments["model_name"]:
            raise KbqaError("This repository is for another encoder or version of kbqa.")
        self._name, self._signature = network.name, Signature(network)
        self._runtime = open_local(parameters["backend"]["string_value"], {network.name: network})
        triton.Logger.log_info(f"The {network.name} network runs on {self._runtime.name}.")
        # A GPU prepares each size on first use, which no caller should have to wait for.
        for rows in ROWS[:1] if self._runtime.name == "onnx" else ROWS:
            for length in LENGTHS[:3]:
                self._runtime.run(self._name, self._signature.example(rows, length))
        self._offers = Offers(self._signature)
        gc.freeze()  # A full collection would otherwise walk every module, and show in p99.

    def execute(self, requests: list[Any]) -> list[Any]:
        responses: list[Any] = [None] * len(requests)
        calls: dict[int, _Call] = {}
        for number, request in enumerate(requests):
            try:
                calls[number] = self._read(request)
            except (OSError, ValueError) as error:
                refusal = triton.TritonError(str(error), triton.TritonError.INVALID_ARG)
                responses[number] = triton.InferenceResponse(error=refusal)
        if calls:
            inputs = [call.tensors for call in calls.values()]
            parts = self._signature.unstack(self._run(self._signature.stack(inputs)), inputs)
            for (number, call), part in zip(calls.items(), parts, strict=True):
                responses[number] = self._respond(call, part)
        return responses

    def finalize(self) -> None:
        self._runtime.close()

    def _read(self, request: Any) -> _Call:
        # DLPack both ways: under NumPy 2, Triton's own conversions silently give wrong values.
        given = {it.name(): np.from_dlpack(it) for it in request.inputs()}
        if TICKET in given:
            return _Call(self._offers.redeem(given[TICKET][0].tolist()), by_ticket=True)
        if len(given) < len(self._signature.inputs):
            raise ValueError("A call needs either a ticket or every input of the network.")
        return _Call(given, by_ticket=False)

    def _run(self, inputs: Tensors) -> Tensors:
        try:
            return self._runtime.run_narrow(self._name, inputs)
        except Exception as error:
            if not self._runtime.ready():  # A fault on the GPU lasts as long as the process does.
                triton.Logger.log_error(f"The {self._name} network has failed: {error}")
                os._exit(1)
            raise

    def _respond(self, call: _Call, outputs: Tensors) -> Any:
        tensors = []
        for spec in self._signature.outputs:
            array = cast(outputs[spec.name], spec.dtype)
            if call.by_ticket:
                call.tensors[spec.name][...] = array
            else:
                tensors.append(triton.Tensor.from_dlpack(spec.name, np.ascontiguousarray(array)))
        return triton.InferenceResponse(tensors)
