"""Whatever query the search chooses, its answers are its SPARQL's in pyoxigraph.

Random heads make the search wander over the whole grammar, on graphs with CVT nodes, hubs, cycles,
namesakes, ties and values of mixed kinds.
"""

import random
from collections import Counter

import numpy as np
import pyoxigraph
import pytest

from kbqa_server import Result, build_index
from kbqa_server._core import search, train
from kbqa_server._core.store import Store, id_of_iri
from kbqa_server.evaluation import comparable
from kbqa_server.lexicon import open_lexicon
from kbqa_server.model import UNCALIBRATED, Model

MODEL = Model.open()
EX = "http://example.org/"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
XSD = "http://www.w3.org/2001/XMLSchema#"
NAMES = [a + b for a in ("Kor", "Vel", "Tam", "Zun", "Pri") for b in ("ath", "ibo", "ux", "emy")]


def random_rdf(chance, size=26):
    nodes = [f"<{EX}e{i}>" for i in range(size)]
    lines = []

    def add(subject, relation, value):
        lines.append(f"{subject} <{EX}{relation}> {value} .")

    def pick():
        return nodes[0] if chance.random() < 0.25 else chance.choice(nodes)

    def day():
        year = chance.randint(1988, 1994)
        return chance.choice(
            [f'"{year}-0{chance.randint(1, 9)}-15"^^<{XSD}date>'] * 4 + [f'"{year}"']
        )

    for i, node in enumerate(nodes):
        lines.append(f'{node} {LABEL} "{NAMES[i % len(NAMES)]}" .')
        lines += [f"{node} {TYPE} <{EX}C{c}> ." for c in range(3) if chance.random() < 0.45]
        for relation in ("knows", "likes"):
            for _ in range(chance.randint(0, 3)):
                add(node, relation, pick())
        for _ in range(chance.choice([0, 1, 1, 1, 2])):
            n = chance.randint(1, 9)
            add(node, "size", chance.choice([f'"{n}"^^<{XSD}integer>'] * 6 + [f'"{n}.5"', '"n/a"']))
        if chance.random() < 0.8:
            add(node, "born", day())
    for i in range(size * 2):
        add(pick(), "job", f"_:j{i}")
        add(f"_:j{i}", "employer", pick())
        add(f"_:j{i}", "role", pick())
        add(f"_:j{i}", "start", day())
        add(f"_:j{i}", "pay", f'"{chance.randint(1, 9)}"^^<{XSD}integer>')
        if chance.random() < 0.6:
            add(f"_:j{i}", "end", day())
    for i in range(size // 2):
        for partner in chance.sample(nodes, 2):
            add(f"_:m{i}", "spouse", partner)
        add(f"_:m{i}", "place", pick())
    return "graph.nt", "\n".join(lines)


def random_table(chance):
    """Its years are values and subjects too."""
    names = [*NAMES, "1990", "1991", 'O"Neil \\ <b>']
    rows = [(a, r, chance.choice(names)) for a in names for r in ("knows", "likes", "knows")]
    rows += [(name, "year of birth", str(chance.randint(1988, 1994))) for name in names]
    return "graph.tsv", "\n".join("\t".join(row) for row in rows)


def open_both(folder, name, text):
    (folder / name).write_text(text + "\n")
    build_index([folder / name], folder / "index", embed=False)
    graph, pieces = Store(folder / "index").snapshot(), []
    graph.export(pieces.append)
    reference = pyoxigraph.Store()
    source = text if name.endswith(".nt") else b"".join(pieces)
    reference.load(source, pyoxigraph.RdfFormat.N_TRIPLES)
    return graph, reference


def wander(graph, chance, count, banned=()):
    """A searched batch, in which each question favours a few forms at random."""
    noise = np.random.default_rng(chance.randrange(2**32))
    vectors = noise.normal(size=(len(graph.items), search.VECTOR_WIDTH)) / 11
    domain = search.Domain(graph, open_lexicon(MODEL.encoder, MODEL.word_vectors), vectors)
    numbers = ["2", "3", "5", "7.5", "1990", "1992", "March 1991"]
    questions = [
        " and ".join([*chance.sample(NAMES, 3), *chance.sample(numbers, 3)]) for _ in range(count)
    ]
    batch = search.Batch(domain, questions)
    length = batch.token_inputs()["ids"].shape[1]
    weights = noise.normal(size=(count, search.SLOTS, search.FEATURES)) / 2
    weights[:, search.SHAPE_SLOT] = np.where(noise.random((count, search.FEATURES)) < 0.3, 9, -9)
    weights[:, search.SHAPE_SLOT, [search.SHAPES.index(name) for name in banned]] = -9
    heads = [
        noise.normal(size=(count, search.ITEM_SLOTS, search.VARIANTS, search.VECTOR_WIDTH)),
        weights,
        noise.normal(size=(count, length, search.SLOTS, search.CHANNELS)) / 3,
    ]
    batch.set_heads(*heads)
    batch.search()
    return batch, heads


def answers_of(reference, sparql):
    terms = [row[0] for row in reference.query(sparql)]
    iri = pyoxigraph.NamedNode
    return {comparable(id_of_iri(it.value) if isinstance(it, iri) else it.value) for it in terms}


def check_answers(graph, reference, chance, count, banned=()):
    batch, _ = wander(graph, chance, count, banned)
    for result in map(Result.from_bytes, batch.results(UNCALIBRATED, 0, 10**6, 0, {})):
        assert result.status in ("answered", "no_match")
        if result.status == "no_match":
            continue
        ours = {comparable(answer.id) for answer in result.answers}
        assert ours == answers_of(reference, result.sparql), result.query_graph.text
        assert result.total == len(result.answers)
        for other in result.alternatives:
            firsts = {comparable(answer.id) for answer in other.answers}
            assert firsts <= answers_of(reference, other.sparql), other.path
        yield result, train.columns(batch.rows())["shapes"]


def test_answers_equal_sparql_over_the_whole_grammar(tmp_path_factory):
    forms = 0
    for seed in range(3):
        chance = random.Random(seed)
        graph, reference = open_both(tmp_path_factory.mktemp("rdf"), *random_rdf(chance))
        for _, shapes in check_answers(graph, reference, chance, 300):
            forms |= int(np.bitwise_or.reduce(shapes))
    assert [name for bit, name in enumerate(search.SHAPES) if not forms >> bit & 1] == []


def test_answers_on_a_table_equal_sparql_over_its_export(tmp_path):
    chance = random.Random(7)
    graph, reference = open_both(tmp_path, *random_table(chance))
    assert len(list(check_answers(graph, reference, chance, 200))) > 100


def test_evidence_is_in_the_graph_and_reaches_the_answers(tmp_path):
    chance = random.Random(3)
    graph, reference = open_both(tmp_path, *random_rdf(chance))
    items = {item.id: position for position, item in enumerate(graph.items)}
    triples = {
        (graph.id(node), edge // 2, graph.id(end))
        for node in range(graph.node_count)
        for edge in graph.edges(node)
        for end in graph.neighbours(node, edge)
        if edge % 2 == 0
    }
    for result, _ in check_answers(graph, reference, chance, 200):
        shown = {(it.subject.id, items[it.relation.id], it.object.id) for it in result.evidence}
        assert shown <= triples
        if "[" in result.query_graph.text and "=>" not in result.query_graph.text:
            assert {it.id for it in result.answers[:20]} <= {end for it in shown for end in it[::2]}


def test_sets_larger_than_the_search_samples_are_answered_whole(tmp_path):
    chance = random.Random(5)
    lines = [f'<{EX}hub{i}> {LABEL} "{name}" .' for i, name in enumerate(NAMES)]
    for i in range(1100):
        lines.append(f'<{EX}n{i}> {LABEL} "n{i}" .')
        lines += [f"<{EX}hub{hub}> <{EX}holds> <{EX}n{i}> ." for hub in range(10)]
        lines.append(f'<{EX}n{i}> <{EX}size> "{i}"^^<{XSD}integer> .')
        lines.append(f"<{EX}n{i}> <{EX}near> <{EX}hub{chance.randrange(len(NAMES))}> .")
    graph, reference = open_both(tmp_path, "graph.nt", "\n".join(lines))
    # One form at a time, since the reference takes minutes to join hubs with hubs.
    for form in ("step1", "count", "sum", "rank"):
        banned = set(search.SHAPES) - {"step1", form}
        results = [it for it, _ in check_answers(graph, reference, chance, 30, banned)]
        assert max(it.total for it in results) > 1024


@pytest.mark.parametrize("seed", range(2))
def test_expansion_equals_sparql(tmp_path, seed):
    graph, reference = open_both(tmp_path, *random_rdf(random.Random(seed), size=14))

    def hop(a, p, b, name):
        both = f"{{ {a} {p} {b} BIND(0 AS {name}) }} UNION {{ {b} {p} {a} BIND(1 AS {name}) }}"
        return f"{{ {both} }} FILTER({p} != {LABEL})"

    def steps(term):
        direct = f"{hop(term, '?p', '?y', '?i')} FILTER(!isBlank(?y))"
        through = f"{hop(term, '?p', '?c', '?i')} {hop('?c', '?q', '?y', '?j')} FILTER(isBlank(?c))"
        rows = reference.query(
            f"SELECT ?p ?i ?q ?j ?y {{ {{ {direct} }} UNION "
            f"{{ {through} FILTER(!sameTerm(?y, {term})) }} }}"
        )
        items = {item.id: position for position, item in enumerate(graph.items)}
        for p, i, q, j, end in rows:
            edges = [2 * items[r.value] + int(d.value) for r, d in ((p, i), (q, j)) if r]
            # The way back through a CVT node is a step only where such nodes have several.
            if len(edges) == 1 or edges[1] in graph.items[edges[0] // 2].edges[edges[0] % 2].onward:
                yield tuple(edges), str(end)

    start = f"{EX}e1"
    first = set(steps(f"<{start}>"))
    known = {end: set(steps(end)) for end in {end for _, end in first}}
    second = {(a + b, end) for a, middle in first for b, end in known[middle]}
    ours = {tuple(edges): size for edges, size in search.expand_many(graph, [start])[0]}
    assert ours == Counter(edges for edges, _ in first | second)
    assert any(len(edges) == 4 for edges in ours)


def test_a_score_is_the_heads_times_its_gradient(tmp_path):
    chance = random.Random(11)
    graph, _ = open_both(tmp_path, *random_rdf(chance))
    batch, heads = wander(graph, chance, 60)
    rows = batch.rows()
    slopes = np.random.default_rng(0).normal(size=len(rows)).astype(np.float32)
    gradients = train.gradient(rows, slopes)
    by_question = sum((a * b).reshape(60, -1).sum(1) for a, b in zip(heads, gradients, strict=True))
    expected = np.bincount(rows.questions(), slopes * train.columns(rows)["score"], 60)
    assert by_question == pytest.approx(expected, abs=0.01)
