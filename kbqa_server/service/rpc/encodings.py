"""How gRPC spells timeouts, status messages and compressed requests."""

import zlib
from functools import lru_cache
from urllib.parse import quote

from grpc import StatusCode

from kbqa_server.protocol import RpcError

_TIMEOUT_UNITS = dict(zip(b"HMSmun", (3600, 60, 1, 1e-3, 1e-6, 1e-9), strict=True))


def timeout_seconds(header: bytes) -> float | None:
    if not header:
        return None
    if not header[:-1].isdigit() or len(header) > 9 or header[-1] not in _TIMEOUT_UNITS:
        raise RpcError(StatusCode.INTERNAL, "The grpc-timeout header is malformed.")
    return int(header[:-1]) * _TIMEOUT_UNITS[header[-1]]


@lru_cache(16)
def percent_encode(message: str) -> str:
    return quote(message[:600], safe=" !\"'(),/:;<=>?", errors="replace").strip()


def decompress(data: bytes, encoding: bytes, most: int) -> bytes:
    if encoding not in (b"gzip", b"deflate"):
        raise RpcError(StatusCode.UNIMPLEMENTED, "The server reads only gzip and deflate.")
    try:
        decompressor = zlib.decompressobj(zlib.MAX_WBITS | 32)  # Takes either header.
        message = decompressor.decompress(data, most)
        if decompressor.eof or len(message) == most:
            return message
    except zlib.error:
        pass
    raise RpcError(StatusCode.INTERNAL, "The message can't be decompressed.")
