from pathlib import Path
from typing import Annotated

from typer import Option

from kbqa_server.cli import _options
from kbqa_server.cli._terminal import printable


def command(
    out: Annotated[Path, Option(help="A new or empty folder.")],
    form: Annotated[
        list[str] | None,
        Option(help="onnx, cuda, tensorrt, triton or triton-native, else all. Repeatable."),
    ] = None,
    model: _options.Model = None,
    encoder: _options.Encoder = None,
) -> None:
    """Write the networks as ONNX files, TensorRT plans and Triton model repositories."""
    from kbqa_server.model import Model
    from kbqa_server.runtime.base import bind_model
    from kbqa_server.runtime.compile import compile_networks

    networks = bind_model(Model.open(model, encoder))
    compile_networks(list(networks.values()), out, form, lambda line: print(printable(line)))
