"""Writes a query as a Chinese question."""

import re
from contextlib import suppress
from dataclasses import replace

from kbqa_server.generation.chinese.phrases import Phrases
from kbqa_server.generation.chinese.predicates import JOINTLY, attributive, verb_stem
from kbqa_server.generation.ontology import has_flag
from kbqa_server.generation.query import Level, Query
from kbqa_server.generation.sampling import DeadEndError, require
from kbqa_server.generation.world import END, START, Edge


class Chinese(Phrases):
    def _total(self, query: Query, edge: Edge) -> str:
        last = len(query.levels) - 1
        every = self.pick(("所有", "全部", "各", "")) if last == 0 else ""
        noun = self.pick(self.wording(edge).nouns)
        return self.frame(query.output, noun, every + self._noun_phrase(query, last))

    def _which_of_two(self, query: Query) -> str:
        level = query.levels[0]
        assert level.ranking
        degree = self._degree(level.ranking.edge, level.ranking.highest, self.pick(("更", "比较")))
        names = [self.speller.name(topic) for topic in query.topics]
        return self.frame("either", *names, self._which_one(level), degree)

    def _which_nodes(self, query: Query) -> str:
        last = len(query.levels) - 1
        level = query.levels[last]
        if level.edge and not level.kind:
            return self._quantity(level.edge, query)
        if self.chance(0.2 if self.double_step_nouns(query, last) else 0.5):
            with suppress(DeadEndError):
                return self._wh_question(query, self._wh_word(level))
        many = (level.edge.many if level.edge and last else True) and not level.ranking
        many = many or bool(level.ranking and level.ranking.top > 1)
        flag = next((f for f in ("person", "place") if has_flag(level.kind, f)), "thing")
        return self.frame(
            "list" if many and self.chance(0.75) else flag, self._noun_phrase(query, last)
        )

    def qualifier_question(self, edge: Edge, key: str, subject: str, target: str) -> str:
        predicate = re.sub("[了过]_", "_", self.pick(self.wording(edge).verbs)).replace("_", target)
        if key in (START, END):
            return self.frame(key, subject, predicate)
        qualifier = next(q for q in edge.link.relation.qualifiers if q.key == key)
        if qualifier.target == "date":
            return f"{subject}是{self.frame('when')}{attributive(predicate)}"
        noun = self.pick(qualifier.wordings["zh", False].nouns)
        asked = "多少" if qualifier.target == "number" else "什么"
        return f"{subject}{attributive(predicate)}{noun}是{asked}"

    def finish(self, question: str) -> str:
        text = question.replace("的的", "的").replace(JOINTLY + "是", "都是")
        text = text.replace("最", self.ordinal, 1) if self.ordinal else text
        # A verb's tail may repeat the noun that fills its slot: 属于哪些音乐风格风格.
        text = re.sub("(风格|行业|状态|工作|协议)\\1", "\\1", text)
        asks = bool(re.search("[谁哪几啥]|什么|多[少大高长重久]|怎[么样]", text))
        if asks and not re.match("请|告诉|你|帮|我", text) and self.chance(0.25):
            text = self.frame("courtesy", text)
        if self.chance(0.05):
            text = text.replace("什么", "啥").replace("哪里", "哪儿")
        if asks and text[-1] not in "吗呢啊呀么" and self.chance(0.12):
            text += self.pick("呢啊呀")
        return text + self.pick(
            ("？", "？", "？", "", "?") if asks or "吗" in text else ("", "。", "？")
        )

    def _which_one(self, level: Level) -> str:
        assert level.kind
        if has_flag(level.kind, "person") and self.chance(0.7):
            return "谁"
        return "哪" + self.pick(("个", level.kind.measure, "一" + level.kind.measure))

    def _wh_word(self, level: Level) -> str:
        assert level.kind
        bare = level.edge and not level.needs_class
        if bare and has_flag(level.kind, "person") and self.chance(0.65):
            return "谁"
        if bare and level.plain and has_flag(level.kind, "place") and self.chance(0.45):
            return self.pick(("哪里", "哪", "什么地方"))
        if bare and level.plain and not has_flag(level.kind, "person") and self.chance(0.2):
            return "什么"
        many = not level.ranking and (not level.edge or level.edge.many) and self.chance(0.8)
        one = ("哪个", "哪" + level.kind.measure, "什么")
        return (
            self.pick(
                ("哪些", "哪些", "什么")
                if many or (not level.edge and level.plain)
                else one[: 2 if level.ranking else 3]
            )
            + "*"
        )

    def _wh_question(self, query: Query, wh: str) -> str:
        """`wh` has a `*` where the answer's class goes."""
        last = len(query.levels) - 1
        level = query.levels[last]
        ranking, edge = level.ranking, level.edge
        assert level.kind
        require(not (ranking and ranking.top > 1) and not self._is_amount(level))
        noun = self.pick(self.nouns(edge)[:2]) if edge and not last else self.class_noun(level.kind)
        require(last or "*" in wh)
        asked = wh.replace("*", noun)
        predicates = [self._condition(condition) for condition in level.conditions]
        if ranking and not ranking.qualifier:
            predicates.append(self._degree(ranking.edge, ranking.highest, "最"))
        if predicates and (last or len(predicates) > 1) and (ranking or self.chance(0.45)):
            conditions = level.conditions if ranking else level.conditions[:-1]
            wider = replace(level, conditions=conditions, ranking=None)
            group = self._noun_phrase(replace(query, levels=[*query.levels[:-1], wider]), last)
            asked = wh.replace("*", self.pick(("", noun)) if wh[0] != "什" else noun)
            return (
                f"{group}{self.pick(('中', '中，', '里', '里面', '当中，'))}{asked}{predicates[-1]}"
            )
        if edge and last:
            if level.returns and self.chance(0.4):
                sharing = self._joined([self._sharing(query), *predicates])
                return self.pick(("", "还有")) + asked + sharing
            inner, adverbial = self._noun_phrase(query, last - 1), self.step_suffix(level)
            adverbial = "还" if level.returns else adverbial
            verbs, passive = self.wording(edge).verbs, self.wording(edge, reverse=True).verbs
            nouns = self.level_nouns(level)
            narrowing = attributive(self._joined(predicates)) if predicates else ""
            if "*" in wh and nouns and edge.many and wh[:2] != "哪个" and self.chance(0.3):
                return f"{inner}{adverbial}有{wh.replace('*', narrowing + self.pick(nouns))}"
            if verbs and ("*" in wh or not predicates) and self.chance(0.7 if passive else 0.95):
                verb = self.pick(verbs)
                text = adverbial + verb.replace("_", wh.replace("*", narrowing + noun))
                if not verb.endswith("_") and verb[0] in "由在从于" and self.chance(0.6):
                    text = "是" + attributive(text.removeprefix("由" * self.chance(0.5)))
                return inner + text
            require(
                passive
                or (wh[:2] not in ("哪", "哪里") and not level.kind.flags & {"value", "text"})
            )
            predicates.insert(0, adverbial + self._predicate(edge, inner, reverse=True))
        if not predicates:
            return self.pick(("有", "一共有", "都有")) + asked
        text = self._joined(predicates)
        if text.startswith("由") and self.chance(0.7):
            text = "是" + attributive(text.removeprefix("由" * self.chance(0.5)))
        return f"{'有' if wh[:2] in ('哪些', '多少') and self.chance(0.35) else ''}{asked}{text}"

    def _quantity(self, edge: Edge, query: Query) -> str:
        last = len(query.levels) - 1
        wording = self.wording(edge)
        if self.chance(0.5):
            return self.frame("date" if edge.is_date else "number", self._noun_phrase(query, last))
        inner = self._noun_phrase(query, last - 1)
        if edge.is_date:
            when, verb = self.frame("when"), self.pick(wording.verbs)
            stem = verb_stem(verb)
            options = [f"是{when}{stem}的", f"{when}{stem}", f"{when}{stem}的"] if stem else []
            return inner + self.pick([*options, verb.replace("_", when)])
        unit = edge.link.relation.units.get("zh", "").replace("%", "")
        options = [f"{self.pick(('有', ''))}多{word}" for word in wording.more if len(word) == 1]
        options += [f"有多少{counted}" for counted in wording.counted]
        options += [verb.replace("_", "多少" + unit) for verb in wording.verbs]
        noun = self.pick(wording.nouns)
        asked = self.pick((f"有多{wording.degree}", f"是多少{unit}"))
        options.append(self.pick(("的", "")) + noun + asked)
        return inner + self.pick(options).replace("多多", "多少")

    def _count(self, query: Query) -> str:
        kind = query.levels[-1].kind
        assert kind
        if self.chance(0.45):
            return self.frame(
                "count", self._noun_phrase(query, len(query.levels) - 1), kind.measure
            )
        wh = self.pick(("多少", "多少" + kind.measure, "几" + kind.measure))
        text = self._wh_question(query, wh + "*")
        return "有" + text if text.startswith("几") else text

    def _yes_no(self, query: Query) -> str:
        level = query.levels[-1]
        subject = self._noun_phrase(query, max(0, len(query.levels) - 2))
        if not level.edge:
            predicate = self._condition(level.conditions[0])
        elif not query.candidate:
            noun = self._counted(level.edge)
            return subject + self.pick((f"有{noun}吗", f"有没有{noun}", f"是否有{noun}"))
        elif self.chance(0.5):
            predicate = self._predicate(level.edge, self.speller.name(query.candidate))
        else:
            predicate = self._predicate(level.edge, subject, reverse=True)
            subject = self.speller.name(query.candidate)
        if predicate.startswith("由"):
            predicate = "是" + attributive(predicate)
        return self.frame("confirm", subject, predicate).replace("是不是是", "是不是")
