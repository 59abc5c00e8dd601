"""The options that several commands share."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from kbqa_server import options

Index = Annotated[Path, Option(help="The index folder.")]
Model = Annotated[Path | None, Option(help="A folder from `kbqa train`, else the general model.")]
Encoder = Annotated[str | None, Option(help="The encoder's name on the model hub, or its folder.")]
Mode = Annotated[options.Mode, Option(help="How much work to spend on each question.")]
MinConfidence = Annotated[
    float | None, Option(help="Answer only above this confidence. 0 always gives the best guess.")
]
Limit = Annotated[int, Option(help="The most answers to return.")]
Offset = Annotated[int, Option(help="How many answers to skip.")]
Threads = Annotated[int | None, Option(min=1, help="How many threads to use, else every core.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]

_Command = Callable[..., None]


def option_group(annotations: Mapping[str, Any], **defaults: Any) -> Callable[[_Command], _Command]:
    """A decorator that declares options to Typer in place of a command's `**keywords`."""
    kind = inspect.Parameter.KEYWORD_ONLY
    added = [
        inspect.Parameter(name, kind, default=defaults.get(name), annotation=annotation)
        for name, annotation in annotations.items()
    ]

    def declare(command: _Command) -> _Command:
        signature = inspect.signature(command)
        *own, _ = signature.parameters.values()
        command.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
        command.__annotations__.update(annotations)
        return command

    return declare
