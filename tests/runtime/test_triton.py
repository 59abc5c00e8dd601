"""Runs NVIDIA's real server, on the CPU."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import grpc
import numpy as np
import psutil
import pytest
from google.protobuf import text_format
from tritonclient.grpc import model_config_pb2, service_pb2, service_pb2_grpc

from kbqa_server.errors import KbqaError, UnavailableError
from kbqa_server.runtime.triton.repository import write_native_repository
from kbqa_server.runtime.triton.server import triton_server
from kbqa_server.runtime.triton.tickets import Offer


def server_at(address):
    """Among this process's own descendants."""
    flag = f"--grpc-port={address.rpartition(':')[2]}"
    children = psutil.Process().children(recursive=True)
    return next(it for it in children if it.name() == "tritonserver" and flag in it.cmdline())


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def address(tiny):
    with triton_server(tiny.networks, instances=1) as address:
        yield address


def connected(tiny, addresses):
    with closing(tiny.open("triton", triton=addresses)) as runtime:
        eventually(runtime.ready)
        yield runtime


@pytest.fixture
def runtime(tiny, address):
    yield from connected(tiny, address)


@pytest.fixture(params=["by ticket", "over gRPC"])
def either(request, tiny, address):
    """A pool always gets the tensors themselves."""
    yield from connected(tiny, address if request.param == "by ticket" else f"{address},{address}")


@pytest.fixture
def stub(address):
    with grpc.insecure_channel(address) as channel:
        yield service_pb2_grpc.GRPCInferenceServiceStub(channel)


def counts(stub, network):
    """The calls that Triton has taken, their rows, and how often it ran the network."""
    (stats,) = stub.ModelStatistics(
        service_pb2.ModelStatisticsRequest(name=network.key)
    ).model_stats
    return np.array(
        [stats.inference_stats.success.count, stats.inference_count, stats.execution_count]
    )


def offers(process):
    return {it.path for it in process.memory_maps() if "memfd:kbqa-" in it.path}


@pytest.mark.parametrize("network", ["reader", "pooler"])
@pytest.mark.parametrize("lengths", [[1], [16, 3], [2, 41, 7], [3] * 1100])
def test_equals_pytorch(tiny, either, network, lengths):
    inputs = tiny.inputs(network, lengths)
    tiny.check(network, inputs, either.run(network, inputs), tolerance=0.2)


def test_concurrent_calls_are_batched_and_kept_apart(tiny, either, stub):
    batches = [tiny.inputs("reader", [it % 20 + 1] * (it % 3 + 1), seed=it) for it in range(200)]
    before = counts(stub, tiny.networks["reader"])
    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(lambda inputs: either.run("reader", inputs), batches))
    for inputs, outputs in zip(batches, results, strict=True):
        tiny.check("reader", inputs, outputs, tolerance=0.2)
    calls, _, runs = counts(stub, tiny.networks["reader"]) - before
    assert runs < calls


def test_a_local_call_of_any_size_sends_one_ticket(tiny, runtime, stub):
    before = counts(stub, tiny.networks["pooler"])
    for lengths in ([3, 4], [500] * 2500):  # The second outgrows the memory of the first.
        inputs = tiny.inputs("pooler", lengths)
        tiny.check("pooler", inputs, runtime.run("pooler", inputs))
    eventually(lambda: list(counts(stub, tiny.networks["pooler"]) - before) == [2, 2, 2])


def test_memory_that_a_caller_gives_up_is_let_go(tiny, address):
    for _ in range(5):
        with closing(tiny.open("triton", triton=address)) as runtime:
            runtime.run("pooler", tiny.inputs("pooler", [3]))
    assert not offers(psutil.Process())
    assert min(len(offers(it)) for it in server_at(address).children() if offers(it)) == 1


def test_a_ticket_for_another_file_is_refused_and_the_call_goes_over_grpc(
    tiny, runtime, stub, tmp_path, monkeypatch
):
    inputs, other = tiny.inputs("pooler", [3, 4, 5]), tmp_path / "other"
    other.write_bytes(bytes(4096))
    before = counts(stub, tiny.networks["pooler"])
    with other.open("r+b") as file:
        monkeypatch.setattr(Offer, "ticket", lambda *_: [os.getpid(), file.fileno(), 1, 3, 5])
        tiny.check("pooler", inputs, runtime.run("pooler", inputs))
    assert other.read_bytes() == bytes(4096)
    eventually(lambda: (counts(stub, tiny.networks["pooler"]) - before)[1] >= 3)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [({"mask": (1, 4)}, "every input"), ({"nodes": (1, 3, 6), "mask": (1, 4)}, "must agree")],
)
def test_a_malformed_call_is_refused_and_the_model_goes_on(tiny, runtime, stub, shapes, message):
    request = service_pb2.ModelInferRequest(model_name=tiny.networks["pooler"].key)
    for name, shape in shapes.items():
        kind, dtype = ("FP16", np.float16) if name == "nodes" else ("FP32", np.float32)
        request.inputs.add(name=name, datatype=kind, shape=shape)
        request.raw_input_contents.append(np.ones(shape, dtype).tobytes())
    with pytest.raises(grpc.RpcError, match=message) as refusal:
        stub.ModelInfer(request)
    assert refusal.value.code() is grpc.StatusCode.INVALID_ARGUMENT
    inputs = tiny.inputs("pooler", [5])
    tiny.check("pooler", inputs, runtime.run("pooler", inputs))


