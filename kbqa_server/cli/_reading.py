"""The options that say how to read graph files, and the report on what was read."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from kbqa_server.cli._terminal import printable

if TYPE_CHECKING:
    from kbqa_server.ingest import Summary

Format = Annotated[
    Literal["nt", "nq", "ttl", "trig", "rdf", "jsonld", "table"] | None,
    Option(help="The files' form, where their names and content don't tell."),
]
Encoding = Annotated[str | None, Option(help="The files' text encoding, such as gb18030.")]
SkipBadLines = Annotated[
    bool, Option("--skip-bad-lines", help="Count and list the lines that can't be read, and go on.")
]

_MOST_LISTED = 6


def show(line: str) -> None:
    """Escapes what would act on the terminal, and what its encoding lacks."""
    encoding = sys.stdout.encoding
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding))


def print_summary(summary: Summary) -> None:
    def listed(ids: list[str]) -> str:
        more = f" and {len(ids) - _MOST_LISTED:,} more" if len(ids) > _MOST_LISTED else ""
        return ", ".join(ids[:_MOST_LISTED]) + more or "none"

    rows = {
        "Triples": f"{summary.triples:,}",
        "Entities": f"{summary.entities:,}",
        "Literals": f"{summary.literals:,}",
        "Relations": f"{summary.relations:,}",
        "Names": listed(summary.labels) if summary.labels else "the entities' own ids",
        "Aliases": listed(summary.aliases),
        "Types": f"{summary.classes:,}, from {summary.type_relation}"
        if summary.type_relation
        else "none",
        "CVT nodes": f"{summary.cvt_nodes:,}"
        + (f", through {listed(summary.cvt_relations)}" if summary.cvt_relations else ""),
        "On disk": f"{summary.disk_bytes / 1e6:,.1f} MB",
    }
    if summary.update_bytes:
        rows["Updates"] = f"{summary.update_bytes:,} bytes, which `kbqa compact` folds in"
    for name, value in rows.items():
        show(f"  {name:<10} {value}")
    for note in summary.notes:
        show(note)
    print_skipped(summary.skipped, summary.skipped_lines)
    if summary.questions:
        print("Questions to try:")
    for question in summary.questions:
        show(f"  {question}")


def print_skipped(count: int, lines: Sequence[str]) -> None:
    if count:
        print(f"Skipped {count:,} bad {'line' if count == 1 else 'lines'}:")
    for line in lines:
        show(f"  {line}")
    if count > len(lines):
        print(f"  and {count - len(lines):,} more.")
