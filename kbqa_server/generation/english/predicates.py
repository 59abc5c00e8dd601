"""Says in English what is true of a node: `was born in Rome`, `borders the most states`."""

import re
from dataclasses import replace

from kbqa_server.generation.morphology import Predicate, graded, plural, with_article
from kbqa_server.generation.ontology import Relation, has_flag
from kbqa_server.generation.phrasing import Writer
from kbqa_server.generation.query import Compare, Has, Level, Qualified
from kbqa_server.generation.world import Edge, Entity

_AMOUNTS = {
    ">": ("more than $", "over $", "above $", "greater than $", "more than $", "in excess of $"),
    "<": ("less than $", "under $", "below $", "lower than $", "less than $"),
    ">=": ("at least $", "$ or more", "no less than $"),
    "<=": ("at most $", "$ or less", "no more than $", "up to $"),
    "=": ("exactly $", "$"),
    "between": ("between $ and @", "from $ to @", "between $ and @"),
}
_TIMES = {
    ">": ("after $", "after $", "later than $"),
    "<": ("before $", "before $", "earlier than $", "prior to $"),
    ">=": ("since $", "in or after $", "in $ or later"),
    "=": ("in $", "in $", "in the year $"),
    "between": ("between $ and @", "from $ to @"),
}


class Predicates(Writer):
    language = "en"
    amounts, times = _AMOUNTS, _TIMES

    def modifier(self, edge: Edge, value: str, *, reverse: bool) -> str:
        return self._relative(self._predicate(edge, value, reverse=reverse), many=True)

    def _verbs(self, edge: Edge, *, reverse: bool = False) -> list[Predicate]:
        return [Predicate.parse(verb) for verb in self.wording(edge, reverse=reverse).verbs]

    def _verb(self, edge: Edge) -> Predicate:
        return self.pick(self._verbs(edge))

    def _predicate(self, edge: Edge, value: str, *, reverse: bool = False) -> Predicate:
        """Says of the edge's source (with `reverse`, its target) that it reaches `value`."""
        verbs = self._verbs(edge, reverse=reverse)
        if verbs and self.chance(0.8):
            return self.pick(verbs).fill(value)
        options = [
            Predicate("have", self.pick((f"{value} as {with_article(n)}", f"the {n} {value}")))
            for n in self.wording(edge, reverse=reverse).nouns
            if n != "*"
        ]
        opposite = [n for n in self.wording(edge, reverse=not reverse).nouns if n != "*"]
        if not options or not has_flag(edge.target if reverse else edge.source, "value"):
            options += [Predicate("be", f"the {noun} of {value}") for noun in opposite[:2]]
        return self.pick(options or [verb.fill(value) for verb in verbs])

    def _counting(self, edge: Edge, amount: str, *, many: bool = True) -> Predicate:
        """`borders the most states`, `has no children`."""
        inflect = plural if many else str
        options = [Predicate("have", f"{amount} {inflect(noun)}") for noun in self.nouns(edge)]
        targets = f"{amount} {inflect(self.class_noun(edge.target))}"
        return self.pick(options + [verb.fill(targets) for verb in self._verbs(edge)])

    def _condition(self, condition: Has | Compare) -> Predicate:
        edge = condition.edge
        if isinstance(condition, Compare):
            if edge.target:
                bound = self.speller.small(condition.bound)
                return self._counting(edge, self._amount(condition.operator, bound))
            return self._compare_to(condition) if condition.other else self._compare(condition)
        if not condition.values:
            if not condition.negated:
                return self._counting(edge, self.pick(("at least one", "any", "a")), many=False)
            if self.chance(0.1):
                noun = self.pick(self.nouns(edge))
                return Predicate("lack", plural(noun) if edge.many else with_article(noun))
            if self.chance(0.55):
                return self._counting(edge, "no", many=edge.many)
            return replace(self._counting(edge, "any", many=edge.many), negated=True)
        value = " or ".join(self.speller.name(value) for value in condition.values)
        return replace(self._predicate(edge, value), negated=condition.negated)

    def _compare(self, condition: Compare) -> Predicate:
        edge, operator = condition.edge, condition.operator
        wording, relation = self.wording(edge), edge.link.relation
        noun = with_article(self.pick(wording.nouns))
        if edge.is_date:
            time = self._amount(operator, f"{condition.bound}", f"{condition.upper}", time=True)
            time = f"in the {condition.bound}s" if condition.is_decade else time
            if condition.implied and wording.less and operator != ">=":
                return Predicate("be", "from " + re.sub("^(in|from|since) ", "", time))
            verbs = [verb.without_preposition().fill(time) for verb in self._verbs(edge)]
            return self.pick([*verbs, *verbs, Predicate("have", f"{noun} {time}")])
        bounds = (condition.bound, condition.upper)
        texts = (self.speller.number(b, relation, unit_needed=condition.implied) for b in bounds)
        amount = self._amount(operator, *texts)
        if condition.implied:
            return Predicate("be", amount)
        bare = self._amount(operator, *(self.speller.number(bound) for bound in bounds))
        options = [Predicate("have", f"{noun} {self.pick(('', 'of '))}{amount}")] * 2
        options += [verb.fill(amount) for verb in self._verbs(edge)]
        options += [Predicate("have", f"{bare} {counted}") for counted in wording.counted]
        if operator in "><" and not wording.counted:
            bound = self.speller.number(condition.bound, relation)
            for adjective in (wording.more if operator == ">" else wording.less)[:1]:
                options.append(
                    Predicate("be", f"{graded(adjective, superlative=False)} than {bound}")
                )
        return self.pick(options)

    def _degree(self, edge: Edge, higher: bool, *, superlative: bool) -> Predicate:
        """`is the tallest`, `has more people`, `was founded earlier`."""
        wording = self.wording(edge)
        the = f"the {self.ordinal} " if superlative else ""

        def grade(*adjectives: str) -> str:
            return graded(self.pick(adjectives), superlative=superlative)

        most = ("most" if superlative else "more") if higher else grade("few")
        if edge.target:
            wordy = superlative and self.chance(0.2)
            size = grade("large", "high", "great") if higher else grade("small", "low")
            return self._counting(edge, the + (f"{size} number of" if wordy else most))
        adjectives = wording.more if higher else wording.less
        options = [Predicate("be", the + grade(a)) for a in adjectives for _ in range(2)]
        options += [Predicate("have", f"{the}{most} {counted}") for counted in wording.counted]
        noun = self.pick(wording.nouns)
        if edge.is_date:
            size = grade("late", "recent") if higher else grade("early")
            when = size.replace("recent", "recently")
            when = ("last" if higher else "first") if superlative and self.chance(0.5) else when
            options += [verb.without_preposition().fill(when) for verb in self._verbs(edge)]
        else:
            size = (
                grade("high", "high", "large", "great", "big") if higher else grade("low", "small")
            )
            if superlative and self.chance(0.08):
                size = "maximum" if higher else "minimum"
            most = most if higher else "least" if superlative else "less"
            verbs = [v for v in self._verbs(edge) if v.rest == "_" and v.verb != "be"]
            options += [verb.fill(the + most) for verb in verbs]
        phrase = f"{the}{size} {noun}" if superlative else with_article(f"{size} {noun}")
        return self.pick(options + [Predicate("have", phrase)] * (1 if edge.is_date else 2))

    def _compare_to(self, condition: Compare) -> Predicate:
        assert condition.other
        degree = self._degree(condition.edge, condition.operator == ">", superlative=False)
        return degree.followed_by("than " + self.speller.name(condition.other))

    def _qualification(self, qualified: Qualified) -> str:
        qualifier, value = qualified.qualifier, qualified.value
        if value is None:
            return self.pick(("now", "currently", "today", "at present", "right now", "these days"))
        if qualifier.target in ("period", "date"):
            return self.pick(("in $", "in $", "in $", "during $", "back in $", "$")).replace(
                "$", str(value)
            )
        if isinstance(value, Entity):
            text = self.speller.name(value)
        else:
            text = self._amount(qualified.operator, self.speller.number(value, qualifier))
        wording = qualifier.wordings["en", False]
        return self.pick(wording.verbs or [f"with {wording.nouns[0]} _"]).replace("_", text)

    def _extreme(self, qualifier: Relation, *, highest: bool) -> str:
        if qualifier.target != "number":
            return self.pick(("last", "most recently")) if highest else "first"
        size = self.pick(("highest", "largest") if highest else ("lowest", "smallest"))
        return f"with the {size} {self.pick(qualifier.wordings['en', False].nouns)}"

    def _relative(self, predicate: Predicate, many: bool, *, person: bool = False) -> str:
        reducible = predicate.verb in ("be", "have") or not predicate.past
        awkward = predicate.verb == "be" and re.match(r"(the|an?) |\x02", predicate.rest)
        if (
            reducible
            and not awkward
            and self.chance(0.65 if predicate.verb in ("be", "have") else 0.3)
        ):
            return predicate.reduced()
        pronoun = self.pick(("who", "who", "that") if person else ("that", "that", "which"))
        return f"{pronoun} {predicate.finite(many)}"

    def _relatives(self, predicates: list[Predicate], many: bool, level: Level) -> str:
        person = has_flag(level.kind, "person")
        return " and ".join(self._relative(p, many, person=person) for p in predicates)
