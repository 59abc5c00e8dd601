"""What the English and the Chinese writers of questions have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from random import Random

from kbqa_server.generation.names import word_pools
from kbqa_server.generation.ontology import Kind, Relation, Wording
from kbqa_server.generation.query import Level, Qualified, Query
from kbqa_server.generation.sampling import require
from kbqa_server.generation.spelling import Speller
from kbqa_server.generation.world import Edge, Entity


class Writer(ABC):
    language: str
    # Ways to state a bound `$`, and an upper one `@`, by operator.
    amounts: Mapping[str, Sequence[str]]
    times: Mapping[str, Sequence[str]]

    def __init__(self, speller: Speller, random: Random) -> None:
        self.speller = speller
        self.random = random
        self.ordinal = ""  # Goes before a superlative: `second`.

    def question(self, query: Query) -> str:
        """Raises DeadEndError where the drawn construction has no words."""
        last = len(query.levels) - 1
        if query.output == "between":
            assert query.candidate
            names = [self.speller.name(e) for e in (query.topics[0], query.candidate)]
            return self.frame("between", *self.random.sample(names, 2))
        if query.output == "ask":
            return self._yes_no(query)
        if query.measured:
            return self._total(query, query.measured)
        if len(query.topics) == 2 and last == 0:
            return self._which_of_two(query)
        if query.output == "count":
            return self._count(query)
        ready_made = self.cvt_idiom(query) or self.keywords(query) or self._idiom(query)
        return ready_made or self._which_nodes(query)

    @abstractmethod
    def _yes_no(self, query: Query) -> str: ...

    @abstractmethod
    def _total(self, query: Query, edge: Edge) -> str: ...

    @abstractmethod
    def _which_of_two(self, query: Query) -> str: ...

    @abstractmethod
    def _count(self, query: Query) -> str: ...

    @abstractmethod
    def _which_nodes(self, query: Query) -> str: ...

    @abstractmethod
    def _noun_phrase(self, query: Query, index: int) -> str:
        """Describes the nodes of one level."""

    @abstractmethod
    def _qualification(self, qualified: Qualified) -> str: ...

    @abstractmethod
    def _extreme(self, qualifier: Relation, *, highest: bool) -> str: ...

    @abstractmethod
    def modifier(self, edge: Edge, value: str, *, reverse: bool) -> str:
        """The shortest way to say of a noun that the edge leads from it to `value`."""

    @abstractmethod
    def qualifier_question(self, edge: Edge, key: str, subject: str, target: str) -> str:
        """Asks for a value on the CVT node between two named entities."""

    @abstractmethod
    def finish(self, question: str) -> str:
        """Adds the courtesies, the punctuation and the carelessness."""

    def about_topic(self, query: Query) -> str:
        """Names the topic first, and then asks with a pronoun."""
        topic = query.topics[0]
        name = self.speller.name(topic)
        person = "person" in topic.kind.flags
        pronouns = {"en": ("it", "this person"), "zh": ("它", self.pick("他她"))}[self.language]
        self.speller.pronouns = {topic: pronouns[person]}
        try:
            question = re.sub(r"\bit's ", "its ", self.question(query))
        finally:
            self.speller.pronouns = {}
        return self.frame("topic", name, question)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick[T](self, options: Sequence[T]) -> T:
        require(options)
        return self.random.choice(options)

    def frame(self, pool: str, *parts: str) -> str:
        """One of the sentence patterns in data/words.txt."""
        text = self.pick(word_pools()[f"{self.language}_{pool}"])
        return re.sub(r"\$(\d)", lambda slot: parts[int(slot[1]) - 1], text)

    def wording(self, edge: Edge, *, reverse: bool = False) -> Wording:
        return edge.wording(self.language, reverse=reverse)

    def class_noun(self, kind: Kind | None) -> str:
        require(kind)
        assert kind
        nouns = kind.nouns[self.language]
        return nouns[0] if self.chance(0.4) else self.pick(nouns)

    def nouns(self, edge: Edge, *, reverse: bool = False) -> list[str]:
        """`*` stands for the class's own noun, as in `Spielberg's films`."""
        kind = edge.source if reverse else edge.target
        nouns = self.wording(edge, reverse=reverse).nouns
        if reverse:
            return [noun for noun in nouns if noun != "*"]
        return [self.class_noun(kind) if noun == "*" else noun for noun in nouns]

    def level_nouns(self, level: Level) -> list[str]:
        assert level.edge
        nouns = self.wording(level.edge).nouns
        return [
            self.class_noun(level.kind) if noun == "*" else noun
            for noun in nouns
            if not (level.vague if noun == "*" else level.needs_class)
        ]

    def step_nouns(self, level: Level) -> list[str]:
        """The level's nouns, or none if its step is to be put as a verb this time."""
        assert level.edge
        if level.qualified and isinstance(level.qualified.value, Entity):
            return []
        unnamed = not level.kind or bool(level.kind.flags & {"value", "text"})
        share = 0.5 if level.edge.back else 1 if unnamed else 0.75
        return self.level_nouns(level) if self.chance(share) else []

    def step_suffix(self, level: Level) -> str:
        """Says which of a step's CVT nodes count."""
        if level.qualified:
            return self._qualification(level.qualified)
        if level.ranking and level.ranking.qualifier:
            return self._extreme(level.ranking.qualifier, highest=level.ranking.highest)
        return ""

    def double_step_nouns(self, query: Query, index: int) -> list[str]:
        """Single words for this step and the one before it: `grandson`, `co-star`."""
        level, before = query.levels[index], query.levels[index - 1]
        if index < 2 or not before.edge or not before.plain or level.needs_class:
            return []
        wording = self.wording(before.edge)
        return wording.fellows if level.returns else wording.twice * (level.edge is before.edge)

    def keywords(self, query: Query) -> str | None:
        """Now and then, what a person types into a search box: `Peru capital population`."""
        steps = query.levels[1:]
        plain = all(level.plain and not level.returns for level in query.levels)
        if not (plain and len(query.topics) == 1 and len(steps) < 3 and self.chance(0.05)):
            return None
        words = [self.pick(self.level_nouns(level)) for level in steps]
        words.insert(int(len(steps) == 1 and self.chance(0.2)), self.speller.name(query.topics[0]))
        return (" " if self.language == "en" or self.chance(0.6) else "").join(words)

    def _amount(self, operator: str, low: str, high: str = "", *, time: bool = False) -> str:
        pattern = self.pick((self.times if time else self.amounts)[operator])
        return pattern.replace("$", low).replace("@", high)

    def _idiom(self, query: Query) -> str | None:
        """Now and then, a whole question such as `where is _ from` for the last step."""
        *before, level = query.levels
        idioms = self.wording(level.edge).idioms if level.edge and before else []
        simple = level.plain and not (level.needs_class or level.returns or query.both)
        if simple and self.chance(min(0.45, 0.19 * len(idioms))):
            return self.pick(idioms).replace("_", self._noun_phrase(query, len(before) - 1))
        return None

    def cvt_idiom(self, query: Query) -> str | None:
        """A whole question such as `who played $q in $s`, if the query has one."""
        level = query.levels[-1]
        if len(query.levels) != 2 or not level.qualified or not level.edge:
            return None
        given = "$o" if level.edge.back else "$s"
        idioms = [i for i in self.idioms(level.qualified.qualifier) if "$q" in i and given in i]
        value = level.qualified.value
        if not idioms or not isinstance(value, Entity) or self.chance(0.4):
            return None
        text = self.pick(idioms).replace(given, self.speller.name(query.topics[0]))
        return text.replace("$q", self.speller.name(value))

    def idioms(self, relation: Relation) -> list[str]:
        return relation.wordings[self.language, False].idioms
