"""Calls a Triton on this machine by ticket. Each call runs wholly on its caller's thread."""

import logging
import socket
import struct
from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np
from grpc import StatusCode
from numpy.typing import NDArray
from tritonclient.grpc import service_pb2

from kbqa_server._core import wire
from kbqa_server.errors import KbqaError
from kbqa_server.protocol import STATUS_CODES
from kbqa_server.runtime.base import Tensors
from kbqa_server.runtime.casts import cast
from kbqa_server.runtime.signature import Signature
from kbqa_server.runtime.triton.tickets import TICKET, Offer, call_layout

_INFER = "/inference.GRPCInferenceService/ModelInfer"
_LEAST_BYTES = 16 << 20  # Only the pages that are touched take memory.
_log = logging.getLogger("kbqa")


class _Line:
    """A connection and memory of its own. grpcio would hand each call between three threads."""

    def __init__(self, server: tuple[str, int], timeout: float, size: int) -> None:
        self._socket = socket.create_connection(server, timeout)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._session = wire.Session(False, 1 << 20, 0)
        self.offer = Offer(max(2 * size, _LEAST_BYTES))

    def call(self, request: bytes) -> StatusCode:
        session = self._session
        if not (call := session.open(_INFER, "", "", "localhost", False)):
            return StatusCode.UNAVAILABLE
        session.send(call, request)
        session.half_close(call)
        while True:
            if output := session.output():
                self._socket.sendall(output)
            if not (received := self._socket.recv(1 << 16)):
                return StatusCode.UNAVAILABLE
            session.receive(received)
            for kind, _, payload in session.take_events():
                if kind == wire.ENDED:
                    return STATUS_CODES.get(payload[0], StatusCode.UNKNOWN)

    def close(self) -> None:
        self._socket.close()
        self.offer.close()


class LocalCalls:
    def __init__(self, server: tuple[str, int], timeout: float) -> None:
        self._server, self._timeout = server, timeout
        self._idle: deque[_Line] = deque()
        self._refused = False

    def run(self, model: str, signature: Signature, inputs: Tensors) -> Tensors | None:
        """None if the call must go the ordinary way, which retries and names the cause.

        Raises TimeoutError if Triton is silent.
        """
        if self._refused:
            return None
        rows, lengths = signature.measure(inputs)
        layout = call_layout(signature, rows, lengths)
        line, code = None, StatusCode.UNAVAILABLE
        try:
            line = self._take(layout.size)
            arrays = layout.arrays(line.offer.memory)
            for spec in signature.inputs:
                arrays[spec.name][...] = cast(inputs[spec.name], spec.dtype)
            code = line.call(_request(model, line.offer.ticket(signature, rows, lengths)))
            if code is StatusCode.OK:
                return {spec.name: _own(arrays[spec.name]) for spec in signature.outputs}
        except TimeoutError:
            raise
        except OSError, KbqaError:  # Triton has gone, or something else has its port.
            pass
        finally:
            if line and code is StatusCode.OK:
                self._idle.append(line)
            elif line:
                line.close()  # The model may yet write to its memory.
        if code is StatusCode.INVALID_ARGUMENT:
            # It has the native backend, or belongs to another user or container.
            _log.info("Triton can't share this process's memory, so tensors go over gRPC.")
            self._refused = True
        return None

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _take(self, size: int) -> _Line:
        with suppress(IndexError):
            line = self._idle.pop()
            if len(line.offer.memory) >= size:
                return line
            line.close()
        return _Line(self._server, self._timeout, size)


def _own(array: NDArray[Any]) -> NDArray[Any]:
    """A copy. Widening now saves `Runtime.run` a second one."""
    return cast(array, np.float32) if array.dtype == np.float16 else array.copy()


def _request(model: str, ticket: list[int]) -> bytes:
    request = service_pb2.ModelInferRequest(model_name=model)
    request.inputs.add(name=TICKET, datatype="INT64", shape=(1, len(ticket)))
    request.raw_input_contents.append(struct.pack(f"<{len(ticket)}q", *ticket))
    return bytes(request.SerializeToString())
