"""A network's inputs and outputs as they travel to a GPU or to Triton, padded to a few sizes.

Few sizes mean few compiled kernels and CUDA graphs, and requests that Triton can batch together.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from kbqa_server.errors import KbqaError
from kbqa_server.runtime.base import Network, Tensors
from kbqa_server.runtime.casts import cast
from kbqa_server.runtime.graphs import WEIGHT_PREFIX, read_graph

ROWS = (4, 16, 64, 256, 1024)
LENGTHS = (8, 16, 32, 64, 128, 256, 512)
# The most rows in one call, by length. It keeps a call's working memory the same.
ROW_LIMITS = {32: 1024, 128: 256, 512: 64}

_ALIGNMENT = 256

Lengths = Mapping[str, int]


@dataclass(frozen=True)
class Spec:
    name: str
    dtype: np.dtype[Any]
    axes: tuple[int | str, ...]  # After the batch: a fixed size, or the name of a length.

    def shape(self, rows: int, lengths: Lengths) -> tuple[int, ...]:
        return rows, *[lengths[it] if isinstance(it, str) else it for it in self.axes]

    def trim(self, array: NDArray[Any], rows: int, lengths: Lengths) -> NDArray[Any]:
        return array[tuple(map(slice, self.shape(rows, lengths)))]


class Layout:
    """Tensors side by side in one block of memory."""

    def __init__(self, specs: Sequence[Spec], rows: int, lengths: Lengths) -> None:
        self._shapes = [(spec, spec.shape(rows, lengths)) for spec in specs]
        self.offsets: dict[str, int] = {}
        self.size = 0
        for spec, shape in self._shapes:
            self.offsets[spec.name] = self.size
            size = math.prod(shape) * spec.dtype.itemsize
            self.size += size + -size % _ALIGNMENT

    def arrays(self, memory: Any) -> Tensors:
        if self.size > len(memory):
            raise ValueError("The tensors don't fit in their memory.")
        return {
            spec.name: np.ndarray(shape, spec.dtype, memory, self.offsets[spec.name])
            for spec, shape in self._shapes
        }


class Signature:
    def __init__(self, network: Network) -> None:
        graph = read_graph(network.graph).graph
        width = network.encoder.config["hidden_size"]
        given = (it for it in graph.input if not it.name.startswith(WEIGHT_PREFIX))
        self.inputs = [_spec(it, width) for it in given]
        self.outputs = [_spec(it, width) for it in graph.output]
        self.axes = sorted({it for spec in self.inputs for it in spec.axes if isinstance(it, str)})

    def measure(self, inputs: Tensors) -> tuple[int, dict[str, int]]:
        """The number of rows, and each named length."""
        lengths = {
            axis: size
            for spec in self.inputs
            for axis, size in zip(spec.axes, inputs[spec.name].shape[1:], strict=True)
            if isinstance(axis, str)
        }
        return len(inputs[self.inputs[0].name]), lengths

    def stack(self, calls: Sequence[Tensors]) -> Tensors:
        """The inputs of several calls as those of one, padded to the longest."""
        if len(calls) == 1:
            return calls[0]
        sizes = [self.measure(call) for call in calls]
        longest = {axis: max(lengths[axis] for _, lengths in sizes) for axis in self.axes}
        stacked = {}
        for spec in self.inputs:
            array = np.empty(spec.shape(sum(rows for rows, _ in sizes), longest), spec.dtype)
            stacked[spec.name], start = array, 0
            for call, (rows, _) in zip(calls, sizes, strict=True):
                pad_into(array[start : start + rows], call[spec.name])
                start += rows
        return stacked

    def unstack(self, outputs: Tensors, calls: Sequence[Tensors]) -> Iterator[Tensors]:
        """Each call's part of what the network made of `stack(calls)`."""
        if len(calls) == 1:
            yield outputs
            return
        start = 0
        for rows, lengths in map(self.measure, calls):
            yield {it.name: it.trim(outputs[it.name][start:], rows, lengths) for it in self.outputs}
            start += rows

    def example(self, rows: int, length: int) -> Tensors:
        """Inputs to warm a backend up with."""
        lengths = dict.fromkeys(self.axes, length)
        return {it.name: np.ones(it.shape(rows, lengths), it.dtype) for it in self.inputs}


def padded(lengths: Lengths) -> dict[str, int]:
    if max(lengths.values(), default=0) > LENGTHS[-1]:
        raise KbqaError(f"A network's input can't be longer than {LENGTHS[-1]}.")
    return {axis: round_up(size, LENGTHS) for axis, size in lengths.items()}


def length_class(lengths: Lengths) -> int:
    """The key in ROW_LIMITS for these lengths."""
    return round_up(max(lengths.values(), default=0), tuple(ROW_LIMITS))


def round_up(size: int, sizes: tuple[int, ...]) -> int:
    return next(it for it in sizes if it >= size)


def pad_into(target: NDArray[Any], source: NDArray[Any]) -> NDArray[Any]:
    if target.shape != source.shape:
        target.fill(0)
    target[tuple(map(slice, source.shape))] = cast(source, target.dtype)
    return target


def split(inputs: Tensors, rows: int, limit: int) -> Iterator[Tensors]:
    for start in range(0, rows, limit):
        yield {name: array[start : start + limit] for name, array in inputs.items()}


def join(parts: list[Tensors]) -> Tensors:
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _spec(value: onnx.ValueInfoProto, width: int) -> Spec:
    tensor = value.type.tensor_type
    axes = [it.dim_param or it.dim_value for it in tensor.shape.dim[1:]]
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    # Per-token states are nearly all of the bytes. Scores keep their precision.
    if dtype == np.float32 and len(axes) > 1:
        dtype = np.dtype(np.float16)
    return Spec(value.name, dtype, tuple(width if it == "encoder_width" else it for it in axes))
