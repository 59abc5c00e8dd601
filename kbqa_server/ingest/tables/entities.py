"""Tables with one entity a row, and one relation a column."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from kbqa_server.errors import KbqaError
from kbqa_server.ingest.sink import Sink, Term
from kbqa_server.ingest.tables import headers
from kbqa_server.ingest.tables.facts import Facts, cvt_label, depends_on
from kbqa_server.ingest.tables.layout import Layout
from kbqa_server.ingest.tables.options import TableOptions
from kbqa_server.ingest.tables.table import Cell
from kbqa_server.ingest.tables.values import tidy_cell, tidy_text

_TOTALS = ("total", "totals", "sum", "grandtotal", "合计", "总计")
_NO_CLASS = re.compile(
    r"(change|update|result|row|record|item|entitie|entrie|node|fact|triple|value|addition|detail)s"
    r"|.*(数据|图谱|新增|更新|工作|导出).*"
)
_RECORDS = 0.3  # With this share of repeated names, the rows are records of things, not namesakes.


@dataclass
class _Sheet:
    layout: Layout
    lines: list[int]
    columns: list[tuple[str, list[Cell]]]
    subject: str = ""  # The header of `names`.
    names: list[str] = field(default_factory=list)
    nodes: list[str] = field(default_factory=list)  # The names, with namesakes told apart.
    row_class: str | None = None
    key: str = ""  # The header of the column that tells all rows apart, if one does.
    node_of_key: dict[str, str] = field(default_factory=dict)


def read_entities(layouts: list[Layout], sink: Sink, options: TableOptions) -> None:
    """Reads the tables together, since one may refer to another's rows by their ids."""
    sheets = [sheet for layout in layouts if (sheet := _load(layout, sink, options))]
    names = {name for sheet in sheets for name in sheet.names}
    for sheet in sheets:
        facts = Facts(sheet.layout.table, sink, options, names)
        with sink.reading(sheet.layout.table.source):
            _add(sheet, sheets, facts)


def find_name_column(columns: Sequence[tuple[str, Sequence[Cell]]]) -> int | None:
    def is_text(cells: Sequence[Cell]) -> bool:
        short = (isinstance(c, str) and 0 < len(c) < 150 for c in cells)
        has_letters = (bool(re.search(r"[^\W\d]", str(c))) and "://" not in c for c in cells)
        return sum(a and b for a, b in zip(short, has_letters, strict=True)) * 2 > len(cells)

    def rank(i: int) -> tuple[bool, bool, bool, int]:
        header, cells = columns[i]
        is_titled = headers.plain(header) in headers.TITLES or headers.ends_in_name(header)
        is_unique = len(set(map(str, cells))) >= 0.9 * len(cells)
        return is_unique and i == 0, is_titled and is_unique, i == 0 or is_titled, -i

    for i, (header, _) in enumerate(columns):
        if headers.plain(header) in headers.NAMES:
            return i
    texts = [i for i, (h, cells) in enumerate(columns) if not headers.is_id(h) and is_text(cells)]
    return max(texts, key=rank, default=None)


def tell_apart(names: Sequence[str], qualifiers: Sequence[str]) -> list[str]:
    """Adds its qualifier to each name that comes with several."""
    counts = Counter(name for name, _ in set(zip(names, qualifiers, strict=True)))
    return [f"{n} ({q})" if counts[n] > 1 else n for n, q in zip(names, qualifiers, strict=True)]


