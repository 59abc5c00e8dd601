"""Inflects the English nouns, verbs and adjectives of the domain descriptions."""

import re
from dataclasses import dataclass, replace
from functools import cache

from kbqa_server.generation.names import word_pools

PREPOSITIONS = {"in", "at", "on", "to", "by", "for", "from", "with", "of", "under", "through"}


@cache
def _irregular(pool: str) -> dict[str, str]:
    return {pair.split(">")[0]: pair.split(">")[1] for pair in word_pools()[pool]}


def _with_s(word: str) -> str:
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if re.search(r"(s|x|z|ch|sh|^go|^do)$", word) else "s")


def _with_suffix(word: str, suffix: str) -> str:
    if word.endswith("e"):
        return word[:-1] + suffix
    if re.search(r"[^aeiou]y$", word) and suffix != "ing":
        return word[:-1] + "i" + suffix
    if re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]|control|occur|emit|transmit|admit", word):
        return word + word[-1] + suffix
    return word + suffix


@cache
def plural(noun: str) -> str:
    head, *tail = re.split(r"(?= (?:of|in|to|for|by|at|per) )", noun, maxsplit=1)
    *front, last = head.split()
    if last in _irregular("plurals"):
        last = _irregular("plurals")[last]
    elif not re.search(r"[^su]s$|ed$", last):
        last = _with_s(last)
    return " ".join([*front, last]) + "".join(tail)


def graded(adjective: str, *, superlative: bool) -> str:
    """`taller`, `most expensive`, `best paid`."""
    first, *rest = adjective.split()
    if first in _irregular("comparatives"):
        return " ".join([_irregular("comparatives")[first].split("/")[superlative], *rest])
    syllables = len(re.findall(r"[aeiouy]+", first.removesuffix("e")))
    if syllables <= 1 or (syllables == 2 and re.search(r"([^l]y|ow|early|quiet|deadly)$", first)):
        return " ".join([_with_suffix(first, "est" if superlative else "er"), *rest])
    return ("most " if superlative else "more ") + adjective


def with_article(noun: str) -> str:
    return ("an " if re.match(r"[aeio]|u(?!n[i]|s)", noun) else "a ") + noun


@dataclass(frozen=True)
class Predicate:
    """A verb phrase: `be` + `born in _`, or `direct` + `_`."""

    verb: str
    rest: str
    past: bool = False
    negated: bool = False

    @staticmethod
    @cache
    def parse(text: str) -> Predicate:
        verb, rest = text.split(" ", 1)
        if verb in ("is", "was"):
            return Predicate("be", rest, past=verb == "was")
        return Predicate(verb.removeprefix("~"), rest, past=verb.startswith("~"))

    def fill(self, text: str) -> Predicate:
        return replace(self, rest=self.rest.replace("_", text))

    def followed_by(self, text: str) -> Predicate:
        return replace(self, rest=f"{self.rest} {text}")

    @property
    def preposition(self) -> str | None:
        """The one that stands before a final slot."""
        words = self.rest.split()
        return words[-2] if words[-1] == "_" and words[-2:][0] in PREPOSITIONS else None

    def without_preposition(self) -> Predicate:
        if not self.preposition:
            return self
        return replace(self, rest=" ".join([*self.rest.split()[:-2], "_"]))

    def auxiliary(self, many: bool) -> str:
        if self.verb == "be":
            return (("is", "are"), ("was", "were"))[self.past][many]
        return "did" if self.past else "do" if many else "does"

    @property
    def bare(self) -> str:
        return self.rest if self.verb == "be" else f"{self.verb} {self.rest}"

    def inverted(self, subject: str, many: bool) -> str:
        return f"{self.auxiliary(many)} {subject} {self.bare}"

    def finite(self, many: bool) -> str:
        if self.negated:
            return f"{self.auxiliary(many)} not {self.bare}"
        if self.verb == "be":
            verb = self.auxiliary(many)
        elif self.past:
            verb = _irregular("pasts").get(self.verb) or _with_suffix(self.verb, "ed")
        else:
            verb = self.verb if many else "has" if self.verb == "have" else _with_s(self.verb)
        return f"{verb} {self.rest}"

    def reduced(self) -> str:
        """As it follows a noun with no `that`: `born in Rome`, `starring Ann`, `with a pool`."""
        if self.verb == "have":
            return ("without " if self.negated else "with ") + self.rest
        text = self.rest if self.verb == "be" else f"{_with_suffix(self.verb, 'ing')} {self.rest}"
        return "not " + text if self.negated else text
