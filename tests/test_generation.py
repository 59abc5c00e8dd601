import gzip
import json
from collections import Counter, defaultdict
from statistics import fmean

import pyoxigraph
import pytest

from kbqa_server.errors import KbqaError
from kbqa_server.generation import convert, generate
from kbqa_server.generation.morphology import Predicate, graded, plural
from kbqa_server.generation.ontology import load_ontology
from kbqa_server.generation.spelling import chinese_numeral
from kbqa_server.generation.suite_files import LABEL

TAGS = {
    *("step1", "step2", "step3", "class_start", "edge_start", "has", "either", "lacks", "compare"),
    *("during", "rank", "rank_count", "top", "count", "sum", "average", "ask", "between"),
}


class WrittenSuite:
    """Reads a suite back from its files, with none of the generator's code."""

    def __init__(self, folder):
        self.rows = [
            json.loads(line) for line in (folder / "train.jsonl").read_bytes().splitlines()
        ]
        (graph,) = folder.glob("graph.*")
        data = gzip.decompress(graph.read_bytes())
        if graph.name == "graph.tsv.gz":
            triples = [line.split("\t") for line in data.decode().splitlines()]
        else:
            quads = pyoxigraph.parse(data, pyoxigraph.RdfFormat.N_TRIPLES)
            triples = [(q.subject.value, q.predicate.value, q.object.value) for q in quads]
        self.relations = {relation for _, relation, _ in triples}
        self.neighbours = defaultdict(set)
        self.named = defaultdict(set)
        for subject, relation, target in triples:
            self.neighbours[subject, relation, False].add(target)
            self.neighbours[target, relation, True].add(subject)
            self.named[subject].add(subject)
            self.named[target].add(subject if relation == LABEL else target)

    def reached(self, name, relations):
        """The node set at the end of each way to orient the relations."""
        ends = [{node} for node in self.named.get(name, ())]
        for relation in relations:
            ends = [
                {far for near in nodes for far in self.neighbours[near, relation, back]}
                for nodes in ends
                for back in (False, True)
            ]
        return ends

    def has_answers(self, nodes, answers):
        return all(self.named[answer] & nodes for answer in answers)


@pytest.fixture(scope="module")
def suites(tmp_path_factory):
    folders = generate(tmp_path_factory.mktemp("generated"), questions=5000, graphs_per_domain=1)
    return [WrittenSuite(folder) for folder in folders]


def test_every_domain_and_form_is_asked_in_both_languages(suites):
    assert len(suites) == len(load_ontology().domains)
    rows = [row for suite in suites for row in suite.rows]
    for english in (True, False):
        some = [
            row
            for row in rows
            if (row["question"][-2:-1] + row["question"][0]).isascii() == english
        ]
        assert 0.35 < len(some) / len(rows) < 0.65
        assert {tag for row in some if row["answers"] for tag in row["shape"]} == TAGS
    assert 0.05 < fmean(not row["answers"] for row in rows) < 0.15
    verdicts = Counter(
        row["answers"][0] for row in rows if "ask" in row["shape"] and row["answers"]
    )
    assert min(verdicts["true"], verdicts["false"]) > verdicts.total() / 4


def test_rows_name_only_what_the_graph_has(suites):
    for suite in suites:
        for row in suite.rows:
            assert set(row["relations"]) <= suite.relations, row
            assert not set("{}*\x02\x03") & set(row["question"]), row
            if not {"count", "sum", "average", "ask", "between"} & set(row["shape"]):
                assert all(suite.named.get(answer) for answer in row["answers"]), row


