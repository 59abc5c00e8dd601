from pathlib import Path
from typing import Annotated, Any

from typer import Option

from kbqa_server.cli import _connection, _reading
from kbqa_server.cli._table_options import with_table_options
from kbqa_server.errors import KbqaError


@with_table_options
def command(
    index: Annotated[Path | None, Option(help="The index folder, which may be in use.")] = None,
    server: Annotated[
        str | None, Option(metavar="HOST:PORT", help="A server that allows updates.")
    ] = None,
    add: Annotated[list[Path] | None, Option(help="A graph file whose triples to add.")] = None,
    remove: Annotated[list[Path] | None, Option(help="One whose triples to remove first.")] = None,
    format: _reading.Format = None,
    encoding: _reading.Encoding = None,
    skip_bad_lines: _reading.SkipBadLines = False,
    token: _connection.Token = None,
    tls: _connection.Tls = False,
    ca_file: _connection.CaFile = None,
    **table_options: Any,
) -> None:
    """Add and remove triples, all or none. Running servers see them at once."""
    if not add and not remove:
        raise KbqaError("Give a file with --add or --remove.")
    reading = {"format": format, "encoding": encoding, "skip_bad_lines": skip_bad_lines}
    if index and not server:
        from kbqa_server.ingest import update_index

        updated = update_index(index, add or (), remove or (), **reading, **table_options)
        print(f"Triples added: {updated.added:,}. Removed: {updated.removed:,}.")
        for note in updated.notes:
            _reading.show(note)
        _reading.print_skipped(updated.skipped, updated.skipped_lines)
    elif server and not index:
        if any(reading.values()) or any(value is not None for value in table_options.values()):
            raise KbqaError("A server reads files without options: use --index on its machine.")
        with _connection.connect(server, token=token, tls=tls, ca_file=ca_file) as client:
            notes = client.update(add=add or (), remove=remove or ())
        print("Updated.")
        for note in notes:
            _reading.show(note)
    else:
        raise KbqaError("Give either --index or --server.")
