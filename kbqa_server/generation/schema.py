"""Gives a world's relations and classes the names and the layout of one style of graph."""

import re
from dataclasses import dataclass
from random import Random

from kbqa_server.generation.morphology import Predicate, plural
from kbqa_server.generation.ontology import Kind, Relation, Wording
from kbqa_server.generation.world import END, START, Edge, Entity, Link, World

BASE = "http://example.org/"


@dataclass(frozen=True)
class Style:
    name: str
    languages: tuple[str, ...]  # Of the entities' labels.
    spelling: str  # Of the relations' ids.
    rdf: bool
    typed: float  # The chance that the graph has classes.


STYLES = (
    Style("snake", ("en",), "snake", rdf=False, typed=0.15),
    Style("table-zh", ("zh",), "words", rdf=False, typed=0.15),
    Style("bilingual", ("en", "zh"), "opaque", rdf=True, typed=0.9),
    Style("camel", ("en",), "camel", rdf=True, typed=0.9),
    Style("iri-zh", ("zh",), "words", rdf=True, typed=0.8),
    Style("dotted", ("en",), "dotted", rdf=True, typed=0.6),
    Style("table-zh", ("zh",), "words", rdf=False, typed=0.3),
    Style("words", ("en",), "words", rdf=False, typed=0.3),
    Style("labelled-zh", ("zh",), "opaque", rdf=True, typed=0.9),
    Style("terse", ("en",), "terse", rdf=True, typed=0.7),
    Style("snake-zh", ("zh",), "snake", rdf=False, typed=0.4),
    Style("labelled", ("en",), "opaque", rdf=True, typed=0.9),
    Style("table-zh", ("zh",), "words", rdf=False, typed=0.1),
    Style("upper", ("en",), "upper", rdf=False, typed=0.6),
    Style("iri-zh", ("zh",), "words", rdf=True, typed=0.8),
    Style("snake-rdf", ("en",), "snake", rdf=True, typed=0.9),
    Style("table-zh", ("zh",), "words", rdf=False, typed=0.2),
)
# An index may take a relation with such a name for the one that gives the classes.
_TYPE_NAMES = ("type", "class", "类型", "类别")
_PERIOD_NAMES = (
    ({"en": "start date", "zh": "开始时间"}, {"en": "end date", "zh": "结束时间"}),
    ({"en": "from", "zh": "起始日期"}, {"en": "to", "zh": "截止日期"}),
    ({"en": "since", "zh": "起始年份"}, {"en": "until", "zh": "终止年份"}),
    ({"en": "start time", "zh": "开始日期"}, {"en": "end time", "zh": "结束日期"}),
)


