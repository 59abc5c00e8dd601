"""Where every reader puts its triples, its bad lines and its remarks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

from kbqa_server._core.store import LineReader, Term, TripleSet
from kbqa_server.errors import KbqaError
from kbqa_server.ingest.progress import progress_bar
from kbqa_server.ingest.source import Source

__all__ = ["RDFS_LABEL", "RDF_TYPE", "Sink", "Term"]

RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
RDFS_LABEL = "http://www.w3.org/2000/01/rdf-schema#label"

MOST_LISTED_LINES = 100

Column = list[str] | str


class Sink:
    """`scope_of` gives the text that keeps a file's blank nodes apart from other files'."""

    def __init__(self, scope_of: Callable[[Source], str], skip_bad_lines: bool = False) -> None:
        self.triples = TripleSet()
        self.notes: list[str] = []
        self.skipped = 0
        self.skipped_lines: list[str] = []
        self.skip_bad_lines = skip_bad_lines
        self._scope_of = scope_of
        self._name = self._scope = ""

    @contextmanager
    def reading(self, source: Source) -> Iterator[IO[bytes]]:
        """Opens the source. Bad lines and blank nodes belong to it until the next is opened."""
        self._name, self._scope = source.name, self._scope_of(source)
        with progress_bar("Reading", source.size, "B") as bar, source.open(bar.update) as stream:
            yield stream

    def add(
        self,
        subjects: Column,
        relations: Column,
        objects: Column,
        kinds: tuple[Term, Term, Term] = (Term.NAME, Term.NAME, Term.NAME),
    ) -> None:
        """Adds a triple for each row. A column that is one string is the same in every row."""
        self.triples.add_columns(subjects, relations, objects, kinds, self._scope)

    def line_reader(self, bad_line: Callable[[int, str], object]) -> LineReader:
        return LineReader(self.triples, self._scope, bad_line)

    def bad_line(self, number: int | None, cause: str) -> None:
        place = self._name if number is None else f"{self._name}, line {number}"
        message = f"{place}: {cause.rstrip('.')}"
        if not self.skip_bad_lines:
            raise KbqaError(f"{message} (--skip-bad-lines leaves such lines out).")
        self.skipped += 1
        if len(self.skipped_lines) < MOST_LISTED_LINES:
            self.skipped_lines.append(f"{message}.")

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)
