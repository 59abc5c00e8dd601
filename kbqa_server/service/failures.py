"""The one place where an exception becomes a gRPC status."""

import traceback

from google.protobuf.message import DecodeError
from grpc import StatusCode

from kbqa_server.errors import KbqaError, UnavailableError
from kbqa_server.protocol import RpcError
from kbqa_server.service.logs import log


class Overloaded(RpcError):
    def __init__(self, reason: str = "its queue is full", backlog_seconds: float = 0) -> None:
        """`backlog_seconds` is the work that already waits, where that is known."""
        super().__init__(StatusCode.RESOURCE_EXHAUSTED, f"The server is overloaded: {reason}.")
        self.backlog_seconds = backlog_seconds


def as_status(
    error: BaseException, otherwise: StatusCode = StatusCode.INVALID_ARGUMENT
) -> RpcError:
    """`otherwise` is for a plain `KbqaError`, which is most often about the request."""
    if isinstance(error, RpcError):
        return error
    if isinstance(error, UnavailableError):
        return RpcError(StatusCode.UNAVAILABLE, str(error))
    if isinstance(error, KbqaError):
        return RpcError(otherwise, str(error))
    if isinstance(error, DecodeError):
        return RpcError(
            StatusCode.INVALID_ARGUMENT, "The request is not this method's message, in UTF-8."
        )
    log_fault(error)
    if isinstance(error, OSError) and error.strerror:
        return RpcError(StatusCode.INTERNAL, f"The server failed: {error.strerror}.")
    return RpcError(StatusCode.INTERNAL, "The server failed. Its log says where.")


def log_fault(error: BaseException) -> None:
    # An exception's message may quote a question, so it is logged only where questions are.
    frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
    log.error("Unexpected %s:\n%s", type(error).__name__, frames)
    log.debug("Its message: %r", str(error))


def unauthenticated() -> RpcError:
    return RpcError(StatusCode.UNAUTHENTICATED, "The server's token is missing or wrong.")
