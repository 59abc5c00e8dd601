"""What an operator chooses for a server."""

import hmac
import os
import ssl
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from kbqa_server.errors import KbqaError
from kbqa_server.options import AskOptions, Backend
from kbqa_server.protocol import DEFAULT_PORT, MAX_LIMIT, authorization


@dataclass(frozen=True)
class Settings:
    index: Path
    model: Path | None = None
    encoder: str | None = None
    backend: Backend = "auto"
    triton: str | None = None
    corrections: Path | None = None
    hidden: tuple[str, ...] = ()
    defaults: AskOptions = field(default_factory=AskOptions)

    host: str = "127.0.0.1"
    port: int = DEFAULT_PORT  # 0 takes a free port.
    http_port: int | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    token: str | None = field(default=None, repr=False)
    allow_updates: bool = False
    log_questions: bool = False
    examples: tuple[str, ...] = ()  # Questions that the page offers.

    workers: int | None = None
    threads: int | None = None  # Over all workers.
    batch_tokens: int | None = None
    max_queue: int = 1024  # Questions that may wait in each worker.
    drain_seconds: float = 30
    hang_seconds: float = 60

    def __post_init__(self) -> None:
        if (self.tls_cert is None) != (self.tls_key is None):
            raise KbqaError("TLS needs both --tls-cert and --tls-key.")
        if self.token is not None:
            authorization(self.token)
        elif self.allow_updates:
            raise KbqaError("--allow-updates needs a token: set KBQA_TOKEN or give --token.")
        if self.defaults.limit > MAX_LIMIT:
            raise KbqaError(f"A server's limit can be at most {MAX_LIMIT:,}.")

    @cached_property
    def cores(self) -> int:
        return self.threads or len(os.sched_getaffinity(0))

    @property
    def worker_count(self) -> int:
        # Only a worker's Python is serial. A call to Triton runs more of it than a local network.
        cores_each = 4 if self.backend == "triton" or self.triton else 8
        return self.workers or -(-self.cores // cores_each)

    @property
    def threads_per_worker(self) -> int:
        return -(-self.cores // self.worker_count)

    def accepts(self, header: bytes) -> bool:
        """Whether this `authorization` header lets a caller in."""
        if self.token is None:
            return True
        scheme, _, token = header.partition(b" ")
        return scheme.lower() == b"bearer" and hmac.compare_digest(token, self.token.encode())

    def tls(self, protocol: str) -> ssl.SSLContext | None:
        if self.tls_cert is None:
            return None
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.set_alpn_protocols([protocol])
        try:
            context.load_cert_chain(self.tls_cert, self.tls_key, password="")
        except OSError as error:
            raise KbqaError(
                f"{self.tls_cert} and {self.tls_key} must be a certificate and its unencrypted key,"
                f" in PEM form ({error.strerror})."
            ) from error
        return context
