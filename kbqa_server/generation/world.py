"""Fills a domain with invented entities and facts."""

import math
from dataclasses import dataclass, field
from random import Random

from kbqa_server.generation.names import invent
from kbqa_server.generation.ontology import Kind, Ontology, Relation, Wording


@dataclass(eq=False)
class Entity:
    kind: Kind
    names: dict[str, str]
    aliases: dict[str, str] = field(default_factory=dict)
    has_namesake: bool = False
    double: Entity | None = None  # A namesake of the same kind.
    qualified: bool = False  # Its label ends in its class: `Casablanca (film)`.


# A date is a number of the form yyyymmdd.
Node = Entity | float
START, END = "start", "end"


@dataclass(eq=False)
class Fact:
    subject: Entity
    object: Node
    qualifiers: dict[str, Node]


@dataclass(eq=False)
class Link:
    """A relation, as one kind has it in one world."""

    relation: Relation
    source: Kind
    target: Kind | None  # None for numbers and dates.
    weight: float  # How often it is asked about.
    facts: list[Fact] = field(default_factory=list)
    # The rest is set by the graph's schema.
    hidden: bool = False  # Left out of the graph, so that questions about it have no answer.
    reified: bool = False  # Stored through CVT nodes.
    flipped: bool = False  # Stored from the object to the subject.
    ids: list[str] = field(default_factory=list)
    mirror_id: str = ""  # A second relation that holds the same facts the other way round.
    qualifier_ids: dict[str, str] = field(default_factory=dict)

    @property
    def symmetric(self) -> bool:
        return self.relation.cardinality.startswith("s")


@dataclass(eq=False)
class Edge:
    """One direction of a link."""

    link: Link
    back: bool
    source: Kind
    target: Kind | None
    reach: dict[Node, list[tuple[Node, Fact]]] = field(default_factory=dict)
    # Edges of other kinds that the graph stores under the same relation.
    twins: list[Edge] = field(default_factory=list)

    def targets(self, node: Node) -> list[Node]:
        return list(dict.fromkeys(target for target, _ in self.reach.get(node, ())))

    def wording(self, language: str, *, reverse: bool = False) -> Wording:
        back = self.back != reverse and not self.link.symmetric
        return self.link.relation.wordings[language, back]

    @property
    def ids(self) -> list[str]:
        """Of a relation and its mirror, the one that this edge follows forwards."""
        link = self.link
        return [link.mirror_id] if link.mirror_id and self.back != link.flipped else link.ids

    @property
    def is_date(self) -> bool:
        return self.link.relation.target == "date"

    @property
    def many(self) -> bool:
        cardinality = self.link.relation.cardinality
        return cardinality in (("1", "n") if self.back else ("n", "1n", "s"))


def _phrases(relation: Relation) -> set[str]:
    wordings = (relation.wordings["en", back] for back in (False, True))
    return {phrase for w in wordings for phrase in w.nouns + w.verbs} - {"*", "is _"}


