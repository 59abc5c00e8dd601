"""What a generated question asks, and the plain evaluation of its conditions."""

import operator
from dataclasses import dataclass, field

from kbqa_server.generation.ontology import Kind, Relation
from kbqa_server.generation.world import END, START, Edge, Entity, Fact, Node

_OPERATORS = {
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "<=": operator.le,
    "=": operator.eq,
}


def year_of(date: Node) -> int:
    assert not isinstance(date, Entity)
    return int(date) // 10000


def measure(edge: Edge, node: Node) -> float | None:
    """A node's number or date, or how many entities the edge reaches from it."""
    targets = edge.targets(node)
    if edge.target:
        return len(targets)
    return next((value for value in targets if not isinstance(value, Entity)), None)


@dataclass
class Has:
    """The node reaches one of `values`, or anything at all if there are none."""

    edge: Edge
    values: list[Entity]
    negated: bool = False

    def holds(self, node: Node) -> bool:
        targets = self.edge.targets(node)
        found = any(value in targets for value in self.values) if self.values else bool(targets)
        return found != self.negated

    def shape(self) -> list[str]:
        tags = {"lacks": self.negated, "has": self.values, "either": len(self.values) > 1}
        return [tag for tag, applies in tags.items() if applies]


@dataclass
class Compare:
    """Dates are compared by their years."""

    edge: Edge
    operator: str  # One of _OPERATORS, or `between`, which includes both ends.
    bound: float
    upper: float = 0
    implied: bool = False  # The unit or the year says which relation is meant.
    other: Entity | None = None  # The entity that `bound` was taken from.

    @property
    def is_decade(self) -> bool:
        return self.edge.is_date and self.bound % 10 == 0 and self.upper == self.bound + 9

    def holds(self, node: Node) -> bool:
        value = measure(self.edge, node)
        if value is None:
            return False
        value = year_of(value) if self.edge.is_date else value
        if self.operator == "between":
            return self.bound <= value <= self.upper
        return bool(_OPERATORS[self.operator](value, self.bound))

    def shape(self) -> list[str]:
        return ["compare"]


@dataclass
class Qualified:
    """A condition on a step's CVT node. With a period and no year it means `current`."""

    qualifier: Relation
    value: Node | None
    operator: str = "="

    def holds(self, fact: Fact) -> bool:
        if self.qualifier.target == "period":
            if self.value is None:
                return END not in fact.qualifiers
            end = fact.qualifiers.get(END, 99990000)
            assert not isinstance(self.value, Entity)
            return year_of(fact.qualifiers[START]) <= self.value <= year_of(end)
        value = fact.qualifiers.get(self.qualifier.key)
        if value is not None and self.qualifier.target == "date":
            value = year_of(value)
        if isinstance(value, int | float) and isinstance(self.value, int | float):
            return bool(_OPERATORS[self.operator](value, self.value))
        return value is self.value

    def keys(self) -> list[str]:
        if self.qualifier.target != "period":
            return [self.qualifier.key]
        return [END] if self.value is None else [START, END]

    def shape(self) -> list[str]:
        if self.qualifier.target == "period":
            return ["lacks" if self.value is None else "during"]
        return ["has" if isinstance(self.value, Entity) else "compare"]


@dataclass
class Ranking:
    edge: Edge
    highest: bool
    top: int = 1
    qualifier: Relation | None = None  # Ranks the step's CVT nodes by this, and not its targets.

    def shape(self) -> list[str]:
        counts = self.edge.target and not self.qualifier
        return ["rank_count" if counts else "rank", *(["top"] if self.top > 1 else [])]


@dataclass
class Level:
    """The nodes at the start or after one step, and what narrows them."""

    kind: Kind | None
    nodes: list[Node]
    edge: Edge | None = None  # At the start: every node that this edge reaches.
    qualified: Qualified | None = None
    conditions: list[Has | Compare] = field(default_factory=list)
    ranking: Ranking | None = None
    needs_class: bool = False  # The graph's relation reaches other kinds too.
    vague: bool = False  # Another relation leads to the same kind, so `Ann's films` won't do.
    returns: bool = False  # It goes back along the last step, leaving the topic out.

    @property
    def plain(self) -> bool:
        return not (self.qualified or self.conditions or self.ranking)


@dataclass
class Query:
    topics: list[Entity] = field(default_factory=list)  # None, one, or either of two.
    both: bool = False  # The first step's nodes are those that both topics reach.
    levels: list[Level] = field(default_factory=list)
    style: str = ""  # `facets`, `nouns` or `whose`, for shorthand.py.
    output: str = "nodes"  # Or count, sum, average, ask, between.
    measured: Edge | None = None  # What is summed or averaged.
    candidate: Entity | None = None  # The entity that `ask` or `between` is about.

    def edges(self) -> list[Edge]:
        edges = [self.measured]
        for level in self.levels:
            edges += [level.edge, *(condition.edge for condition in level.conditions)]
            edges += [level.ranking.edge] if level.ranking else []
        return [edge for edge in edges if edge]

    def relations(self) -> list[str]:
        ids = [relation for edge in self.edges() for relation in edge.ids]
        for level in self.levels:
            keys = level.qualified.keys() if level.qualified else []
            if level.ranking and (qualifier := level.ranking.qualifier):
                keys.append(START if qualifier.target == "period" else qualifier.key)
            ids += [level.edge.link.qualifier_ids[key] for key in keys if level.edge]
        return list(dict.fromkeys(ids))

    def shape(self, *, typed: bool) -> list[str]:
        if self.output == "between":
            return ["between"]
        tags = [f"step{step}" for step in range(1, len(self.levels))]
        if not self.topics:
            start = self.levels[0]
            having = any(not condition.shape() for condition in start.conditions)
            tags.append("class_start" if typed and not (start.edge or having) else "edge_start")
        tags += ["has" if self.both else "either"] if len(self.topics) > 1 else []
        for level in self.levels:
            for part in (level.qualified, *level.conditions, level.ranking):
                tags += part.shape() if part else []
        tags += ["has"] if self.candidate else []
        tags += [self.output] if self.output != "nodes" else []
        return list(dict.fromkeys(tags))
