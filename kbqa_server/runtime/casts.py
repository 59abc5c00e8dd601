"""Converts between float32 and float16 with ONNX Runtime, which uses SIMD where NumPy does not."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kbqa_server.runtime.onnx_session import open_session

# Below this many numbers, calling a session costs more than it saves.
_LEAST = 3000
_FLOATS = {np.dtype(np.float16), np.dtype(np.float32)}


def cast(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """Like `numpy.asarray`."""
    wanted = np.dtype(dtype)
    if array.size < _LEAST or {array.dtype, wanted} != _FLOATS:
        return np.asarray(array, wanted)
    result: NDArray[Any] = _session(array.dtype, wanted).run(["cast"], {"array": array})[0]
    return result


@cache
def _session(source: np.dtype[Any], target: np.dtype[Any]) -> Any:
    from onnx import helper

    given, wanted = map(helper.np_dtype_to_tensor_dtype, (source, target))
    graph = helper.make_graph(
        [helper.make_node("Cast", ["array"], ["cast"], to=wanted)],
        "cast",
        [helper.make_tensor_value_info("array", given, None)],
        [helper.make_tensor_value_info("cast", wanted, None)],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 20)])
    return open_session(model.SerializeToString())
