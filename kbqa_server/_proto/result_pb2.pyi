# mypy: disable-error-code="type-arg"
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Result(_message.Message):
    __slots__ = ("question", "status", "answers", "total", "confidence", "mentions", "question_graph", "query_graph", "sparql", "evidence", "alternatives", "timings_ms", "message")
    class TimingsMsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    ANSWERS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    MENTIONS_FIELD_NUMBER: _ClassVar[int]
    QUESTION_GRAPH_FIELD_NUMBER: _ClassVar[int]
    QUERY_GRAPH_FIELD_NUMBER: _ClassVar[int]
    SPARQL_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    ALTERNATIVES_FIELD_NUMBER: _ClassVar[int]
    TIMINGS_MS_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    question: str
    status: str
    answers: _containers.RepeatedCompositeFieldContainer[Answer]
    total: int
    confidence: float
    mentions: _containers.RepeatedCompositeFieldContainer[Mention]
    question_graph: Diagram
    query_graph: Diagram
    sparql: str
    evidence: _containers.RepeatedCompositeFieldContainer[Triple]
    alternatives: _containers.RepeatedCompositeFieldContainer[Alternative]
    timings_ms: _containers.ScalarMap[str, float]
    message: str
    def __init__(self, question: _Optional[str] = ..., status: _Optional[str] = ..., answers: _Optional[_Iterable[_Union[Answer, _Mapping]]] = ..., total: _Optional[int] = ..., confidence: _Optional[float] = ..., mentions: _Optional[_Iterable[_Union[Mention, _Mapping]]] = ..., question_graph: _Optional[_Union[Diagram, _Mapping]] = ..., query_graph: _Optional[_Union[Diagram, _Mapping]] = ..., sparql: _Optional[str] = ..., evidence: _Optional[_Iterable[_Union[Triple, _Mapping]]] = ..., alternatives: _Optional[_Iterable[_Union[Alternative, _Mapping]]] = ..., timings_ms: _Optional[_Mapping[str, float]] = ..., message: _Optional[str] = ...) -> None: ...

class Answer(_message.Message):
    __slots__ = ("id", "label")
    ID_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    id: str
    label: str
    def __init__(self, id: _Optional[str] = ..., label: _Optional[str] = ...) -> None: ...

class Mention(_message.Message):
    __slots__ = ("text", "start", "end", "id", "label")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    text: str
    start: int
    end: int
    id: str
    label: str
    def __init__(self, text: _Optional[str] = ..., start: _Optional[int] = ..., end: _Optional[int] = ..., id: _Optional[str] = ..., label: _Optional[str] = ...) -> None: ...

class Diagram(_message.Message):
    __slots__ = ("nodes", "edges", "text")
    class Node(_message.Message):
        __slots__ = ("kind", "label")
        KIND_FIELD_NUMBER: _ClassVar[int]
        LABEL_FIELD_NUMBER: _ClassVar[int]
        kind: str
        label: str
        def __init__(self, kind: _Optional[str] = ..., label: _Optional[str] = ...) -> None: ...
    class Edge(_message.Message):
        __slots__ = ("source", "target", "label")
        SOURCE_FIELD_NUMBER: _ClassVar[int]
        TARGET_FIELD_NUMBER: _ClassVar[int]
        LABEL_FIELD_NUMBER: _ClassVar[int]
        source: int
        target: int
        label: str
        def __init__(self, source: _Optional[int] = ..., target: _Optional[int] = ..., label: _Optional[str] = ...) -> None: ...
    NODES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedCompositeFieldContainer[Diagram.Node]
    edges: _containers.RepeatedCompositeFieldContainer[Diagram.Edge]
    text: str
    def __init__(self, nodes: _Optional[_Iterable[_Union[Diagram.Node, _Mapping]]] = ..., edges: _Optional[_Iterable[_Union[Diagram.Edge, _Mapping]]] = ..., text: _Optional[str] = ...) -> None: ...

class Triple(_message.Message):
    __slots__ = ("subject", "relation", "object")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    RELATION_FIELD_NUMBER: _ClassVar[int]
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    subject: Answer
    relation: Answer
    object: Answer
    def __init__(self, subject: _Optional[_Union[Answer, _Mapping]] = ..., relation: _Optional[_Union[Answer, _Mapping]] = ..., object: _Optional[_Union[Answer, _Mapping]] = ...) -> None: ...

class Alternative(_message.Message):
    __slots__ = ("confidence", "answers", "path", "sparql", "mentions")
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    ANSWERS_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    SPARQL_FIELD_NUMBER: _ClassVar[int]
    MENTIONS_FIELD_NUMBER: _ClassVar[int]
    confidence: float
    answers: _containers.RepeatedCompositeFieldContainer[Answer]
    path: str
    sparql: str
    mentions: _containers.RepeatedCompositeFieldContainer[Mention]
    def __init__(self, confidence: _Optional[float] = ..., answers: _Optional[_Iterable[_Union[Answer, _Mapping]]] = ..., path: _Optional[str] = ..., sparql: _Optional[str] = ..., mentions: _Optional[_Iterable[_Union[Mention, _Mapping]]] = ...) -> None: ...

class Links(_message.Message):
    __slots__ = ("mentions",)
    MENTIONS_FIELD_NUMBER: _ClassVar[int]
    mentions: _containers.RepeatedCompositeFieldContainer[Mention]
    def __init__(self, mentions: _Optional[_Iterable[_Union[Mention, _Mapping]]] = ...) -> None: ...

class Neighbourhood(_message.Message):
    __slots__ = ("entity", "steps")
    class Relation(_message.Message):
        __slots__ = ("id", "label", "inverse")
        ID_FIELD_NUMBER: _ClassVar[int]
        LABEL_FIELD_NUMBER: _ClassVar[int]
        INVERSE_FIELD_NUMBER: _ClassVar[int]
        id: str
        label: str
        inverse: bool
        def __init__(self, id: _Optional[str] = ..., label: _Optional[str] = ..., inverse: _Optional[bool] = ...) -> None: ...
    class Step(_message.Message):
        __slots__ = ("path", "neighbours", "total")
        PATH_FIELD_NUMBER: _ClassVar[int]
        NEIGHBOURS_FIELD_NUMBER: _ClassVar[int]
        TOTAL_FIELD_NUMBER: _ClassVar[int]
        path: _containers.RepeatedCompositeFieldContainer[Neighbourhood.Relation]
        neighbours: _containers.RepeatedCompositeFieldContainer[Answer]
        total: int
        def __init__(self, path: _Optional[_Iterable[_Union[Neighbourhood.Relation, _Mapping]]] = ..., neighbours: _Optional[_Iterable[_Union[Answer, _Mapping]]] = ..., total: _Optional[int] = ...) -> None: ...
    ENTITY_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    entity: Answer
    steps: _containers.RepeatedCompositeFieldContainer[Neighbourhood.Step]
    def __init__(self, entity: _Optional[_Union[Answer, _Mapping]] = ..., steps: _Optional[_Iterable[_Union[Neighbourhood.Step, _Mapping]]] = ...) -> None: ...
