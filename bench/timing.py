"""Times rivals in turns, so that a slow spell of the machine falls on all of them."""

import time
from collections.abc import Callable, Hashable, Mapping


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    work()
    return clock() - start


def best_seconds[Key: Hashable](
    rivals: Mapping[Key, Callable[[], object]], rounds: int
) -> dict[Key, float]:
    turns = [{key: seconds(work) for key, work in rivals.items()} for _ in range(rounds)]
    return {key: min(turn[key] for turn in turns) for key in rivals}
