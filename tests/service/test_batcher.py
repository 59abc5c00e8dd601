"""The batcher over the real engine, behind a gate that decides when each batch runs."""

import asyncio
import threading
from contextlib import closing

import pytest
from grpc import StatusCode
from running import QUESTION, QUESTIONS, eventually, labels

from kbqa_server._proto import kbqa_pb2 as pb
from kbqa_server.options import AskOptions
from kbqa_server.protocol import RpcError
from kbqa_server.result import Result
from kbqa_server.service import Settings
from kbqa_server.service.api import Api
from kbqa_server.service.batcher import Batcher
from kbqa_server.service.engines import Engines

FAST = AskOptions(mode="fast", min_confidence=0)


@pytest.fixture
def behind_a_running_batch(films_engine):
    """Runs `queue(batcher)` while the only thread is busy. Gives its replies and later batches."""

    async def run(queue, max_queue):
        batches, entered, gate = [], threading.Event(), threading.Event()

        def answer(questions, options, cancelled):
            batches.append(questions)
            entered.set()
            gate.wait(30)
            if "trips a fault" in questions:
                raise IndexError(questions)
            return films_engine.answer_batch(questions, options, cancelled)

        batcher = Batcher(answer, threads=1, batch_tokens=120, max_queue=max_queue)
        first = batcher.ask(QUESTION, FAST)
        assert entered.wait(30), "A lone question must start without waiting for others."
        try:
            replies = queue(batcher)
        finally:
            gate.set()
        _, *replies = await asyncio.gather(first, *replies)
        batcher.admit(None)
        batcher.close()
        return replies, batches[1:]

    return lambda queue, max_queue=1000: asyncio.run(run(queue, max_queue))


def test_waiting_calls_share_a_batch(behind_a_running_batch, films_engine):
    replies, batches = behind_a_running_batch(lambda b: [b.ask(q, FAST) for q in QUESTIONS])
    assert batches == [QUESTIONS]
    expected = films_engine.ask_many(QUESTIONS, mode="fast", min_confidence=0)
    assert list(map(Result, replies)) == expected


def test_the_budget_counts_tokens(behind_a_running_batch):
    _, short = behind_a_running_batch(lambda b: [b.ask_many([QUESTION] * 40, FAST)])
    _, long = behind_a_running_batch(lambda b: [b.ask_many([QUESTION * 10] * 40, FAST)])
    assert 40 > len(short[0]) > 3 * len(long[0])


def test_a_large_call_does_not_hold_up_a_small_one(behind_a_running_batch):
    many = [f"{QUESTION} {number}" for number in range(200)]
    (large, _), batches = behind_a_running_batch(
        lambda b: [b.ask_many(many, FAST), b.ask("small", FAST)]
    )
    assert "small" in batches[1] and len(batches) > 10
    assert [result.question for result in pb.AskBatchResponse.FromString(large).results] == many


def test_a_cancelled_call_never_runs(behind_a_running_batch):
    def queue(batcher):
        batcher.ask_many(["gone"] * 100, FAST).cancel()
        return [batcher.ask(QUESTION, FAST)]

    assert behind_a_running_batch(queue)[1] == [[QUESTION]]


def test_a_full_queue_refuses_at_once_and_recovers(behind_a_running_batch):
    def queue(batcher):
        replies = []
        with pytest.raises(RpcError) as caught:
            for _ in range(100):
                batcher.admit(None)
                replies.append(batcher.ask(QUESTION, FAST))
        assert caught.value.code is StatusCode.RESOURCE_EXHAUSTED
        return replies

    assert len(behind_a_running_batch(queue, max_queue=5)[0]) == 5


def test_beyond_two_running_batches_only_a_filled_one_starts(films_engine):
    async def run():
        batcher = Batcher(answer, threads=8, batch_tokens=1000, max_queue=100, fill=5)
        replies = []
        for count, expected in [(1, [1]), (1, [1, 1]), (5, [1, 1, 5]), (4, [1, 1, 5])]:
            for _ in range(count):
                replies.append(batcher.ask(QUESTION, FAST))
                await asyncio.sleep(0.01)
            eventually(lambda: sizes == expected, seconds=10)  # noqa: B023
        gate.set()
        await asyncio.gather(*replies)
        batcher.close()

    def answer(questions, *rest):
        sizes.append(len(questions))
        gate.wait(30)
        return films_engine.answer_batch(questions, *rest)

    sizes, gate = [], threading.Event()
    asyncio.run(run())
    assert sizes == [1, 1, 5, 4]


def test_a_batch_that_does_not_end_stays_the_oldest(behind_a_running_batch):
    def queue(batcher):
        batchers.append(batcher)
        assert batcher.oldest_batch == 1
        return [batcher.ask(QUESTION, FAST)]

    batchers = []
    behind_a_running_batch(queue)
    assert batchers[0].oldest_batch == 0


def test_a_fault_fails_only_its_question(behind_a_running_batch, caplog):
    questions = [QUESTION, QUESTION, "trips a fault", QUESTION]
    replies, _ = behind_a_running_batch(lambda b: [b.ask(q, FAST) for q in questions])
    results = list(map(Result, replies))
    assert [result.status for result in results] == ["answered", "answered", "error", "answered"]
    assert labels(results[3]) == ["Michael Curtiz"]
    assert "IndexError" in caplog.text and "trips" not in caplog.text


def test_an_engine_that_fails_on_everything_gives_its_worker_up(films_index, monkeypatch):
    def fault(*_):
        raise RuntimeError("an illegal memory access")

    async def ask():
        api = Api(settings, engines, broken.set)
        with closing(api):
            await api.ask(pb.AskRequest(question=QUESTION).SerializeToString(), None)

    settings, broken = Settings(films_index, backend="onnx", threads=1), threading.Event()
    with closing(Engines(settings)) as engines:
        with engines.use() as engine:
            monkeypatch.setattr(engine.pipeline.runtime, "run", fault)
        with pytest.raises(RpcError) as caught:
            asyncio.run(ask())
    assert caught.value.code is StatusCode.UNAVAILABLE
    assert broken.is_set()