def _load(layout: Layout, sink: Sink, options: TableOptions) -> _Sheet | None:
    header, name = layout.header or [], layout.table.name
    lines: list[int] = []
    cells: list[list[Cell]] = [[] for _ in header]
    for batch in layout.batches(sink):
        lines += batch.lines
        for column, more in zip(cells, batch.columns, strict=True):
            column += (tidy_text(cell) if isinstance(cell, str) else cell for cell in more)
    if unnamed := [i + 1 for i, h in enumerate(header) if not h and any(cells[i])]:
        sink.note(
            f"{name}: left out the columns that have no name ({', '.join(map(str, unnamed))})."
        )
    sheet = _Sheet(layout, lines, [(h, c) for h, c in zip(header, cells, strict=True) if h])
    if not any(any(column) for _, column in sheet.columns):
        return None
    _take_names(sheet, options)

    rows = list(zip(sheet.names, *(column for _, column in sheet.columns), strict=True))
    kept = [i for i, row in enumerate(rows) if any(row)]
    last = rows[kept[-1]] if kept else ()
    if len(kept) > 2 and headers.plain(str(next(filter(None, last)))) in _TOTALS:
        sink.note(f"{name}: left out the totals in line {lines[kept.pop()]}.")
    for i in kept:
        if not sheet.names[i]:
            layout.bad_line(sink, lines[i], f"it has no {sheet.subject}, which names the rows")
    kept = [i for i in kept if sheet.names[i]]
    sheet.names = [sheet.names[i] for i in kept]
    sheet.columns = [(h, [column[i] for i in kept]) for h, column in sheet.columns]
    sheet.row_class = _find_class(sheet) if options.row_class is None else options.row_class
    _make_nodes(sheet)
    return sheet


def _take_names(sheet: _Sheet, options: TableOptions) -> None:
    layout = sheet.layout
    by_header = {headers.plain(header): cells for header, cells in sheet.columns}
    sample = [(header, cells[:2000]) for header, cells in sheet.columns]
    if options.subject:
        wanted = (layout.header or [])[layout.column(options.subject)]
        if not wanted:
            raise KbqaError(f"Column {options.subject} of {layout.table.name} has no header.")
        index = [header for header, _ in sheet.columns].index(wanted)
    elif {"firstname", "lastname"} <= by_header.keys() and not by_header.keys() & headers.NAMES:
        pairs = zip(by_header["firstname"], by_header["lastname"], strict=True)
        sheet.subject, sheet.names = "name", [f"{first} {last}".strip() for first, last in pairs]
        return
    else:
        # Two ids first, and no name: the table joins the rows of two others.
        found = find_name_column(sample)
        is_join = len(sample) > 1 and all(
            headers.without_id(h) not in ("", h) for h, _ in sample[:2]
        )
        is_named = found is not None and (
            headers.ends_in_name(sample[found][0])
            or headers.plain(sample[found][0]) in headers.NAMES
        )
        index = found if found is not None and (is_named or not is_join) else 0
    sheet.subject, cells = sheet.columns.pop(index)
    sheet.names = [cell if isinstance(cell, str) else "" for cell in cells]


def _find_class(sheet: _Sheet) -> str | None:
    """From a header such as `film` or `company name`, or a file such as `products.csv`."""
    word = headers.without_name(sheet.subject)
    if word and not headers.is_id(word) and not headers.is_name(sheet.subject):
        return word
    table = sheet.layout.table
    for title in (table.sheet or "", PurePath(table.source.name).name.split(".")[0]):
        word = re.split(r"[\W_]", title)[-1].lower()
        if _NO_CLASS.fullmatch(word):
            continue
        if re.fullmatch(r"[\u4e00-\u9fff]{2,6}", word):
            return re.sub("(?<=..)(列表|信息表?|名单|表)$", "", word)
        if re.fullmatch(r"[a-z]{2,}[^su]s", word):
            return _singular(word)
    return None


