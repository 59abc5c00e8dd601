"""Real Tritons: one for a server's workers, and a pool for several servers."""

import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import grpc
import psutil
import pytest
from running import KBQA, QUESTION, QUESTIONS, ModelLink, Server, Traffic, eventually, labels
from tritonclient.grpc import service_pb2, service_pb2_grpc

from kbqa_server.client import Client, ServerUnavailableError


def tritons(server):
    descendants = psutil.Process(server.process.pid).children(recursive=True)
    return [it for it in descendants if it.is_running() and it.name() == "tritonserver"]


class Triton:
    """`kbqa triton`, on a port that is known before it starts."""

    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"

    @contextmanager
    def running(self):
        command = [*KBQA, "triton", f"--port={self.port}", "--instances=1"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as self.process:
            try:
                yield
            finally:
                self.process.terminate()

    def calls(self):
        with grpc.insecure_channel(self.address) as channel:
            stub = service_pb2_grpc.GRPCInferenceServiceStub(channel)
            models = stub.ModelStatistics(service_pb2.ModelStatisticsRequest()).model_stats
        return sum(model.inference_stats.success.count for model in models)


def test_servers_wait_for_their_pool_and_lose_no_call_with_half_of_it(films_index, films_engine):
    doomed, survivor = pool = Triton(), Triton()
    option = f"--triton={doomed.address},{survivor.address}"
    with ExitStack() as stack:
        servers = [stack.enter_context(Server(films_index, option)) for _ in range(2)]
        for server in servers:
            assert server.http("healthz") == (503, "NOT_SERVING\n")
            with server.client(retries=0) as client:
                with pytest.raises(ServerUnavailableError, match="Triton"):
                    client.ask(QUESTION)
                assert labels(client.ask(QUESTION, mode="fast")) == ["Michael Curtiz"]

        for triton in pool:
            stack.enter_context(triton.running())
        for triton in pool:
            assert triton.address in triton.process.stdout.readline()
        eventually(lambda: all(server.http("healthz")[0] == 200 for server in servers))

        # A server is healthy with one Triton, while it still waits to try the other again.
        for server in servers:
            wanted = {triton: triton.calls() + 20 for triton in pool}
            with server.client() as client, Traffic(client):
                eventually(lambda wanted=wanted: all(it.calls() > wanted[it] for it in pool))

        # With no retries of its own, the client sees any call that a server loses.
        client = stack.enter_context(Client([server.address for server in servers], retries=0))
        with Traffic(client) as traffic:
            traffic.goes_on()
            (process,) = tritons(doomed)
            process.kill()
            doomed.process.kill()
            traffic.goes_on()
        assert traffic.failures == []
        assert all(server.metric("kbqa_questions_total", mode="balanced") for server in servers)

        options = {"mode": "thorough", "min_confidence": 0}
        remote, local = (it.ask_many(QUESTIONS, **options) for it in (client, films_engine))
        assert [result.answers for result in remote] == [result.answers for result in local]
    assert survivor.process.returncode == 0


def test_service_survives_tritons_death_and_a_new_model(films_index, tmp_path):
    model = ModelLink(tmp_path)
    options = ["--backend=triton", "--workers=2", f"--model={model.path}"]
    with Server(films_index, *options) as server, server.client(retries=0) as client:
        assert labels(client.ask(QUESTION)) == ["Michael Curtiz"]
        (triton,) = tritons(server)
        triton.kill()
        with pytest.raises(ServerUnavailableError, match="Triton"):
            client.ask(QUESTION)
        eventually(lambda: server.http("healthz")[0] == 503)
        assert labels(client.ask(QUESTION, mode="fast")) == ["Michael Curtiz"]
        eventually(lambda: server.metric("kbqa_ready_workers") == 0)
        eventually(lambda: server.metric("kbqa_ready_workers") == 2, seconds=120)

        (old,) = tritons(server)
        with Traffic(client) as traffic:
            model.switch()
            server.process.send_signal(signal.SIGHUP)
            eventually(lambda: "Reloaded." in server.log, seconds=120)
            traffic.goes_on()
        assert traffic.failures == []
        (new,) = tritons(server)
        assert not old.is_running()
    assert not new.is_running()


def test_a_worker_whose_batch_never_ends_is_replaced(films_index):
    options = ["--backend=triton", "--workers=1", "--hang-seconds=2"]
    with Server(films_index, *options) as server, server.client(retries=0) as client:
        stuck = client.info()["worker_pid"]
        (triton,) = tritons(server)
        networks = triton.children()
        for process in networks:
            process.suspend()
        with pytest.raises(ServerUnavailableError):
            client.ask(QUESTION, timeout=25)
        for process in networks:
            process.resume()
        assert f"{stuck} has hung" in server.log
        eventually(lambda: "is ready" in server.log)
        with server.client() as patient:
            assert labels(patient.ask(QUESTION)) == ["Michael Curtiz"]
