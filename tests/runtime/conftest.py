"""A tiny random encoder and two networks on it, shaped like the real ones."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from stock_bert import StockBert
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from torch import nn

from kbqa_server.encoder import Encoder
from kbqa_server.networks.bert import Bert
from kbqa_server.networks.export import export, trained_state
from kbqa_server.runtime import open_runtime
from kbqa_server.runtime.base import bind

WORDS, WIDTH = 50, 32


def write_encoder(folder, model_type="bert", seed=0):
    torch.manual_seed(seed)
    config = {
        "model_type": model_type,
        "hidden_act": "gelu",
        "vocab_size": WORDS,
        "hidden_size": WIDTH,
        "intermediate_size": 64,
        "num_hidden_layers": 3,
        "num_attention_heads": 2,
        "max_position_embeddings": 512,
        "layer_norm_eps": 1e-12,
        "pad_token_id": 0 if model_type == "bert" else 1,
    }
    model = StockBert(config)
    folder.mkdir(exist_ok=True)
    save_file(model.checkpoint(), folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    tokenizer = Tokenizer(models.WordLevel({f"w{it}": it for it in range(WORDS)}, "w3"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.TemplateProcessing(
        [{"ids": [0]}, {"seq": "A"}, {"ids": [2]}]
    )
    tokenizer.save(str(folder / "tokenizer.json"))
    return model


class Reader(nn.Module):
    def __init__(self, encoder):
        super().__init__()
        self.bert = Bert(encoder.config, layers=2, rank=2)
        self.bert.load_pretrained(encoder)
        self.flags = nn.Embedding(4, WIDTH)
        self.narrow = nn.Linear(WIDTH, 8)

    def forward(self, ids, flags, mask):
        lower = self.bert.run(self.bert.embed(ids, self.flags(flags)), mask, stop=1)
        states = self.narrow(self.bert.run(lower, mask, start=1) + self.bert.words(ids))
        return states * mask[:, :, None], states[:, 0].sum(dim=1)


class Pooler(nn.Module):
    def __init__(self):
        super().__init__()
        self.step = nn.Linear(6, 6)

    def forward(self, nodes, mask):
        nodes = self.step(nodes).relu() * mask[:, :, None]
        return nodes.sum(dim=1) / (mask.sum(dim=1, keepdim=True) + 1e-12)


@dataclass
class Model:
    encoder: Encoder
    modules: dict[str, nn.Module]
    graphs: dict[str, Path]
    weights: Path

    @property
    def networks(self):
        return bind(self.graphs, self.weights, self.encoder)

    def open(self, backend, **options):
        return open_runtime(backend, self.graphs, self.weights, self.encoder, **options)

    def inputs(self, network, lengths, seed=0):
        random = np.random.default_rng(seed)
        mask = (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype(np.int32)
        if network == "pooler":
            nodes = random.normal(size=(*mask.shape, 6)) * mask[:, :, None]
            return {"nodes": nodes.astype(np.float32), "mask": mask.astype(np.float32)}
        ids, flags = (random.integers(it, size=mask.shape, dtype=np.int32) for it in (WORDS, 4))
        return {"ids": ids * mask, "flags": flags * mask, "mask": mask}

    def check(self, network, inputs, outputs, tolerance=0.1):
        """Compares `outputs` with PyTorch's."""
        with torch.no_grad():
            expected = self.modules[network](*map(torch.from_numpy, inputs.values()))
        expected = expected if isinstance(expected, tuple) else (expected,)
        for got, want in zip(outputs.values(), expected, strict=True):
            assert got.dtype == np.float32
            np.testing.assert_allclose(got, want.numpy(), atol=tolerance, strict=True)


@pytest.fixture(scope="session")
def make_encoder():
    return write_encoder


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    write_encoder(folder / "encoder")
    encoder = Encoder.open(folder / "encoder")
    modules = {"reader": Reader(encoder), "pooler": Pooler()}
    for name, parameter in modules["reader"].named_parameters():
        if name.endswith(".up"):
            nn.init.normal_(parameter, std=0.3)
    graphs = {name: folder / f"{name}.onnx" for name in modules}
    model = Model(encoder, modules, graphs, folder / "weights.safetensors")
    weights = {}
    for name, outputs in {"reader": ["states", "score"], "pooler": ["mean"]}.items():
        inputs = {key: torch.from_numpy(it) for key, it in model.inputs(name, [3, 5]).items()}
        export(
            modules[name], inputs, outputs, dict.fromkeys(inputs, ("rows", "length")), graphs[name]
        )
        weights |= {f"{name}.{key}": it for key, it in trained_state(modules[name]).items()}
    save_file(weights, model.weights)
    return model


@pytest.fixture(autouse=True, scope="module")
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KBQA_CACHE", str(tmp_path_factory.getbasetemp() / "runtime-cache"))
        yield
