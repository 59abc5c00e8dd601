"""Writes a query as people do in a hurry: `French poets`, `Ann's father's employer`."""

from typing import NamedTuple

from kbqa_server.generation.morphology import plural
from kbqa_server.generation.ontology import has_flag
from kbqa_server.generation.phrasing import Writer
from kbqa_server.generation.query import Has, Level, Query
from kbqa_server.generation.sampling import require
from kbqa_server.generation.world import Edge, Entity, World


class _Facet(NamedTuple):
    """Something that is true of every answer."""

    edge: Edge
    reverse: bool  # The edge leads from the value to the answers.
    value: Entity


class Shorthand:
    def __init__(self, writer: Writer, world: World) -> None:
        self._writer, self._world = writer, world
        self._english = writer.language == "en"

    def question(self, query: Query) -> str:
        writer, last = self._writer, query.levels[-1]
        if query.style == "whose":
            assert last.edge and last.kind
            noun = writer.pick(writer.nouns(last.edge, reverse=True))
            pool = "whose" if has_flag(last.kind, "person") and writer.chance(0.7) else "owner"
            name = writer.speller.name(query.topics[0])
            return writer.frame(pool, name, noun, writer.class_noun(last.kind), last.kind.measure)
        if query.style == "nouns":
            text, steps = writer.speller.name(query.topics[0]), query.levels[1:]
        else:
            first, steps = query.levels[1], query.levels[2:]
            assert first.edge
            facets = [_Facet(first.edge, True, query.topics[0])]
            facets += [
                _Facet(it.edge, False, it.values[0])
                for it in first.conditions
                if isinstance(it, Has)
            ]
            writer.random.shuffle(facets)
            plain = not steps and query.output == "nodes"
            if plain and len(facets) > 1 and writer.chance(0.3):
                return self._about_one(first, facets)
            text = self._compound(first, facets)
        idioms = writer.wording(last.edge).idioms if steps and last.edge else []
        if idioms and not last.needs_class and writer.chance(0.3):
            return writer.pick(idioms).replace("_", self._owned(text, steps[:-1], query))
        return self._ask(self._owned(text, steps, query), query)

    def _ask(self, phrase: str, query: Query) -> str:
        writer, last = self._writer, query.levels[-1]
        person = has_flag(last.kind, "person")
        bare = phrase.removeprefix("the ")
        if query.output == "count":
            assert last.kind
            measure = last.kind.measure
            return writer.frame("count", *((bare, phrase) if self._english else (phrase, measure)))
        if len(last.nodes) > 1 and writer.chance(0.6 if query.style == "facets" else 0.2):
            return writer.frame("list", phrase)
        if self._english:
            verb = "are" if query.style == "facets" and len(last.nodes) > 1 else "is"
            return writer.frame("what", phrase, "who" if person else "what", verb, bare)
        if last.edge and not last.kind:
            return writer.frame("date" if last.edge.is_date else "number", phrase)
        return writer.frame("person" if person else "thing", phrase)

    def _owned(self, text: str, steps: list[Level], query: Query) -> str:
        """English puts some steps after the owner and the rest ahead of it."""
        writer = self._writer
        possessives = writer.random.randint(0, len(steps)) if query.style == "nouns" else 0
        for index, level in enumerate(steps):
            noun = writer.pick(writer.level_nouns(level))
            if not self._english:
                text += "的" * writer.chance(0.8) + noun
            elif index < possessives:
                text += f"'s {noun}"
            else:
                text = f"{'the ' * writer.chance(0.7)}{noun} of {text}"
        return text

    def _is_sort(self, facet: _Facet) -> bool:
        """Whether the value is itself a noun for the answers, as `poet` is."""
        return "sort" in facet.value.kind.flags

    def _goes_unsaid(self, facet: _Facet, level: Level) -> bool:
        """People leave a relation out mostly where no other could be meant."""
        edges = self._world.edges[facet.value.kind]
        ways = sum(edge.target is level.kind and facet.value in edge.reach for edge in edges)
        return self._writer.chance(0.55 if ways == 1 else 0.15)

    def _compound(self, level: Level, facets: list[_Facet]) -> str:
        writer = self._writer
        sort = next((it for it in facets if self._is_sort(it) and writer.chance(0.85)), None)
        head = writer.speller.name(sort.value) if sort else writer.class_noun(level.kind)
        if self._english and len(level.nodes) > 1:
            head = head[:-1] + "s" + head[-1] if sort else plural(head)
        praise = writer.frame("praise") if writer.chance(0.1) else ""
        ahead: list[str] = []
        phrases = []
        for facet in facets:
            if facet is sort:
                continue
            name = writer.speller.name(facet.value)
            if not self._goes_unsaid(facet, level):
                phrases.append(writer.modifier(facet.edge, name, reverse=facet.reverse))
            elif not ahead and writer.chance(0.7 if has_flag(facet.value.kind, "value") else 0.3):
                ahead.append(name)
            else:
                flag = next(
                    (it for it in ("person", "place") if has_flag(facet.value.kind, it)), ""
                )
                phrases.append(writer.frame(f"loose_{flag or 'thing'}", name))
        if self._english:
            joint = writer.pick((" ", " ", " and ", ", "))
            return " ".join(
                [writer.pick(("the", "")), praise, *ahead, head, joint.join(phrases)]
            ).strip()
        modifiers = writer.pick(("", "", "，", "、", "的")).join(phrases) + "的" * bool(phrases)
        return modifiers + praise + "".join(ahead) + head

    def _about_one(self, level: Level, facets: list[_Facet]) -> str:
        """Sets one facet apart: `which poets are also painters`, `剑桥出过哪些诗人`."""
        writer = self._writer
        one, *others = facets
        name = writer.speller.name(one.value)
        rest = self._compound(level, others).removeprefix("the ")
        if self._is_sort(one):
            return writer.frame("also", rest, name)
        require(not has_flag(one.value.kind, "value") and self._goes_unsaid(one, level))
        return writer.frame("within", name, rest)
