"""Turns a world into the triples of its schema."""

from collections.abc import Iterator
from itertools import count
from random import Random

from kbqa_server.generation.names import invent, word_pools
from kbqa_server.generation.schema import BASE, Schema
from kbqa_server.generation.suite_files import ALIAS, DOMAIN, LABEL, TYPE, Triple, literal
from kbqa_server.generation.world import END, START, Entity, Link, Node, World


def value_text(node: Node, schema: Schema, language: str, *, is_date: bool) -> str:
    """A node as the graph, and so an answer, spells it."""
    if isinstance(node, Entity):
        return schema.label(node, language)
    if not is_date:
        return f"{node:.15g}"
    day = f"{int(node):08}"
    return day[:4] if schema.years_only else f"{day[:4]}-{day[4:6]}-{day[6:]}"


def is_date_qualifier(link: Link, key: str) -> bool:
    dates = [q.key for q in link.relation.qualifiers if q.target == "date"]
    return key in (START, END, *dates)


class TripleWriter:
    def __init__(self, world: World, schema: Schema, random: Random) -> None:
        self._random = random
        self._world = world
        self._schema = schema
        self._rdf = schema.style.rdf
        self._language = schema.style.languages[0]
        self._iris: dict[Entity, str] = {}
        self._records = count()

    def __iter__(self) -> Iterator[Triple]:
        for link in self._world.links:
            if not link.hidden:
                yield from self._facts(link)
        for kind, members in self._world.members.items():
            if "text" not in kind.flags:
                for entity in members:
                    yield from self._description(entity)
        if not self._rdf and self._random.random() < 0.7:
            yield from self._glossary()
        if self._schema.has_domains:
            yield from self._domains()
        if self._schema.style.spelling == "opaque":
            for item, labels in self._schema.labels.items():
                for language in self._schema.style.languages:
                    yield f"<{item}>", LABEL, literal(labels[language], language=language)

    def _glossary(self) -> Iterator[Triple]:
        """An encyclopaedia has an entry for many a plain word, and no question means those."""
        random, language, world = self._random, self._language, self._world
        words = [noun for kind in world.members for noun in kind.nouns[language]]
        words += [n for link in world.links for n in link.relation.wordings[language, False].nouns]
        words = list(dict.fromkeys(words + word_pools()[f"{language}_everyday"]))
        taken = set(self._schema.labels)
        relations = [it for it in word_pools()[f"{language}_glossary"] if it not in taken]
        english = language == "en"
        # A surname can be a node of its own too, left by a fact that doesn't spell the name out.
        names = (it.names[language] for members in world.members.values() for it in members)
        stubs = [
            name.split("·")[-1] if "·" in name else name[:2]
            for name in names
            if not english and len(name) > 3
        ]
        for word in random.sample(words, len(words) // 2):
            entry = f"{word} (word)" if english else f"{word}_（词语）"
            for relation in random.sample(relations, min(len(relations), 3)) * (word != "*"):
                value = invent("{adj} {coined}" if english else "{brand}{yiming}", random)
                yield (
                    entry,
                    relation,
                    random.choice(stubs) if stubs and random.random() < 0.4 else value,
                )

    def _domains(self) -> Iterator[Triple]:
        for kind, edges in self._world.edges.items():
            for edge in edges:
                link = edge.link
                if edge.back == link.flipped and not (edge.twins or link.reified or link.hidden):
                    yield f"<{link.ids[0]}>", DOMAIN, f"<{self._schema.class_ids[kind]}>"

    def _term(self, node: Node, *, is_date: bool = False) -> str:
        text = value_text(node, self._schema, self._language, is_date=is_date)
        if not self._rdf:
            return text
        if is_date:
            return literal(text, datatype="gYear" if self._schema.years_only else "date")
        if not isinstance(node, Entity):
            return literal(text, datatype="decimal" if "." in text else "integer")
        if "text" in node.kind.flags:
            return literal(text)
        return self._iris.setdefault(node, f"<{BASE}entity/e{len(self._iris)}>")

    def _facts(self, link: Link) -> Iterator[Triple]:
        for fact in link.facts:
            subject = self._term(fact.subject)
            target = self._term(fact.object, is_date=link.relation.target == "date")
            ends = [(target, subject) if link.flipped else (subject, target)]
            ends += [(target, subject)] if link.symmetric else []
            if not link.reified:
                yield from ((near, link.ids[0], far) for near, far in ends)
                if link.mirror_id:
                    yield from ((far, link.mirror_id, near) for near, far in ends)
                continue
            record = f"_:r{next(self._records)}"
            outward = self._schema.cvt_points_out and not link.symmetric
            for near, far in ends:
                yield (record, link.ids[0], near) if outward else (near, link.ids[0], record)
                yield record, link.ids[1], far
            for key, value in fact.qualifiers.items():
                term = self._term(value, is_date=is_date_qualifier(link, key))
                yield record, link.qualifier_ids[key], term

    def _description(self, entity: Entity) -> Iterator[Triple]:
        term = self._term(entity)
        if kind := self._schema.class_ids.get(entity.kind):
            yield (term, TYPE, f"<{kind}>") if self._rdf else (term, "type", kind)
        for language in self._schema.style.languages:
            alias = entity.aliases.get(language)
            if self._rdf:
                yield term, LABEL, literal(entity.names[language], language=language)
            if alias and self._rdf:
                yield term, ALIAS, literal(alias, language=language)
            elif alias:
                yield term, "alias" if language == "en" else "别名", alias
