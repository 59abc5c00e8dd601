"""What the server and its clients agree on, beyond the messages in protos/."""

import ipaddress
import re
import socket
from collections.abc import Sequence

from grpc import StatusCode

from kbqa_server._proto import kbqa_pb2 as pb
from kbqa_server.errors import KbqaError, UnavailableError

SERVICE = "kbqa.v1.Kbqa"
DEFAULT_PORT = 50051
STATUS_CODES = {code.value[0]: code for code in StatusCode}

MAX_BATCH_QUESTIONS = 1024
MAX_LIMIT = 100_000
MAX_REQUEST_BYTES = 4 << 20
MAX_UPDATE_BYTES = 64 << 20
MAX_REPLY_BYTES = 256 << 20

# grpcio's channel options for finding a server that has gone, and again when it is back.
RECONNECTION = (
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # Pings find a machine that vanished without closing its connections.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
)


class RpcError(KbqaError):
    """A call that ended with a gRPC status other than OK."""

    def __init__(self, code: StatusCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


def split_address(address: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:\[([0-9A-Fa-f:.]+)\]|([^\s:/\[\]]+)):([0-9]{1,5})", address.strip())
    if not match or not 0 < int(match[3]) < 65536:
        raise KbqaError(f"An address must be HOST:PORT, not {address!r}.")
    return match[1] or match[2], int(match[3])


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def channel_target(addresses: Sequence[str]) -> str:
    """For grpcio. One name stays a name, so that it follows DNS. A list is resolved now."""
    if len(addresses) == 1:
        address = addresses[0]
        if address.startswith("dns:"):
            return address
        return f"dns:///{join_address(*split_address(address))}"
    # gRPC takes a list only as numeric addresses of one family.
    servers = [split_address(address) for address in addresses]
    ipv6 = any(":" in host for host, _ in servers)
    family = socket.AF_INET6 if ipv6 else socket.AF_INET
    numeric = []
    for host, port in servers:
        try:
            found = socket.getaddrinfo(
                host, port, family, socket.SOCK_STREAM, 0, socket.AI_V4MAPPED
            )
        except socket.gaierror as error:
            raise UnavailableError(f"The host {host!r} can't be found.") from error
        numeric += [join_address(str(entry[4][0]), port) for entry in found]
    return f"{'ipv6' if ipv6 else 'ipv4'}:{','.join(numeric)}"


def authorization(token: str) -> str:
    """The value of the `authorization` header."""
    if not re.fullmatch(r"[!-~]{1,4096}", token):
        raise KbqaError("A token must be 1 to 4,096 printable ASCII characters, with no space.")
    return f"Bearer {token}"


def options_message(
    mode: str | None = None,
    min_confidence: float | None = None,
    limit: int | None = None,
    offset: int | None = None,
) -> pb.Options | None:
    """What is None is left to the server."""
    if mode is None and min_confidence is None and limit is None and offset is None:
        return None
    try:
        return pb.Options(mode=mode, min_confidence=min_confidence, limit=limit, offset=offset)
    except ValueError as error:
        raise KbqaError("The limit and the offset must be between 0 and 4294967295.") from error