class Schema:
    def __init__(self, world: World, style: Style, random: Random) -> None:
        self.style = style
        self.typed = random.random() < style.typed
        self.years_only = random.random() < 0.5
        self.cvt_points_out = style.spelling != "dotted" and random.random() < 0.35
        self.has_domains = style.rdf and self.typed and random.random() < 0.4
        self.labels: dict[str, dict[str, str]] = {}  # Of each relation and class, by its id.
        self.class_ids: dict[Kind, str] = {}
        self._world = world
        self._random = random
        self._language = style.languages[0] if style.spelling in ("words", "opaque") else "en"
        self._verbal = random.choice((0.0, 0.15, 0.3, 0.7))
        self._ids: dict[tuple[str, str], str] = {}
        self._chosen: dict[Relation, tuple[bool, dict[str, str]]] = {}
        self._used: set[tuple[Kind | None, str]] = set()
        for link in world.links:
            self._lay_out(link)
        for kind in world.members:
            if self.typed and not kind.flags & ({"text"} if style.rdf else {"text", "value"}):
                names = {language: nouns[0] for language, nouns in kind.nouns.items()}
                if not style.rdf and any(name == names[self._language] for _, name in self._used):
                    # In a table, a class and a relation of one name would share their id.
                    names = {"en": names["en"] + " entity", "zh": names["zh"] + "实体"}
                self.class_ids[kind] = self._id(names, "class")
        self._find_twins()
        for link in world.links:
            self._mirror(link)

    def label(self, entity: Entity, language: str) -> str:
        """As an answer in `language` shows it."""
        if language not in self.style.languages or "text" in entity.kind.flags:
            language = self.style.languages[0]
        name = entity.names[language]
        if self.style.rdf or not (entity.qualified or entity.has_namesake):
            return name
        noun = entity.kind.nouns[language][0]
        return f"{name} ({noun})" if language == "en" else f"{name}_（{noun}）"

    def relation_name(self, relation_id: str, language: str) -> str:
        labelled = self.style.spelling == "opaque" and language in self.style.languages
        if not self.style.rdf:
            return relation_id
        return self.labels[relation_id][language if labelled else self._language]

    def _lay_out(self, link: Link) -> None:
        random = self._random
        relation = link.relation
        link.hidden = random.random() < 0.09
        mediated = 0.9 if relation.qualifiers else 0.2 if self.style.spelling == "dotted" else 0.02
        link.reified = self.style.rdf and random.random() < mediated
        for attempt in range(8):
            if attempt or relation not in self._chosen:
                self._chosen[relation] = self._choose_names(link)
            link.flipped, names = self._chosen[relation]
            name = names[self._language]
            if (link.source, name) not in self._used and name not in _TYPE_NAMES:
                break
        else:
            link.hidden = True
        self._used.add((link.source, names[self._language]))
        owner = link.target if link.flipped and link.target else link.source
        context = owner.nouns["en"][0] if self.style.spelling == "dotted" else ""
        if link.reified:
            self._reify(link, names)
        else:
            link.ids = [self._id(names, context)]

    def _mirror(self, link: Link) -> None:
        """Many graphs store both `parent` and `child`."""
        if link.hidden or link.reified or link.symmetric or not link.target:
            return
        if "text" in link.target.flags or self._random.random() > (
            0.4 if link.target is link.source else 0.08
        ):
            return
        back = not link.flipped
        english = self._english_name(link, back)
        chinese = self._chinese_name(link.relation.wordings["zh", back])
        shared = any(edge.twins for edge in self._world.edges[link.source] if edge.link is link)
        if english and chinese and not shared:
            names = {"en": english, "zh": chinese}
            taken = set(self.labels)
            if names[self._language] not in {*_TYPE_NAMES, *(name for _, name in self._ids)}:
                mirror = self._id(names, "")
                link.mirror_id = "" if mirror in taken else mirror

    def _reify(self, link: Link, names: dict[str, str]) -> None:
        random = self._random
        relation = link.relation
        if link.flipped:
            link.flipped = False
            names = self._first_nouns(relation)
        record = f"{link.source.key} {relation.key}".replace(".", " ")
        near, far = names, {"en": random.choice(("value", "amount")), "zh": "数值"}
        if link.target:
            far = {language: nouns[0] for language, nouns in link.target.nouns.items()}
        elif relation.target == "date":
            far = {"en": "date", "zh": "日期"}
        if self.cvt_points_out and not link.symmetric:
            near, far = {key: nouns[0] for key, nouns in link.source.nouns.items()}, names
        elif link.symmetric or (link.target and random.random() < 0.3):
            far = self._first_nouns(relation)
        link.ids = [self._id(near, link.source.key + " " + relation.key + " record")]
        link.ids.append(self._id(far, record))
        if self.style.spelling == "dotted":
            link.ids[0] = self._id(near, link.source.nouns["en"][0])
        for qualifier in relation.qualifiers:
            if qualifier.target == "period":
                for key, period in zip((START, END), random.choice(_PERIOD_NAMES), strict=True):
                    link.qualifier_ids[key] = self._id(period, record)
            else:
                link.qualifier_ids[qualifier.key] = self._id(self._first_nouns(qualifier), record)

    @staticmethod
    def _first_nouns(relation: Relation) -> dict[str, str]:
        return {language: relation.wordings[language, False].nouns[0] for language in ("en", "zh")}

    def _choose_names(self, link: Link) -> tuple[bool, dict[str, str]]:
        can_flip = link.target and not link.symmetric and "text" not in link.target.flags
        for back in (True, False) if can_flip and self._random.random() < 0.22 else (False,):
            english = self._english_name(link, back)
            chinese = self._chinese_name(link.relation.wordings["zh", back])
            if english and chinese:
                return back, {"en": english, "zh": chinese}
        raise ValueError(f"{link.source.key}.{link.relation.key} has no name.")

    def _pick(self, names: list[str]) -> str:
        """The first of a list is the usual one."""
        return names[0] if self._random.random() < 0.45 else self._random.choice(names)

    def _english_name(self, link: Link, back: bool) -> str | None:
        random = self._random
        wording = link.relation.wordings["en", back]
        opposite = [noun for noun in link.relation.wordings["en", not back].nouns if noun != "*"]
        if opposite and random.random() < (0.4 if back else 0.1):
            return random.choice(("{} of", "{} of", "is {} of")).format(self._pick(opposite))
        nouns = [noun for noun in wording.nouns if noun != "*"] + wording.schema_names
        verbs = [verb for verb in wording.verbs if verb.endswith(" _") and verb != "is _"]
        if verbs and (not nouns or (link.target and random.random() < self._verbal)):
            predicate = Predicate.parse(self._pick(verbs)).fill("")
            short = predicate.verb == "be" and random.random() < 0.8
            return (predicate.rest if short else predicate.finite(False)).strip()
        if not nouns:
            return None
        noun = self._pick(nouns)
        if link.target and random.random() < self._verbal / 2:
            return "has " + noun
        if random.random() < 0.08 and not back:
            unit = link.relation.units.get("en", "").replace("$", "usd").replace("%", "pct")
            owned = f"{link.source.nouns['en'][0]} {noun}"
            return f"{noun} {unit.lower()}" if unit else owned
        return plural(noun) if link.relation.cardinality == "n" and random.random() < 0.3 else noun

    def _chinese_name(self, wording: Wording) -> str | None:
        nouns = [noun for noun in wording.nouns if noun != "*"] + wording.schema_names
        verbs = [re.sub("[_了过]", "", verb) for verb in wording.verbs if verb.endswith("_")]
        verbs = [verb for verb in verbs if len(verb) > 1]
        if verbs and (not nouns or self._random.random() < self._verbal / 3):
            return self._pick(verbs)
        return self._pick(nouns) if nouns else None

    def _id(self, names: dict[str, str], context: str) -> str:
        """Equal names in one context get one id."""
        name = names[self._language]
        words = re.findall(r"\w+", name.replace("'s", ""))
        spelling = self.style.spelling
        if spelling == "terse":
            words = [w if len(w) < 7 else w[: self._random.choice((3, 4, 5))] for w in words]
            words = [word for word in words if word not in ("of", "has", "is", "the")] or words
        if (context, name) in self._ids:
            return self._ids[context, name]
        path = "_".join(context.split())
        if spelling == "opaque":
            text = f"{'Q' if context == 'class' else 'P'}{len(self._ids) + 1}"
        elif spelling in ("camel", "terse"):
            text = words[0] + "".join(word.capitalize() for word in words[1:])
        elif spelling == "words":
            text = "_".join(words) if self.style.rdf else name
        else:
            text = "_".join(words).upper() if spelling == "upper" else "_".join(words)
        if spelling == "dotted":
            text = ".".join(part for part in (self._world.domain, path, text) if part != "class")
            text = f"{BASE}ns/{text}"
        elif self.style.rdf:
            text = f"{BASE}{path or 'property'}/{text}"
        self._ids[context, name] = text
        self.labels[text] = names if spelling == "opaque" else {self._language: " ".join(words)}
        return text

    def _find_twins(self) -> None:
        stored: dict[tuple[str, bool], list[Edge]] = {}
        for edges in self._world.edges.values():
            for edge in edges:
                if not edge.link.hidden:
                    key = (edge.link.ids[0], edge.back != edge.link.flipped)
                    stored.setdefault(key, []).append(edge)
        for edges in stored.values():
            for edge in edges:
                edge.twins = [other for other in edges if other is not edge]