def _singular(word: str) -> str:
    if word in ("series", "species", "news"):
        return word
    if word.endswith("ies") and word not in ("movies", "cookies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "ches", "shes", "xes")) else word[:-1]


def _make_nodes(sheet: _Sheet) -> None:
    candidates = [*sheet.columns, (sheet.subject, sheet.names)]
    for header, cells in candidates:
        is_text = all(isinstance(cell, str) and cell for cell in cells)
        if headers.is_id(header) and is_text and len(set(cells)) == len(cells):
            sheet.key = header
            is_own = not headers.without_id(header) or _is_about(header, sheet)
            if not is_own and len(set(sheet.names)) < len(sheet.names):
                continue
            sheet.nodes = tell_apart(sheet.names, cells)
            sheet.node_of_key = dict(zip(cells, sheet.nodes, strict=True))
            return
    sheet.key, sheet.nodes = "", sheet.names
    if len(set(sheet.names)) > (1 - _RECORDS) * len(sheet.names) and not headers.is_id(
        sheet.subject
    ):
        # Namesakes are numbered, and a row that is listed twice is one entity.
        seen: defaultdict[str, dict[str, int]] = defaultdict(dict)
        repeated = {name for name, count in Counter(sheet.names).items() if count > 1}
        numbers = []
        for i, name in enumerate(sheet.names):
            row = repr([cells[i] for _, cells in sheet.columns]) if name in repeated else ""
            numbers.append(str(seen[name].setdefault(row, len(seen[name]) + 1)))
        sheet.nodes = tell_apart(sheet.names, numbers)


def _is_about(header: str, sheet: _Sheet) -> bool:
    """Whether `dept_id` is the id of a row in `departments.csv`."""
    word = headers.plain(headers.without_id(header))
    table = sheet.layout.table
    titles = (sheet.row_class or "", table.sheet or "", PurePath(table.source.name).name)
    return bool(word) and any(word[:3] in headers.plain(title) for title in titles)


def _resolve(header: str, cells: list[Cell], own: _Sheet, sheets: list[_Sheet]) -> list[str] | None:
    """The entities that a column of ids refers to."""
    if header == own.key or not headers.is_id(header) or not headers.without_id(header):
        return None
    ids = {tidy_cell(cell) if isinstance(cell, str) else repr(cell) for cell in cells} - {""}
    holders = [s for s in sheets if ids and len(ids & s.node_of_key.keys()) >= 0.9 * len(ids)]
    # Small numbers are ids in every table, so the header must point at the table too.
    named = [s for s in holders if s.key == header or _is_about(header, s)]
    is_peer = re.match(r"parent|manager|boss|supervisor|上级|父", header, re.IGNORECASE)
    if not named and is_peer:
        named = [s for s in holders if s is own]
    if not named and not all(map(str.isdecimal, ids)):
        named = holders
    if len(named) != 1:
        return None
    return [named[0].node_of_key.get(cell, tidy_cell(cell)) for cell in cells]


def _add(sheet: _Sheet, sheets: list[_Sheet], facts: Facts) -> None:
    others = [other for other in sheets if other is not sheet]
    owners = _resolve(sheet.subject, sheet.names, _Sheet(sheet.layout, [], []), others)
    nodes = owners or sheet.nodes
    called = f", each a {sheet.row_class}" if sheet.row_class and not owners else ""
    facts.note(f"the rows are named by {sheet.subject}{called}")
    if not owners:
        facts.add_labels(nodes, sheet.names)
        if sheet.row_class:
            facts.add_classes(nodes, sheet.row_class)
    columns = []
    for header, cells in sheet.columns:
        resolved = _resolve(header, cells, sheet, sheets)
        columns.append((headers.without_id(header), resolved) if resolved else (header, cells))

    # Rows such as `France, 2020, 67.6` must keep their year and their number together.
    is_repeated = len(set(nodes)) < len(nodes)
    varying = [column for column in columns if is_repeated and not depends_on(nodes, column[1])]
    if len(varying) > 1:
        relation = " and ".join(header for header, _ in varying[:3])
        facts.note(f"a {sheet.subject} has several rows, so each row is a CVT node")
        cvts = list(map(cvt_label, nodes, *(cells for _, cells in varying), strict=True))
        facts.add(nodes, relation, cvts, (Term.NAME, Term.BLANK))
        for header, cells in varying:
            facts.add_column(cvts, header, cells, Term.BLANK)
        columns = [column for column in columns if column not in varying]
    for header, cells in columns:
        facts.add_column(nodes, header, cells)
