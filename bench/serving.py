"""What serving costs over the engine itself, and how the server bears overload.

    python bench/serving.py rates    INDEX QUESTIONS
    python bench/serving.py overload INDEX QUESTIONS [--seconds 600 --one-core]
    python bench/serving.py capacity INDEX QUESTIONS [--backend triton]

QUESTIONS has one question a line, or is a .jsonl file of pairs. Nothing caches results.
"""

import argparse
import asyncio
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from urllib.request import urlopen

import aiohttp
import psutil

from kbqa_server import Engine, Result, loadtest
from kbqa_server.client import AsyncClient, Client
from kbqa_server.pairs import read_lines, read_pairs

CALLERS = 128


@contextmanager
def serving(arguments: argparse.Namespace) -> Iterator[tuple[str, str, psutil.Process]]:
    """Gives the gRPC address, the HTTP one and the supervisor. It runs on this process's cores."""
    command = [sys.executable, "-m", "kbqa_server", "serve", "--port=0", "--http-port=0"]
    command += [f"--{name}={getattr(arguments, name)}" for name in ("index", "mode", "backend")]
    command += [f"--workers={arguments.workers}"] if arguments.workers else []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            address, url = (process.stdout.readline().split()[-1] for _ in range(2))
            yield address, url, psutil.Process(process.pid)
        finally:
            process.terminate()


def questions_served(url: str) -> float:
    with urlopen(f"{url}metrics") as response:
        lines = response.read().decode().splitlines()
    return sum(float(it.split()[-1]) for it in lines if it.startswith("kbqa_questions_total"))


def rate_of(answer_all: Callable[[], object], count: int) -> float:
    started = time.perf_counter()
    answer_all()
    return count / (time.perf_counter() - started)


async def ask_singly(address: str, questions: list[str]) -> None:
    remaining = iter(questions)

    async def caller() -> None:
        for question in remaining:
            await client.ask(question)

    async with AsyncClient(address) as client:
        await asyncio.gather(*(caller() for _ in range(CALLERS)))


async def post_singly(url: str, questions: list[str]) -> None:
    remaining = iter(questions)

    async def caller() -> None:
        for question in remaining:
            async with session.post(f"{url}v1/ask", json={"question": question}) as response:
                await response.read()

    connector = aiohttp.TCPConnector(limit=CALLERS)
    async with aiohttp.ClientSession(connector=connector, raise_for_status=True) as session:
        await asyncio.gather(*(caller() for _ in range(CALLERS)))


def timed(ask: Callable[[str], Result], question: str) -> tuple[float, Result]:
    started = time.perf_counter()
    result = ask(question)
    return 1000 * (time.perf_counter() - started), result


def rates(arguments: argparse.Namespace, questions: list[str]) -> None:
    """Callers share the server's cores. Each round runs every way once, and ratios are by round."""
    with (
        serving(arguments) as (address, url, supervisor),
        Engine.open(arguments.index, backend=arguments.backend) as engine,
        Client(address) as client,
    ):

        def in_process(some: list[str]) -> object:
            return engine.ask_many(some, mode=arguments.mode)

        client.ask_many(questions)
        count = int(rate_of(lambda: in_process(questions), len(questions)) * arguments.seconds)
        some = list(islice(cycle(questions), count))
        load = loadtest.Load([address], some, seconds=arguments.seconds, warmup=0.3)
        ways: dict[str, Callable[[], float]] = {
            "Engine.ask_many": lambda: rate_of(lambda: in_process(some), count),
            "AskBatch": lambda: loadtest.run(replace(load, batch=32, concurrency=8)).throughput,
            "AskStream": lambda: (
                loadtest.run(replace(load, stream=True, concurrency=256)).throughput
            ),
            "Ask": lambda: loadtest.run(replace(load, concurrency=CALLERS)).throughput,
            "Client.ask_many": lambda: rate_of(lambda: client.ask_many(some), count),
            "AsyncClient.ask": lambda: rate_of(
                lambda: asyncio.run(ask_singly(address, some)), count
            ),
            "POST /v1/ask": lambda: rate_of(lambda: asyncio.run(post_singly(url, some)), count),
        }
        processes = [psutil.Process(), *supervisor.children(recursive=True)]

        def cpu_seconds() -> float:
            return sum(sum(process.cpu_times()[:2]) for process in processes)

        def measure(way: Callable[[], float]) -> tuple[float, float]:
            """Questions a second, and questions for each second of CPU in caller and server."""
            served, cpu = questions_served(url), cpu_seconds()
            rate = way()
            cpu = cpu_seconds() - cpu
            return rate, (questions_served(url) - served or count) / cpu

        rounds = [
            {name: measure(way) for name, way in ways.items()} for _ in range(arguments.rounds)
        ]
        print(f"{'':18}{'a second':>10}{'of in-process':>20}{'by CPU time':>20}")
        for name in ways:
            print(f"{name:18}{median(run[name][0] for run in rounds):>10,.0f}", end="")
            for kind in (0, 1):
                ratios = [run[name][kind] / run["Engine.ask_many"][kind] for run in rounds]
                print(
                    f"{f'{median(ratios):.0%} ({min(ratios):.0%}-{max(ratios):.0%})':>20}", end=""
                )
            print()

        added, encoder = [], []
        for question in questions[:300]:
            local, result = timed(lambda text: engine.ask(text, mode=arguments.mode), question)
            added.append(timed(client.ask, question)[0] - local)
            encoder.append(result.timings_ms.get("encoder", 0))
        print(f"An idle Client.ask adds {median(added):.2f} ms to Engine.ask.")
        if median(encoder):
            print(f"That is {median(added) / median(encoder):.0%} of the encoder's time.")


