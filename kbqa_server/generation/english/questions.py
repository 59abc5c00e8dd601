"""Writes a query as an English question."""

import re
from contextlib import suppress
from dataclasses import replace

from kbqa_server.generation.english.phrases import Phrase, Phrases
from kbqa_server.generation.morphology import Predicate, plural
from kbqa_server.generation.ontology import has_flag
from kbqa_server.generation.query import Level, Query
from kbqa_server.generation.sampling import DeadEndError, require
from kbqa_server.generation.world import END, START, Edge


class English(Phrases):
    def _which_nodes(self, query: Query) -> str:
        last = len(query.levels) - 1
        level = query.levels[last]
        if query.both and last == 1 and self.chance(0.3):
            kinds = plural(self.pick(self.level_nouns(level)))
            return self.frame("common", *map(self.speller.name, query.topics), kinds)
        form = self.random.random()
        if self.double_step_nouns(query, last) and self.chance(0.4):
            form = 1
        if level.returns and level.plain and form < 0.5:
            return self._same(query)
        if level.edge and last and not level.kind and form < 0.55:
            return self._quantity(level.edge, self._phrase(query, last - 1))
        if level.kind and form < 0.6:
            with suppress(DeadEndError):
                return self._wh_question(query, self._wh_word(level))
        phrase = self._phrase(query, last)
        if phrase.many and self.chance(0.45):
            return self.frame("list", phrase.text)
        wh = "who" if has_flag(level.kind, "person") and self.chance(0.85) else "what"
        be = Predicate("be", "", past=self.chance(0.15)).auxiliary(phrase.many)
        return self.frame("what", phrase.text, wh, be, phrase.text.removeprefix("the "))

    def qualifier_question(self, edge: Edge, key: str, subject: str, target: str) -> str:
        verb = self._verb(edge).fill(target)
        if key in (START, END):
            past = replace(verb, past=True).inverted(subject, False)
            doing = verb.reduced() if verb.verb not in ("be", "have") else "being " + verb.rest
            require(verb.verb != "have")
            return self.frame(key, subject, doing, past)
        qualifier = next(q for q in edge.link.relation.qualifiers if q.key == key)
        if qualifier.target == "date":
            return f"{self.frame('when')} {verb.inverted(subject, False)}"
        noun = self.pick(qualifier.wordings["en", False].nouns)
        return self.frame("qualifier", noun, subject, target)

    def finish(self, question: str) -> str:
        text = " ".join(question.split())
        asks = bool(re.match(r"(wh|how|is |are |was |were |do|did|can|could|\w+ wh)", text))
        if asks and self.chance(0.08):
            text = self.frame("courtesy", text)
        if self.chance(0.1):
            text = re.sub(r"\b(what|who|where) is\b", r"\1's", text)
            text = re.sub(r"\b(does|do|did|is|are|was|were) not\b", r"\1n't", text)
        if self.chance(0.2):
            text = re.sub(r"\b(was|were) not (?=\w+ed )", r"\1 never ", text)
        if self.chance(0.05):
            text = re.sub(r"\bthe ", "", text)
        if self.chance(0.03):
            text = re.sub(r"\b(does|did|is|are) ", self.pick(("", "do ", "is ")), text, count=1)
        if self.chance(0.25):
            return text.lower() + self.pick(("", "?"))
        if self.chance(0.7):
            text = text[0].upper() + text[1:]
        return text + self.pick(("?", "?", "?", "") if asks else ("", "", ".", "?"))

    def _wh_word(self, level: Level) -> str:
        bare = not level.needs_class and level.edge
        if bare and has_flag(level.kind, "person") and self.chance(0.75):
            return "who"
        if bare and level.plain and has_flag(level.kind, "place") and self.chance(0.35):
            return "where"
        if bare and level.plain and not has_flag(level.kind, "person") and self.chance(0.15):
            return "what"
        return self.pick(("which *", "what *"))

    def _wh_question(self, query: Query, wh: str) -> str:
        """`wh` has a `*` where the answer's class goes."""
        last = len(query.levels) - 1
        level = query.levels[last]
        many = wh.startswith("how") or ("*" in wh and self._is_many(query, last))
        noun = self.class_noun(level.kind)
        if level.edge and (last == 0 or (not level.edge.back and self.chance(0.12))):
            noun = self.pick(self.level_nouns(level)[:2])
        other = "other " if level.returns and self.chance(0.7) else ""
        subject = wh.replace("*", other + (plural(noun) if many else noun))
        subject += " else" if other and "*" not in wh else ""
        predicates = [self._condition(condition) for condition in level.conditions]
        ranking = level.ranking
        if ranking and not ranking.qualifier:
            require(ranking.top == 1 or "*" in wh)
            predicates.append(self._degree(ranking.edge, ranking.highest, superlative=True))
            if ranking.top > 1:
                subject = subject.replace(" ", f" {self.speller.small(ranking.top)} ", 1)
        if predicates and last and self.chance(0.35) and not (ranking and ranking.top > 1):
            return self._among(query, wh, predicates[-1], many)
        if level.edge and last:
            inner, suffix = self._phrase(query, last - 1), self.step_suffix(level)
            verbs = self._verbs(level.edge)
            passive = self._verbs(level.edge, reverse=True)
            fronted = wh != "where" and not (ranking and not ranking.qualifier)
            if verbs and fronted and self.chance(0.5 if passive else 0.9):
                rest = " ".join(self._relative(p, many) for p in predicates)
                asked = f"{subject} {rest}" if "*" in wh else subject
                require("*" in wh or not predicates)
                return f"{self._ask_object(self.pick(verbs), asked, inner)} {suffix}"
            if wh == "where":
                verb = self.pick([v for v in verbs if v.preposition in ("in", "at", "from", "to")])
                verb = verb if verb.preposition == "from" else verb.without_preposition()
                return f"where {verb.fill('').inverted(inner.text, inner.many)}"
            require(passive or not has_flag(level.kind, "value"))
            require(passive or not has_flag(level.kind, "text"))
            step = self._predicate(level.edge, inner.text, reverse=True)
            predicates.insert(0, step.followed_by(suffix))
            if not ranking and self.chance(0.25):
                predicates.reverse()
        if not predicates:
            require(many)
            return f"{subject} {self.pick(('are there', 'exist', 'do you know', 'are listed'))}"
        *front, final = predicates
        require("*" in wh or not (front and ranking))
        if front and "*" in wh and (ranking or self.chance(0.5)):
            return f"{subject} {self._relatives(front, many, level)} {final.finite(many)}"
        return f"{subject} {self._conjunction(predicates, many)}"

    def _conjunction(self, predicates: list[Predicate], many: bool) -> str:
        first, *rest = predicates
        text = first.finite(many)
        for predicate in rest:
            stem = first.rest.split("\x02")[0]
            repeats = (predicate.verb, predicate.negated) == (first.verb, first.negated)
            if repeats and "\x02" in first.rest and predicate.rest.startswith(stem + "\x02"):
                text += " and " + predicate.rest.removeprefix(stem)
            else:
                joints = ("but", "and") if predicate.negated else ("and", "and", "and also")
                text += f" {self.pick(joints)} {predicate.finite(many)}"
        return text

    def _ask_object(self, verb: Predicate, asked: str, subject: Phrase) -> str:
        if self.chance(0.15):
            return f"{subject.text} {verb.fill(asked).finite(subject.many)}"
        if verb.preposition and self.chance(0.25):
            asked, verb = f"{verb.preposition} {asked}", verb.without_preposition()
        return f"{asked} {verb.fill('').inverted(subject.text, subject.many)}"

    def _among(self, query: Query, wh: str, predicate: Predicate, many: bool) -> str:
        """`Of Ann's films, which is the longest`."""
        level = query.levels[-1]
        conditions = level.conditions if level.ranking else level.conditions[:-1]
        wider = replace(level, conditions=conditions, ranking=None)
        group = replace(query, levels=[*query.levels[:-1], wider])
        text = self._phrase(group, len(query.levels) - 1, many=True).text
        wh = "how many" if wh.startswith("how") else "which"
        return self.frame("among", text, wh, predicate.finite(many))

    def _quantity(self, edge: Edge, inner: Phrase) -> str:
        wording = self.wording(edge)
        verbs = self._verbs(edge)
        be = Predicate("be", "").auxiliary(inner.many)
        if edge.is_date:
            verb = self.pick(verbs)
            if self.chance(0.1):
                return self._ask_object(verb, self.pick(("what year", "which year")), inner)
            clause = verb.without_preposition().fill("").inverted(inner.text, inner.many)
            return f"{self.frame('when')} {clause}"
        have = Predicate("have", "").inverted(inner.text, inner.many)
        options = [f"how {adjective} {be} {inner.text}" for adjective in wording.more[:2]]
        options += [f"how many {counted} {have}" for counted in wording.counted]
        options += [f"how many {counted} are in {inner.text}" for counted in wording.counted[:1]]
        options += [f"what {noun} {have}" for noun in wording.nouns[:1]]
        for verb in verbs:
            if verb.rest.endswith("_"):
                options.append(f"how much {verb.fill('').inverted(inner.text, inner.many)}")
        return self.pick(options)

    def _same(self, query: Query) -> str:
        level, edge = query.levels[-1], query.levels[1].edge
        assert edge and level.edge
        kinds = plural(self.class_noun(level.kind))
        if (verbs := self._verbs(level.edge)) and self.chance(0.3):
            inner = self._phrase(query, 1)
            also = self.pick(verbs).fill(f"which {self.pick(('other ', ''))}{kinds}")
            return f"{inner.text} {self.pick(('also ', ''))}{also.finite(inner.many)}"
        if has_flag(level.kind, "person") and self.chance(0.6):
            return f"who {self.pick(('', 'else '))}{self._sharing(query).finite(False)}"
        wh = self.pick(("which", "what", "what other", "which other"))
        return f"{wh} {kinds} {self._sharing(query).finite(True)}"

    def _count(self, query: Query) -> str:
        last = len(query.levels) - 1
        level = query.levels[last]
        form = self.random.random()
        if form < 0.25:
            text = self._phrase(query, last, many=True).text
            return self.frame("count", text.removeprefix("the "), text)
        if form < 0.5 and last and level.plain and (nouns := self.level_nouns(level)):
            inner = self._phrase(query, last - 1)
            have = Predicate("have", "").inverted(inner.text, inner.many)
            return f"how many {'other ' * level.returns}{plural(self.pick(nouns))} {have}"
        return self._wh_question(query, "how many *")

    def _total(self, query: Query, edge: Edge) -> str:
        group = self._phrase(query, len(query.levels) - 1, many=True).text
        if group.startswith("the ") and self.chance(0.5):
            group = self.pick(("all ", "all the ", "")) + group[4:]
        wording = self.wording(edge)
        if wording.counted and query.output != "median" and self.chance(0.3):
            return self.frame(f"{query.output}_counted", self.pick(wording.counted), group)
        return self.frame(query.output, self.pick(wording.nouns), group)

    def _which_of_two(self, query: Query) -> str:
        level = query.levels[0]
        assert level.ranking
        degree = self._degree(level.ranking.edge, level.ranking.highest, superlative=False)
        wh = "who" if has_flag(level.kind, "person") else "which"
        wh = f"which {self.class_noun(level.kind)}" if self.chance(0.25) else wh
        names = [self.speller.name(topic) for topic in query.topics]
        return self.frame("either", *names, wh, degree.finite(False))

    def _yes_no(self, query: Query) -> str:
        level = query.levels[-1]
        inner = self._phrase(query, max(0, len(query.levels) - 2))
        if not level.edge:
            predicate = self._condition(level.conditions[0])
        elif not query.candidate:
            predicate = self._counting(level.edge, "any")
        else:
            name = self.speller.name(query.candidate)
            if self.chance(0.5):
                predicate = self._predicate(level.edge, name)
            else:
                predicate, inner = (
                    self._predicate(level.edge, inner.text, reverse=True),
                    Phrase(name),
                )
        if self.chance(0.15):
            return self.frame("confirm", f"{inner.text} {predicate.finite(inner.many)}")
        return predicate.inverted(inner.text, inner.many)
