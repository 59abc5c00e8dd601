"""Says in Chinese what is true of a node. A predicate here is just the text of a verb phrase."""

import re

from kbqa_server.generation.ontology import Relation
from kbqa_server.generation.phrasing import Writer
from kbqa_server.generation.query import Compare, Has, Level, Qualified
from kbqa_server.generation.world import Edge, Entity

_OPPOSITES = {"高": "低", "大": "小", "多": "少", "长": "短", "快": "慢"}
_STEMS = {
    "位于_": "所在",
    "属于_": "所属",
    "在_": "所在",
    "生于_": "出生",
    "住在_": "居住",
    "建于_": "建造",
}
JOINTLY = "共同"
_AMOUNTS = {
    ">": ("超过$", "大于$", "高于$", "多于$", "超过$", "超过了$"),
    "<": ("低于$", "小于$", "不到$", "少于$", "不足$"),
    ">=": ("不低于$", "至少$", "不少于$", "在$以上", "达到$"),
    "<=": ("不超过$", "不高于$", "在$以内", "在$以下", "最多$"),
    "=": ("正好$", "恰好$"),
    "between": ("在$到@之间", "介于$和@之间", "在$至@之间"),
}
_TIMES = {
    ">": ("$年之后", "$年以后", "$年后"),
    "<": ("$年之前", "$年以前", "$年前"),
    ">=": ("$年以来", "$年及以后"),
    "=": ("$年",),
    "between": ("$年到@年之间", "$至@年间"),
}


def _negated(predicate: str) -> str:
    if re.search("[了过]\x02|[了过]任何", predicate):
        return "没有" + predicate.replace("了", "", 1)
    if predicate.startswith(("有", "拥有", "含有")):
        return "没有" + predicate.split("有", 1)[1]
    if predicate.startswith("由"):
        return "不是" + predicate
    if before := re.match("([^\x02]+?)[是为]\x02", predicate):
        return f"{before[1]}不是{predicate[before.end() - 1 :]}"
    return "不" + predicate


def verb_stem(verb: str) -> str | None:
    """The verb as it stands before 的 when its object is the head: 出生于_ gives 出生."""
    if verb in _STEMS:
        return _STEMS[verb]
    match = re.fullmatch("([^_是有]+?[^_是有于在])[于在了]?_|[在从于]_([^_]{2,})", verb)
    return match[1] or match[2] if match else None


def attributive(predicate: str) -> str:
    return re.sub("^是(?=[0-9])|^在(?=.*以[上下内]$)", "", predicate).removesuffix("的") + "的"


