"""Writes Triton model repositories. Both forms have the same models, so one client serves both."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from google.protobuf import text_format
from tritonclient.grpc import model_config_pb2
from tritonclient.utils import np_to_triton_dtype

from kbqa_server import _core
from kbqa_server.runtime.base import Network
from kbqa_server.runtime.lowering_gpu import TensorRtLowering
from kbqa_server.runtime.signature import LENGTHS, ROWS, Signature, Spec
from kbqa_server.runtime.triton.tickets import TICKET, ticket_size

# A native plan has one profile for every length, so it takes fewer rows.
_NATIVE_ROWS = 128
_HANG_SECONDS = 120  # Well past a caller's timeout, so that a slow batch isn't taken for a hang.
_LIBRARY = Path(_core.__file__).with_name("libtriton_kbqa.so")


def write_repository(
    folder: Path, networks: Iterable[Network], backend: str, instances: int
) -> None:
    """Models for our own Triton backend, which runs them on `backend` in this Python."""
    for network in networks:
        config = _config(network, "kbqa", ROWS[-1])
        # A call has either the network's inputs or a ticket for them.
        config.input.add(
            name=TICKET, data_type="TYPE_INT64", dims=[ticket_size(Signature(network))]
        )
        for tensor in config.input:
            tensor.optional = True
        # The model picks its own device, and Triton need not move tensors to it.
        config.instance_group.add(count=instances, kind="KIND_CPU")
        encoder = network.encoder
        config.parameters["python"].string_value = sys.executable
        config.parameters["hang_seconds"].string_value = str(_HANG_SECONDS)
        config.parameters["backend"].string_value = backend
        config.parameters["encoder"].string_value = (
            str(encoder.folder) if os.path.isdir(encoder.name) else encoder.name
        )
        version = _write_config(folder, config)
        shutil.copyfile(_LIBRARY, version / _LIBRARY.name)
        shutil.copyfile(network.graph, version / "network.onnx")
        if network.weights:
            shutil.copyfile(network.weights, version / "weights.safetensors")


def write_native_repository(folder: Path, networks: Iterable[Network]) -> None:
    """Models for Triton's TensorRT backend, with a script that builds their plans.

    A plan loads only in the TensorRT version that built it, so the script runs in the container.
    """
    script = ["#!/bin/sh", "set -e", 'cd "$(dirname "$0")"']
    for network in networks:
        config = _config(network, "tensorrt", _NATIVE_ROWS)
        config.instance_group.add(count=2, kind="KIND_GPU")
        config.optimization.input_pinned_memory.enable = True
        config.optimization.output_pinned_memory.enable = True
        version = _write_config(folder, config)
        (version / "model.onnx").write_bytes(TensorRtLowering(network).lower().SerializeToString())
        place = version.relative_to(folder)
        command = [
            "--stronglyTyped",
            f"--onnx={place}/model.onnx",
            f"--saveEngine={place}/model.plan",
        ]
        signature = Signature(network)
        sizes = {"min": (1, LENGTHS[0]), "opt": (64, 32), "max": (_NATIVE_ROWS, LENGTHS[-1])}
        for bound, (rows, length) in sizes.items():
            lengths = dict.fromkeys(signature.axes, length)
            shapes = (
                f"{it.name}:{'x'.join(map(str, it.shape(rows, lengths)))}"
                for it in signature.inputs
            )
            command.append(f"--{bound}Shapes={','.join(shapes)}")
        script.append(f'"${{TRTEXEC:-/usr/src/tensorrt/bin/trtexec}}" {shlex.join(command)}')
    (folder / "build-plans.sh").write_text("\n".join(script) + "\n")


def _config(network: Network, backend: str, rows: int) -> model_config_pb2.ModelConfig:
    signature = Signature(network)
    return model_config_pb2.ModelConfig(
        name=network.key,
        backend=backend,
        max_batch_size=rows,
        input=map(_tensor, signature.inputs),
        output=map(_tensor, signature.outputs),
        dynamic_batching={},  # Batches what is queued, and never waits for more.
    )


def _tensor(spec: Spec) -> dict[str, object]:
    tensor = {"name": spec.name, "data_type": f"TYPE_{np_to_triton_dtype(spec.dtype)}"}
    if not spec.axes:
        # Triton has no way to declare one number a row, except as a reshaped [1].
        return {**tensor, "dims": [1], "reshape": {}}
    return {**tensor, "dims": [-1 if isinstance(it, str) else it for it in spec.axes]}


def _write_config(folder: Path, config: model_config_pb2.ModelConfig) -> Path:
    version: Path = folder / config.name / "1"
    version.mkdir(parents=True)
    (version.parent / "config.pbtxt").write_text(text_format.MessageToString(config))
    return version