class World:
    def __init__(self, ontology: Ontology, domain: str, random: Random) -> None:
        self.domain = domain
        self.members: dict[Kind, list[Entity]] = {}
        self.links: list[Link] = []
        self.edges: dict[Kind, list[Edge]] = {}
        self.ontology = ontology
        self._random = random
        self._taken: set[str] = set()
        self._choose_links()
        for link in self.links:
            self._add_facts(link)
            self._add_edges(link)
        self._add_namesakes()

    def _choose_links(self) -> None:
        """The domain's own relations, and a few of those that its neighbours have."""
        own = self.ontology.domains[self.domain]
        queue = [(kind, 0) for kind in own]
        seen = set(own)
        for kind, depth in queue:
            self._populate(kind, depth)
            inherited = self.ontology.kinds[kind.parent].relations if kind.parent else []
            taken = {phrase for relation in kind.relations for phrase in _phrases(relation)}
            borrowed = [relation for relation in inherited if not taken & _phrases(relation)]
            chosen = [(relation, 4.0) for relation in kind.relations] if depth == 0 else []
            borrowed += kind.relations if depth else []
            count = min(len(borrowed), (6, 4, 1, 0)[depth])
            chosen += [(relation, 1.0) for relation in self._random.sample(borrowed, count)]
            if depth == 0 and self._random.random() < 0.6:
                # The bookkeeping that real graphs are full of.
                records = self._random.sample(self.ontology.kinds["record"].relations, 3)
                chosen += [(record, 0.6) for record in records if not taken & _phrases(record)]
            for relation, weight in chosen:
                target = self.ontology.kinds.get(relation.target)
                if relation.target == "self":
                    target = kind
                elif target is None and relation.target not in ("number", "date"):
                    raise ValueError(f"{kind.key} refers to an unknown kind, {relation.target}.")
                self.links.append(Link(relation, kind, target, weight))
                extra = [self.ontology.kinds.get(q.target) for q in relation.qualifiers]
                for other in (target, *extra):
                    if other and other not in seen:
                        seen.add(other)
                        queue.append((other, depth + 1))

    def _populate(self, kind: Kind, depth: int) -> None:
        fixed = [names for names in kind.names if "{" not in names[0]]
        patterns = [names for names in kind.names if "{" in names[0]]
        size = kind.size if depth == 0 or "text" in kind.flags else min(kind.size, 40 // depth)
        self._random.shuffle(fixed)
        members = self.members[kind] = []
        for attempt in range(size * 2 if patterns else len(fixed)):
            if attempt < len(fixed):
                english, chinese = fixed[attempt]
            else:
                pair = self._random.choice(patterns)
                english, chinese = (invent(pattern, self._random) for pattern in pair)
            if len(members) < size and not {english.lower(), chinese.lower()} & self._taken:
                self._taken |= {english.lower(), chinese.lower()}
                members.append(Entity(kind, {"en": english, "zh": chinese}))
        self.edges[kind] = []

    def _add_facts(self, link: Link) -> None:
        random = self._random
        cardinality = link.relation.cardinality
        subjects = self.members[link.source]
        subjects = random.sample(subjects, math.ceil(len(subjects) * random.uniform(0.75, 1)))
        pairs: list[tuple[Entity, Node]] = []
        if link.target is None:
            pairs = [(subject, self._quantity(link.relation)) for subject in subjects]
        elif pool := self.members[link.target]:
            pool = random.sample(pool, len(pool))
            if cardinality == "s1":
                pairs = list(zip(subjects[::2], subjects[1::2], strict=False))
            elif cardinality == "11" or "text" in link.target.flags:
                pairs = list(zip(subjects, pool, strict=False))
            elif cardinality == "1n":
                pairs = [(random.choice(subjects[:14]), target) for target in pool if subjects]
            else:
                # Few enough targets that the way back often reaches several nodes.
                pool = pool[: max(4, len(subjects) // (3 if cardinality == "1" else 1))]
                for subject in subjects:
                    count = 1 if cardinality == "1" else random.choice((1, 1, 2, 2, 3, 4))
                    count = min(count, max(1, len(pool) // 2))
                    pairs += [(subject, target) for target in random.sample(pool, count)]
        seen: set[frozenset[Node]] = set()
        for subject, target in pairs:
            if subject is not target and frozenset((subject, target)) not in seen:
                seen.add(frozenset((subject, target)))
                link.facts.append(Fact(subject, target, self._qualifiers(link.relation)))

    def _quantity(self, relation: Relation) -> float:
        low, high = relation.bounds
        random = self._random
        if relation.target == "date":
            year = random.randint(int(low), int(high))
            return year * 10000 + random.randint(1, 12) * 100 + random.randint(1, 28)
        if low > 0 and high > 20 * low:
            value = math.exp(random.uniform(math.log(low), math.log(high)))
        else:
            value = random.uniform(low, high)
        whole = low.is_integer() and high.is_integer()
        return float(f"{round(value, 0 if whole else 1):.5g}")

    def _qualifiers(self, relation: Relation) -> dict[str, Node]:
        values: dict[str, Node] = {}
        for qualifier in relation.qualifiers:
            if qualifier.target == "period":
                start = self._random.randint(1975, 2015)
                values[START] = start * 10000 + 301
                if self._random.random() < 0.65:
                    values[END] = (start + self._random.randint(2, 9)) * 10000 + 915
            elif qualifier.target in ("number", "date"):
                values[qualifier.key] = self._quantity(qualifier)
            elif pool := self.members[self.ontology.kinds[qualifier.target]]:
                values[qualifier.key] = self._random.choice(pool)
        return values

    def _add_edges(self, link: Link) -> None:
        forward = Edge(link, False, link.source, link.target)
        self.edges[link.source].append(forward)
        back = forward
        if link.target and not link.symmetric:
            back = Edge(link, True, link.target, link.source)
            self.edges[link.target].append(back)
        for fact in link.facts:
            forward.reach.setdefault(fact.subject, []).append((fact.object, fact))
            if link.target:
                back.reach.setdefault(fact.object, []).append((fact.subject, fact))

    def _add_namesakes(self) -> None:
        random = self._random
        named = [
            entity
            for kind, members in self.members.items()
            if not kind.flags & {"value", "text"} and any("{" in name for name, _ in kind.names)
            for entity in members
        ]
        random.shuffle(named)
        for _ in range(len(named) // 8):
            entity, other = named.pop(), named.pop()
            if other.kind is entity.kind and random.random() < 0.5:
                entity.names, entity.qualified = other.names, True
                entity.double, other.double = other, entity
            elif other.kind.nouns["zh"][0] != entity.kind.nouns["zh"][0] and random.random() < 0.3:
                entity.names = other.names
                entity.has_namesake = other.has_namesake = True
            elif random.random() < 0.5:
                entity.qualified = True
            else:
                entity.aliases = {
                    "en": invent("{Nickname}", random),
                    "zh": invent("{waihao}", random),
                }
