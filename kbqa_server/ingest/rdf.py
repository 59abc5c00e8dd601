"""Reads the RDF forms. Each ends up as N-Quads in the core's line reader."""

import codecs
import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any, Literal, cast
from xml.parsers import expat

import pyoxigraph

from kbqa_server.errors import KbqaError
from kbqa_server.ingest.sink import Sink
from kbqa_server.ingest.source import PIECE, Source

RdfForm = Literal["nt", "nq", "ttl", "trig", "rdf", "jsonld"]

_BY_SUFFIX: dict[str, RdfForm] = {
    ".nt": "nt",
    ".ntriples": "nt",
    ".nq": "nq",
    ".nquads": "nq",
    ".ttl": "ttl",
    ".turtle": "ttl",
    ".n3": "ttl",
    ".trig": "trig",
    ".jsonld": "jsonld",
}
_TABLE_SUFFIXES = (".csv", ".xlsx", ".parquet", ".jsonl", ".ndjson")
_BY_START: dict[RdfForm, str] = {
    "rdf": r"<\?xml|<!DOCTYPE|<!--|<\w+:RDF\b|<RDF\b",
    "trig": r"@prefix\s|@base\s|(?i:prefix\s+\S*:\s*<|base\s+<)",
    "nq": r"(<[^>\n]*>|_:\S+)[ \t]*<[^>\n]*>.*\.[ \t]*(#.*)?(\r|\n|$)",
    "ttl": r"(<[^>\n]*>|_:\S+)\s+(<[^>\n]*>|a)\s.*[;,]\s*\n",
    "jsonld": r'[\[{](?s:.*?)"@(context|graph|id)"\s*:',
}
_XML_ENCODING = re.compile(rb"""(<\?xml[^>]*?)\s+encoding\s*=\s*["']([\w.-]+)["']""")
_LIBRARY_FORMS = {
    "ttl": pyoxigraph.RdfFormat.TURTLE,
    "trig": pyoxigraph.RdfFormat.TRIG,
    "rdf": pyoxigraph.RdfFormat.RDF_XML,
    "jsonld": pyoxigraph.RdfFormat.JSON_LD,
}


def rdf_form(source: Source) -> RdfForm | None:
    """By the file's suffix, else by how it starts. None for a table."""
    if source.suffix in _BY_SUFFIX or source.suffix in _TABLE_SUFFIXES:
        return _BY_SUFFIX.get(source.suffix)
    head = source.head().decode(source.text_encoding(), "replace")
    start = re.sub(r"\A\ufeff?(\s|#.*)*", "", head)
    return next((form for form, sign in _BY_START.items() if re.match(sign, start)), None)


def read_rdf(source: Source, form: RdfForm, sink: Sink) -> None:
    encoding = source.text_encoding()
    if form == "rdf" and not source.encoding and (declared := _XML_ENCODING.match(source.head())):
        encoding = declared[2].decode()
    # Unlike any label that the file has itself, even if it holds an earlier export.
    prefix = f"b{zlib.crc32(source.head()):08x}n"
    with sink.reading(source) as stream:
        try:
            is_utf8 = codecs.lookup(encoding).name == "utf-8"
            # The line reader checks UTF-8 itself, and names the line.
            if form in _LIBRARY_FORMS or not is_utf8:
                stream = cast(IO[bytes], _Utf8(stream, "utf-8-sig" if is_utf8 else encoding))
            if form in _LIBRARY_FORMS:
                _parse(stream, form, source, sink, prefix)
            else:
                _read_lines(stream, sink)
        except (UnicodeError, LookupError) as error:
            raise KbqaError(
                f"{source.name} is not {encoding} text: name its encoding with --encoding."
            ) from error


def _read_lines(stream: IO[bytes], sink: Sink) -> None:
    reader = sink.line_reader(sink.bad_line)
    # The next piece is read and decompressed while this one is parsed.
    with ThreadPoolExecutor(1) as pool:
        piece = stream.read(PIECE)
        while piece:
            coming = pool.submit(stream.read, PIECE)
            reader.feed(piece)
            piece = coming.result()
    reader.finish()


