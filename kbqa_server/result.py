"""What kbqa returns: read-only views of the messages in protos/kbqa/v1/result.proto.

A field is decoded when it is first read, so a caller pays only for what it looks at.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, cast

from google.protobuf.message import Message

from kbqa_server._proto import result_pb2 as pb
from kbqa_server.message_view import MessageView

Status = Literal["answered", "unsure", "no_match", "error"]


@dataclass(frozen=True, slots=True)
class Answer:
    id: str  # The bare IRI, a literal's text, or a table's name.
    label: str


@dataclass(frozen=True, slots=True)
class Mention:
    """`text` is `question[start:end]`. `id` and `label` are the entity it was linked to."""

    text: str
    start: int
    end: int
    id: str
    label: str


@dataclass(frozen=True, slots=True)
class Node:
    kind: str  # "entity", "value", "class", "variable", "cvt" or "answer".
    label: str


@dataclass(frozen=True, slots=True)
class Edge:
    source: int  # Positions in the diagram's nodes.
    target: int
    label: str


@dataclass(frozen=True, slots=True)
class Diagram:
    nodes: list[Node]
    edges: list[Edge]
    text: str  # The same on one line.


@dataclass(frozen=True, slots=True)
class Triple:
    subject: Answer
    relation: Answer
    object: Answer


@dataclass(frozen=True, slots=True)
class Alternative:
    """Another reading of the question, with its first few answers."""

    confidence: float
    answers: list[Answer]
    path: str
    sparql: str
    mentions: list[Mention]


@dataclass(frozen=True, slots=True)
class Relation:
    id: str
    label: str
    inverse: bool


@dataclass(frozen=True, slots=True)
class Step:
    path: list[Relation]  # One relation, or two through a CVT node.
    neighbours: list[Answer]
    total: int  # How many neighbours there are, whatever the limit.


class Result(MessageView[pb.Result]):
    """The answer to one question, and how it was found. Equality ignores `timings_ms`."""

    _type = pb.Result

    @property
    def question(self) -> str:
        return self._message.question

    @property
    def status(self) -> Status:
        return cast(Status, self._message.status)

    @cached_property
    def answers(self) -> list[Answer]:
        """In the question's own order if it has one, else the best known first."""
        return _answers(self._message.answers)

    @property
    def total(self) -> int:
        """The size of the whole answer set, whatever the limit."""
        return self._message.total

    @property
    def confidence(self) -> float:
        """The calibrated chance that the answer is right."""
        return self._message.confidence

    @cached_property
    def mentions(self) -> list[Mention]:
        return _mentions(self._message.mentions)

    @cached_property
    def question_graph(self) -> Diagram:
        """How the question was read."""
        return _diagram(self._message.question_graph)

    @cached_property
    def query_graph(self) -> Diagram:
        """The graph query that was chosen for it."""
        return _diagram(self._message.query_graph)

    @property
    def sparql(self) -> str:
        """The same query, with the answers in its first column."""
        return self._message.sparql

    @cached_property
    def evidence(self) -> list[Triple]:
        return [
            Triple(*_answers((triple.subject, triple.relation, triple.object)))
            for triple in self._message.evidence
        ]

    @cached_property
    def alternatives(self) -> list[Alternative]:
        return [
            Alternative(a.confidence, _answers(a.answers), a.path, a.sparql, _mentions(a.mentions))
            for a in self._message.alternatives
        ]

    @cached_property
    def timings_ms(self) -> dict[str, float]:
        """Time per stage. A stage that ran on a whole batch reports this question's share."""
        return dict(sorted(self._message.timings_ms.items()))

    @property
    def message(self) -> str:
        """Why the status is "error"."""
        return self._message.message

    def _content(self) -> Message:
        content = pb.Result.FromString(self._data)
        content.ClearField("timings_ms")
        return content

    def __repr__(self) -> str:
        head = f"Result(question={self.question!r}, status={self.status!r}"
        if self.status == "error":
            return f"{head}, message={self.message!r})"
        labels = _abridged(answer.label for answer in self._message.answers)
        return f"{head}, answers={labels}, total={self.total}, confidence={self.confidence:.3f})"


class Links(MessageView[pb.Links]):
    """Every reading of every name in one text."""

    _type = pb.Links

    @cached_property
    def mentions(self) -> list[Mention]:
        return _mentions(self._message.mentions)

    def __repr__(self) -> str:
        return f"Links(mentions={_abridged(mention.label for mention in self.mentions)})"


class Neighbourhood(MessageView[pb.Neighbourhood]):
    """What is one step from an entity. A pass through a CVT node is one step."""

    _type = pb.Neighbourhood

    @cached_property
    def entity(self) -> Answer:
        return Answer(self._message.entity.id, self._message.entity.label)

    @cached_property
    def steps(self) -> list[Step]:
        return [
            Step(
                [Relation(r.id, r.label, r.inverse) for r in step.path],
                _answers(step.neighbours),
                step.total,
            )
            for step in self._message.steps
        ]

    def __repr__(self) -> str:
        paths = ("/".join(relation.label for relation in step.path) for step in self.steps)
        return f"Neighbourhood(entity={self.entity.label!r}, steps={_abridged(paths)})"


def _answers(messages: Iterable[pb.Answer]) -> list[Answer]:
    return [Answer(m.id, m.label) for m in messages]


def _mentions(messages: Iterable[pb.Mention]) -> list[Mention]:
    return [Mention(m.text, m.start, m.end, m.id, m.label) for m in messages]


def _diagram(message: pb.Diagram) -> Diagram:
    return Diagram(
        [Node(node.kind, node.label) for node in message.nodes],
        [Edge(edge.source, edge.target, edge.label) for edge in message.edges],
        message.text,
    )


def _abridged(labels: Iterable[str], most: int = 5) -> str:
    shown = [repr(label) for label in labels]
    return f"[{', '.join(shown[:most] + ['...'] * (len(shown) > most))}]"