def overload(arguments: argparse.Namespace, questions: list[str]) -> None:
    """Single calls at three times capacity. The generator has the last core, or shares one."""
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, cores[:1] if arguments.one_core else cores[:-1] or cores)
    with serving(arguments) as (address, _, supervisor):
        os.sched_setaffinity(0, cores[:1] if arguments.one_core else cores[-1:])
        closed = loadtest.Load([address], questions, concurrency=CALLERS, seconds=5, processes=1)
        before = loadtest.run(closed).throughput
        megabytes: list[float] = []
        done = threading.Event()

        def watch_memory() -> None:
            while not done.wait(arguments.seconds / 10):
                processes = [supervisor, *supervisor.children(recursive=True)]
                megabytes.append(sum(it.memory_info().rss for it in processes) / 2**20)

        threading.Thread(target=watch_memory, daemon=True).start()
        report = loadtest.run(replace(closed, rate=3 * before, seconds=arguments.seconds))
        done.set()
        peak = max(before, loadtest.run(closed).throughput)
    print(f"Peak, the better of before and after: {peak:,.0f} a second.")
    print(f"Offered {3 * before:,.0f}: {report.throughput:,.0f}, {report.throughput / peak:.0%}.")
    print(f"Errors: {report.errors}. Latency in ms: {report.latency_ms}.")
    print("Resident MiB, by tenths of the run:", *(f"{size:.1f}" for size in megabytes))


def capacity(arguments: argparse.Namespace, questions: list[str]) -> None:
    """The highest rate with p99 within 50 ms, and the time of one question alone."""
    with serving(arguments) as (address, _, _), Client(address) as client:
        client.ask_many(questions)
        info = client.info()
        print(f"Backend: {info['backend']}. Workers: {info['workers']}.")
        alone = median(timed(client.ask, question)[0] for question in questions[:300])
        print(f"One question alone: {alone:.2f} ms.")
        load = loadtest.Load([address], questions, seconds=arguments.seconds)
        for way in (load, replace(load, stream=True), replace(load, batch=16)):
            sweep = loadtest.sweep(way, p99_ms=50)
            print(f"{way.method}: {sweep.best_rate or 0:,.0f} a second with p99 within 50 ms.")
            for run in sweep.runs:
                print(f"  {run.rate:,.0f}:", run.latency_ms.get("p99"), run.errors, *run.warnings)


def main() -> None:
    benchmarks = {function.__name__: function for function in (rates, overload, capacity)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("index", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--most", type=int, default=3000, help="how many of the questions to use")
    parser.add_argument("--mode", default="balanced")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--one-core", action="store_true")
    arguments = parser.parse_args()
    if arguments.questions.suffix == ".jsonl":
        lines = [pair.question for pair in read_pairs(arguments.questions)]
    else:
        lines = [line for _, line in read_lines(arguments.questions)]
    benchmarks[arguments.benchmark](arguments, list(dict.fromkeys(lines))[: arguments.most])


if __name__ == "__main__":
    main()
