import json
import shutil
from pathlib import Path
from typing import Annotated

import typer

from kbqa_server.cli import _options
from kbqa_server.errors import KbqaError


def command(
    out: Annotated[Path, typer.Option(help="A new folder.")],
    model: _options.Model = None,
    encoder: _options.Encoder = None,
) -> None:
    """Write the files that the C++ library needs to answer in fast mode without Python."""
    from kbqa_server.lexicon import lexicon_folder
    from kbqa_server.model import Model

    if out.exists() and any(out.iterdir()):
        raise KbqaError(f"{out} is not empty, so it is left as it is.")
    opened = Model.open(model, encoder)
    shutil.copytree(lexicon_folder(opened.encoder, opened.word_vectors), out, dirs_exist_ok=True)
    shutil.copy(opened.fast_heads, out)
    manifest = {
        "fingerprint": opened.encoder.fingerprint,
        "calibration": opened.calibration["fast"],
        "min_confidence": opened.min_confidence,
    }
    (out / "bundle.json").write_text(json.dumps(manifest, indent=2) + "\n")
