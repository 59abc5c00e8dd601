"""The benchmark's peers compute what they are said to."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from kbqa_server.encoder import Encoder
from kbqa_server.generation import generate
from kbqa_server.runtime.sentences import embed_texts

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def importable_bench(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


def test_the_yardstick_is_the_stock_encoder():
    from bench.peers.yardstick import Yardstick

    questions = ["谁是导演？", "Which river is the longest in the world?"]
    yardstick = Yardstick(Encoder.open())
    (feed,) = yardstick.batches(questions, 2)
    (states,) = yardstick.run([feed])
    expected = embed_texts(questions, Encoder.open(), 1)
    for rows, length, vector in zip(states, feed["lengths"], expected, strict=True):
        mean = rows[:length].mean(0)
        assert mean @ vector / np.linalg.norm(mean) > 0.97


def test_the_command_compares_with_every_peer(tmp_path):
    # This seed gives an RDF graph with CVT nodes.
    generate(tmp_path / "suites", 3, questions=12, graphs_per_domain=1, domains=["football"])
    parts = ["yardstick", "ttqa", "expansion", "kinds"]
    options = ["--out", tmp_path, "--scale", "0.04", "--parts", *parts]
    subprocess.run(
        [sys.executable, "-m", "bench", tmp_path / "suites", *options], cwd=ROOT, check=True
    )
    figures = {part: json.loads((tmp_path / f"{part}.json").read_text()) for part in parts}
    assert len(figures["expansion"]) == 3 + bool(shutil.which("virtuoso-t"))
    for row in figures["expansion"]:
        same, total = row["same chains"].split(" of ")
        assert same == total != "0"
    assert figures["ttqa"][0]["its best possible F1"] >= figures["ttqa"][0]["tuned F1"]
    assert all((tmp_path / f"{part}.png").stat().st_size for part in parts[:3])
    assert all(row["fast, median"] > 0 for row in figures["kinds"])


def test_the_matchers_find_the_same_spans():
    from bench.mentions import compare

    assert compare("English", 2000)["same spans"] == "100.00%"


def test_the_stand_in_ranker_learns_only_from_other_questions():
    from bench.peers.reranker import FEATURES, cross_validated_choices

    features = list(np.random.default_rng(0).normal(size=(20, 30, FEATURES)))
    learnable = [np.eye(30)[rows[:, 3].argmax()] for rows in features]
    arbitrary = [np.eye(30)[0] for _ in features]
    for f1, fewest, most in ((learnable, 12, 20), (arbitrary, 0, 3)):
        choices = cross_validated_choices(features, f1)
        assert fewest <= sum(own[it] for own, it in zip(f1, choices, strict=True)) <= most


def test_a_table_says_which_rows_miss_a_target():
    from bench.report import Target, table

    rows = [{"suite": "a", "x": 1.7999}, {"suite": "b", "x": 1.8}]
    targets = [Target("x", 1.8), Target("x", 1.8, rows="b", where="on b"), Target("x", 2, True)]
    assert table(rows, targets).splitlines()[-3:] == [
        "- x, at least 1.8: **missed** by a (1.80).",
        "- x, at least 1.8 on b: met.",
        "- x, at most 2: met.",
    ]


@pytest.mark.parametrize("old", ["", "old\ntable\n"])
def test_a_page_keeps_its_prose(tmp_path, old):
    from bench.report import fill_in

    page = tmp_path / "page.md"
    page.write_text(f"a\n<!-- x -->\n{old}<!-- end -->\nb\n<!-- y -->\n<!-- end -->\n")
    fill_in(page, "x", "new")
    assert page.read_text() == "a\n<!-- x -->\nnew\n<!-- end -->\nb\n<!-- y -->\n<!-- end -->\n"
