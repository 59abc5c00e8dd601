"""TLS, the token and updates, on a server with two workers."""

import ssl
from contextlib import ExitStack

import grpc
import pytest
from grpc import StatusCode
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from running import QUESTION, TOKEN, labels

from kbqa_server import KbqaError
from kbqa_server.client import RpcError, ServerUnavailableError
from kbqa_server.protocol import split_address


@pytest.fixture
def trusted(secure_server):
    with secure_server.client(token=TOKEN, ca_file=secure_server.ca_file) as client:
        yield client


def test_listens_on_loopback_by_default(server):
    assert split_address(server.address)[0] == "127.0.0.1"
    assert server.url.startswith("http://127.0.0.1:")


@pytest.mark.parametrize("token", [None, "wrong", TOKEN[:-1]])
def test_every_method_needs_the_token(secure_server, token):
    with secure_server.client(token=token, ca_file=secure_server.ca_file) as client:
        for call in (
            lambda: client.ask(QUESTION),
            lambda: client.ask_many([QUESTION]),
            lambda: list(client.ask_stream([QUESTION])),
            lambda: client.link(QUESTION),
            lambda: client.expand("Casablanca"),
            client.info,
            client.update,
        ):
            with pytest.raises(RpcError) as caught:
                call()
            assert caught.value.code is StatusCode.UNAUTHENTICATED


def test_health_needs_no_token(secure_server):
    credentials = grpc.ssl_channel_credentials(secure_server.ca_file.read_bytes())
    with grpc.secure_channel(secure_server.address, credentials) as channel:
        assert HealthStub(channel).Check(HealthCheckRequest()).status == HealthCheckResponse.SERVING


@pytest.mark.parametrize("tls", [False, True], ids=["plain text", "unknown authority"])
def test_a_client_without_the_right_tls_gets_nothing(secure_server, tls):
    client = secure_server.client(token=TOKEN, tls=tls, retries=0)
    with client, pytest.raises(ServerUnavailableError):
        client.ask(QUESTION)


def test_http_has_the_same_tls_and_token(secure_server):
    context = ssl.create_default_context(cafile=secure_server.ca_file)
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    for path, body in [("v1/ask", {"question": QUESTION}), ("v1/info", None), ("metrics", None)]:
        assert secure_server.http(path, body, context=context)[0] == 401
        assert secure_server.http(path, body, bearer, context)[0] == 200
    assert secure_server.http("healthz", context=context) == (200, "SERVING\n")


def test_logged_questions_stay_on_their_line(secure_server, trusted):
    trusted.ask("Who?\n\x1b[31mERROR forged")
    assert r"'Who?\n\x1b[31mERROR forged'" in secure_server.log
    assert TOKEN not in secure_server.log


def test_an_update_is_seen_at_once_by_every_worker(secure_server, trusted, tmp_path):
    (change := tmp_path / "new.tsv").write_text("Stalker\tdirector\tAndrei Tarkovsky\n")
    question = "Who is the director of Stalker?"
    with ExitStack() as stack:
        by_worker = {}
        for _ in range(2):  # Connections are dealt in turn.
            client = secure_server.client(token=TOKEN, ca_file=secure_server.ca_file, connections=1)
            by_worker[stack.enter_context(client).info()["worker_pid"]] = client
        assert len(by_worker) == 2
        (note,) = trusted.update(add=[change])
        assert note.startswith("new.tsv") and "Stalker" in note
        assert [labels(c.ask(question)) for c in by_worker.values()] == [["Andrei Tarkovsky"]] * 2
        trusted.update(remove=change)
        assert [labels(c.ask(question)) for c in by_worker.values()] == [[]] * 2


def test_a_bad_update_names_its_file_and_changes_nothing(trusted, tmp_path):
    (good := tmp_path / "good.tsv").write_text("Solaris\tdirector\tAndrei Tarkovsky\n")
    (bad := tmp_path / "bad.nt").write_text("not a triple\n")
    with pytest.raises(RpcError, match=r"bad\.nt") as caught:
        trusted.update(add=[good, bad])
    assert caught.value.code is StatusCode.INVALID_ARGUMENT
    assert "kbqa-update" not in str(caught.value)
    with pytest.raises(KbqaError):
        trusted.expand("Solaris")
