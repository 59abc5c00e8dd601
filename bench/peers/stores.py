"""Two-step, CVT-skipping expansion in three graph databases.

Each is spared what it can be: its nodes and edges are integers, every edge is stored in both
directions, and edges are sorted beforehand into plain ones, those that enter a CVT node and those
that leave one. An expansion is then six fixed queries, one for each sequence of those kinds.
"""

import csv
import http.client
import shutil
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from urllib.parse import urlencode

import psutil
import pyoxigraph

from kbqa_server._core.store import Graph, Range, Role

# A chain's edges, and how many distinct nodes it ends on.
Chains = dict[tuple[int, ...], int]
Shape = tuple[str, ...]

STEPS: tuple[Shape, ...] = (("plain",), ("enter", "leave"))
SHAPES = STEPS + tuple(first + second for first, second in product(STEPS, repeat=2))


class EdgeLists:
    """An index's edges, as `(source, edge, target)` by kind."""

    def __init__(self, graph: Graph) -> None:
        askable = (Role.FACT, Role.ALIAS, Role.TYPE)
        summaries = {
            2 * position + back: item.edges[back]
            for position, item in enumerate(graph.items)
            if item.role in askable
            for back in (0, 1)
        }
        self.node_count = graph.node_count
        self.passes = {(edge, out) for edge, it in summaries.items() for out in it.onward}
        kinds = {
            "plain": {edge for edge, it in summaries.items() if it.range != Range.CVT},
            "enter": {edge for edge, _ in self.passes},
            "leave": {edge for _, edge in self.passes},
        }
        self.by_kind = {
            kind: [
                (source, edge, target)
                for edge in sorted(edges)
                for source in graph.sources(edge)
                for target in graph.neighbours(source, edge)
            ]
            for kind, edges in kinds.items()
        }
        self.shapes = [shape for shape in SHAPES if all(self.by_kind[kind] for kind in shape)]

    def is_chain(self, shape: Shape, edges: tuple[int, ...]) -> bool:
        """Only the schema says which edge may follow which through a CVT node."""
        entries = (at for at, kind in enumerate(shape) if kind == "enter")
        return all((edges[at], edges[at + 1]) in self.passes for at in entries)

    def n_quads(self) -> str:
        return "".join(
            f"<n:{source}> <e:{edge}> <n:{target}> <g:{kind}> .\n"
            for kind, triples in self.by_kind.items()
            for source, edge, target in triples
        )


def sparql_pattern(topic: int, shape: Shape, edges: list[str]) -> str:
    """Binds `?end`."""
    nodes = [f"<n:{topic}>", *(f"?x{at}" for at in range(1, len(shape))), "?end"]
    parts = [
        f"GRAPH <g:{kind}> {{ {nodes[at]} {edges[at]} {nodes[at + 1]} }}"
        for at, kind in enumerate(shape)
    ]
    parts += [
        f"FILTER({nodes[at]} != {nodes[at + 2]})"
        for at, kind in enumerate(shape)
        if kind == "enter"
    ]
    return " ".join(parts)


def sparql_expansion(topic: int, shape: Shape, summary: str = "COUNT(DISTINCT ?end)") -> str:
    edges = [f"?e{at}" for at in range(len(shape))]
    pattern, names = sparql_pattern(topic, shape, edges), " ".join(edges)
    return f"SELECT {names} ({summary} AS ?summary) WHERE {{ {pattern} }} GROUP BY {names}"


class Peer(ABC):
    def __init__(self, lists: EdgeLists) -> None:
        self.lists = lists

    @abstractmethod
    def rows(self, topic: int, shape: Shape) -> list[list[int]]:
        """Each row is a chain's edges, then its number of ends."""

    def cpu_seconds(self) -> float:
        return time.process_time()

    def expand(self, topic: int) -> Chains:
        return {
            tuple(edges): number
            for shape in self.lists.shapes
            for *edges, number in self.rows(topic, shape)
            if self.lists.is_chain(shape, tuple(edges))
        }


def _integer(text: str) -> int:
    return int(text.rpartition(":")[2])


class Oxigraph(Peer):
    def __init__(self, lists: EdgeLists, folder: Path | None = None) -> None:
        """In memory unless given a folder."""
        super().__init__(lists)
        self._store = pyoxigraph.Store(folder)
        self._store.bulk_load(lists.n_quads(), pyoxigraph.RdfFormat.N_QUADS)
        self._store.optimize()

    def select(self, query: str) -> list[list[int]]:
        solutions = self._store.query(query)
        assert isinstance(solutions, pyoxigraph.QuerySolutions)
        return [[_integer(term.value) for term in row] for row in solutions]

    def rows(self, topic: int, shape: Shape) -> list[list[int]]:
        return self.select(sparql_expansion(topic, shape))


