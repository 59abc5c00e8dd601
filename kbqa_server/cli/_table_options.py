"""The options that say how to read tables: one for each field of `TableOptions`."""

from typing import Annotated, Any, Literal

from typer import Option

from kbqa_server.cli._options import option_group


def _option(kind: Any, *flags: str, help: str, metavar: str | None = None) -> Any:
    option = Option(*flags, help=help, metavar=metavar, rich_help_panel="How to read tables")
    return Annotated[kind | None, option]


_OPTIONS = {
    "columns": _option(
        str, help="The rows are triples, in these columns: numbers or headers.", metavar="S,R,O"
    ),
    "subject": _option(str, help="The rows are entities, named by this column.", metavar="COLUMN"),
    "header": _option(bool, help="Whether the first row is a header."),
    "row_class": _option(str, "--class", help="The entities' class.", metavar="NAME"),
    "split": _option(
        list[str], help="Split a column's cells; with no SEP, don't.", metavar="COLUMN=SEP"
    ),
    "delimiter": _option(str, help="What separates the cells.", metavar="TEXT"),
    "decimal": _option(Literal["point", "comma"], help="The decimal mark."),
    "dates": _option(Literal["day-first", "month-first"], help="How to read 01/02/2024."),
    "tidy": _option(bool, help="Give numbers and dates their standard spelling."),
}

with_table_options = option_group(_OPTIONS)
