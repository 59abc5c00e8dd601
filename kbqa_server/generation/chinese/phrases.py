"""Describes a set of nodes as a Chinese noun phrase."""

from kbqa_server.generation.chinese.predicates import JOINTLY, Predicates, attributive, verb_stem
from kbqa_server.generation.ontology import has_flag
from kbqa_server.generation.query import Has, Query


class Phrases(Predicates):
    def _noun_phrase(self, query: Query, index: int) -> str:
        level = query.levels[index]
        if index == 0 and query.topics and level.conditions and len(query.levels) > 1:
            condition = level.conditions[0]
            assert isinstance(condition, Has)
            owners = (self.speller.name(condition.values[0]), self._condition(condition))
            name = self.speller.name(query.topics[0], described=True)
            if self.chance(0.8 if has_flag(condition.edge.target, "sort") else 0.3):
                inside = has_flag(condition.edge.target, "work") and self.chance(0.7)
                return (
                    owners[0] + (self.pick(("里", "中", "中的", "里的")) if inside else "") + name
                )
            return attributive(self.pick(owners)) + self.pick(("", "", "那个")) + name
        if index == 0 and query.topics:
            names = map(self.speller.name, query.topics)
            if query.both:
                return self.pick("和和与跟").join(names) + JOINTLY
            return self.pick(("或", "或者")).join(names)
        predicates = [self._condition(condition) for condition in level.conditions]
        owner, noun = self._head(query, index)
        ranking = level.ranking
        best = ""
        if ranking and not ranking.qualifier:
            best = self._degree(ranking.edge, ranking.highest, "最") + "的"
            if ranking.top > 1:
                assert level.kind
                top = self.speller.small(ranking.top)
                best += f"{self.pick(('', '前'))}{top}{level.kind.measure}"
                if ranking.highest and not ranking.edge.target and not ranking.edge.is_date:
                    leading = f"{self.pick(self.wording(ranking.edge).nouns)}排名前{top}的"
                    best = leading.replace("两", "二") if self.chance(0.3) else best
        if best and not owner and self.chance(0.2):
            best = self.frame("everywhere") + best
        if not predicates and not best:
            return owner + noun
        narrowing = attributive(self._joined(predicates)) if predicates else ""
        if owner and self.chance(0.45):
            again = (
                self.pick(("", self.class_noun(level.kind)))
                if index == len(query.levels) - 1
                else noun
            )
            among = self.pick(("中", "里", "中，", "当中"))
            return f"{owner}{noun}{among}{narrowing}{best}{again}"
        if owner.endswith("\x03的"):
            return f"{owner if self.chance(0.4) else owner[:-1]}{narrowing}{best}{noun}"
        if narrowing and owner and self.chance(0.5):
            owner = owner.removesuffix("的") + self.pick(("且", "并且", "、"))
        return f"{owner}{narrowing}{best}{noun}"

    def _head(self, query: Query, index: int) -> tuple[str, str]:
        """What the step puts before the level's noun, and that noun."""
        level = query.levels[index]
        edge = level.edge
        if index == 0 or not edge:
            return "", self.pick(self.nouns(edge)[:2]) if edge else self.class_noun(level.kind)
        if (words := self.double_step_nouns(query, index)) and self.chance(0.75):
            return self._noun_phrase(query, index - 2) + "的", self.pick(words)
        if level.returns and self.chance(0.55):
            return attributive(self._sharing(query)), self.class_noun(level.kind)
        other = "其他" if level.returns and self.chance(0.7) else ""
        inner, adverbial = self._noun_phrase(query, index - 1), self.step_suffix(level)
        amount = adverbial + "的" if self._is_amount(level) else ""
        adverbial = "" if amount else adverbial
        if nouns := self.step_nouns(level):
            if level.qualified and level.qualified.value is None and self.chance(0.3):
                return inner + ("的现任" if has_flag(level.kind, "person") else "现"), nouns[0]
            bare = not adverbial and self.chance(0.3 if index < len(query.levels) - 1 else 0.15)
            owner = inner + adverbial + ("" if bare or amount else "的")
            return owner + amount + other, self.pick(nouns)
        kind = self.class_noun(level.kind)
        stems = [stem for verb in self.wording(edge).verbs if (stem := verb_stem(verb))]
        if stems and self.chance(0.6 if self.wording(edge, reverse=True).verbs else 0.95):
            return f"{inner}{adverbial}{self.pick(stems)}的{amount}{other}", kind
        predicate = self._predicate(edge, inner, reverse=True).removeprefix("由" * self.chance(0.5))
        return adverbial + attributive(predicate) + amount + other, kind

    def _sharing(self, query: Query) -> str:
        edge = query.levels[1].edge
        assert edge
        name = self.pick("和与跟") + self.speller.name(query.topics[0])
        same = f"同一{edge.target.measure if edge.target else '个'}{self.class_noun(edge.target)}"
        options = [name + verb.replace("_", same) for verb in self.wording(edge).verbs]
        for noun in self.nouns(edge):
            options += [f"{name}{noun}{self.pick(('相同', '一样'))}", f"{name}有相同{noun}"]
        return self.pick(options)
