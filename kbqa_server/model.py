"""A model folder: a manifest, weightless ONNX graphs, and the trained tensors. No pickle."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from kbqa_server._core.search import DOUBTS
from kbqa_server.encoder import Encoder
from kbqa_server.errors import KbqaError

FORMAT = "kbqa-model"
VERSION = 1
GENERAL_MODEL = Path(__file__).with_name("general_model")
NETWORKS = ("question", "graph", "pair")
MANIFEST, WEIGHTS, FAST_HEADS = "manifest.json", "weights.safetensors", "fast.bin"
WORD_VECTORS = "words.npz"
UNCALIBRATED = (1.0, 1.0, 0.0) + (0.0,) * DOUBTS

Calibration = tuple[float, ...]  # A weight for each cue in csrc/kbqa/answer/ranking.h.


class Emphasis(NamedTuple):
    """Scales two terms of the search's score. A model trusts its schema vectors as far as they
    deserved on the graphs that it learnt, but on a new graph the words are the surer guide."""

    vectors: float = 1.0
    words: float = 1.0


@dataclass(frozen=True)
class Model:
    folder: Path
    encoder: Encoder
    sizes: dict[str, int]
    calibration: dict[str, Calibration]  # For each mode.
    min_confidence: float
    pair_weight: float
    emphasis: Emphasis

    @classmethod
    def open(
        cls,
        folder: str | os.PathLike[str] | None = None,
        encoder: str | os.PathLike[str] | None = None,
    ) -> Model:
        """With no folder, the general model. With no encoder, the one that it was trained on."""
        path = Path(folder or GENERAL_MODEL)
        manifest = read_manifest(path)
        try:
            trained_on = manifest["encoder"]
            for name, size in manifest["files"].items():
                if not (path / name).is_file() or (path / name).stat().st_size != size:
                    raise ValueError(f"{name} is missing or cut short")
            model = cls(
                path,
                Encoder.open(encoder or trained_on["name"]),
                manifest["sizes"],
                {mode: _calibration(it) for mode, it in manifest["calibration"].items()},
                manifest["min_confidence"],
                manifest["pair_weight"],
                Emphasis(**manifest["emphasis"]),
            )
        except (LookupError, TypeError, ValueError) as error:
            raise KbqaError(f"The model in {path} is damaged: {error}.") from error
        if model.encoder.fingerprint != trained_on["fingerprint"]:
            raise KbqaError(
                f"The model was trained on the encoder {trained_on['name']}, and "
                f"{model.encoder.name} has other weights: use that one, or train a model on this "
                "one with `kbqa train --encoder`."
            )
        return model

    @property
    def networks(self) -> dict[str, Path]:
        return {name: self.folder / f"{name}.onnx" for name in NETWORKS}

    @property
    def weights(self) -> Path:
        return self.folder / WEIGHTS

    @property
    def word_vectors(self) -> Path:
        return self.folder / WORD_VECTORS

    @property
    def fast_heads(self) -> Path:
        return self.folder / FAST_HEADS


def _calibration(weights: list[float]) -> Calibration:
    if len(weights) != len(UNCALIBRATED):
        raise ValueError("a calibration has the wrong length")
    return tuple(map(float, weights))


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except OSError, ValueError:
        manifest = None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise KbqaError(f"{folder} is not a model folder.")
    if manifest.get("version") != VERSION:
        raise KbqaError(
            f"The model in {folder} has format version {manifest.get('version')}, and this release "
            f"reads version {VERSION}: use the release that wrote it, or train it again."
        )
    return manifest