class Ladybug(Peer):
    def __init__(self, lists: EdgeLists, folder: Path) -> None:
        import ladybug

        super().__init__(lists)
        folder.mkdir()
        database = ladybug.Database(folder / "graph", buffer_pool_size=2**31)
        self._connection = connection = ladybug.Connection(database, num_threads=1)
        (folder / "nodes.csv").write_text("\n".join(map(str, range(lists.node_count))))
        connection.execute("CREATE NODE TABLE N(id INT64 PRIMARY KEY)")
        connection.execute(f"COPY N FROM '{folder}/nodes.csv' (header=false)")
        for kind, triples in lists.by_kind.items():
            connection.execute(f"CREATE REL TABLE {kind}(FROM N TO N, edge INT32)")
            if triples:
                (folder / "edges.csv").write_text("".join(f"{s},{t},{e}\n" for s, e, t in triples))
                connection.execute(f"COPY {kind} FROM '{folder}/edges.csv' (header=false)")

    def rows(self, topic: int, shape: Shape) -> list[list[int]]:
        path = "".join(f"-[e{at}:{kind}]->(x{at + 1}:N)" for at, kind in enumerate(shape))
        distinct = [
            f" AND id(x{at}) <> id(x{at + 2})" for at, kind in enumerate(shape) if kind == "enter"
        ]
        edges = ", ".join(f"e{at}.edge" for at in range(len(shape)))
        result = self._connection.execute(
            f"MATCH (x0:N){path} WHERE x0.id = {topic}{''.join(distinct)} "
            f"RETURN {edges}, count(DISTINCT id(x{len(shape)}))"
        )
        return result.get_all()


_VIRTUOSO_INI = """
[Database]
DatabaseFile = virtuoso.db
[Parameters]
ServerPort = 127.0.0.1:{sql_port}
DisableUnixSocket = 1
DirsAllowed = .
NumberOfBuffers = 170000
MaxDirtyBuffers = 130000
ThreadsPerQuery = 1
CheckpointInterval = 0
[HTTPServer]
ServerPort = 127.0.0.1:{http_port}
ServerRoot = .
ServerThreads = 2
MaxKeepAlives = 10
KeepAliveTimeout = 600
[SPARQL]
ResultSetMaxRows = 1000000
MaxQueryExecutionTime = 2
"""


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Virtuoso(Peer):
    """A server of its own on loopback, asked over one kept-alive HTTP connection."""

    def __init__(self, lists: EdgeLists, port: int, pid: int) -> None:
        super().__init__(lists)
        self._server = psutil.Process(pid)
        self.connection = http.client.HTTPConnection("127.0.0.1", port)

    def cpu_seconds(self) -> float:
        server = self._server.cpu_times()
        return time.process_time() + server.user + server.system

    @staticmethod
    def is_installed() -> bool:
        return bool(shutil.which("virtuoso-t") and shutil.which("isql-vt"))

    @classmethod
    @contextmanager
    def running(cls, lists: EdgeLists, folder: Path) -> Iterator[Virtuoso]:
        folder.mkdir()
        sql_port, http_port = _free_port(), _free_port()
        settings = _VIRTUOSO_INI.format(sql_port=sql_port, http_port=http_port)
        (folder / "virtuoso.ini").write_text(settings)
        (folder / "graph.nq").write_text(lists.n_quads())
        log = folder / "output.log"
        with log.open("w") as output:
            server = subprocess.Popen(
                ["virtuoso-t", "-f"], cwd=folder, stdout=output, stderr=output
            )
        peer = cls(lists, http_port, server.pid)
        try:
            while "Server online" not in log.read_text():
                if server.poll() is not None:
                    raise RuntimeError(f"Virtuoso did not start:\n{log.read_text()}")
                time.sleep(0.2)
            load = "ld_dir('.', 'graph.nq', 'g:none'); rdf_loader_run(); checkpoint;"
            # A new database's default account.
            isql = ["isql-vt", f"127.0.0.1:{sql_port}", "dba", "dba", f"exec={load}"]
            subprocess.run(isql, check=True, capture_output=True)
            yield peer
        finally:
            peer.connection.close()
            server.kill()
            server.wait()

    def rows(self, topic: int, shape: Shape) -> list[list[int]]:
        # The pattern's own order starts at the topic, and fixing it saves the planner's search.
        query = 'DEFINE sql:select-option "order, loop" ' + sparql_expansion(topic, shape)
        self.connection.request(
            "GET", "/sparql?" + urlencode({"query": query, "format": "text/csv"})
        )
        response = self.connection.getresponse()
        text = response.read().decode()
        if "S1T00" in text:  # Out of time, which shows as chains that differ from ours.
            return []
        if response.status not in (200, 206):
            raise RuntimeError(f"Virtuoso refused a query: {text}")
        return [list(map(_integer, row)) for row in csv.reader(text.splitlines()[1:])]
