"""Writes the generated suites: for each domain, several graphs and the questions on them."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import fmean

from kbqa_server.generation.chinese.questions import Chinese
from kbqa_server.generation.english.questions import English
from kbqa_server.generation.ontology import load_ontology
from kbqa_server.generation.phrasing import Writer
from kbqa_server.generation.query import Query, measure
from kbqa_server.generation.sampling import DeadEndError, Sampler, recipes, require
from kbqa_server.generation.schema import STYLES, Schema, Style
from kbqa_server.generation.shorthand import Shorthand
from kbqa_server.generation.spelling import CLOSE, OPEN, Speller
from kbqa_server.generation.suite_files import Row, write_suite
from kbqa_server.generation.triples import TripleWriter, is_date_qualifier, value_text
from kbqa_server.generation.world import Entity, World

OTHER_LANGUAGE = 0.1  # The share of questions that aren't in the graph's language.
ATTEMPTS = 40


def generate(
    out_folder: str | Path,
    seed: int = 0,
    *,
    questions: int = 70_000,
    graphs_per_domain: int = 4,
    domains: Sequence[str] | None = None,
) -> list[Path]:
    """Writes about `questions` questions in all, and returns the suites' folders."""
    ontology = load_ontology()
    plan = [d for d in domains or ontology.domains for _ in range(graphs_per_domain)]
    folders = []
    for number, domain in enumerate(plan):
        style = STYLES[(number + seed) % len(STYLES)]
        random = Random(f"{seed} {number}")
        suite = Suite(domain, style, random)
        folders.append(Path(out_folder) / f"{domain}-{number % graphs_per_domain}-{style.name}")
        rows = suite.rows(questions // len(plan))
        triples = TripleWriter(suite.world, suite.schema, random)
        write_suite(folders[-1], triples, rows, rdf=style.rdf)
    return folders


class Suite:
    def __init__(self, domain: str, style: Style, random: Random) -> None:
        self.world = World(load_ontology(), domain, random)
        self.schema = Schema(self.world, style, random)
        self._random = random
        self._sampler = Sampler(self.world, self.schema, random)
        self._writers = {
            writer.language: writer(
                Speller(self.world, self.schema, writer.language, random), random
            )
            for writer in (English, Chinese)
        }

    def rows(self, count: int) -> list[Row]:
        random = self._random
        rows: dict[str, Row] = {}
        makers = (
            self._answerable,
            self._on_cvt,
            self._stranger,
            self._missing,
            self._unstored,
            self._beyond_grammar,
            self._junk,
        )
        for _ in range(count * 3):
            language = random.choice(self.schema.style.languages)
            if random.random() < OTHER_LANGUAGE:
                language = "zh" if language == "en" else "en"
            make = random.choices(makers, (88, 3, 2.5, 2.5, 4, 0.7, 1))[0]
            moves = random.choices(recipes()[0], cum_weights=recipes()[1])[0]
            for _ in range(ATTEMPTS):
                try:
                    row = make(self._writers[language], moves)
                except DeadEndError:
                    continue
                rows.setdefault(row.question, row)
                break
            if len(rows) == count:
                break
        return list(rows.values())

    def _row(self, writer: Writer, query: Query, *, answerable: bool) -> Row:
        named = len(query.topics) == 1 and not query.topics[0].kind.flags & {"value", "text"}
        write = writer.about_topic if named and writer.chance(0.025) else writer.question
        write = Shorthand(writer, self.world).question if query.style else write
        row = _finished(writer, write(query))
        row.shape = query.shape(typed=self.schema.typed)
        if answerable:
            row.answers, row.relations = self._answers(query, writer.language), query.relations()
        return row

    def _answers(self, query: Query, language: str) -> list[str]:
        level = query.levels[-1]
        if query.output == "between":
            return [self.schema.relation_name(query.relations()[0], language)]
        if query.output == "ask":
            true = query.candidate in level.nodes if query.candidate else level.nodes
            return ["true" if true else "false"]
        if query.output == "count":
            return [str(len(level.nodes))]
        if query.measured:
            values = [v for node in level.nodes if (v := measure(query.measured, node)) is not None]
            return [f"{sum(values) if query.output == 'sum' else fmean(values):.12g}"]
        is_date = bool(level.edge and level.edge.is_date)
        texts = (value_text(node, self.schema, language, is_date=is_date) for node in level.nodes)
        return list(dict.fromkeys(texts))

    def _answerable(self, writer: Writer, moves: list[str]) -> Row:
        return self._row(writer, self._sampler.draw(moves), answerable=True)

    def _on_cvt(self, writer: Writer, _: list[str]) -> Row:
        """Asks for a role, a date or a share: the step ends on one of a CVT node's other values."""
        edge = writer.pick(
            [
                edge
                for edges in self.world.edges.values()
                for edge in edges
                if edge.link.qualifier_ids and edge.link.facts and not edge.link.hidden
            ]
        )
        link = edge.link
        fact = writer.pick(link.facts)
        key = writer.pick(list(fact.qualifiers))
        assert isinstance(fact.object, Entity)
        names = {"$s": writer.speller.name(fact.subject), "$o": writer.speller.name(fact.object)}
        qualifiers = [q for q in link.relation.qualifiers if q.key == key]
        idioms = [i for q in qualifiers for i in writer.idioms(q) if "$q" not in i]
        if idioms and writer.chance(0.85):
            text = writer.pick(idioms)
        else:
            ends = ("$o", "$s") if edge.back else ("$s", "$o")
            text = writer.qualifier_question(edge, key, *ends)
        require(not link.symmetric or ("$s" in text and "$o" in text))
        values = [
            value_text(
                f.qualifiers[key],
                self.schema,
                writer.language,
                is_date=is_date_qualifier(link, key),
            )
            for f in link.facts
            if ("$s" not in text or f.subject is fact.subject)
            and ("$o" not in text or f.object is fact.object)
        ]
        halves = [half for slot, half in zip(names, link.ids, strict=True) if slot in text]
        row = _finished(writer, text.replace("$s", names["$s"]).replace("$o", names["$o"]))
        row.answers = list(dict.fromkeys(values))
        row.relations = [*halves, link.qualifier_ids[key]]
        row.shape = ["step1", "has"][: len(halves)]
        return row

    def _stranger(self, writer: Writer, moves: list[str]) -> Row:
        """About an entity that the graph lacks."""
        query = self._sampler.draw(moves)
        require(len(query.topics) == 1 and not query.topics[0].kind.flags & {"value", "text"})
        writer.speller.stranger = query.topics[0]
        try:
            return self._row(writer, query, answerable=False)
        finally:
            writer.speller.stranger = None

    def _missing(self, writer: Writer, _: list[str]) -> Row:
        """About a fact that this entity lacks."""
        moves = ["entity", "missing"] if writer.chance(0.6) else ["entity", "hop", "missing"]
        return self._row(writer, self._sampler.draw(moves), answerable=False)

    def _unstored(self, writer: Writer, moves: list[str]) -> Row:
        """With a step or a condition that the graph has no relation for."""
        return self._row(writer, self._sampler.draw(moves, with_hidden=True), answerable=False)

    def _beyond_grammar(self, writer: Writer, _: list[str]) -> Row:
        """A median or a runner-up, which must not get the average or the winner."""
        start = writer.pick((["kind"], ["entity", "many"]))
        if writer.chance(0.3):
            query = self._sampler.draw([*start, "total"])
            query.output = "median"
            return _finished(writer, writer.question(query))
        writer.ordinal = ordinal = writer.frame("ordinal")
        try:
            row = self._row(writer, self._sampler.draw([*start, "rank"]), answerable=False)
        finally:
            writer.ordinal = ""
        require(ordinal in row.question)
        return row

    def _junk(self, writer: Writer, _: list[str]) -> Row:
        names = [writer.speller.name(self._sampler.draw(["entity"]).topics[0]) for _ in range(2)]
        noun = writer.class_noun(writer.pick(list(self.world.members)))
        return _finished(writer, writer.frame("junk", *names, noun))


def _finished(writer: Writer, text: str) -> Row:
    """A row with no answer yet, whose marked names have become its mentions."""
    first, *pieces = writer.finish(text).split(OPEN)
    row = Row(first, [])
    for piece in pieces:
        name, rest = piece.split(CLOSE)
        row.mentions.append((len(row.question), len(row.question) + len(name)))
        row.question += name + rest
    return row
