"""Starting, overload, dying, reloading and stopping, with real processes."""

import queue
import shutil
import signal
import subprocess

import grpc
import psutil
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from running import (
    FILMS,
    KBQA,
    QUESTION,
    ModelLink,
    Server,
    Traffic,
    eventually,
    labels,
    write_graph,
)

from kbqa_server import KbqaError, build_index, loadtest
from kbqa_server._proto import kbqa_pb2 as pb
from kbqa_server.client import Client, OverloadedError, ServerUnavailableError
from kbqa_server.protocol import SERVICE, split_address
from kbqa_server.service import Settings


def send_batch(channel, size):
    request = pb.AskBatchRequest(questions=[f"{QUESTION} {'and so on ' * 5}"] * size)
    return channel.unary_unary(f"/{SERVICE}/AskBatch").future(request.SerializeToString())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--port={port}"], "Address already in use"),
        (["--tls-cert=a.pem", "--tls-key=b.pem"], "a.pem and b.pem"),
        (["--hide=salery"], "salery"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_start_is_one_sentence(films_index, server, options, cause):
    options = [option.format(port=split_address(server.address)[1]) for option in options]
    command = [*KBQA, "serve", f"--index={films_index}", "--port=0", *options]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"allow_updates": True}, "needs a token"),
        ({"token": ""}, "A token must be"),
        ({"tls_cert": "a.pem"}, "--tls-key"),
    ],
)
def test_unsafe_settings_are_refused(films_index, settings, cause):
    with pytest.raises(KbqaError, match=cause):
        Settings(films_index, **settings)


def test_overload_is_refused_and_sigterm_drains(films_index):
    with (
        Server(films_index, "--max-queue=8") as server,
        grpc.insecure_channel(server.address) as channel,
        server.client(retries=0) as impatient,
        server.client() as patient,
    ):
        batch = send_batch(channel, 1024)
        eventually(lambda: server.metric("kbqa_queued_questions"))
        with pytest.raises(OverloadedError):
            impatient.ask(QUESTION)
        batch.cancel()
        assert patient.ask(QUESTION).status == "answered"

        slow = QUESTION + " and so on" * 20
        flood = loadtest.Load([server.address], [slow], 5000, seconds=0.5, warmup=0, processes=1)
        report = loadtest.run(flood)
        assert report.statuses and list(report.errors) == ["RESOURCE_EXHAUSTED"]
        refused = server.metric("kbqa_calls_total", method="Ask", code="RESOURCE_EXHAUSTED")
        assert refused > report.errors["RESOURCE_EXHAUSTED"]

        with server.client(retries=1) as bulk:  # Its own chunks fill so small a queue.
            assert len(bulk.ask_many([QUESTION] * 300)) == 300

        questions = queue.Queue()
        questions.put(QUESTION)
        idle_stream = patient.ask_stream(iter(questions.get, None))
        next(idle_stream)
        watch = HealthStub(channel).Watch(HealthCheckRequest())
        assert next(watch).status == HealthCheckResponse.SERVING
        batch = send_batch(channel, 300)
        eventually(lambda: server.metric("kbqa_queued_questions"))
        server.process.terminate()
        assert next(watch).status == HealthCheckResponse.NOT_SERVING
        assert len(pb.EncodedResults.FromString(batch.result()).results) == 300
        with pytest.raises(ServerUnavailableError, match="shutting down"):
            next(idle_stream)
        questions.put(None)
        assert server.process.wait(20) == 0
        with pytest.raises(ServerUnavailableError):
            impatient.ask(QUESTION)


def test_dead_and_hung_workers_are_replaced_and_get_their_share(films_index):
    options = ["--workers=2", "--hang-seconds=3"]
    with Server(films_index, *options) as server, server.client() as client:
        with Traffic(client) as traffic:
            dead, hung = server.workers
            dead.kill()
            eventually(lambda: "is ready" in server.log)
            traffic.goes_on()
            hung.suspend()
            eventually(lambda: server.log.count("is ready") == 2)
            traffic.goes_on()
        assert traffic.failures == []
        assert server.log.count("has hung") == 1 and f"{hung.pid} has hung" in server.log
        pids = {worker.pid for worker in server.workers}
        assert len(pids) == 2 and not pids & {dead.pid, hung.pid}
        eventually(lambda: {int(client.info()["worker_pid"]) for _ in range(8)} == pids)
        assert server.metric("kbqa_ready_workers") == 2


def test_the_client_balances_and_fails_over(films_index, server):
    with Server(films_index) as doomed, Client([server.address, doomed.address]) as client:
        with Traffic(client) as traffic:
            eventually(lambda: len({client.info()["worker_pid"] for _ in range(16)}) == 2)
            (worker,) = doomed.workers
            worker.kill()
            doomed.process.kill()
            traffic.goes_on()
        assert traffic.failures == []


def test_reloading_drops_no_call(films_index, tmp_path):
    index = shutil.copytree(films_index, tmp_path / "index")
    model = ModelLink(tmp_path)
    with Server(index, f"--model={model.path}") as server, server.client(retries=0) as client:
        with Traffic(client) as traffic:
            build_index([write_graph(tmp_path / "new.tsv", FILMS | {"Casablanca": "Rick"})], index)
            eventually(lambda: labels(client.ask(QUESTION)) == ["Rick"])

            model.switch()
            server.process.send_signal(signal.SIGHUP)
            eventually(lambda: server.metric("kbqa_reloads_total", outcome="done"))
            assert client.info()["model"] == "other"

            model.path.unlink()
            server.process.send_signal(signal.SIGHUP)
            eventually(lambda: server.metric("kbqa_reloads_total", outcome="failed"))
            traffic.goes_on()
        assert traffic.failures == []

        # Last, as it ends the server: a worker doesn't outlive its supervisor.
        (worker,) = server.workers
        server.process.kill()
        eventually(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
