import tempfile
from pathlib import Path
from typing import Annotated

import typer

from kbqa_server.cli import _options as shared
from kbqa_server.cli import _training


def command(
    out: _training.Out,
    sources: Annotated[
        list[Path] | None,
        typer.Argument(help="Folders with a train.jsonl and a graph file, or folders of those."),
    ] = None,
    corpus: Annotated[
        list[Path] | None, typer.Option(help="lcquad.jsonl, webqsp.jsonl or kgclue.jsonl.")
    ] = None,
    generate: Annotated[bool, typer.Option(help="Also train on generated questions.")] = True,
    model: Annotated[Path | None, typer.Option(help="Train on from this model.")] = None,
    encoder: shared.Encoder = None,
    epochs: Annotated[int, typer.Option(min=1)] = 4,
    questions: Annotated[int | None, typer.Option(min=1, help="Use only this many.")] = None,
    cache: Annotated[Path | None, typer.Option(help="Keeps the indexes between runs.")] = None,
    seed: _training.Seed = 0,
    threads: shared.Threads = None,
) -> None:
    """Build a general model from generated questions and the sources that you list."""
    _training.prepare()
    from kbqa_server import generation
    from kbqa_server.training.general import find_sources, train_general
    from kbqa_server.training.matchers import check_replaceable

    check_replaceable(out)
    found = find_sources(sources or [])
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch, "sources")
        if generate:
            generation.generate(made, seed)
        for file in corpus or []:
            generation.convert(file, made / file.stem)
        if made.exists() or not found:
            found += find_sources([made])
        reader = train_general(
            found,
            cache or Path(scratch, "indexes"),
            model=model,
            encoder=encoder,
            epochs=epochs,
            questions=questions,
            seed=seed,
            threads=threads,
        )
    reader.matchers.save(out)
