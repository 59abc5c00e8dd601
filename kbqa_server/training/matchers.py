"""All of a model's networks together, and their way into and out of a model folder."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from kbqa_server import model as folder
from kbqa_server._core.search import PART_WIDTH, SLOTS
from kbqa_server.encoder import Encoder
from kbqa_server.errors import KbqaError
from kbqa_server.lexicon import open_lexicon
from kbqa_server.model import Calibration, Model
from kbqa_server.networks.export import export, trained_state
from kbqa_server.networks.fast import FastNetwork
from kbqa_server.networks.graph import GraphMatcher
from kbqa_server.networks.pair import PairMatcher
from kbqa_server.networks.question import QuestionNetwork
from kbqa_server.training.word_vectors import word_vectors_file

SIZES = {"layers": 6, "rank": 48, "pair_layers": 12, "pair_rank": 16, "nodes": 64, "fast": 48}


class Matchers(nn.Module):
    def __init__(
        self, encoder: Encoder, sizes: dict[str, int] = SIZES, word_vectors: Path | None = None
    ) -> None:
        super().__init__()
        config, depth = encoder.config, encoder.config["num_hidden_layers"]
        self.encoder, self.sizes = encoder, sizes
        self.word_vectors = word_vectors or word_vectors_file(encoder)
        self.lexicon = open_lexicon(encoder, self.word_vectors)
        self.question = QuestionNetwork(
            config, min(sizes["layers"], depth), sizes["rank"], sizes["nodes"]
        )
        self.graph = GraphMatcher(sizes["nodes"])
        self.pair = PairMatcher(config, min(sizes["pair_layers"], depth), sizes["pair_rank"])
        self.fast = FastNetwork(self.lexicon.width, config["hidden_size"], sizes["fast"])
        self.question.bert.load_pretrained(encoder)
        self.pair.bert.load_pretrained(encoder)
        self.calibration: dict[str, Calibration] = dict.fromkeys(
            ("fast", "balanced", "thorough"), folder.UNCALIBRATED
        )
        self.min_confidence = 0.64
        self.pair_weight = 0.5
        self.emphasis = folder.Emphasis()

    @classmethod
    def load(cls, model: Model) -> Matchers:
        matchers = cls(model.encoder, model.sizes, model.word_vectors)
        matchers.load_state_dict(safetensors.torch.load_file(model.weights))
        matchers.calibration = dict(model.calibration)
        matchers.min_confidence, matchers.pair_weight = model.min_confidence, model.pair_weight
        matchers.emphasis = model.emphasis
        return matchers

    def save(self, out: Path) -> None:
        """The folder appears whole, and replaces nothing but an earlier model."""
        check_replaceable(out)
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=f".{out.name}-") as scratch:
            new = Path(scratch, "new")
            new.mkdir()
            self.cpu().eval()._write(new)
            if out.exists():
                for extra in set(os.listdir(out)) - set(os.listdir(new)):
                    shutil.move(out / extra, new)
                out.rename(Path(scratch, "old"))
            new.rename(out)

    def _write(self, out: Path) -> None:
        (out / folder.WEIGHTS).write_bytes(safetensors.torch.save(trained_state(self)))
        shutil.copyfile(self.word_vectors, out / folder.WORD_VECTORS)
        (out / folder.FAST_HEADS).write_bytes(self.fast.to_bytes())

        def ones(*names: str) -> dict[str, torch.Tensor]:
            return {name: torch.ones(3, 7, dtype=torch.int32) for name in names}

        graph_inputs = {
            "parts": torch.ones(3, 7, PART_WIDTH),
            **ones("slots", "parents"),
            "nodes": torch.ones(3, SLOTS, self.sizes["nodes"]),
        }
        for name, inputs, outputs in (
            ("question", ones("ids", "flags", "mask"), ["vectors", "weights", "tokens", "nodes"]),
            ("graph", graph_inputs, ["scores"]),
            ("pair", ones("ids", "mask"), ["scores"]),
        ):
            axes = {key: ["rows"] if key == "nodes" else ["rows", "length"] for key in inputs}
            export(self.get_submodule(name), inputs, outputs, axes, out / f"{name}.onnx")

        local = Path(self.encoder.name).expanduser().is_dir()
        manifest = {
            "format": folder.FORMAT,
            "version": folder.VERSION,
            "encoder": {
                "name": str(self.encoder.folder) if local else self.encoder.name,
                "fingerprint": self.encoder.fingerprint,
            },
            "sizes": self.sizes,
            "calibration": self.calibration,
            "min_confidence": self.min_confidence,
            "pair_weight": self.pair_weight,
            "emphasis": self.emphasis._asdict(),
            "files": {path.name: path.stat().st_size for path in sorted(out.iterdir())},
        }
        (out / folder.MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")


def check_replaceable(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        try:
            folder.read_manifest(out)
        except KbqaError:
            raise KbqaError(f"{out} exists and is not a model, so it is left as it is.") from None
