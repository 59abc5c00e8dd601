"""Writes a skewed N-Triples graph of any size, with hubs and CVT nodes, and questions about it.

    python -m bench.synthetic_graph 10_000_000 > graph.nt

Every entity has a class, a label of invented words (a fifth are Chinese), a number, a date, and
four links whose targets follow Zipf's law. Half have a job, which is a CVT node.
"""

import argparse
import sys
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Numbers = NDArray[np.int64]

TRIPLES_PER_ENTITY = 10

_BATCH = 50_000
_WORDS = 200_000
_ENTITY = "<http://example.org/resource/E"
_SCHEMA = "<http://example.org/ontology/"
NEW_TRIPLE = "<http://example.org/New_{}> " + _SCHEMA + "owner> " + _ENTITY + "{}> .\n"
_XSD = "^^<http://www.w3.org/2001/XMLSchema#"
_CLASSES = ("Person", "Company", "City", "Film", "Book", "Product", "School", "Team", "River")
_LINKS = ("founder", "owner", "partner", "supplier", "author", "sponsor", "rival", "successor")
_NUMBERS = ("revenue", "height", "price", "population")


class SyntheticGraph:
    def __init__(self, triples: int, seed: int = 0) -> None:
        self.entities = max(triples // TRIPLES_PER_ENTITY, 100)
        self._seed = seed
        random = np.random.default_rng(seed)
        syllables = [c + v for c in "bcdfghjklmnprstvwz" for v in ("a", "e", "i", "o", "u", "an")]
        picks = random.integers(len(syllables), size=(_WORDS, 3)).tolist()
        self._words = pa.array(["".join(syllables[i] for i in row).title() for row in picks])
        self._characters = pa.array([chr(0x4E00 + 5 * i) for i in range(3500)])

    def pieces(self) -> Iterator[memoryview]:
        for start in range(0, self.entities, _BATCH):
            lines = self._lines(start)
            end = np.frombuffer(lines.buffers()[1], np.int32)[len(lines)]
            yield memoryview(lines.buffers()[2])[:end]

    def questions(self, count: int) -> list[str]:
        """About entities from all over the graph: one step, two steps, and through a CVT node."""
        random = np.random.default_rng(self._seed)
        forms = (
            "What is the country of {}?",
            "What is the country of the {link} of {}?",
            "Who is the employer of {}?",
        )
        questions: list[str] = []
        while len(questions) < count:
            entity = int(random.integers(self.entities))
            form = forms[len(questions) % len(forms)]
            if entity % 5 and (entity % 2 == 0 or "employer" not in form):
                name = self._labels(np.array([entity]))[0].as_py()
                questions.append(form.format(name, link=_LINKS[entity % len(_LINKS)]))
        return questions

    def _labels(self, entities: Numbers) -> pa.Array:
        """A function of the entity's number, so that a question needs no look at the graph."""

        def pick(salt: int, size: int, skewed: bool) -> Numbers:
            mixed = (entities.astype(np.uint64) + np.uint64(salt << 40)) * np.uint64(
                0x9E3779B97F4A7C15
            )
            mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
            uniform = (mixed >> np.uint64(11)) / 2.0**53
            return _zipf(uniform, size) if skewed else (uniform * size).astype(np.int64)

        given, family = (self._words.take(pick(i, _WORDS, skewed=i == 1)) for i in (1, 2))
        han = [self._characters.take(pick(i, 3500, skewed=i == 3)) for i in (3, 4, 5)]
        return pc.if_else(entities % 5 == 0, _join(*han), _join(given, " ", family))

    def _lines(self, start: int) -> pa.Array:
        """Each entity's lines, together as in a dump."""
        random = np.random.default_rng([self._seed, start])
        entities = np.arange(start, min(start + _BATCH, self.entities))
        size = len(entities)
        subject = _join(_ENTITY, entities, "> ")

        def target(among: int) -> pa.Array:
            # Scatters the hubs over the file.
            rank = _zipf(random.random(size), among)
            return _join(_ENTITY, (rank + 1) * 2_654_435_761 % self.entities, ">")

        def term(names: tuple[str, ...], choice: Numbers) -> pa.Array:
            return _join(_SCHEMA, pa.array(names).take(choice % len(names)), "> ")

        def day() -> pa.Array:
            days = pa.array(random.integers(-40_000, 20_000, size, np.int32)).cast(pa.date32())
            return _join('"', days.cast(pa.string()), f'"{_XSD}date>')

        def line(*parts: pa.Array | str | Numbers) -> pa.Array:
            return _join(*parts, " .\n")

        job = _join("_:job", entities, " ")
        jobs = _join(
            line(subject, f"{_SCHEMA}job> ", job),
            line(job, f"{_SCHEMA}employer> ", target(self.entities)),
            line(job, f"{_SCHEMA}position> ", target(min(self.entities, 1000))),
            line(job, f"{_SCHEMA}startDate> ", day()),
        )
        return _join(
            line(
                subject,
                "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type> ",
                term(_CLASSES, _zipf(random.random(size), len(_CLASSES))),
            ),
            line(
                subject,
                '<http://www.w3.org/2000/01/rdf-schema#label> "',
                self._labels(entities),
                pc.if_else(entities % 5 == 0, '"@zh', '"@en'),
            ),
            line(subject, f"{_SCHEMA}country> ", target(min(self.entities, 200))),
            *(line(subject, term(_LINKS, entities + i), target(self.entities)) for i in range(3)),
            line(
                subject,
                term(_NUMBERS, entities),
                _join('"', random.lognormal(8, 3, size).astype(np.int64), f'"{_XSD}integer>'),
            ),
            line(subject, f"{_SCHEMA}foundingDate> ", day()),
            pc.if_else(entities % 2 == 0, jobs, ""),
        )


def _zipf(uniform: NDArray[np.float64], size: int) -> Numbers:
    return ((size + 1.0) ** uniform).astype(np.int64) - 1


def _join(*parts: pa.Array | str | Numbers) -> pa.Array:
    texts = [pa.array(it).cast(pa.string()) if isinstance(it, np.ndarray) else it for it in parts]
    return pc.binary_join_element_wise(*texts, "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("triples", type=int)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for piece in SyntheticGraph(arguments.triples, arguments.seed).pieces():
        sys.stdout.buffer.write(piece)
