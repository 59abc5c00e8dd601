import json
import sys
from collections.abc import Mapping
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from kbqa_server import options
from kbqa_server.cli import _connection, _options
from kbqa_server.cli._terminal import printable
from kbqa_server.errors import KbqaError
from kbqa_server.pairs import read_lines

if TYPE_CHECKING:
    from kbqa_server.loadtest import Report


def command(
    address: Annotated[str, Argument(metavar="HOST:PORT", help="Several may have commas between.")],
    file: Annotated[Path, Option(help="Questions, one a line. They are sent round and round.")],
    rate: Annotated[
        float | None, Option(help="Open loop: send this many questions a second.")
    ] = None,
    concurrency: Annotated[
        int | None, Option(min=1, help="Closed loop: keep this many calls under way, else 64.")
    ] = None,
    sweep: Annotated[
        float | None, Option(min=0, metavar="P99_MS", help="Find the highest rate within this p99.")
    ] = None,
    seconds: Annotated[float, Option(help="How long to measure, at each rate.")] = 10,
    warmup: Annotated[float, Option(min=0, help="Seconds of load before measuring.")] = 1,
    batch: Annotated[int, Option(help="Above 1, the questions in each AskBatch call.")] = 1,
    stream: Annotated[bool, Option("--stream", help="Send the questions by AskStream.")] = False,
    timeout: Annotated[float, Option(help="Each call's deadline, in seconds.")] = 10,
    processes: Annotated[
        int | None, Option(min=1, help="How many processes send, else as many as it takes.")
    ] = None,
    mode: Annotated[options.Mode | None, Option(help="Else the server's default.")] = None,
    min_confidence: _options.MinConfidence = None,
    limit: Annotated[int | None, Option(help="Else the server's default.")] = None,
    token: _connection.Token = None,
    tls: _connection.Tls = False,
    ca_file: _connection.CaFile = None,
    plot: Annotated[Path | None, Option(help="Also draw it, in this .png, .svg or .pdf.")] = None,
    as_json: _options.Json = False,
) -> None:
    """Measure a server's throughput and latency."""
    from kbqa_server import loadtest

    if sum(choice is not None for choice in (rate, concurrency, sweep)) > 1:
        raise KbqaError("Give only one of --rate, --concurrency and --sweep.")
    if plot:
        _check_plot(plot)
    load = loadtest.Load(
        addresses=address.split(","),
        questions=[line for _, line in read_lines(file)],
        rate=rate,
        concurrency=concurrency or loadtest.Load.concurrency,
        seconds=seconds,
        warmup=warmup,
        batch=batch,
        stream=stream,
        timeout=timeout,
        processes=processes,
        mode=mode,
        min_confidence=min_confidence,
        limit=limit,
        token=token,
        tls=tls,
        ca_file=ca_file,
    )
    found: loadtest.Report | loadtest.Sweep
    if sweep is None:
        found = loadtest.run(load)
        runs, text = [found], _table(found)
    else:
        out = sys.stderr if as_json else sys.stdout
        print(f"{'offered/s':>10} {'answered/s':>10} {'p50 ms':>9} {'p99 ms':>9}  errors", file=out)
        found = loadtest.sweep(load, sweep, lambda run: print(_row(run), file=out, flush=True))
        best = f"{found.best_rate:,g} questions a second" if found.best_rate else "none was found"
        runs, text = found.runs, f"The highest rate with p99 within {sweep:g} ms: {best}."

    print(json.dumps(asdict(found)) if as_json else text)
    for warning in dict.fromkeys(warning for run in runs for warning in run.warnings):
        print(f"Warning: {warning}", file=sys.stderr)
    if plot:
        from kbqa_server.loadtest.plot import plot as draw

        draw(found, plot)
    if not any(run.statuses for run in runs):
        if any(run.errors for run in runs):
            raise KbqaError("No call succeeded.")
        raise KbqaError("No call began while it was measuring: give more --seconds.")


def _check_plot(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf") or not path.parent.is_dir():
        raise KbqaError("The plot must be a .png, .svg or .pdf file in a folder that exists.")
    if not find_spec("matplotlib"):
        raise KbqaError("--plot needs matplotlib: run `pip install matplotlib`.")


def _pairs(values: Mapping[str, float], form: str) -> str:
    return (
        "  ".join(f"{printable(name)} {value:{form}}" for name, value in values.items()) or "none"
    )


def _table(report: Report) -> str:
    pace = (
        f"{report.rate:,g} questions a second" if report.rate else f"{report.concurrency} at once"
    )
    calls = f"{report.method} of {report.batch}" if report.batch > 1 else report.method
    rows = {
        "load": f"{calls}, {pace}, for {report.seconds:g} s",
        "throughput": f"{report.throughput:,.0f} questions a second",
        "latency, ms": _pairs(report.latency_ms, ".2f"),
        "results": _pairs(report.statuses, ","),
        "errors": _pairs(report.errors, ","),
        "server, ms": _pairs(report.stages_ms, ".3f"),
        "generator": f"{report.processes} x {report.generator_cpu:.0%} of a core",
    }
    return "\n".join(f"{name:<13}{value}" for name, value in rows.items())


def _row(report: Report) -> str:
    p50, p99 = (report.latency_ms.get(name, float("nan")) for name in ("p50", "p99"))
    errors = _pairs(report.errors, ",")
    return f"{report.rate:>10,g} {report.throughput:>10,.0f} {p50:>9.2f} {p99:>9.2f}  {errors}"
