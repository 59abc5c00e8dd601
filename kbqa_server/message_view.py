"""A read-only view that holds a serialized message, and decodes it when a field is first read."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, Self, cast

from google.protobuf.message import Message

from kbqa_server._proto import result_pb2 as pb


class MessageView[M: Message]:
    _type: ClassVar[type[Message]]
    _data: bytes

    def __init__(self, data: bytes) -> None:
        self.__dict__["_data"] = data

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(data)

    def to_bytes(self) -> bytes:
        return self._data

    def to_dict(self) -> dict[str, Any]:
        """Every field, set or not, under its name in the proto file."""
        return _plain(self._message)

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), ensure_ascii=False)

    @cached_property
    def _message(self) -> M:
        return cast(M, self._type.FromString(self._data))

    def _content(self) -> Message:
        """What equality compares."""
        return self._message

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return self._content() == other._content()

    def __hash__(self) -> int:
        return hash(self._content().SerializeToString(deterministic=True))

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return type(self), (self._data,)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A {type(self).__name__} is read-only.")


def _plain(message: Message) -> dict[str, Any]:
    # json_format.MessageToDict leaves out unset messages, and is several times slower.
    if type(message) is pb.Answer:  # Most of a result is these.
        return {"id": message.id, "label": message.label}
    fields = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.message_type is None:
            fields[field.name] = value
        elif isinstance(value, Message):
            fields[field.name] = _plain(value)
        elif isinstance(value, Mapping):
            fields[field.name] = dict(sorted(value.items()))
        else:
            fields[field.name] = [_plain(item) for item in value]
    return fields
