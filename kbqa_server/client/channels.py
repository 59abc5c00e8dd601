"""Sets up gRPC's own balancing, retries and TLS for a client."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import grpc

from kbqa_server.errors import KbqaError
from kbqa_server.protocol import (
    MAX_REPLY_BYTES,
    RECONNECTION,
    SERVICE,
    channel_target,
    split_address,
)

_MAX_RETRIES = 4  # gRPC makes at most five attempts.


@dataclass(frozen=True)
class ChannelPlan:
    target: str
    credentials: grpc.ChannelCredentials | None
    options: list[tuple[str, Any]]


def plan_channel(
    addresses: Sequence[str],
    tls: bool,
    ca_file: str | PathLike[str] | None,
    server_name: str | None,
    retries: int,
) -> ChannelPlan:
    if not 0 <= retries <= _MAX_RETRIES:
        raise KbqaError(f"The number of retries must be between 0 and {_MAX_RETRIES}.")
    if not addresses:
        raise KbqaError("A client needs at least one address.")
    pooled = len(addresses) > 1 or addresses[0].startswith("dns:")
    options: list[tuple[str, Any]] = [
        ("grpc.service_config", json.dumps(_service_config(retries, pooled))),
        ("grpc.max_receive_message_length", 2 * MAX_REPLY_BYTES),
        # Without this, channels to one address share one connection, and so one worker.
        ("grpc.use_local_subchannel_pool", 1),
        *RECONNECTION,
    ]
    credentials = None
    if tls or ca_file is not None:
        roots = None if ca_file is None else Path(ca_file).read_bytes()
        credentials = grpc.ssl_channel_credentials(roots)
        if server_name is None and len(addresses) > 1:
            server_name = split_address(addresses[0])[0]
    if server_name is not None:
        options.append(("grpc.default_authority", server_name))
    return ChannelPlan(channel_target(addresses), credentials, options)


def _service_config(retries: int, pooled: bool) -> dict[str, Any]:
    config: dict[str, Any] = {"loadBalancingConfig": [{"round_robin": {}}]}
    if pooled:  # A lone server that has lost its backend is still worth asking in `fast` mode.
        config["healthCheckConfig"] = {"serviceName": SERVICE}
    if retries:
        # Not `Update`: a repeat of one that was applied could undo a later one.
        methods = ("Ask", "AskBatch", "AskStream", "Link", "Expand", "Info")
        config["methodConfig"] = [
            {
                "name": [{"service": SERVICE, "method": method} for method in methods],
                "retryPolicy": {
                    "maxAttempts": retries + 1,
                    "initialBackoff": "0.05s",
                    "backoffMultiplier": 3,
                    "maxBackoff": "2s",
                    "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED"],
                },
            }
        ]
    return config
