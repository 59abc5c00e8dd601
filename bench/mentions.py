"""Exact mention matching over a million names, beside pyahocorasick.

For its memory, each matcher runs in a process of its own, whose growth is measured. Mapped pages
count, though processes share them; the private part leaves them out. For their speed, they take
turns in one process.
"""

import math
import multiprocessing
import pickle
import random
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import accumulate, product
from pathlib import Path
from typing import Any

import ahocorasick
import numpy  # noqa: F401 (loaded before memory is measured)
import psutil

from bench.report import Row
from bench.timing import seconds
from kbqa_server._core.link import Names, NamesBuilder

QUESTIONS = 20_000
BATCH = 64
TURNS, ROUNDS = 3, 3  # A turn has several rounds, so that its later ones find warm caches.
TEMPLATES = {
    "English": ["who directed {}?", "where was the founder of {} born?", "what is {} known for?"],
    "Chinese": ["{}的导演是谁?", "请问{}的创始人出生在哪里?", "你知道{}有多高吗?"],
}

Matcher = Callable[[list[str]], Any]


def make_names(language: str, count: int, rng: random.Random) -> list[str]:
    """Made-up names, whose words or characters follow Zipf's law."""
    if language == "English":
        syllables = [a + b + c for a in "bdfgklmnprstv" for b in "aeiou" for c in ("", *"lnr")]
        parts = ["".join(rng.choices(syllables, k=rng.randint(2, 3))) for _ in range(count // 4)]
        joiner, lengths = " ", (1, 2, 2, 2, 3, 3, 4)
    else:
        # The simplified characters of GB 2312's first level.
        codes = (bytes([row, cell]) for row in range(0xB0, 0xD7) for cell in range(0xA1, 0xFF))
        parts = [code.decode("gb2312") for code in codes]
        rng.shuffle(parts)
        joiner, lengths = "", (2, 3, 3, 4, 5, 6, 8, 10)
    weights = list(accumulate(1 / (rank + 20) for rank in range(len(parts))))
    names: dict[str, None] = {}
    while len(names) < count:
        names[joiner.join(rng.choices(parts, cum_weights=weights, k=rng.choice(lengths)))] = None
    return list(names)


def load(name: str, folder: Path) -> Matcher:
    if name == "pyahocorasick":
        automaton = ahocorasick.load(str(folder / "automaton"), pickle.loads)
        return lambda batch: [list(automaton.iter(question)) for question in batch]
    return partial(Names(folder).link, fuzzy=name == "fuzzy")


def match_all(matcher: Matcher, questions: list[str]) -> None:
    for start in range(0, len(questions), BATCH):
        matcher(questions[start : start + BATCH])


def growth(name: str, folder: Path, questions: list[str]) -> tuple[int, int]:
    """In resident and in private bytes."""
    process = psutil.Process()
    before = process.memory_info()
    matcher = load(name, folder)
    match_all(matcher, questions)
    after = process.memory_info()
    return after.rss - before.rss, after.rss - after.shared - before.rss + before.shared


def whole_words(question: str, spans: set[tuple[int, int]]) -> set[tuple[int, int]]:
    padded = f" {question} "
    return {(a, b) for a, b in spans if not (padded[a].isalpha() or padded[b + 1].isalpha())}


def compare(language: str, count: int) -> Row:
    rng = random.Random(1)
    names = make_names(language, count, rng)
    asked = rng.choices(names, k=min(count, QUESTIONS))
    questions = [rng.choice(TEMPLATES[language]).format(name) for name in asked]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        builder, automaton = NamesBuilder(), ahocorasick.Automaton(ahocorasick.STORE_LENGTH)
        for node, name in enumerate(names):
            builder.add(node, name, 1 + count // (node + 1))
            automaton.add_word(name)
        builder.write(folder)
        automaton.make_automaton()
        automaton.save(str(folder / "automaton"))
        del automaton
        memory = {}
        for name in ("pyahocorasick", "exact", "fuzzy"):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                memory[name] = pool.submit(growth, name, folder, questions).result()
        matchers = {name: load(name, folder) for name in memory}
    times = dict.fromkeys(matchers, math.inf)
    for _, (name, matcher), _ in product(range(TURNS), matchers.items(), range(ROUNDS)):
        taken = seconds(partial(match_all, matcher, questions), time.thread_time)
        times[name] = min(times[name], taken)

    theirs = matchers["pyahocorasick"](questions)
    expected = [{(end + 1 - size, end + 1) for end, size in found} for found in theirs]
    if language == "English":
        expected = list(map(whole_words, questions, expected, strict=True))
    spans: list[set[tuple[int, int]]] = [set() for _ in questions]
    for question, begin, end, _, match, _ in matchers["exact"](questions).tolist():
        if match == 0:
            spans[question].add((begin, end))
    peer = memory["pyahocorasick"][0]
    return {
        "names": language,
        "same spans": f"{sum(map(set.__eq__, expected, spans, strict=True)) / len(questions):.2%}",
        "speed": times["pyahocorasick"] / times["exact"],
        "resident memory": memory["exact"][0] / peer,
        "private memory": memory["exact"][1] / peer,
        "speed with typos": times["pyahocorasick"] / times["fuzzy"],
        "resident memory with typos": memory["fuzzy"][0] / peer,
    }
