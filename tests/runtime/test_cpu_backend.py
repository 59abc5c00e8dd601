import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from kbqa_server.encoder import Encoder
from kbqa_server.errors import KbqaError
from kbqa_server.networks.sentence import Sentence, export_sentence
from kbqa_server.runtime.graphs import read_graph
from kbqa_server.runtime.sentences import SENTENCE_GRAPH, embed_texts


@pytest.mark.parametrize("network", ["reader", "pooler"])
@pytest.mark.parametrize("lengths", [[1], [8], [2, 19, 7], [4] * 40])
def test_equals_pytorch(tiny, network, lengths):
    inputs = tiny.inputs(network, lengths)
    tiny.check(network, inputs, tiny.open("onnx").run(network, inputs))


def test_a_row_ignores_its_batch_mates_and_padding(tiny):
    runtime = tiny.open("onnx")
    lengths = list(range(2, 70, 3))
    inputs = tiny.inputs("reader", lengths)
    together = runtime.run("reader", inputs)["states"]
    for row, length in enumerate(lengths):
        alone = runtime.run("reader", {key: it[[row], :length] for key, it in inputs.items()})
        np.testing.assert_allclose(alone["states"][0], together[row, :length], atol=1e-5)


def test_the_guard_on_a_division_survives_export(tiny):
    outputs = tiny.open("onnx").run("pooler", tiny.inputs("pooler", [0, 3]))
    assert not outputs["mean"][0].any()


def test_threads_share_a_runtime(tiny):
    runtime = tiny.open("onnx")
    batches = [tiny.inputs("reader", [it + 1, 9], seed=it) for it in range(24)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda inputs: runtime.run("reader", inputs), batches))
    for inputs, outputs in zip(batches, results, strict=True):
        tiny.check("reader", inputs, outputs)


def test_a_model_holds_only_trained_tensors(tiny):
    weights = load_file(tiny.weights)
    trained = {
        f"{network}.{name}"
        for network, module in tiny.modules.items()
        for name, _ in module.named_parameters()
    }
    assert weights.keys() == trained
    assert all(it.dtype == np.float16 for it in weights.values())
    graph = read_graph(tiny.graphs["reader"]).graph
    assert sum(it.ByteSize() for it in graph.initializer) < 500


def test_new_weights_are_never_served_from_the_cache(tiny, tmp_path):
    inputs = tiny.inputs("pooler", [3])
    before = tiny.open("onnx").run("pooler", inputs)["mean"]
    save_file({key: it * 2 for key, it in load_file(tiny.weights).items()}, tmp_path / "doubled")
    after = replace(tiny, weights=tmp_path / "doubled").open("onnx").run("pooler", inputs)["mean"]
    np.testing.assert_allclose(after, before * 2, rtol=1e-5)


@pytest.mark.parametrize(
    ("damage", "message"),
    [("weights", "are damaged"), ("graph", "is damaged"), ("tensor", "no pooler.step.weight")],
)
def test_a_damaged_model_is_named(tiny, tmp_path, damage, message):
    bad = tmp_path / "bad"
    bad.write_bytes(b"\xff" * 100)
    if damage == "tensor":
        save_file({"pooler.step.weight": np.zeros((2, 2), np.float16)}, bad)
    model = (
        replace(tiny, graphs={"pooler": bad}) if damage == "graph" else replace(tiny, weights=bad)
    )
    with pytest.raises(KbqaError, match=message):
        model.open("onnx").run("pooler", tiny.inputs("pooler", [3]))


def test_processes_that_start_together_bind_without_pytorch(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("KBQA_CACHE", str(tmp_path))
    code = (
        "import sys\n"
        "from kbqa_server.encoder import Encoder\n"
        "from kbqa_server.runtime.sentences import embed_texts\n"
        "print(embed_texts(['w7 w9'], Encoder.open(sys.argv[1])).tolist())\n"
        "assert not {'torch', 'huggingface_hub'} & sys.modules.keys()"
    )
    command = [sys.executable, "-c", code, tiny.encoder.folder]
    with ThreadPoolExecutor(3) as pool:
        printed = set(pool.map(subprocess.check_output, [command] * 3))
    assert printed == {f"{embed_texts(['w7 w9'], tiny.encoder).tolist()}\n".encode()}
    assert not list(tmp_path.glob("*/.*.partial"))


def test_texts_keep_their_order_and_long_ones_are_cut(tiny):
    texts = [" ".join(["w5"] * (it * 7 % 40) + [f"w{it}"]) for it in range(50)] + ["", "w8 " * 900]
    vectors = embed_texts(texts, tiny.encoder)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    for row in (0, 13, 49, 50, 51):
        np.testing.assert_allclose(
            embed_texts([texts[row]], tiny.encoder)[0], vectors[row], atol=1e-5
        )
    assert embed_texts([], tiny.encoder).shape == (0, 32)


def test_the_shipped_sentence_graph_is_current(tiny, tmp_path):
    export_sentence(tiny.encoder, tmp_path / "sentence.onnx")
    fresh, shipped = (read_graph(it).graph for it in (tmp_path / "sentence.onnx", SENTENCE_GRAPH))
    assert [it.op_type for it in fresh.node] == [it.op_type for it in shipped.node]


def test_the_default_encoder_in_int8_stays_close_to_fp32(monkeypatch):
    from tokenizers import Tokenizer

    monkeypatch.delenv("KBQA_CACHE")  # Shares it with the other tests of this encoder.
    encoder = Encoder.open()
    texts = ["Who directed Casablanca?", "卡萨布兰卡的导演是谁？", "What is the capital of Peru?"]
    vectors = embed_texts(texts, encoder)
    encodings = Tokenizer.from_file(encoder.tokenizer_file).compile().encode_batch(texts)
    ids = torch.tensor([it.ids for it in encodings])
    exact = Sentence(encoder)(ids, torch.tensor([it.attention_mask for it in encodings])).numpy()
    assert (vectors * exact).sum(axis=1).min() > 0.997
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3
