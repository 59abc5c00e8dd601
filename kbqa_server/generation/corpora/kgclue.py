"""KgCLUE: Chinese one-step questions, each with its triple."""

import re
from collections import defaultdict
from random import Random
from typing import Any

from kbqa_server.generation.names import word_pools
from kbqa_server.generation.suite_files import Row, Triple

SIMILAR, UNRELATED = 3, 7
LINKED = 0.3  # The share of name-like values that are replaced by another subject.
CHAINS = 0.3  # Questions of several steps, for each question of one.
BACKWARDS = 0.12  # Likewise, questions that give values and ask whose they are.


def build(records: list[dict[str, Any]], random: Random) -> tuple[list[Triple], list[Row]]:
    facts = [[" ".join(part.split()) for part in record["triple"]] for record in records]
    # Drawing whole facts makes a relation as common among the wrong edges as among the right.
    by_character = defaultdict(list)
    by_relation = defaultdict(list)
    for fact in filter(all, facts):
        by_relation[fact[1]].append(fact)
        for character in fact[1]:
            by_character[character].append(fact)
    subjects = [fact[0] for fact in facts if all(fact)]

    def value_like(fact: list[str]) -> str:
        name_like = re.fullmatch(r"[一-鿿·]{2,8}", fact[2])
        return random.choice(subjects) if name_like and random.random() < LINKED else fact[2]

    triples: list[Triple] = []
    rows = {}
    for record, (subject, relation, value) in zip(records, facts, strict=True):
        if not (subject and relation and value):
            continue
        right = value_like(random.choice(by_relation[relation]))
        similar = [random.choice(by_character[random.choice(relation)]) for _ in range(SIMILAR * 2)]
        similar = [fact for fact in similar if fact[1] != relation][:SIMILAR]
        edges = {relation: right}
        for fact in similar + random.choices(facts, k=UNRELATED):
            if all(fact) and (wrong := value_like(fact)) != right:
                edges.setdefault(fact[1], wrong)
        triples += [(subject, *edge) for edge in sorted(edges.items())]
        rows[subject] = Row(record["question"], [right], [relation], ["step1"])
    return triples, [
        *rows.values(),
        *_chains(triples, rows, random),
        *_backwards(triples, rows, random),
    ]


def _bare(subject: str) -> str:
    return subject.split("（")[0]


def _chains(triples: list[Triple], rows: dict[str, Row], random: Random) -> list[Row]:
    """Asks a question again, with its subject described as the end of one or two other steps."""
    arrivals = defaultdict(list)
    for subject, relation, value in triples:
        arrivals[value].append((subject, relation))
    chains = []
    for subject in random.sample(list(rows), int(len(rows) * CHAINS)):
        row, name = rows[subject], _bare(subject)
        path: list[str] = []
        for _ in range(random.choice((1, 1, 2))):
            if arrivals[subject]:
                subject, relation = random.choice(arrivals[subject])
                path.insert(0, relation)
        if path and name and row.question.count(name) == 1:
            question = re.sub(f"《{re.escape(name)}》", lambda match: match[0][1:-1], row.question)
            question = question.replace(name, "的".join([_bare(subject), *path]))
            shape = [f"step{step + 1}" for step in range(len(path) + 1)]
            chains.append(Row(question, row.answers, path + row.relations, shape))
    return chains


def _backwards(triples: list[Triple], rows: dict[str, Row], random: Random) -> list[Row]:
    """Describes a subject by one to three of its short values, with or without their relations."""
    facts, holders = defaultdict(list), defaultdict(set)
    for subject, relation, value in triples:
        if 1 < len(value) < 14:
            facts[subject].append((relation, value))
            holders[relation, value].add(subject)
    questions = []
    for subject in random.sample(list(facts), min(len(facts), int(len(rows) * BACKWARDS))):
        count = random.choice((1, 1, 2, 2, 2, 3))
        # One value that picks the subject out alone would make the others idle.
        shared = [fact for fact in facts[subject] if count == 1 or len(holders[fact]) > 1]
        if len(shared) < count:
            continue
        chosen = random.sample(shared, count)
        answers = set.intersection(*(holders[fact] for fact in chosen))
        forms = ("{1}", "{1}", "{0}是{1}", "{0}为{1}", "{1}{0}", "{0}{1}")
        text = random.choice("，，、且").join(random.choice(forms).format(*it) for it in chosen)
        frame = random.choice(word_pools()[random.choice(("zh_list", "zh_thing", "zh_person"))])
        if len(answers) <= 30 and frame != "$1":
            question = frame.replace("$1", text + "的") + random.choice(("？", ""))
            relations = [relation for relation, _ in chosen]
            questions.append(Row(question, sorted(answers), relations, ["step1", "has"][:count]))
    return questions
