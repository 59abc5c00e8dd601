"""How often the linker offers a question's gold entities, and among how many mentions."""

import re

from bench.report import Row
from bench.workload import Workload
from kbqa_server._core.link import Names


def gold_entities(gold: str) -> list[str]:
    """Each suite writes its gold query in its own way."""
    if freebase := re.search(r"\((m\.\w+)\) >", gold):
        return [f"http://rdf.freebase.com/ns/{freebase[1]}"]
    if gold.lower().startswith("select") and "{" in gold:
        terms = re.findall(r'<[^>]*>|"[^"]*"|\?\w+', gold[gold.index("{") :])
        return [term[1:-1] for i, term in enumerate(terms) if i % 3 != 1 and term[0] != "?"]
    return re.split(r" \|\|\| | > ", gold)[:1]


def measure(workload: Workload, count: int) -> Row | None:
    """None for a suite whose gold queries name no entities."""
    graph, rows = workload.graph, workload.rows[:count]
    wanted = {
        (number, node)
        for number, row in enumerate(rows)
        for entity in gold_entities(row.get("gold", ""))
        if (node := graph.find(entity)) is not None
    }
    if not wanted:
        return None
    names, questions = Names(graph.folder), [row["question"] for row in rows]
    result: Row = {"suite": workload.name}
    for column, fuzzy in (("whole names only", False), ("with partial names and typos", True)):
        mentions = names.link(questions, fuzzy=fuzzy)
        result[column] = len(wanted & set(mentions[["question", "node"]].tolist())) / len(wanted)
    return result | {"mentions a question": len(mentions) / len(questions)}