def test_a_network_that_fails_on_a_call_goes_on(tiny, either):
    inputs = tiny.inputs("reader", [5])
    with pytest.raises(UnavailableError, match="INTERNAL"):
        either.run("reader", inputs | {"ids": inputs["ids"] + 1000})
    tiny.check("reader", inputs, either.run("reader", inputs), tolerance=0.2)


def test_calls_leave_nothing_in_the_log(tiny, either, address):
    log = Path(next(it for it in server_at(address).parent().cmdline() if "kbqa-triton-" in it))
    size = (log / "log").stat().st_size
    either.run("reader", tiny.inputs("reader", [5]))
    assert (log / "log").stat().st_size == size


def test_it_listens_on_loopback_only(address):
    listening = [it for it in server_at(address).net_connections() if it.status == "LISTEN"]
    assert [it.laddr.ip.removeprefix("::ffff:") for it in listening] == ["127.0.0.1"]


def test_another_model_is_refused(tiny, address):
    other = replace(tiny, weights=None).open("triton", triton=address)
    assert not other.ready()
    with pytest.raises(UnavailableError, match="does not serve pooler-"):
        other.run("pooler", tiny.inputs("pooler", [2]))
    other.close()


def test_service_resumes_after_the_server_dies(tiny, runtime, address):
    inputs = tiny.inputs("pooler", [5])
    server_at(address).kill()
    with pytest.raises(UnavailableError, match="did not answer"):
        runtime.run("pooler", inputs)
    assert not runtime.ready()
    eventually(runtime.ready)
    tiny.check("pooler", inputs, runtime.run("pooler", inputs))


def test_the_server_is_restarted_when_a_models_process_dies(tiny, runtime, address):
    old, inputs = server_at(address), tiny.inputs("pooler", [5])
    old.children()[0].kill()
    eventually(lambda: not old.is_running())
    eventually(runtime.ready)
    tiny.check("pooler", inputs, runtime.run("pooler", inputs))


def test_service_resumes_after_a_models_process_hangs(tiny, monkeypatch):
    monkeypatch.setattr("kbqa_server.runtime.triton.repository._HANG_SECONDS", 2)
    alone = replace(tiny, graphs={"pooler": tiny.graphs["pooler"]})
    inputs = tiny.inputs("pooler", [5])
    with (
        triton_server(alone.networks, instances=1) as address,
        closing(alone.open("triton", triton=address)) as runtime,
    ):
        old = server_at(address)
        old.children()[0].suspend()
        with pytest.raises(UnavailableError):
            runtime.run("pooler", inputs)
        eventually(lambda: not old.is_running())
        eventually(runtime.ready)
        tiny.check("pooler", inputs, runtime.run("pooler", inputs))


def test_nothing_outlives_a_killed_parent(tiny):
    code = (
        "import sys, pathlib\n"
        "from kbqa_server.encoder import Encoder\n"
        "from kbqa_server.runtime import open_runtime\n"
        "graph, weights, encoder = map(pathlib.Path, sys.argv[1:])\n"
        "runtime = open_runtime('triton', {'pooler': graph}, weights, Encoder.open(encoder))\n"
        "print(runtime.ready(), flush=True)\n"
        "input()"
    )
    command = [sys.executable, "-c", code, tiny.graphs["pooler"], tiny.weights, tiny.encoder.folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"True\n"
        family = psutil.Process(parent.pid).children(recursive=True)
        folder = Path(next(it for it in family[0].cmdline() if "kbqa-triton-" in it))
        parent.kill()
    eventually(lambda: not folder.exists())

    def gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(lambda: all(map(gone, family)))


def test_a_model_that_fails_to_load_gives_its_cause(tiny):
    broken = replace(tiny, graphs={"pooler": tiny.graphs["pooler"]}, weights=None)
    with pytest.raises(KbqaError, match=r"did not start.*no pooler\.step"):
        broken.open("triton")


@pytest.mark.parametrize("address", ["localhost", "127.0.0.1:port", "127.0.0.1:1,", ":80"])
def test_a_malformed_address_is_refused(tiny, address):
    with pytest.raises(KbqaError, match="HOST:PORT"):
        tiny.open("triton", triton=address)


def test_the_native_repository_fits_the_schema_and_its_graphs(tiny, tmp_path):
    import onnx

    write_native_repository(tmp_path, tiny.networks.values())
    for network in tiny.networks.values():
        text = (tmp_path / network.key / "config.pbtxt").read_text()
        config = text_format.Parse(text, model_config_pb2.ModelConfig())
        assert (config.name, config.backend) == (network.key, "tensorrt")
        assert config.HasField("dynamic_batching")
        model = onnx.load(tmp_path / network.key / "1/model.onnx")
        onnx.checker.check_model(model, full_check=True)
        types = {"FLOAT": "TYPE_FP32", "FLOAT16": "TYPE_FP16", "INT32": "TYPE_INT32"}
        values = [*model.graph.input, *model.graph.output]
        for declared, value in zip([*config.input, *config.output], values, strict=True):
            tensor = value.type.tensor_type
            dims = declared.reshape.shape if declared.HasField("reshape") else declared.dims
            assert declared.name == value.name
            assert list(dims) == [it.dim_value or -1 for it in tensor.shape.dim[1:]]
            kind = types[onnx.TensorProto.DataType.Name(tensor.elem_type)]
            assert model_config_pb2.DataType.Name(declared.data_type) == kind
    subprocess.run(["sh", "-n", tmp_path / "build-plans.sh"], check=True)
