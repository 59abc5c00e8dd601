from pathlib import Path
from typing import Annotated, Any

from typer import Option

from kbqa_server.cli import _connection, _options
from kbqa_server.cli._engine_options import with_engine_options
from kbqa_server.options import DEFAULT_LIMIT, AskOptions


@with_engine_options
def command(
    index: _options.Index,
    host: Annotated[str, Option(help="The address to listen on. 0.0.0.0 is all.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="For gRPC. 0 takes a free one.")] = 50051,
    http_port: Annotated[
        int | None, Option(min=0, max=65535, help="For JSON, the page and metrics, else off.")
    ] = None,
    workers: Annotated[
        int | None, Option(min=1, help="How many processes share the threads, else to suit them.")
    ] = None,
    mode: _options.Mode = "balanced",
    min_confidence: _options.MinConfidence = None,
    limit: _options.Limit = DEFAULT_LIMIT,
    offset: _options.Offset = 0,
    hide: Annotated[
        list[str] | None, Option(metavar="RELATION", help="Hide it from every call. Repeatable.")
    ] = None,
    token: _connection.Token = None,
    tls_cert: Annotated[Path | None, Option(help="A PEM certificate chain, for TLS.")] = None,
    tls_key: Annotated[Path | None, Option(help="The certificate's PEM key.")] = None,
    allow_updates: Annotated[
        bool, Option("--allow-updates", help="Let callers with the token change the graph.")
    ] = False,
    max_queue: Annotated[
        int, Option(min=1, help="How many questions may wait in each worker.")
    ] = 1024,
    batch_tokens: Annotated[
        int | None, Option(min=1, help="A batch's token budget, else to suit the backend.")
    ] = None,
    drain_seconds: Annotated[
        float, Option(min=0, help="How long calls have to finish after SIGTERM.")
    ] = 30,
    hang_seconds: Annotated[
        float, Option(min=1, help="Replace a worker that makes no progress for this long.")
    ] = 60,
    log_questions: Annotated[
        bool, Option("--log-questions", help="Write each question's text to the log.")
    ] = False,
    **engine_options: Any,
) -> None:
    """Answer over gRPC and HTTP. SIGHUP reloads the model, and SIGTERM drains and stops."""
    from kbqa_server.service import Settings, serve

    serve(
        Settings(
            index=index,
            hidden=tuple(hide or ()),
            defaults=AskOptions(mode, min_confidence, limit, offset),
            host=host,
            port=port,
            http_port=http_port,
            tls_cert=tls_cert,
            tls_key=tls_key,
            token=token,
            allow_updates=allow_updates,
            log_questions=log_questions,
            workers=workers,
            batch_tokens=batch_tokens,
            max_queue=max_queue,
            drain_seconds=drain_seconds,
            hang_seconds=hang_seconds,
            **engine_options,
        )
    )
