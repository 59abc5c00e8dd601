"""Starts NVIDIA's tritonserver, from the nvidia-pytriton wheel, on our networks."""

import logging
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import grpc
from tritonclient.grpc import service_pb2, service_pb2_grpc

from kbqa_server.errors import KbqaError
from kbqa_server.runtime.base import Network
from kbqa_server.runtime.devices import has_gpu
from kbqa_server.runtime.triton.repository import write_repository

_log = logging.getLogger("kbqa")


@contextmanager
def triton_server(
    networks: Mapping[str, Network],
    *,
    host: str = "127.0.0.1",
    port: int = 0,
    backend: str = "auto",
    instances: int | None = None,
) -> Iterator[str]:
    """Gives HOST:PORT once the server is ready. It is restarted there if it dies.

    `backend` runs the networks inside it, each in `instances` processes.
    """
    program = _installed()
    on_gpu = backend != "onnx" and has_gpu()
    instances = instances or (2 if on_gpu else min(len(os.sched_getaffinity(0)), 8))
    port = _free_port(host, port)
    host = f"[{host}]" if ":" in host else host
    with tempfile.TemporaryDirectory(prefix="kbqa-triton-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        write_repository(folder / "models", networks.values(), backend, instances)
        command = [
            *(sys.executable, "-I", str(Path(__file__).with_name("supervisor.py")), name),
            str(program),
            f"--model-repository={folder / 'models'}",
            *(f"--grpc-address={host}", f"--grpc-port={port}"),
            *("--allow-http=false", "--allow-metrics=false", "--disable-auto-complete-config"),
            "--exit-timeout-secs=3",
        ]
        # In its own session, so that Ctrl-C lets our server drain before Triton goes.
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, env=_environment(), start_new_session=True
        ) as supervisor:
            try:
                _wait_until_ready(f"{host}:{port}", folder, supervisor)
                yield f"{host}:{port}"
            finally:
                supervisor.terminate()


def _installed() -> Path:
    spec = find_spec("pytriton")
    if spec is None or spec.origin is None:
        raise KbqaError(
            "The Triton server is not installed: run `pip install --no-deps nvidia-pytriton`, or "
            "give the address of a running one with --triton."
        )
    return Path(spec.origin).with_name("tritonserver") / "bin/tritonserver"


def _environment() -> dict[str, str]:
    return {
        **os.environ,
        "OPENBLAS_NUM_THREADS": "1",
        # glibc would return each batch's buffers to the kernel, and fault them in again.
        "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
        "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    }


def _free_port(host: str, port: int) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise KbqaError(f"Triton can't listen on {host}:{port}: {error.strerror}.") from error


def _wait_until_ready(address: str, folder: Path, supervisor: subprocess.Popen[bytes]) -> None:
    while supervisor.poll() is None and not (folder / "exited").exists():
        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            stub = service_pb2_grpc.GRPCInferenceServiceStub(channel)
            try:
                if stub.ServerReady(service_pb2.ServerReadyRequest(), timeout=1).ready:
                    log = (folder / "log").read_text(errors="replace")
                    for line in sorted(set(re.findall(r"^Using .*", log, re.MULTILINE))):
                        _log.warning("Triton: %s", line)
                    for line in sorted(set(re.findall(r"The \w+ network runs on [\w-]+\.", log))):
                        _log.info("Triton: %s", line)
                    return
            except grpc.RpcError:
                pass
        time.sleep(0.1)
    log = (folder / "log").read_text(errors="replace") if (folder / "log").exists() else ""
    _log.debug("Triton's log:\n%s", log)
    causes = re.findall(
        r"\w+Error: [^\n\\]*|error while loading .*|failed to load .*", log, re.MULTILINE
    )
    raise KbqaError(f"Triton did not start: {causes[0] if causes else log[-500:]}")
