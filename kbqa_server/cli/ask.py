import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from kbqa_server.cli import _options
from kbqa_server.cli._engine_options import with_engine_options
from kbqa_server.cli._terminal import printable
from kbqa_server.errors import KbqaError
from kbqa_server.options import DEFAULT_LIMIT, AskOptions
from kbqa_server.pairs import read_lines

# A long file's results are printed as they come, and not all kept in memory.
_QUESTIONS_AT_ONCE = 1024


@with_engine_options
def command(
    index: _options.Index,
    question: Annotated[str | None, typer.Argument(help="Without one, a prompt.")] = None,
    file: Annotated[Path | None, typer.Option(help="Questions, one a line.")] = None,
    as_json: _options.Json = False,
    mode: _options.Mode = "balanced",
    min_confidence: _options.MinConfidence = None,
    limit: _options.Limit = DEFAULT_LIMIT,
    offset: _options.Offset = 0,
    **engine_options: Any,
) -> None:
    """Answer a question, a file of them, or each one typed at a prompt."""
    from kbqa_server.cli._display import show
    from kbqa_server.engine import Engine

    options = AskOptions(mode, min_confidence, limit, offset)
    if question is not None and file:
        raise KbqaError("Give either a question or --file, not both.")
    groups = _from_file(file) if file else _from_prompt() if question is None else [[question]]
    failed = False
    with Engine.open(index, **engine_options) as engine:
        for group in groups:
            for result in engine.ask_many(group, **vars(options)):
                failed |= result.status == "error"
                if as_json:
                    sys.stdout.buffer.write(result.to_json().encode() + b"\n")
                    continue
                if file:
                    typer.echo(printable(result.question))
                show(result)
            sys.stdout.flush()
    if failed:
        raise typer.Exit(1)


def _from_file(file: Path) -> list[list[str]]:
    lines = [line for _, line in read_lines(file)]
    return [lines[at : at + _QUESTIONS_AT_ONCE] for at in range(0, len(lines), _QUESTIONS_AT_ONCE)]


def _from_prompt() -> Iterator[list[str]]:
    with suppress(ImportError):
        import readline  # noqa: F401  Gives the prompt line editing and a history.
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            if line := input("? " if sys.stdin.isatty() else "").strip():
                yield [line]
