"""One pass of the stock encoder in ONNX Runtime: fused operators and dynamic int8."""

import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

from kbqa_server.encoder import Encoder
from kbqa_server.runtime.checkpoint import Checkpoint
from kbqa_server.runtime.sentences import open_tokenizer

Feed = dict[str, NDArray[np.int32]]


def _fused_model(encoder: Encoder) -> onnx.ModelProto:
    """The graph that ONNX Runtime's BERT optimiser aims at, written out so that no fusion fails."""
    checkpoint, config = Checkpoint(encoder), encoder.config
    epsilon = config["layer_norm_eps"]
    nodes, tensors = [], []

    def weight(name: str) -> str:
        value = checkpoint.tensor(name)
        tensors.append(numpy_helper.from_array(value.T if name.endswith("weight") else value, name))
        return name

    def add(operator: str, *inputs: str, **attributes: float) -> str:
        domain = "" if operator == "MatMul" else "com.microsoft"
        name = f"value{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [name], name, domain=domain, **attributes))
        return name

    def project_and_norm(states: str, skip: str, part: str) -> str:
        product = add("MatMul", states, weight(f"{part}.weight"))
        rest = map(weight, (f"{part}_norm.weight", f"{part}_norm.bias", f"{part}.bias"))
        return add("SkipLayerNormalization", product, skip, *rest, epsilon=epsilon)

    tables = weight("table"), weight("positions"), "", weight("norm.weight"), weight("norm.bias")
    states = add("EmbedLayerNormalization", "ids", "", *tables, epsilon=epsilon)
    nodes[-1].output.append("unused mask")
    for layer in (f"layers.{number}" for number in range(config["num_hidden_layers"])):
        qkv = weight(f"{layer}.qkv.weight"), weight(f"{layer}.qkv.bias")
        seen = add("Attention", states, *qkv, "lengths", num_heads=config["num_attention_heads"])
        states = project_and_norm(seen, states, f"{layer}.mix")
        wide = add("MatMul", states, weight(f"{layer}.widen.weight"))
        wide = add("BiasGelu", wide, weight(f"{layer}.widen.bias"))
        states = project_and_norm(wide, states, f"{layer}.narrow")
    inputs = [
        helper.make_tensor_value_info("ids", TensorProto.INT32, ["rows", "tokens"]),
        helper.make_tensor_value_info("lengths", TensorProto.INT32, ["rows"]),
    ]
    output = helper.make_tensor_value_info(states, TensorProto.FLOAT, ["rows", "tokens", "width"])
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph(nodes, "encoder", inputs, [output], tensors)
    return helper.make_model(graph, opset_imports=opsets, ir_version=9)


def _int8_model(encoder: Encoder) -> Path:
    path = encoder.cache_folder / "yardstick.int8.onnx"
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            quantize_dynamic(
                _fused_model(encoder),
                Path(scratch, path.name),
                op_types_to_quantize=["MatMul", "Attention"],
                weight_type=QuantType.QInt8,
                extra_options={"DefaultTensorType": TensorProto.FLOAT},
            )
            Path(scratch, path.name).replace(path)
    return path


class Yardstick:
    def __init__(self, encoder: Encoder) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            _int8_model(encoder), options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = open_tokenizer(encoder)

    def batches(self, questions: Sequence[str], size: int) -> list[Feed]:
        """Sorted by length, so that there is next to no padding."""
        tokens = sorted((it.ids for it in self._tokenizer.encode_batch(list(questions))), key=len)
        feeds = []
        for start in range(0, len(tokens), size):
            rows = tokens[start : start + size]
            ids = [row + [0] * (len(rows[-1]) - len(row)) for row in rows]
            lengths = np.array([len(row) for row in rows], np.int32)
            feeds.append({"ids": np.array(ids, np.int32), "lengths": lengths})
        return feeds

    def run(self, feeds: Sequence[Feed], threads: int = 1) -> list[NDArray[np.float32]]:
        """A batch for each thread."""
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(lambda feed: self._session.run(None, feed)[0], feeds))
