"""Reads tables: opens each by its form, finds its layout, and hands it to that layout's reader."""

from dataclasses import replace
from itertools import islice

from kbqa_server.errors import KbqaError
from kbqa_server.ingest.sink import Sink
from kbqa_server.ingest.source import Source
from kbqa_server.ingest.tables.binary import is_parquet, is_workbook, open_parquet, open_workbook
from kbqa_server.ingest.tables.delimited import open_delimited
from kbqa_server.ingest.tables.edges import read_triples
from kbqa_server.ingest.tables.entities import read_entities
from kbqa_server.ingest.tables.headers import is_neo4j_header
from kbqa_server.ingest.tables.json_rows import is_json, open_json
from kbqa_server.ingest.tables.layout import Layout, find_layout
from kbqa_server.ingest.tables.neo4j import read_neo4j
from kbqa_server.ingest.tables.options import TableOptions
from kbqa_server.ingest.tables.order import find_triple_columns
from kbqa_server.ingest.tables.table import Table, count_filled
from kbqa_server.ingest.tables.text import encoding_of

__all__ = ["TableOptions", "read_tables"]


def read_tables(sources: list[Source], sink: Sink, options: TableOptions) -> None:
    entities: list[Layout] = []
    neo4j: list[Layout] = []
    for table in (table for source in sources for table in _open(source, sink, options)):
        if table.sheet and all(count_filled(row) < 2 for _, row in table.scan()):
            sink.note(f"{table.name}: left out, since it holds no table.")
            continue
        if neo4j and not neo4j[-1].sample and not _starts_neo4j(table):
            # neo4j-admin takes a header in a file of its own, before the data.
            neo4j.append(replace(neo4j[-1], table=table, first_line=0))
            continue
        layout = find_layout(table, options, sink)
        if layout is None:
            continue
        if is_neo4j_header(layout.header or ()):
            neo4j.append(layout)
        elif columns := find_triple_columns(layout, options, sink):
            read_triples(layout, columns, sink, options)
        else:
            entities.append(layout)
    if entities and (
        unknown := options.separators.keys() - {h for x in entities + neo4j for h in x.header or ()}
    ):
        raise KbqaError(f"No table has the column {min(unknown)} that --split names.")
    read_neo4j(neo4j, sink, options)
    read_entities(entities, sink, options)


def _starts_neo4j(table: Table) -> bool:
    return any(is_neo4j_header(row) for _, row in islice(table.scan(), 1))


def _open(source: Source, sink: Sink, options: TableOptions) -> list[Table]:
    if is_workbook(source):
        return open_workbook(source)
    if is_parquet(source):
        return [open_parquet(source)]
    encoding = encoding_of(source)
    if encoding != source.text_encoding():
        sink.note(f"{source.name}: read as {encoding}, which --encoding overrules.")
    if is_json(source):
        return [open_json(source, encoding)]
    return [open_delimited(source, encoding, options.delimiter)]
