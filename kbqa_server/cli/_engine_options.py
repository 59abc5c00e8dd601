"""The options of the commands that answer questions: one for each keyword of `Engine.open`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from kbqa_server.cli import _options
from kbqa_server.options import Backend

_Triton = Annotated[
    str | None,
    Option(metavar="HOST:PORT", help="A running Triton server, or several with commas between."),
]
_Corrections = Annotated[
    Path | None, Option(help="A file of extra names for entities and phrases for relations.")
]

with_engine_options = _options.option_group(
    {
        "model": _options.Model,
        "encoder": _options.Encoder,
        "backend": Annotated[Backend, Option(help="What runs the networks.")],
        "triton": _Triton,
        "threads": _options.Threads,
        "corrections": _Corrections,
    },
    backend="auto",
)
