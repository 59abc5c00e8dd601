"""Finds a table's header, and reads the rows below it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice, repeat

from kbqa_server.errors import KbqaError
from kbqa_server.ingest.sink import Sink
from kbqa_server.ingest.tables import headers
from kbqa_server.ingest.tables.options import TableOptions
from kbqa_server.ingest.tables.table import SAMPLE_ROWS, Cell, NumberedRow, Row, Table, count_filled
from kbqa_server.ingest.tables.values import tidy_text

_BATCH_ROWS = 8192
_MOST_TITLE_ROWS = 20
_FEW_ROWS = 4  # A file this short, with no sign of a header, is an update to a graph of triples.
_VALUE = re.compile(r"[-+$€£¥]?\d")
_PROPER_NAME = re.compile(r"[A-Z][a-z]+( |$)")
_IDENTIFIER = re.compile(r"[a-z][\w .:/#()-]*$", re.ASCII)


@dataclass(frozen=True)
class Batch:
    lines: Sequence[int]
    columns: list[Sequence[Cell]]


@dataclass(frozen=True)
class Layout:
    table: Table
    header: list[str] | None
    width: int
    first_line: int  # Of the data.
    sample: list[Row]  # The first rows of data, each as wide as the table.
    is_ragged: bool  # Many rows leave their last, empty cells out.

    def column(self, wanted: str) -> int:
        """By its header, or by its number from 1."""
        names = [name.lower() for name in self.header or ()]
        if (wanted := wanted.strip()).lower() in names:
            return names.index(wanted.lower())
        if wanted.isdecimal() and 1 <= int(wanted) <= self.width:
            return int(wanted) - 1
        raise KbqaError(f"{self.table.name} has no column {wanted}.")

    def batches(self, sink: Sink) -> Iterator[Batch]:
        """The data, less blank rows, repeats of the header and rows of the wrong width."""
        with sink.reading(self.table.source) as stream:
            if self.table.read_lines and not self.header:
                yield from self._cut(self.table.read_lines(stream, sink.bad_line), sink)
                return
            rows = self.table.read(stream, sink.bad_line)
            data = dropwhile(lambda row: row[0] < self.first_line, rows)
            while batch := list(islice(data, _BATCH_ROWS)):
                yield from self._transpose(batch, sink)

    def bad_line(self, sink: Sink, line: int, cause: str) -> None:
        sink.bad_line(line, f"in sheet {self.table.sheet}, {cause}" if self.table.sheet else cause)

    def _cut(self, lines: Iterator[str], sink: Sink) -> Iterator[Batch]:
        """The way of large dumps. It makes no list for each row, which halves the time."""
        delimiter, first = self.table.delimiter or "", self.first_line
        lines = islice(lines, first - 1, None)
        while batch := list(islice(lines, _BATCH_ROWS)):
            numbers = range(first, first := first + len(batch))
            if set(map(str.count, batch, repeat(delimiter))) == {self.width - 1}:
                cells = "".join(batch).removesuffix("\n").replace(delimiter, "\n").split("\n")
                yield Batch(numbers, [cells[i :: self.width] for i in range(self.width)])
            else:
                rows = (line.rstrip("\n").split(delimiter) for line in batch)
                yield from self._transpose(list(zip(numbers, rows, strict=True)), sink)

    def _transpose(self, batch: list[NumberedRow], sink: Sink) -> Iterator[Batch]:
        if any(len(row) != self.width or row == self.header for _, row in batch):
            batch = [(line, fit) for line, row in batch if (fit := self._fit(line, row, sink))]
        if batch:
            lines, rows = zip(*batch, strict=True)
            yield Batch(lines, list(zip(*rows, strict=True)))

    def _fit(self, line: int, row: Row, sink: Sink) -> Row | None:
        if row == self.header or not count_filled(row) or row == ["```"]:
            return None
        if count_filled(row[self.width :]) or (len(row) < self.width and not self.is_ragged):
            self.bad_line(sink, line, f"it has {len(row)} columns instead of {self.width}")
            return None
        return _resized(row, self.width)


def find_layout(table: Table, options: TableOptions, sink: Sink) -> Layout | None:
    """None for a table without rows."""
    rows = list(islice(table.scan(), SAMPLE_ROWS))
    if not rows:
        return None
    start = 0 if table.has_header else _first_full_row(rows)
    line, first = rows[start]
    rest = [row for _, row in rows[start + 1 :]]
    is_header = next(
        (known for known in (table.has_header, options.header) if known is not None), None
    )
    if is_header is None:
        is_header = bool(options.subject) or _is_header(table, first, rest)
    if not is_header:
        # Above data, only a line of one cell is a title. Any other short row is a bad line.
        start = next((i for i in range(start) if count_filled(rows[i][1]) > 1), start)
    if start:
        sink.note(f"{table.name}: left out the title, lines {rows[0][0]} to {rows[start - 1][0]}.")

    if not is_header:
        data = [row for _, row in rows[start:]]
        width = max(Counter(map(_extent, data)).most_common(1)[0][0], min(len(first), 3))
        sample = [_resized(row, width) for row in data if len(row) >= width]
        return Layout(table, None, width, rows[start][0], sample, is_ragged=False)
    header = [tidy_text(str(cell)).replace("\n", " ") for cell in first]
    is_ragged = sum(len(row) < len(header) for row in rest) > max(2, len(rest) // 5)
    sample = [_resized(row, len(header)) for row in rest]
    return Layout(table, header, len(header), line + 1, sample, is_ragged)


def _resized(row: Row, width: int) -> Row:
    return row[:width] + [""] * (width - len(row))


def _extent(row: Row) -> int:
    return next((i + 1 for i in reversed(range(len(row))) if count_filled([row[i]])), 0)


def _first_full_row(rows: list[NumberedRow]) -> int:
    """A title fills fewer cells than the rows below it do."""
    counts = [count_filled(row) for _, row in rows]
    for i, (_, row) in enumerate(rows[:_MOST_TITLE_ROWS]):
        below = sorted(counts[i + 1 :]) or [0]
        usual = Counter(len(later) for _, later in rows[i + 1 :]).most_common(1) or [(0, 0)]
        # A data frame's index has no heading.
        filled = counts[i] + (counts[i] > 1 and row[0] == "" and counts[i] == len(row) - 1)
        if filled >= max(2, min(below[len(below) * 3 // 4], usual[0][0])):
            return i
        if counts[i] > 2 and headers.is_known_header([str(cell) for cell in row]):
            return i
    return 0


def _is_header(table: Table, first: Row, rest: list[Row]) -> bool:
    cells = [str(cell).strip() for cell in first[: _extent(first)]]
    if headers.is_neo4j_header(cells):
        return True
    rest = [row for row in rest if row != first]
    columns = [[str(row[i]).strip() for row in rest if i < len(row)] for i in range(len(cells))]
    recurs = [bool(cell) and cell in column for cell, column in zip(cells, columns, strict=True)]
    if headers.is_known_header(cells):
        # A triple's subject can be called `Name`, but then its relation comes again.
        return headers.triple_columns(cells) is not None or not (len(cells) == 3 and recurs[1])
    if any(recurs) or not rest:
        return False
    if len(cells) != 3:
        # Years can head columns, but a number above numbers like it is data.
        return not any(_VALUE.match(c) and not re.fullmatch(r"(19|20)\d\d\D*", c) for c in cells)
    return _heads_three_columns(table, cells, columns)


def _heads_three_columns(table: Table, cells: list[str], columns: list[list[str]]) -> bool:
    """For a first row of three cells that have no known meaning and don't come again."""

    def most(column: list[str], pattern: re.Pattern[str]) -> bool:
        filled = [cell for cell in column if cell]
        return sum(bool(pattern.match(cell)) for cell in filled) > 0.8 * len(filled)

    rows = len(columns[0])
    if table.delimiter == "|||" or any(map(_VALUE.match, cells)):
        return False
    if {cells[0], cells[2]} & {*columns[0], *columns[2]}:
        return False
    if most(columns[0], _VALUE) or most(columns[1], _VALUE):
        return True
    if all(map(_IDENTIFIER.match, cells)):
        if not most(columns[0], _IDENTIFIER) and not most(columns[1], _IDENTIFIER):
            return True
    elif _IDENTIFIER.match(cells[1]) and most(columns[1], _IDENTIFIER):
        return False
    if headers.triple_columns(cells) and len(set(columns[1])) * 2 < rows:
        return True
    subjects = set(columns[0])
    if len(subjects) == rows > 1 and most(columns[1], _PROPER_NAME):
        return True
    if len(subjects) == rows >= _FEW_ROWS and most(columns[2], _VALUE):
        return True
    if table.delimiter == "\t" and (len(subjects) < 0.9 * rows or subjects & set(columns[2])):
        return False
    if rows < _FEW_ROWS and not (rows > 1 and most(columns[2], _VALUE)):
        return False
    raise KbqaError(
        f"{table.name} starts with {', '.join(cells)}, which could be a header or a triple: "
        "pass --header or --no-header."
    )
