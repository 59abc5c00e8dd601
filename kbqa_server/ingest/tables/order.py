"""Finds which columns of a table are a triple's subject, relation and object."""

import re
from collections import defaultdict
from collections.abc import Sequence

from kbqa_server.errors import KbqaError
from kbqa_server.ingest.sink import Sink
from kbqa_server.ingest.tables import headers
from kbqa_server.ingest.tables.layout import Layout
from kbqa_server.ingest.tables.options import TableOptions

Order = tuple[int, int, int]
_Triple = tuple[str, ...]

_FEWEST = 3  # Distinct cells, to take a pattern for a sign.
_LONGEST_SHOWN = 40
_NUMBER_OR_DATE = re.compile(r"[-+$€£¥]?\d[-\d.,/:年月日]*")
# `directed` or `works at`, whose objects are as likely as their subjects to have several relations.
_ACTIVE_VERB = re.compile(
    r"([a-z]+(ed|s)|wrote|won|made|sang|built|born)([ _](in|on|at|for|to|with))?", re.IGNORECASE
)


def find_triple_columns(layout: Layout, options: TableOptions, sink: Sink) -> Order | None:
    """The subject's, the relation's and the object's column. None if the rows are entities."""
    if options.columns:
        subject, relation, target = map(layout.column, options.columns.split(","))
        return subject, relation, target
    if layout.header:
        return None if options.subject else headers.triple_columns(layout.header)
    name = layout.table.name
    rows = [tuple(str(cell).strip() for cell in row[:3]) for row in layout.sample]
    order = None if layout.width < 3 or options.subject else _likeliest(rows, layout.width)
    if order is None:
        raise KbqaError(
            f"{name} seems to have no header, and its rows are not plain triples: add a header, "
            "pass --header if it has one, or give the subject's, relation's and object's column, "
            "as in --columns 1,2,3."
        )
    triples = [tuple(row[i] for i in order) for row in rows if all(row)]
    if not triples:
        return order
    forward, backward = (",".join(str(i + 1) for i in way) for way in (order, order[::-1]))
    # A row with a value shows a wrong direction best.
    valued = (it for it in triples if any(map(_NUMBER_OR_DATE.fullmatch, it[::2])))
    example = next(valued, triples[0])
    said, opposite = _sentence(example), _sentence(example[::-1])
    choice = f"pass --columns {forward} if {said}, or --columns {backward} if {opposite}"
    if order[1] == 2:
        raise KbqaError(
            f"{name} has its relation in column 3, and nothing says which way it points: {choice}."
        )
    if _has_values_for_subjects(triples) or _describes_its_objects(triples):
        raise KbqaError(
            f"{name} has no header, and may have its subjects in column {order[2] + 1}: {choice}."
        )
    sink.note(
        f"{name}: has no header, and is read as saying that {said}. "
        f"Pass --columns {backward} if {opposite}."
    )
    return order


def _likeliest(rows: Sequence[_Triple], width: int) -> Order | None:
    first, second, third = ({row[i] for row in rows} for i in range(3))

    def is_relation(column: set[str], one: set[str], other: set[str]) -> bool:
        # A relation's column has few values, while subjects and objects have many, or the same.
        shared = len(one & other)
        are_linked = shared > 2 * len(first & third) and shared * 5 > min(len(one), len(other)) > 2
        return are_linked or 8 * len(column) < min(len(one), len(other))

    if is_relation(third, first, second):
        return 0, 2, 1
    if is_relation(first, second, third) and len(first) < len(second) and second & third:
        return 1, 0, 2
    return None if width > 3 and not first & third else (0, 1, 2)


def _sentence(triple: _Triple) -> str:
    subject, relation, target = (
        cell if len(cell) <= _LONGEST_SHOWN else cell[:_LONGEST_SHOWN] + "..." for cell in triple
    )
    return f"the {relation} of {subject} is {target}"


def _has_values_for_subjects(triples: Sequence[_Triple]) -> bool:
    """As in `1942, release year, Casablanca`, unless the subjects are numbers throughout."""
    by_relation: defaultdict[str, list[_Triple]] = defaultdict(list)
    for triple in triples:
        by_relation[triple[1]].append(triple)

    def holds_values(rows: list[_Triple], end: int) -> bool:
        # Each thing has one value, while `2004, kind, leap year` describes the year itself.
        own, other = ({row[i] for row in rows} for i in (end, 2 - end))
        values = sum(bool(_NUMBER_OR_DATE.fullmatch(cell)) for cell in own)
        return values >= max(_FEWEST, 0.9 * len(own)) and len(other) >= 0.9 * len(rows)

    first, last = (
        sum(len(rows) for rows in by_relation.values() if holds_values(rows, end)) for end in (0, 2)
    )
    return max(2 * last, 0.05 * len(triples)) < first < 0.9 * len(triples)


def _describes_its_objects(triples: Sequence[_Triple]) -> bool:
    """A subject tends to have several relations, and an object to be reached by one."""
    if sum(bool(_ACTIVE_VERB.fullmatch(triple[1])) for triple in triples) * 2 > len(triples):
        return False

    def described(end: int) -> tuple[int, float]:
        relations: defaultdict[str, set[str]] = defaultdict(set)
        for triple in triples:
            relations[triple[end]].add(triple[1])
        count = sum(len(own) > 1 for own in relations.values())
        return count, count / len(relations)

    (_, of_subjects), (count, of_objects) = described(0), described(2)
    return count >= _FEWEST and of_objects > max(0.5, 3 * of_subjects)