def _parse(stream: IO[bytes], form: RdfForm, source: Source, sink: Sink, prefix: str) -> None:
    if form == "jsonld":
        stream = io.BytesIO(_with_prefixes(stream.read()))
    if form == "rdf":
        stream = cast(IO[bytes], _WellFormed(stream, source.name))
    # Without a base IRI, relative IRIs stay as they are written, as in the line reader.
    quads = pyoxigraph.parse(stream, _LIBRARY_FORMS[form], lenient=True)
    reader = sink.line_reader(lambda _, cause: sink.bad_line(None, cause))
    reader.number_random_labels(prefix)
    writer = cast(IO[bytes], _Writer(reader.feed))
    pyoxigraph.serialize(_readable(quads, form, source, sink), writer, pyoxigraph.RdfFormat.N_QUADS)
    reader.finish()


def _with_prefixes(document: bytes) -> bytes:
    """JSON-LD 1.0, which Jena writes, takes any term as a prefix. The parser reads only 1.1."""
    try:
        root = json.loads(document)
        context = root["@context"]
        terms = {} if "@version" in context else dict(context.items())
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        return document  # The parser reports what is wrong, with its line.
    used = {name.decode() for name in re.findall(rb'"([^":/@\\]+):(?!//)', document)} & set(terms)
    for name in used:
        term = {"@id": terms[name]} if isinstance(terms[name], str) else terms[name]
        if isinstance(term, dict) and not str(term.get("@id", "@")).startswith("@"):
            context[name] = {"@prefix": True} | term
    return json.dumps(root).encode() if used else document


def _readable(
    quads: Iterator[pyoxigraph.Quad], form: RdfForm, source: Source, sink: Sink
) -> Iterator[pyoxigraph.Quad]:
    while True:
        try:
            yield from quads
            return
        except SyntaxError as error:
            cause = re.sub(r"\AParser error [^:]*: ", "", error.msg)
            if form in ("ttl", "trig"):
                sink.bad_line(error.lineno, cause)
                continue
            if "remote context" in cause.lower() or "LoadDocumentCallback" in cause:
                cause = "its context is remote, and is never fetched: put it in the file"
            place = f"{source.name}, line {error.lineno}" if error.lineno else source.name
            raise KbqaError(f"{place}: {cause.rstrip('.')}.") from error


class _Utf8(io.RawIOBase):
    """Another stream's text, as UTF-8."""

    def __init__(self, stream: IO[bytes], encoding: str) -> None:
        pieces = codecs.iterdecode(iter(lambda: stream.read(PIECE), b""), encoding)
        self._pieces = (io.BytesIO(piece.encode()) for piece in pieces)
        start = next(self._pieces, io.BytesIO()).getvalue()
        # An XML declaration would still name the encoding that the text had.
        declared = _XML_ENCODING.match(start)
        self._piece = io.BytesIO(declared[1] + start[declared.end() :] if declared else start)

    def readinto(self, buffer: Any, /) -> int:
        if count := self._piece.readinto(buffer):
            return count
        self._piece = next(self._pieces, io.BytesIO())
        return self._piece.readinto(buffer)


class _WellFormed(io.RawIOBase):
    """Checks XML as it passes: the RDF parser takes a file that is cut short for a whole one."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream, self._name = stream, name
        self._parser = expat.ParserCreate()
        self._ended = False

    def readinto(self, buffer: Any, /) -> int:
        piece = self._stream.read(len(buffer))
        try:
            if not self._ended:
                self._ended = not piece
                self._parser.Parse(piece, self._ended)
        except expat.ExpatError as error:
            cause = "the file is cut short" if self._ended else expat.ErrorString(error.code)
            raise KbqaError(f"{self._name}, line {error.lineno}: {cause}.") from error
        buffer[: len(piece)] = piece
        return len(piece)


class _Writer(io.RawIOBase):
    def __init__(self, feed: Callable[[bytes], object]) -> None:
        self._feed = feed

    def write(self, piece: Any, /) -> int:
        self._feed(bytes(piece))
        return len(piece)
