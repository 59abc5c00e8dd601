"""Draws queries that a world can answer, one move of a recipe at a time."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from random import Random

from kbqa_server.generation.ontology import DATA, data_lines, has_flag
from kbqa_server.generation.query import (
    Compare,
    Has,
    Level,
    Qualified,
    Query,
    Ranking,
    measure,
    year_of,
)
from kbqa_server.generation.schema import Schema
from kbqa_server.generation.world import START, Edge, Entity, Fact, Node, World

MOST_NODES = 40


class DeadEndError(Exception):
    """The moves so far lead to no good question. Draw again."""


def require(condition: object) -> None:
    if not condition:
        raise DeadEndError


@cache
def recipes() -> tuple[list[list[str]], list[float]]:
    """Each recipe's moves, and their cumulative weights."""
    lines = [line.split() for line in data_lines(DATA / "recipes.txt")]
    return [line[1:] for line in lines], list(accumulate(float(line[0]) for line in lines))


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


class Sampler:
    """Each public method but `draw` is a move that data/recipes.txt can name."""

    def __init__(self, world: World, schema: Schema, random: Random) -> None:
        self._world = world
        self._schema = schema
        self._random = random
        self._query = Query()
        self._with_hidden = False

    def draw(self, moves: Sequence[str], *, with_hidden: bool = False) -> Query:
        self._query = query = Query()
        self._with_hidden = with_hidden
        for move in moves:
            getattr(self, move)()
        require(with_hidden == any(edge.link.hidden for edge in query.edges()))
        start = query.levels[0]
        if not query.topics and not start.edge and not self._schema.typed:
            # With no class to start from, the first relation has to pick out the kind.
            require(query.edges() and not query.edges()[0].twins)
            require(not any(isinstance(c, Has) and c.negated for c in start.conditions))
        return query

    @property
    def _level(self) -> Level:
        return self._query.levels[-1]

    def _choice[T](self, options: Sequence[T]) -> T:
        require(options)
        return self._random.choice(options)

    def _pick_edge(self, edges: list[Edge]) -> Edge:
        edges = [edge for edge in edges if self._with_hidden or not edge.link.hidden]
        require(edges)
        weights = [
            edge.link.weight
            * (4 if edge.link.hidden else 1)
            * (0.5 if edge.back else 1)
            * (0.1 if edge.back and "text" in edge.source.flags else 1)
            for edge in edges
        ]
        return self._random.choices(edges, weights)[0]

    def _edges(self) -> list[Edge]:
        kind = self._level.kind
        return self._world.edges[kind] if kind else []

    def _all_edges(self) -> list[Edge]:
        return [edge for edges in self._world.edges.values() for edge in edges if edge.reach]

    def _entities(self, nodes: Sequence[Node]) -> list[Entity]:
        return [node for node in nodes if isinstance(node, Entity)]

    def _start_at(self, topics: list[Entity]) -> None:
        self._query.topics = topics
        self._query.levels.append(Level(topics[0].kind, list(topics)))

    # Starts

    def entity(self) -> None:
        edge = self._pick_edge(self._all_edges())
        self._start_at([self._choice(self._entities(list(edge.reach)))])

    def namesake(self) -> None:
        """One of two that have the same name and kind, told apart by a fact."""
        topic = self._choice([e for pool in self._world.members.values() for e in pool if e.double])
        assert topic.double
        self._start_at([topic])
        edges = [e for e in self._edges() if e.target and not e.back and topic in e.reach]
        edge = self._pick_edge(edges)
        condition = Has(edge, [self._choice(self._entities(edge.targets(topic)))])
        require(not condition.holds(topic.double) and not has_flag(edge.target, "text"))
        self._level.conditions.append(condition)
        self._follow(self._pick_edge([other for other in self._edges() if other is not edge]))

    def described(self) -> None:
        """A name that needs no more to pick it out, with a fact about it all the same."""
        self.entity()
        topic = self._query.topics[0]
        edges = [e for e in self._edges() if e.target and not e.back and topic in e.reach]
        edge = self._pick_edge(edges + [e for e in edges if has_flag(e.target, "sort")] * 4)
        require(not has_flag(edge.target, "text"))
        self._level.conditions.append(
            Has(edge, [self._choice(self._entities(edge.targets(topic)))])
        )
        self._follow(self._pick_edge([other for other in self._edges() if other is not edge]))

    def facet(self) -> None:
        """Everything that has some value. It includes the step."""
        edges = [e for e in self._all_edges() if e.back]
        edge = self._pick_edge(edges + [e for e in edges if has_flag(e.source, "sort")] * 5)
        self._start_at([self._choice(self._entities(list(edge.reach)))])
        self._follow(edge)
        self._query.style = "facets"

    def whose(self) -> None:
        """The owner of a value: `Lima is the capital of which country`. It includes the step."""
        edges = [e for e in self._all_edges() if e.back]
        edge = self._pick_edge(edges + [e for e in edges if has_flag(e.source, "text")] * 6)
        self._start_at([self._choice(self._entities(list(edge.reach)))])
        self._follow(edge)
        require(len(self._level.nodes) < 4)
        self._query.style = "whose"

    def kin(self) -> None:
        """Something that has relations to others of its kind, asked about in nouns."""
        edges = [e for e in self._all_edges() if e.target is e.source]
        edge = self._pick_edge(
            edges if edges and self._random.random() < 0.8 else self._all_edges()
        )
        self._start_at([self._choice(self._entities(list(edge.reach)))])
        self._query.style = "nouns"

    def either(self) -> None:
        sources = self._entities(list(self._pick_edge(self._all_edges()).reach))
        require(len(sources) > 2)
        self._start_at(self._random.sample(sources, 2))

    def both(self) -> None:
        """What two entities have in common. It includes the step."""
        edge = self._pick_edge([e for e in self._all_edges() if e.target and e.many])
        first = self._choice(self._entities(list(edge.reach)))
        reached = edge.targets(first)
        others = [n for n in edge.reach if n is not first and set(edge.targets(n)) & set(reached)]
        self._start_at([first, self._choice(self._entities(others))])
        self._follow(edge)
        self._query.both = True
        self._level.nodes = [n for n in reached if n in edge.targets(self._query.topics[1])]

    def kind(self) -> None:
        kind = self._pick_edge(self._all_edges()).source
        require(kind in self._schema.class_ids if self._schema.typed else "text" not in kind.flags)
        self._query.levels.append(Level(kind, list(self._world.members[kind])))

    def role(self) -> None:
        """Everything that is some node's capital, or director."""
        edge = self._pick_edge([e for e in self._all_edges() if e.target and not e.back])
        require(edge.target and not edge.target.flags & {"text", "value"} and not edge.twins)
        require(edge.target and edge.wording("en").nouns[0] not in edge.target.nouns["en"])
        require(not edge.link.symmetric)
        nodes = [target for source in edge.reach for target in edge.targets(source)]
        self._query.levels.append(Level(edge.target, list(dict.fromkeys(nodes)), edge))

    # Steps

    def _follow(self, edge: Edge, qualified: Qualified | None = None) -> None:
        query, last = self._query, self._level
        undoes = last.edge and last.edge.link is edge.link and last.edge.back != edge.back
        returns = bool(undoes and len(query.levels) == 2 and len(query.topics) == 1 and last.plain)
        if returns and edge.source is edge.target:
            returns = self._random.random() < 0.4
        literal = query.style == "nouns"  # `Ann's mother's children` has Ann among them.
        returns = returns and not literal
        left_out = query.topics if returns or any(lv.returns for lv in query.levels) else []
        reached = (pair for node in last.nodes for pair in edge.reach.get(node, ()))
        nodes = dict.fromkeys(
            node
            for node, fact in reached
            if node not in left_out and (not qualified or qualified.holds(fact))
        )
        require(0 < len(nodes) <= MOST_NODES)
        # Going back along a step that had one source only says the same thing twice.
        if undoes and not (literal and edge.source is edge.target):
            require(list(nodes) != query.levels[max(0, len(query.levels) - 2)].nodes)
        mixed = any(node in twin.reach for twin in edge.twins for node in last.nodes)
        require(self._schema.typed or not mixed)
        level = Level(edge.target, list(nodes), edge, qualified, needs_class=mixed, returns=returns)
        rivals = [e for e in self._edges() if e.target is edge.target and e is not edge]
        level.vague = any(node in rival.reach for rival in rivals for node in last.nodes)
        query.levels.append(level)

    def step(self) -> None:
        self._follow(self._pick_edge(self._edges()))

    def hop(self) -> None:
        """A step to entities that lead on."""
        edges = [e for e in self._edges() if e.target and len(self._world.edges[e.target]) > 1]
        self._follow(self._pick_edge(edges))
        require(len(self._level.nodes) <= 12)

    def near(self) -> None:
        """A hop that stays within the kind if it can. The order of such steps is hard to tell."""
        edges = [edge for edge in self._edges() if edge.target is edge.source]
        if edges and self._random.random() < 0.85:
            self._follow(self._pick_edge(edges))
        else:
            self.hop()

    def many(self) -> None:
        self._follow(self._pick_edge([e for e in self._edges() if e.target and e.many]))
        require(len(self._level.nodes) > 1)

    def link(self) -> None:
        self._follow(self._pick_edge([edge for edge in self._edges() if edge.target]))

    def siblings(self) -> None:
        """There and back: the others that share a director."""
        edges = [edge for edge in self._edges() if edge.target]
        out = self._pick_edge(edges + [edge for edge in edges if edge.wording("en").fellows] * 3)
        self._follow(out)
        self._follow(
            self._choice([e for e in self._edges() if e.link is out.link and e is not out])
        )

    def twice(self) -> None:
        """The same step again, where that has a name of its own."""
        edge = self._pick_edge([edge for edge in self._all_edges() if edge.wording("en").twice])
        self._start_at([self._choice(self._entities(list(edge.reach)))])
        self._follow(edge)
        self._follow(edge)

    def missing(self) -> None:
        """A step that others of the kind could take, but not these nodes."""
        edge = self._pick_edge(self._edges())
        nodes = self._level.nodes
        require(not any(node in e.reach for e in (edge, *edge.twins) for node in nodes))
        require(not any(topic.has_namesake for topic in self._query.topics))
        self._query.levels.append(Level(edge.target, [], edge))

    def _cvt_edge(self) -> tuple[Edge, list[tuple[Node, Fact]]]:
        """Starts the query too, since few entities have such an edge."""
        edges = [e for e in self._all_edges() if e.link.reified and e.link.relation.qualifiers]
        edge = self._pick_edge(edges)
        topic = self._choice(self._entities(list(edge.reach)))
        self._start_at([topic])
        return edge, edge.reach[topic]

    def qualified(self) -> None:
        edge, reached = self._cvt_edge()
        qualifier = self._choice(edge.link.relation.qualifiers)
        values = self._choice(reached)[1].qualifiers
        value = values.get(qualifier.key)
        if qualifier.target == "period":
            year = year_of(values[START]) + 1
            condition = Qualified(qualifier, year if self._random.random() < 0.6 else None)
        elif qualifier.target == "date":
            condition = Qualified(qualifier, year_of(values[qualifier.key]))
        elif isinstance(value, float):
            condition = Qualified(qualifier, _rounded(value, 1), self._choice("><"))
        else:
            require(value)
            condition = Qualified(qualifier, value)
        self._follow(edge, condition)
        require(len(self._level.nodes) < len(reached))

    def qualified_rank(self) -> None:
        edge, reached = self._cvt_edge()
        ordered = ("period", "date", "number")
        qualifier = self._choice([q for q in edge.link.relation.qualifiers if q.target in ordered])
        self._follow(edge)
        key = START if qualifier.target == "period" else qualifier.key
        values = {node: fact.qualifiers[key] for node, fact in reached}
        numbers = {node: v for node, v in values.items() if not isinstance(v, Entity)}
        self._keep_best(Ranking(edge, self._random.random() < 0.6, 1, qualifier), numbers)

    # Conditions

    def _narrow(self, condition: Has | Compare) -> None:
        level = self._level
        kept = [node for node in level.nodes if condition.holds(node)]
        require(0 < len(kept) < len(level.nodes))
        require(not has_flag(level.kind, "value") or self._random.random() < 0.3)
        level.conditions.append(condition)
        level.nodes = kept

    def _entity_condition(self, count: int, *, negated: bool = False) -> None:
        edges = [e for e in self._edges() if e.target and "text" not in e.target.flags]
        edge = self._pick_edge(edges)
        targets = [target for node in self._level.nodes for target in edge.targets(node)]
        named = [v for c in self._level.conditions if isinstance(c, Has) for v in c.values]
        named += self._query.topics
        values = [v for v in self._entities(list(dict.fromkeys(targets))) if v not in named]
        require(len(values) >= count and (count or not edge.twins))
        self._narrow(Has(edge, self._random.sample(values, count), negated))

    def has(self) -> None:
        self._entity_condition(1)

    def has_either(self) -> None:
        self._entity_condition(2)

    def has_not(self) -> None:
        self._entity_condition(1, negated=True)

    def has_none(self) -> None:
        self._entity_condition(0, negated=True)

    def has_any(self) -> None:
        self._entity_condition(0)

    def _measures(self, edge: Edge) -> dict[Node, float]:
        values = {node: measure(edge, node) for node in self._level.nodes}
        return {node: value for node, value in values.items() if value is not None}

    def _quantity_edge(self, *, dates: bool = True) -> Edge:
        used = [condition.edge for condition in self._level.conditions]
        edges = [e for e in self._edges() if not e.target and e not in used]
        return self._pick_edge([edge for edge in edges if dates or not edge.is_date])

    def _counted_edge(self) -> Edge:
        edge = self._pick_edge([e for e in self._edges() if e.target and e.many])
        require(not any(twin.source is edge.source for twin in edge.twins))
        return edge

    def _comparison(self, edge: Edge, nodes: Sequence[Node]) -> Compare:
        values = [v for node in nodes if (v := measure(edge, node)) is not None]
        bounds = [self._choice(values), self._choice(values)]
        if edge.is_date:
            bounds = [year_of(bound) for bound in bounds]
            operator = self._choice((">", ">", "<", "<", "=", "=", ">=", "between"))
        else:
            bounds = [_rounded(bound, self._choice((1, 2, 2))) for bound in bounds]
            operator = self._choice((">", ">", ">", "<", "<", ">=", "<=", "between"))
        units = edge.link.relation.units
        alike = [e for e in self._edges() if not e.target and e.is_date == edge.is_date]
        alike = [e for e in alike if e.link.relation.units == units]
        implied = len(alike) == 1 and bool(units or edge.is_date) and self._random.random() < 0.35
        if edge.is_date and self._random.random() < 0.12:
            decade = bounds[0] // 10 * 10
            return Compare(edge, "between", decade, decade + 9, implied)
        if operator != "between":
            return Compare(edge, operator, bounds[0], implied=implied)
        require(bounds[0] != bounds[1])
        return Compare(edge, operator, min(bounds), max(bounds), implied)

    def _comparison_with_entity(self, edge: Edge) -> Compare:
        other = self._choice([e for e in self._entities(list(edge.reach))])
        bound = measure(edge, other)
        assert bound is not None
        require(other not in self._query.topics)
        if edge.is_date:
            bound = year_of(bound)
            # Within one year, whole dates would compare differently.
            years = [year_of(v) for n, v in self._measures(edge).items() if n is not other]
            require(bound not in years)
        return Compare(edge, self._choice(">><"), bound, other=other)

    def compare(self) -> None:
        self._narrow(self._comparison(self._quantity_edge(), self._level.nodes))

    def compare_entity(self) -> None:
        self._narrow(self._comparison_with_entity(self._quantity_edge()))

    def compare_count(self) -> None:
        operator = self._choice((">", ">", ">=", "="))
        self._narrow(Compare(self._counted_edge(), operator, self._random.randint(2, 4)))

    # Rankings

    def _keep_best(self, ranking: Ranking, values: dict[Node, float]) -> None:
        qualifier = ranking.qualifier
        dated = qualifier.target != "number" if qualifier else ranking.edge.is_date
        if dated and self._schema.years_only:
            values = {node: year_of(value) for node, value in values.items()}
        ordered = sorted(values.values(), reverse=ranking.highest)
        require(len(ordered) > ranking.top)
        kept = [node for node, value in values.items() if value in ordered[: ranking.top]]
        require(len(kept) < min(len(values), ranking.top + 3))
        self._level.ranking, self._level.nodes = ranking, kept

    def rank(self, top: int = 1) -> None:
        edge = self._quantity_edge()
        self._keep_best(Ranking(edge, self._random.random() < 0.62, top), self._measures(edge))

    def top(self) -> None:
        self.rank(self._choice((2, 3, 3, 3, 4, 5, 5, 10)))

    def rank_count(self, top: int = 1) -> None:
        edge = self._counted_edge()
        counts = self._measures(edge)
        # Whether a node with none has the fewest is a matter of taste, so that isn't asked.
        highest = 0 in counts.values() or self._random.random() < 0.6
        self._keep_best(Ranking(edge, highest, top), counts)

    def top_count(self) -> None:
        self.rank_count(self._choice((2, 3, 5)))

    # Outputs

    def count(self) -> None:
        self._query.output = "count"

    def total(self) -> None:
        self._query.measured = edge = self._quantity_edge(dates=False)
        require(len(self._measures(edge)) > 1)
        self._query.output = self._choice(("sum", "average"))

    def ask(self) -> None:
        level = self._level
        require(level.kind and "text" not in level.kind.flags)
        assert level.kind
        true = self._random.random() < 0.5
        pool = self._entities(level.nodes) if true else self._world.members[level.kind]
        self._query.output, self._query.candidate = "ask", self._choice(pool)
        require(self._query.candidate not in self._query.topics)

    def ask_any(self) -> None:
        edge = self._counted_edge()
        if self._level.nodes[0] in edge.reach:
            require(self._random.random() < 0.3)  # Keeps `yes` from swamping `no`.
            self._follow(edge)
        else:
            self._query.levels.append(Level(edge.target, [], edge))
        self._query.output = "ask"

    def ask_compare(self) -> None:
        edge, level = self._quantity_edge(), self._level
        require(len(level.nodes) == 1 and level.nodes[0] in edge.reach)
        if self._random.random() < 0.55:
            condition = self._comparison_with_entity(edge)
        else:
            condition = self._comparison(edge, list(edge.reach))
        level.conditions.append(condition)
        level.nodes = [node for node in level.nodes if condition.holds(node)]
        self._query.output = "ask"

    def between(self) -> None:
        topic = self._query.topics[0]
        self.link()
        other = self._choice(self._entities(self._level.nodes))
        edges = [edge for edge in self._world.edges[topic.kind] if other in edge.targets(topic)]
        require(len(edges) == 1 and not edges[0].link.reified)
        require(not (topic.kind.flags | other.kind.flags) & {"text", "value"})
        self._query.output, self._query.candidate = "between", other
