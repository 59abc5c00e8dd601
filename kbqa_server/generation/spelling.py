"""Types names and numbers the way people do."""

from collections import Counter
from random import Random

from kbqa_server.generation.names import invent
from kbqa_server.generation.ontology import Relation
from kbqa_server.generation.sampling import require
from kbqa_server.generation.schema import Schema
from kbqa_server.generation.world import Entity, World

# These enclose each name until the question is finished.
OPEN, CLOSE = "\x02", "\x03"
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_DIGITS = "零一二三四五六七八九"


def chinese_numeral(number: int) -> str:
    def spell(number: int) -> str:
        for size, unit in ((10**8, "亿"), (10**4, "万"), (1000, "千"), (100, "百"), (10, "十")):
            if number >= size:
                count, rest = divmod(number, size)
                gap = "零" if rest < size // 10 else ""
                return spell(count) + unit + (gap + spell(rest) if rest else "")
        return _DIGITS[number]

    text = spell(number)
    if text.startswith("二") and not text.startswith("二十"):
        return "两" + text[1:]
    return text[1:] if text.startswith("一十") else text


class Speller:
    def __init__(self, world: World, schema: Schema, language: str, random: Random) -> None:
        self.language = language
        self.stranger: Entity | None = None  # Typed as a similar name that the graph lacks.
        self.pronouns: dict[Entity, str] = {}  # For those that have been named already.
        self._random = random
        languages = schema.style.languages
        self._names_in = language if language in languages else languages[0]
        self._text_in = languages[0]
        names = [e.names[self._names_in] for members in world.members.values() for e in members]
        self._known = {name.lower() for name in names}
        self._parts = Counter(part for name in names for part in name.replace("·", " ").split())
        self._starts = Counter(name[:2] for name in names)

    def name(self, entity: Entity, *, described: bool = False) -> str:
        require(described or not entity.double)
        if entity in self.pronouns:
            return self.pronouns[entity]
        random, flags = self._random, entity.kind.flags
        text = self._vary(entity)
        if flags & {"value", "text"}:
            return OPEN + text + CLOSE
        text = OPEN + text + CLOSE
        if "work" in flags and random.random() < (0.4 if self.language == "zh" else 0.07):
            text = f"《{text}》" if self.language == "zh" else f'"{text}"'
        elif random.random() < 0.015:
            text = f"“{text}”"
        if random.random() > (0.7 if entity.has_namesake else 0.08):
            return text
        noun = random.choice(entity.kind.nouns[self.language][:2])
        if self.language == "zh":
            return random.choice(
                (noun * (len(noun) > 1) + text, f"{text}这{entity.kind.measure}{noun}")
            )
        return random.choice((f"the {noun} {text}", f"the {noun} {text}", f"the {text} {noun}"))

    def _vary(self, entity: Entity) -> str:
        random = self._random
        name = entity.names[self._text_in if "text" in entity.kind.flags else self._names_in]
        if entity is self.stranger:
            return self._similar(entity, name)
        if entity.aliases and random.random() < 0.4:
            return entity.aliases[self._names_in]
        roll = random.random()
        parts = name.replace("·", " ").split()
        if len(parts) > 1 and roll < (0.35 if "·" in name else 0.08):
            part = parts[-1] if "person" in entity.kind.flags else parts[0]
            distinctive = self._parts[part] == 1 and (len(part) > 4 or not part.isascii())
            if distinctive and "work" not in entity.kind.flags:
                return part
        shortens = not entity.kind.flags & {"work", "value", "text", "person"} and len(name) > 3
        if shortens and not name[:4].isascii() and self._starts[name[:2]] == 1 and roll < 0.2:
            return name[:2] if roll < 0.13 else name[0] + name[2]  # 清华, 北大.
        if roll > 0.975 and name.isascii() and len(name) > 8:
            at = random.randrange(2, len(name) - 2)
            if name[at - 1 : at + 2].isalpha():
                slip = random.choice(("", name[at] * 2))
                return name[:at] + slip + name[at + 1 :]
        return name.lower() if 0.1 < roll < 0.18 else name

    def _similar(self, entity: Entity, name: str) -> str:
        """Keeps part of the name, but differs by more than a typo."""
        random = self._random
        chinese = self._names_in == "zh"
        patterns = [pair[chinese] for pair in entity.kind.names if "{" in pair[0]]
        while True:
            other = invent(
                random.choice(patterns or ["{brand}" if chinese else "{Coined}"]), random
            )
            words = name.split()
            if random.random() < 0.35:
                text = other
            elif chinese:
                text = invent("{brand}", random) + name[2 if len(name) > 3 else 1 :]
            else:
                words[random.randrange(len(words))] = invent("{Coined}", random)
                text = " ".join(words)
            if text.lower() not in self._known:
                return text

    def small(self, number: float) -> str:
        if self._random.random() < 0.5:
            return str(int(number))
        return _SMALL[int(number)] if self.language == "en" else chinese_numeral(int(number))

    def number(
        self, value: float, relation: Relation | None = None, *, unit_needed: bool = False
    ) -> str:
        """With the relation's unit, more often than not."""
        text = self._english(value) if self.language == "en" else self._chinese(value)
        unit = relation.units.get(self.language) if relation else None
        if not unit or (not unit_needed and self._random.random() < 0.3):
            return text
        if unit == "$":
            signed = text[0].isdigit() and self._random.random() < 0.5
            return f"${text}" if signed else f"{text} dollars"
        return text + unit if self.language == "zh" or unit == "%" else f"{text} {unit}"

    def _english(self, value: float) -> str:
        roll = self._random.random()
        for size, word in ((1e9, "billion"), (1e6, "million"), (1e3, "thousand")):
            if value >= size and roll < (0.7 if size > 1e3 else 0.1):
                return f"{value / size:g} {word}"
        if value in range(13) and roll < 0.3:
            return _SMALL[int(value)]
        return f"{value:,.15g}" if roll > 0.8 else f"{value:.15g}"

    def _chinese(self, value: float) -> str:
        roll = self._random.random()
        if roll < 0.22 and value >= 0 and value == int(value):
            return chinese_numeral(int(value))
        for size, word in ((1e8, "亿"), (1e4, "万")):
            if value >= size and roll < 0.9:
                return f"{value / size:g}{word}"
        return f"{value:.15g}"
