import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from kbqa_server.cli import _options
from kbqa_server.cli._engine_options import with_engine_options
from kbqa_server.options import AskOptions
from kbqa_server.pairs import read_pairs

_WHOLE_ANSWER = 1_000_000


@with_engine_options
def command(
    index: _options.Index,
    pairs: Annotated[Path, typer.Argument(help='{"question", "answers"} on each line.')],
    as_json: _options.Json = False,
    mode: _options.Mode = "balanced",
    min_confidence: _options.MinConfidence = None,
    limit: Annotated[int | None, typer.Option(help="Score this many answers, else all.")] = None,
    offset: _options.Offset = 0,
    **engine_options: Any,
) -> None:
    """Score the answers to questions whose answers are known."""
    from kbqa_server.engine import Engine
    from kbqa_server.evaluation import evaluate

    options = AskOptions(mode, min_confidence, _WHOLE_ANSWER if limit is None else limit, offset)
    known = read_pairs(pairs)
    with Engine.open(index, **engine_options) as engine:
        report = evaluate(engine, known, options)
    if as_json:
        typer.echo(json.dumps(asdict(report)))
        return
    typer.echo(f"F1           {report.f1:.3f}")
    typer.echo(f"Hits@1       {report.hits_at_1:.3f}")
    typer.echo(f"Exact match  {report.exact_match:.3f}")
    typer.echo(
        f"Answered     {report.answered} of {report.questions}, at F1 {report.f1_when_answered:.3f}"
    )
    typer.echo("\nStage      Misses  Recall after it")
    for stage, count in report.misses.items():
        recall = f"{report.recall[stage]:.3f}" if stage in report.recall else ""
        typer.echo(f"{stage:<10} {count:>6}  {recall}".rstrip())
