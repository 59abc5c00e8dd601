"""Tables with one triple a row. Further columns describe the triple, through a CVT node."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import repeat

from kbqa_server.ingest.sink import Sink, Term
from kbqa_server.ingest.tables import headers
from kbqa_server.ingest.tables.facts import Facts, cvt_label
from kbqa_server.ingest.tables.layout import Batch, Layout
from kbqa_server.ingest.tables.options import TableOptions
from kbqa_server.ingest.tables.table import Cell, count_filled
from kbqa_server.ingest.tables.values import tidy_cell, tidy_text

_CLASS_ENDINGS = ("type", "label", "class", "类型", "类别")


def read_triples(
    layout: Layout, columns: tuple[int, int, int], sink: Sink, options: TableOptions
) -> None:
    facts = Facts(layout.table, sink, options)
    others = [i for i in range(layout.width) if i not in columns]
    header = layout.header or [""] * layout.width
    classes = {i: end for i in others for end in columns[::2] if _is_class(header[i], header[end])}
    properties = {
        header[i]: i
        for i in others
        if i not in classes and header[i] and not headers.is_remark(header[i])
    }
    if unnamed := [i + 1 for i in others if not header[i] and any(r[i] for r in layout.sample)]:
        facts.note(f"left out the columns that have no name ({', '.join(map(str, unnamed))})")
    if remarks := [name for name in map(header.__getitem__, others) if headers.is_remark(name)]:
        facts.note(f"left out {', '.join(remarks)}, as being about the rows and not the entities")
    described = find_described(layout, columns[1], list(properties.values()))
    # A dump without a header was written by a program, and its text is kept to the letter.
    is_verbatim = not (bool(layout.header) if options.tidy is None else options.tidy)

    for batch in layout.batches(sink):
        batch = _complete_rows(batch, layout, columns, facts, is_verbatim)
        subjects, relations, objects = (batch.columns[i] for i in columns)
        if is_verbatim and not described and set(map(type, objects)) == {str}:
            sink.add(list(subjects), list(relations), list(objects))
        else:
            cells = {name: batch.columns[i] for name, i in properties.items()}
            add_edges(facts, (subjects, relations, objects), cells, described, "target")
        for i, end in classes.items():
            pairs = zip(
                batch.columns[end],
                (tidy_cell(c) if isinstance(c, str) else "" for c in batch.columns[i]),
                strict=True,
            )
            typed = [(node, name) for node, name in pairs if name and isinstance(node, str)]
            facts.add_classes([node for node, _ in typed], [name for _, name in typed])


def find_described(layout: Layout, relation: int, properties: Sequence[int]) -> set[str]:
    """The relations that have a property in any row. All their rows go through CVT nodes."""
    if not properties:
        return set()
    return {
        tidy_text(str(row[relation]))
        for line, row in layout.table.scan()
        if line >= layout.first_line
        and relation < len(row)
        and count_filled([row[i] for i in properties if i < len(row)])
    }


def add_edges(
    facts: Facts,
    triples: tuple[Sequence[str], Sequence[str], Sequence[Cell]],
    properties: Mapping[str, Sequence[Cell]],
    described: Collection[str],
    target: str,
    are_nodes: bool = False,
) -> None:
    """`target` names a CVT node's far end. With `are_nodes`, the objects are never values."""
    rows_of: defaultdict[str, list[int]] = defaultdict(list)
    for row, relation in enumerate(triples[1]):
        rows_of[relation].append(row)
    facts.note_near_copies(rows_of)
    for relation, rows in rows_of.items():
        subjects, objects = ([column[row] for row in rows] for column in triples[::2])
        kind, last_step = Term.NAME, relation
        if relation in described:
            cells = [[column[row] for row in rows] for column in properties.values()]
            cvts = list(map(cvt_label, subjects, repeat(relation), objects, *cells))
            facts.add(subjects, relation, cvts, (Term.NAME, Term.BLANK))
            for name, column in zip(properties, cells, strict=True):
                facts.add_column(cvts, name, column, Term.BLANK, may_split=False)
            subjects, kind, last_step = cvts, Term.BLANK, f"{relation} {target}"
        if are_nodes:
            facts.add(subjects, last_step, objects, (kind, Term.NAME))
        else:
            may_split = last_step in facts.options.separators
            facts.add_column(subjects, last_step, objects, kind, may_split)


def _is_class(header: str, end: str) -> bool:
    """Whether `head_type` gives the class of `head`."""
    return bool(end) and any(
        headers.plain(header) == headers.plain(end) + ending for ending in _CLASS_ENDINGS
    )


def _complete_rows(
    batch: Batch, layout: Layout, columns: tuple[int, int, int], facts: Facts, is_verbatim: bool
) -> Batch:
    """Trims the triples, and leaves out the rows that lack a part of one."""
    cells = list(batch.columns)
    for i in columns:
        try:
            cells[i] = list(
                map(str.strip, cells[i], repeat(" ")) if is_verbatim else map(tidy_text, cells[i])
            )
        except TypeError, AttributeError:
            # Only an object can be a list.
            nested = [cell if i == columns[2] else "" for cell in cells[i]]
            cells[i] = [
                tidy_text(c) if isinstance(c, str) else n
                for c, n in zip(cells[i], nested, strict=True)
            ]
    if all(all(cells[i]) for i in columns):
        return Batch(batch.lines, cells)
    kept = []
    for row, triple in enumerate(zip(*(cells[i] for i in columns), strict=True)):
        if all(triple):
            kept.append(row)
        elif triple[0] and triple[1]:
            facts.note("left out the rows that have no object")
        elif any(triple):
            lacking = "relation" if triple[0] else "subject"
            layout.bad_line(facts.sink, batch.lines[row], f"it has no {lacking}")
    return Batch([batch.lines[row] for row in kept], [[c[row] for row in kept] for c in cells])
