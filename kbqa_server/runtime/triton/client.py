"""The Triton backend. gRPC itself balances over a pool of servers, and retries on another."""

import json
from collections.abc import Mapping
from contextlib import ExitStack, closing

import grpc
import numpy as np
from tritonclient.grpc import service_pb2, service_pb2_grpc
from tritonclient.utils import np_to_triton_dtype

from kbqa_server.errors import UnavailableError
from kbqa_server.protocol import RECONNECTION, channel_target, is_loopback, split_address
from kbqa_server.runtime.base import Network, OnFirstUse, Runtime, Tensors
from kbqa_server.runtime.signature import Signature, join, pad_into, padded, split
from kbqa_server.runtime.triton.local import LocalCalls
from kbqa_server.runtime.triton.server import triton_server

_TIMEOUT_SECONDS = 30
_SERVICE = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "methodConfig": [
        {
            "name": [{}],
            "retryPolicy": {
                "maxAttempts": 4,
                "initialBackoff": "0.005s",
                "maxBackoff": "0.05s",
                "backoffMultiplier": 3,
                # A server that is shutting down cancels calls, and unloads its models. One whose
                # network fails says INTERNAL.
                "retryableStatusCodes": ["UNAVAILABLE", "CANCELLED", "NOT_FOUND", "INTERNAL"],
            },
        }
    ],
}
_OPTIONS = [
    ("grpc.service_config", json.dumps(_SERVICE)),
    ("grpc.max_receive_message_length", -1),
    ("grpc.per_rpc_retry_buffer_size", 2**28),  # A larger request is never retried.
    ("grpc.enable_http_proxy", 0),
    *RECONNECTION,
]


class TritonRuntime(Runtime):
    name = "triton"

    def __init__(self, networks: Mapping[str, Network], addresses: str | None) -> None:
        self._signatures = {name: Signature(network) for name, network in networks.items()}
        # Read now: Triton may come up only after the model's folder has changed.
        self._keys = {name: network.key for name, network in networks.items()}
        self._row_limits = OnFirstUse(networks, self._row_limit)
        with ExitStack() as stack:
            self._addresses = addresses or stack.enter_context(triton_server(networks))
            pool = self._addresses.split(",")
            servers = [split_address(address) for address in pool]
            self._local = None
            if len(servers) == 1 and is_loopback(servers[0][0]):
                self._local = stack.enter_context(closing(LocalCalls(servers[0], _TIMEOUT_SECONDS)))
            channel = stack.enter_context(grpc.insecure_channel(channel_target(pool), _OPTIONS))
            self._stub = service_pb2_grpc.GRPCInferenceServiceStub(channel)
            self._stack = stack.pop_all()

    def run_narrow(self, network: str, inputs: Tensors) -> Tensors:
        key, signature = self._keys[network], self._signatures[network]
        try:
            if self._local and (outputs := self._local.run(key, signature, inputs)):
                return outputs
            rows, _ = signature.measure(inputs)
            parts = split(inputs, rows, self._row_limits[network])
            return join([self._infer(network, part) for part in parts])
        except TimeoutError as error:
            raise UnavailableError(
                f"Triton at {self._addresses} did not answer in time."
            ) from error
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.NOT_FOUND or "unknown model" in str(error):
                raise UnavailableError(
                    f"Triton at {self._addresses} does not serve {key}: "
                    "start it with the same model and encoder as this process."
                ) from error
            raise UnavailableError(
                f"Triton at {self._addresses} did not answer ({error.code().name})."
            ) from error

    def ready(self) -> bool:
        requests = (service_pb2.ModelReadyRequest(name=key) for key in self._keys.values())
        try:
            return all(self._stub.ModelReady(request, timeout=2).ready for request in requests)
        except grpc.RpcError:
            return False

    def close(self) -> None:
        self._stack.close()

    def _row_limit(self, network: Network) -> int:
        request = service_pb2.ModelConfigRequest(name=network.key)
        return int(self._stub.ModelConfig(request, timeout=_TIMEOUT_SECONDS).config.max_batch_size)

    def _infer(self, network: str, inputs: Tensors) -> Tensors:
        signature = self._signatures[network]
        rows, lengths = signature.measure(inputs)
        sent = padded(lengths)
        request = service_pb2.ModelInferRequest(model_name=self._keys[network])
        for spec in signature.inputs:
            array = pad_into(np.empty(spec.shape(rows, sent), spec.dtype), inputs[spec.name])
            shape = array.shape if spec.axes else (rows, 1)
            request.inputs.add(name=spec.name, datatype=np_to_triton_dtype(spec.dtype), shape=shape)
            request.raw_input_contents.append(array.tobytes())
        reply = self._stub.ModelInfer(request, timeout=_TIMEOUT_SECONDS)
        raw = dict(zip((it.name for it in reply.outputs), reply.raw_output_contents, strict=True))
        outputs = {}
        for spec in signature.outputs:
            array = np.frombuffer(raw[spec.name], spec.dtype).reshape(spec.shape(rows, sent))
            outputs[spec.name] = spec.trim(array, rows, lengths).copy()
        return outputs