class Predicates(Writer):
    language = "zh"
    amounts, times = _AMOUNTS, _TIMES

    def modifier(self, edge: Edge, value: str, *, reverse: bool) -> str:
        nouns = self.nouns(edge, reverse=reverse)
        if nouns and self.chance(0.3):
            return value + self.pick(nouns)
        verbs = self.wording(edge, reverse=not reverse).verbs
        stems = [stem for verb in verbs if (stem := verb_stem(verb))]
        if stems and self.chance(0.5):
            return value + self.pick(stems)
        return self._predicate(edge, value, reverse=reverse).removeprefix("由" * self.chance(0.6))

    def _predicate(self, edge: Edge, value: str, *, reverse: bool = False) -> str:
        """Says of the edge's source (with `reverse`, its target) that it reaches `value`."""
        wording = self.wording(edge, reverse=reverse)
        options = [f"{n}{self.pick('是是为')}_" for n in wording.nouns if n != "*"]
        if wording.verbs and (not options or self.chance(0.72)):
            options = wording.verbs
        if not options:
            options = [
                f"是_的{n}" for n in self.wording(edge, reverse=not reverse).nouns if n != "*"
            ]
        verb = self.pick(options)
        if value.endswith(JOINTLY) and verb.endswith("_"):
            return "同时" + verb.replace("_", value.removesuffix(JOINTLY))
        return verb.replace("_", value)

    def _counted(self, edge: Edge) -> str:
        """What is counted, as it follows its owner: 演员, 执导的电影."""
        stems = [stem for verb in self.wording(edge).verbs if (stem := verb_stem(verb))]
        return self.pick(self.nouns(edge) + [f"{s}的{self.class_noun(edge.target)}" for s in stems])

    def _condition(self, condition: Has | Compare) -> str:
        edge = condition.edge
        if isinstance(condition, Has):
            if condition.values:
                joint = self.pick(("或", "或者"))
                text = self._predicate(edge, joint.join(map(self.speller.name, condition.values)))
                return _negated(text) if condition.negated else text
            anything = "任何" + self.class_noun(edge.target)
            if not condition.negated:
                return "有" + self._counted(edge)
            options = [_negated(verb.replace("_", anything)) for verb in self.wording(edge).verbs]
            return self.pick(options + ["没有" + noun for noun in self.nouns(edge)])
        operator, wording = condition.operator, self.wording(edge)
        if condition.other:
            other = self.speller.name(condition.other)
            if operator == "<" and self.chance(0.4):
                return self._degree(edge, True, self.pick(("不如", "没有")) + other)
            if not edge.is_date and self.chance(0.2):
                return self.pick(wording.nouns) + self.pick(_AMOUNTS[operator][:3]).replace(
                    "$", other
                )
            return self._degree(edge, operator == ">", f"比{other}{self.pick(('', '更', '还'))}")
        if edge.target:
            bound = self.speller.small(condition.bound) + edge.target.measure
            return self._counted(edge) + self._amount(operator, bound)
        if edge.is_date:
            time = self._amount(operator, f"{condition.bound}", f"{condition.upper}", time=True)
            time = f"{condition.bound}年代" if condition.is_decade else time
            if condition.implied and edge.wording("en").less and self.chance(0.6):
                return f"是{time}的"
            stems = [stem for verb in wording.verbs if (stem := verb_stem(verb))]
            options = [f"{self.pick(('在', ''))}{time}{stem}" for stem in stems] * 2
            return self.pick([*options, f"{self.pick(wording.nouns)}在{time}"])
        bounds = (condition.bound, condition.upper)
        relation, implied = edge.link.relation, condition.implied
        amount = self._amount(
            operator, *(self.speller.number(b, relation, unit_needed=implied) for b in bounds)
        )
        if implied:
            return amount
        return self.pick(wording.nouns + [noun + "数" for noun in wording.counted]) + amount

    def _degree(self, edge: Edge, higher: bool, adverb: str) -> str:
        """`adverb` is 最, 更 or 比 and a name."""
        wording = self.wording(edge)
        if edge.target:
            amount = self.pick(("", "", "数量"))
            return f"{self._counted(edge)}{amount}{adverb}{'多' if higher else '少'}"
        options = [adverb + word for word in (wording.more if higher else wording.less)] * 2
        options += [f"{counted}{adverb}{'多' if higher else '少'}" for counted in wording.counted]
        if edge.is_date:
            word = "晚" if higher else "早"
            for stem in filter(None, map(verb_stem, wording.verbs)):
                options += [f"{stem}{self.pick(('', '得'))}{adverb}{word}", f"{adverb}{word}{stem}"]
        else:
            word = wording.degree if higher else _OPPOSITES[wording.degree]
        return self.pick(options + [f"{self.pick(wording.nouns)}{adverb}{word}"] * 2)

    def _qualification(self, qualified: Qualified) -> str:
        qualifier, value = qualified.qualifier, qualified.value
        if value is None:
            return self.pick(("现在", "目前", "当前", "如今"))
        if qualifier.target in ("period", "date"):
            return self.pick(("$年", "在$年", "$年时", "$年的时候")).replace("$", str(value))
        wording = qualifier.wordings["zh", False]
        if isinstance(value, Entity):
            verb = self.pick(wording.verbs or [f"{wording.nouns[0]}为_"])
            return verb.replace("_", self.speller.name(value))
        amount = self._amount(qualified.operator, self.speller.number(value, qualifier))
        return self.pick(wording.nouns) + amount

    def _extreme(self, qualifier: Relation, *, highest: bool) -> str:
        if qualifier.target != "number":
            return self.pick(("最后", "最近") if highest else ("最早", "最先", "最初"))
        noun = self.pick(qualifier.wordings["zh", False].nouns)
        return noun + ("最高" if highest else "最低")

    def _is_amount(self, level: Level) -> bool:
        """An amount on a CVT node reads as a modifier of the noun, not of the verb."""
        part = level.qualified or level.ranking
        return bool(part and part.qualifier and part.qualifier.target == "number")

    def _joined(self, predicates: list[str]) -> str:
        if len(predicates) == 2 and self.chance(0.15):
            return f"既{predicates[0]}又{predicates[1]}"
        return self.pick(("且", "并且", "、", "，而且", "同时")).join(predicates)
