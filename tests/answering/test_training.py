import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from kbqa_server import Engine, KbqaError, build_index
from kbqa_server._core import train
from kbqa_server.evaluation import evaluate, f1_score
from kbqa_server.generation import generate
from kbqa_server.lexicon import open_lexicon
from kbqa_server.matching.pipeline import Stages
from kbqa_server.model import GENERAL_MODEL, Model
from kbqa_server.options import AskOptions
from kbqa_server.pairs import Pair, read_pairs
from kbqa_server.runtime.sentences import open_tokenizer
from kbqa_server.training.matchers import Matchers
from kbqa_server.training.reader import Reader
from kbqa_server.training.tune import train_model

GUESS = AskOptions(min_confidence=0)


def test_training_learns_words_that_mean_nothing_at_first(tmp_path):
    chance = random.Random(0)
    words = {"K1": "blarg", "K2": "snib", "K3": "wumpus", "K4": "toze"}
    names = [a + b for a in ("Kor", "Vel", "Tam", "Zun", "Pri", "Gol") for b in "aeiouy"]
    facts = [(name, key, f"v{chance.randrange(10**5)}") for name in names for key in words]
    (tmp_path / "graph.tsv").write_text("".join("\t".join(fact) + "\n" for fact in facts))
    build_index([tmp_path / "graph.tsv"], tmp_path / "index")
    pairs = [Pair(f"What is the {words[key]} of {name}?", [value]) for name, key, value in facts]
    hopeless = [Pair("What is the snib of Kora?", ["nowhere"]), Pair("How so?", ["thus"])]

    unreached = train_model(
        tmp_path / "index", pairs[:112] + hopeless, tmp_path / "model", epochs=6, threads=1
    )

    assert sorted(unreached.values()) == [1, 1]
    assert {it.suffix for it in (tmp_path / "model").iterdir()} == {
        ".json",
        ".onnx",
        ".safetensors",
        ".bin",
        ".npz",
    }
    with Engine.open(tmp_path / "index") as general:
        assert evaluate(general, pairs[112:], GUESS).f1 < 0.8
    with Engine.open(tmp_path / "index", model=tmp_path / "model") as trained:
        assert evaluate(trained, pairs[112:], AskOptions()).f1 > 0.95


def test_a_general_model_is_built_from_the_sources_listed(cinema, tmp_path):
    generate(tmp_path / "sources", questions=80, graphs_per_domain=2, domains=["film"])
    command = ["pretrain", tmp_path / "sources", "--no-generate", "--out", tmp_path / "model"]
    command += ["--model", GENERAL_MODEL, "--epochs", "1", "--questions", "48"]

    done = subprocess.run([Path(sys.executable).with_name("kbqa"), *command], capture_output=True)

    assert done.returncode == 0, done.stderr
    assert b"48 questions an epoch" in done.stdout
    with Engine.open(cinema, model=tmp_path / "model") as built:
        assert built.model.weights.read_bytes() != Model.open().weights.read_bytes()
        assert built.ask("Who directed Alien?").answers[0].label == "Ridley Scott"


def test_training_leaves_another_folder_alone(cinema, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(KbqaError, match="is not a model, so it is left as it is"):
        train_model(cinema, [Pair("Who directed Alien?", ["Ridley Scott"])], tmp_path)
    assert [it.name for it in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(("mode", "tolerance"), [("fast", 0.02), ("balanced", 0.8)])
def test_the_served_networks_score_as_pytorch_does(engine, mode, tolerance):
    questions = ["Who starred in Blade Runner?", "雷德利·斯科特导演了几部电影？", "longest film"]
    examples = [train.Example(engine.domain(), question, []) for question in questions]
    with torch.no_grad():
        reference = Reader(Matchers.load(engine.model), 1).rank(examples, mode)
    served = train.read(examples, 1)
    engine.pipeline.rank(served, mode, Stages())
    own_odds = (train.verdicts(batch)[1][:, 0] for batch in (served, reference))
    np.testing.assert_allclose(*own_odds, atol=tolerance)


def test_the_core_tokenizes_as_the_encoders_own_tokenizer_does(engine):
    reference = open_tokenizer(engine.model.encoder)
    lexicon = open_lexicon(engine.model.encoder, engine.model.word_vectors)
    for text in ["who directed o'neil's 2nd film?", "姚明的妻子是谁?", "c++ 和 test.py 的区别"]:
        encoded = reference.encode(text, add_special_tokens=False)
        expected = [it for it in encoded.ids if reference.id_to_token(it) != "▁"]
        assert lexicon.tokenize(text) == expected


def test_evaluation_names_the_stage_that_lost_each_miss(engine):
    report = evaluate(
        engine,
        [
            Pair("Who directed Alien?", ["RIDLEY SCOTT"]),
            Pair("Who directed Zzyzx?", ["Nobody"]),
            Pair("Who directed Alien?", ["Ridley Scott", "Nobody", "Anybody"]),
        ],
        GUESS,
    )
    assert (report.f1, report.hits_at_1, report.exact_match) == pytest.approx((1 / 2, 2 / 3, 1 / 3))
    assert report.misses == {"linking": 1, "search": 1, "ranking": 0, "threshold": 0}
    assert f1_score(["1.0000001", "ｘ"], ["1", "X"]) == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{oops", "not JSON"),
        (b'{"answers": []}', '"question"'),
        (b'{"question": "q"}', '"answers"'),
        (b'{"question": "\xff", "answers": []}', "not UTF-8"),
    ],
)
def test_a_bad_pair_is_named_by_its_line(tmp_path, line, cause):
    good = json.dumps({"question": "q", "answers": [1.50, True]}).encode()
    (tmp_path / "pairs.jsonl").write_bytes(good + b"\n\n" + line)
    with pytest.raises(KbqaError, match=f"Line 3 of .*{cause}"):
        read_pairs(tmp_path / "pairs.jsonl")
