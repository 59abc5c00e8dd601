"""Describes a set of nodes as an English noun phrase."""

import re
from dataclasses import dataclass

from kbqa_server.generation.english.predicates import Predicates
from kbqa_server.generation.morphology import Predicate, plural, with_article
from kbqa_server.generation.ontology import has_flag
from kbqa_server.generation.query import Compare, Has, Level, Query, Ranking
from kbqa_server.generation.spelling import CLOSE
from kbqa_server.generation.world import Entity


@dataclass
class Phrase:
    text: str
    many: bool = False
    short: bool = True  # It can take `'s`.
    is_name: bool = False


class Phrases(Predicates):
    def _is_many(self, query: Query, index: int) -> bool:
        level = query.levels[index]
        if level.ranking:
            return level.ranking.top > 1
        if not level.edge or index == 0:
            return True
        if level.conditions or level.qualified:
            return len(level.nodes) > 1 or self.chance(0.4)
        return self.chance(0.85) if level.edge.many else len(level.nodes) > 1 and self.chance(0.7)

    def _phrase(self, query: Query, index: int, *, many: bool | None = None) -> Phrase:
        level = query.levels[index]
        if index == 0 and query.topics and level.conditions and len(query.levels) > 1:
            return self._described(query.topics[0], level.conditions[0])
        if index == 0 and query.topics:
            if query.both:
                first, second = map(self.speller.name, query.topics)
                return Phrase(f"both {first} and {second}", many=True, short=False)
            names = " or ".join(self.speller.name(topic) for topic in query.topics)
            return Phrase(names, is_name=len(query.topics) == 1 and names.endswith(CLOSE))
        many = self._is_many(query, index) if many is None else many
        predicates = [self._condition(condition) for condition in level.conditions]
        before, after = "", ""
        if level.ranking and not level.ranking.qualifier:
            before, after = self._superlative(level.ranking)
        suffix = self.step_suffix(level)
        if suffix in ("first", "last") or (level.qualified and level.qualified.value is None):
            adjective = {"first": "first", "last": self.pick(("last", "latest", "most recent"))}
            if self.chance(0.6):
                before, suffix = adjective.get(suffix, "current"), ""
        head, short = self._head(query, index, many, before, suffix)
        if not level.edge and level.ranking and not predicates and self.chance(0.15):
            after += " " + self.frame("everywhere")
        clause = bool(re.search(r" (that|which|who|whose) ", head))
        joint = " and " if clause and predicates and self.chance(0.6) else " "
        text = f"{head}{joint}{self._relatives(predicates, many, level)} {after}"
        return Phrase(text.strip(), many, short and not predicates and not after)

    def _noun_phrase(self, query: Query, index: int) -> str:
        return self._phrase(query, index).text

    def _described(self, topic: Entity, condition: Has | Compare) -> Phrase:
        """`Springfield, Illinois`, `the Hamlet directed by Olivier`."""
        assert isinstance(condition, Has)
        name = self.speller.name(topic, described=True)
        value = self.speller.name(condition.values[0])
        options = [f"{name} {self._relative(self._condition(condition), False)}"] * 2
        options.append(f"{name} ({value})")
        if has_flag(condition.edge.target, "place"):
            options += [f"{name} in {value}", f"{name}, {value}", f"{name} {value}"]
        elif has_flag(condition.edge.target, "sort"):
            options += [f"{self.pick(('', 'the '))}{value} {name}"] * 6
        elif not has_flag(condition.edge.target, "value"):
            options += [f"{name} {self.pick(('from', 'of', 'in'))} {value}"]
            options += [f"{value}'s {name}"] * 2
        return Phrase(self.pick(options), short=False)

    def _head(
        self, query: Query, index: int, many: bool, before: str, suffix: str
    ) -> tuple[str, bool]:
        """The level's noun with its step, and whether that is short."""
        level = query.levels[index]
        edge = level.edge
        inflect = plural if many else str
        if index == 0 or not edge:
            noun = self.pick(self.nouns(edge)[:2]) if edge else self.class_noun(level.kind)
            return f"the {before} {inflect(noun)}", True
        if (words := self.double_step_nouns(query, index)) and self.chance(0.7):
            noun, owner = inflect(self.pick(words)), self._phrase(query, index - 2)
            if owner.short and self.chance(0.5):
                return f"{owner.text}'s {before} {noun}", True
            return f"the {before} {noun} of {owner.text}", False
        if level.returns and self.chance(0.6):
            kind = inflect(self.class_noun(level.kind))
            return f"the {before} {kind} {self._relative(self._sharing(query), many)}", False
        before += " other" if level.returns and self.chance(0.6) else ""
        inner = self._phrase(query, index - 1)
        if nouns := self.step_nouns(level):
            noun = inflect(self.pick(nouns))
            compound = 0.8 if has_flag(edge.source, "value") else 0.3 if edge.back else 0.06
            if inner.is_name and self.chance(compound):
                return f"the {before} {inner.text} {noun} {suffix}", not suffix
            if inner.short and not has_flag(edge.source, "value") and self.chance(0.4):
                mark = "'" if inner.text.endswith("s") else "'s"
                return f"{inner.text}{mark} {before} {noun} {suffix}", not suffix
            of = "in" if edge.back and has_flag(edge.source, "place") else "of"
            of = "for" if self.chance(0.05) else of
            return f"the {before} {noun} {of} {inner.text} {suffix}", False
        kind = f"the {before} {inflect(self.class_noun(level.kind))}"
        own = [verb for verb in self._verbs(edge) if verb.rest.endswith("_")]
        if own and self.chance(0.4 if self._verbs(edge, reverse=True) else 0.9):
            return f"{kind} {self._gapped(self.pick(own), inner, level)} {suffix}", False
        if (opposite := self.nouns(edge, reverse=True)) and self.chance(0.12):
            return f"{kind} whose {self.pick(opposite)} is {inner.text} {suffix}", False
        predicate = self._predicate(edge, inner.text, reverse=True)
        participle = re.match(r"(\w+) by \x02", predicate.rest)
        if participle and inner.is_name and not before and self.chance(0.15):
            modifier = inner.text + self.pick(" -") + participle[1]
            return f"{modifier} {kind.removeprefix('the ')} {suffix}", False
        return f"{kind} {self._relatives([predicate], many, level)} {suffix}", False

    def _gapped(self, verb: Predicate, subject: Phrase, level: Level) -> str:
        """`that Ann directed`, `in which Ann was born`."""
        joint = self.pick(("that", "that", "", "which"))
        if verb.preposition in ("in", "at") and has_flag(level.kind, "place") and self.chance(0.6):
            joint, verb = "where", verb.without_preposition()
        elif verb.preposition and self.chance(0.2):
            joint, verb = f"{verb.preposition} which", verb.without_preposition()
        return f"{joint} {subject.text} {verb.fill('').finite(subject.many)}"

    def _superlative(self, ranking: Ranking) -> tuple[str, str]:
        """What goes before the noun, and what after the whole phrase."""
        edge = ranking.edge
        top = self.speller.small(ranking.top) if ranking.top > 1 else ""
        if not edge.target and not edge.is_date and self.chance(0.25 if top else 0.08):
            noun = self.pick(self.wording(edge).nouns)
            if top:
                return f"{'top' if ranking.highest else 'bottom'} {top}", f"by {noun}"
            return "largest" if ranking.highest else "smallest", f"by {noun}"
        top = f"top {top}" if top and self.chance(0.35) else top
        degree = self._degree(edge, ranking.highest, superlative=True)
        if degree.verb == "be" and degree.rest.startswith("the "):
            return f"{top} {degree.rest[4:]}", ""
        return top, self._relative(degree, ranking.top > 1)

    def _sharing(self, query: Query) -> Predicate:
        """`has the same director as Alien`."""
        edge = query.levels[1].edge
        assert edge
        name = self.speller.name(query.topics[0])
        same = f"the same {self.class_noun(edge.target)} as {name}"
        options = [verb.fill(same) for verb in self._verbs(edge) if verb.rest.endswith("_")]
        for noun in self.nouns(edge):
            options += [
                Predicate(self.pick(("have", "share")), f"the same {noun} as {name}"),
                Predicate("share", f"{self.pick((with_article(noun), plural(noun)))} with {name}"),
            ]
            if self.chance(0.3):
                options.append(Predicate("have", f"{with_article(noun)} in common with {name}"))
        return self.pick(options)