def test_one_step_answers_and_counts_are_those_in_the_file(suites):
    checked = 0
    for suite in suites:
        for row in suite.rows:
            if row["shape"] not in (["step1"], ["step1", "count"]) or len(row["relations"]) != 1:
                continue
            ((start, end),) = row["mentions"]
            ends = [
                nodes
                for nodes in suite.reached(row["question"][start:end], row["relations"])
                if nodes
            ]
            if not ends:  # Typed with a typo, or by an alias.
                continue
            checked += 1
            # The answer's class may narrow what the relation reaches.
            if "count" in row["shape"]:
                assert any(0 < int(row["answers"][0]) <= len(nodes) for nodes in ends), row
            else:
                assert any(suite.has_answers(nodes, row["answers"]) for nodes in ends), row
    assert checked > 500


def test_the_seed_decides_the_output(tmp_path):
    def written(name, seed):
        folders = generate(tmp_path / name, seed, questions=100, domains=["film"])
        return [file.read_bytes() for folder in folders for file in sorted(folder.iterdir())]

    assert written("a", 1) == written("b", 1) != written("c", 2)


def test_inflection():
    assert [plural(n) for n in ("city", "place of birth", "sales", "first child")] == [
        *("cities", "places of birth", "sales", "first children")
    ]
    assert [graded(a, superlative=True) for a in ("big", "heavy", "expensive", "well paid")] == [
        *("biggest", "heaviest", "most expensive", "best paid")
    ]
    verb = Predicate.parse("~write _").fill("Emma")
    assert (verb.finite(False), verb.inverted("Ann", False)) == ("wrote Emma", "did Ann write Emma")


def test_chinese_numerals():
    assert [chinese_numeral(n) for n in (2, 15, 20, 105, 2000, 1_500_000, 120_000_000)] == [
        *("两", "十五", "二十", "一百零五", "两千", "一百五十万", "一亿二千万")
    ]


def converted(folder, name, records):
    corpus = folder / f"{name}.jsonl"
    corpus.write_text("".join(json.dumps(record) + "\n" for record in records))
    return WrittenSuite(convert(corpus, folder / name))


def test_kgclue_subjects_get_rival_relations(tmp_path):
    facts = [
        (f"山{n}", relation, f"{n}号") for n, relation in enumerate(["高度", "宽度", "位置"] * 5)
    ]
    records = [{"question": f"{s}的{r}是什么？", "triple": [s, r, o]} for s, r, o in facts]
    suite = converted(tmp_path, "kgclue", records)
    for (subject, relation, _), row in zip(facts, suite.rows[: len(facts)], strict=True):
        assert suite.neighbours[subject, relation, False] == set(row["answers"])
        assert sum(bool(suite.neighbours[subject, r, False]) for r in suite.relations) > 1
    assert all(row["answers"] for row in suite.rows[len(facts) :])


def test_webqsp_paths_pass_through_a_cvt(tmp_path):
    record = {"question": "who did <e> wed", "right": ["a.wed..a.to_whom"], "wrong": ["a.home"]}
    suite = converted(tmp_path, "webqsp", [record])
    (row,) = suite.rows
    (name,) = [n for n in suite.named if n.lower() == row["question"][slice(*row["mentions"][0])]]
    assert len(row["relations"]) == 2
    assert suite.has_answers(suite.reached(name, row["relations"])[0], row["answers"])


def test_lcquad_answers_are_those_of_its_sparql(tmp_path):
    query = "SELECT DISTINCT ?uri WHERE {{ ?x <urn:p{0}> {1} . ?x <urn:q{0}> ?uri . }}"
    entity = "<http://dbpedia.org/resource/Big_Thing>"
    records = [{"question": "what?", "sparql": query.format(n, entity)} for n in range(5)]
    suite = converted(tmp_path, "lcquad", records)
    for row in suite.rows:
        nodes = suite.reached("Big Thing", row["relations"])[2]
        assert len(nodes) == len(row["answers"]) > 0
        assert suite.has_answers(nodes, row["answers"])


def test_an_unknown_corpus_is_refused(tmp_path):
    with pytest.raises(KbqaError, match="not a known corpus"):
        convert(tmp_path / "other.jsonl", tmp_path)
