"""Finds the pretrained encoder's files, on the model hub or in a folder."""

import hashlib
import json
import os
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kbqa_server.errors import KbqaError

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_MODEL_TYPES = ("bert", "roberta", "xlm-roberta")


@dataclass(frozen=True)
class Encoder:
    """A BERT or XLM-R checkpoint. Two are equal when their content is."""

    name: str = field(compare=False)
    folder: Path = field(compare=False)
    config: dict[str, Any] = field(compare=False, repr=False)
    fingerprint: str

    @classmethod
    def open(cls, name_or_folder: str | os.PathLike[str] | None = None) -> Encoder:
        name = os.fspath(name_or_folder or DEFAULT_ENCODER)
        folder = Path(name).expanduser()
        if not folder.is_dir():
            if folder.exists() or name.startswith(("/", ".", "~")):
                raise KbqaError(f"The encoder {name} is not a folder.")
            folder = _downloaded(name) or _download(name)
        for file in _FILES:
            if not (folder / file).is_file():
                raise KbqaError(f"The encoder folder {name} has no {file}.")
        try:
            config = json.loads((folder / "config.json").read_bytes())
            kind = config.get("model_type"), config.get("hidden_act")
            if kind[0] not in _MODEL_TYPES or kind[1] != "gelu":
                raise KbqaError(f"The encoder {name} is neither a BERT nor an XLM-R model.")
            return cls(name, folder.absolute(), config, _fingerprint(folder, config))
        except (ValueError, LookupError, AttributeError, TypeError, struct.error) as error:
            raise KbqaError(f"The encoder in {folder} is damaged: {error}.") from error

    @property
    def weights_file(self) -> Path:
        return self.folder / "model.safetensors"

    @property
    def tokenizer_file(self) -> Path:
        return self.folder / "tokenizer.json"

    @property
    def cache_folder(self) -> Path:
        """Holds what is derived from this encoder. All of it can be made again."""
        root = os.environ.get("KBQA_CACHE") or _user_cache() / "kbqa"
        folder = Path(root).absolute() / self.fingerprint
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise KbqaError(
                f"The cache {folder} can't be made ({error.strerror}): set KBQA_CACHE to a "
                "writable folder."
            ) from error
        return folder


def _user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


def _downloaded(name: str) -> Path | None:
    # Reads the hub's documented cache layout, since importing its client slows every start.
    home = Path(os.environ.get("HF_HOME") or _user_cache() / "huggingface")
    hub = Path(os.environ.get("HF_HUB_CACHE") or home / "hub").expanduser()
    model = hub / f"models--{name.replace('/', '--')}"
    if not (model / "refs/main").is_file():
        return None
    folder = model / "snapshots" / (model / "refs/main").read_text().strip()
    return folder if all((folder / file).is_file() for file in _FILES) else None


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        paths = [hf_hub_download(name, file) for file in _FILES]
    except Exception as error:  # The hub's client passes on its transport's own error types.
        raise KbqaError(
            f"The encoder {name} could not be fetched from the model hub ({type(error).__name__}): "
            "check its name and the connection, or pass --encoder a folder with "
            f"{', '.join(_FILES)}."
        ) from error
    return Path(paths[-1]).parent


def _fingerprint(folder: Path, config: dict[str, Any]) -> str:
    """Samples every tensor: training changes those bytes, and hashing them all takes a second."""
    keys = ("model_type", "num_hidden_layers", "hidden_size", "num_attention_heads")
    digest = hashlib.sha256(repr([config[key] for key in (*keys, "layer_norm_eps")]).encode())
    digest.update((folder / "tokenizer.json").read_bytes())
    with (folder / "model.safetensors").open("rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        (header_size,) = struct.unpack("<Q", file.read(8))
        tensors = json.loads(file.read(min(header_size, size, 2**24)))
        tensors.pop("__metadata__", None)
        for name, tensor in sorted(tensors.items()):
            begin, end = (8 + header_size + offset for offset in tensor["data_offsets"])
            if end > size:
                raise ValueError("model.safetensors is cut short")
            digest.update(f"{name}{tensor['shape']}".encode())
            for start in (begin, (begin + end) // 2):
                digest.update(os.pread(file.fileno(), min(2048, end - start), start))
    return digest.hexdigest()[:16]
