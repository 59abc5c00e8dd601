import os
import shutil
import subprocess
import sys

import pytest
import torch

from kbqa_server.encoder import Encoder
from kbqa_server.errors import KbqaError
from kbqa_server.networks.bert import Bert


@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta"])
def test_our_bert_equals_the_reference(make_encoder, tmp_path, model_type):
    reference = make_encoder(tmp_path, model_type)
    encoder = Encoder.open(tmp_path)
    bert = Bert(encoder.config, layers=3, rank=4)
    bert.load_pretrained(encoder)
    ids = torch.randint(3, 50, (2, 9))
    mask = (torch.arange(9) < torch.tensor([[9], [4]])).int()
    expected = reference(ids, mask) * mask[:, :, None]
    torch.testing.assert_close(bert(ids, mask), expected)
    lower = bert.run(bert.embed(ids), mask, stop=2)
    torch.testing.assert_close(bert.run(lower, mask, start=2), expected)


def test_berts_share_their_pretrained_tensors(tiny):
    other = Bert(tiny.encoder.config, layers=1, rank=0)
    other.load_pretrained(tiny.encoder)
    assert other.table.data_ptr() == tiny.modules["reader"].bert.table.data_ptr()
    assert not other.state_dict()


def test_the_fingerprint_follows_content(make_encoder, tmp_path, monkeypatch):
    make_encoder(tmp_path / "first")
    make_encoder(tmp_path / "second", seed=1)
    model = tmp_path / "hub/models--some--encoder"
    shutil.copytree(tmp_path / "first", model / "snapshots/abc")
    (model / "refs").mkdir()
    (model / "refs/main").write_text("abc")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    first, second = (Encoder.open(tmp_path / it).fingerprint for it in ("first", "second"))
    assert Encoder.open("some/encoder").fingerprint == first != second


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("tokenizer.json", None, "has no tokenizer.json"),
        ("config.json", lambda it: it[:20], "is damaged"),
        ("config.json", lambda it: b"[]", "is damaged"),
        ("config.json", lambda it: it.replace(b'"bert"', b'"gpt2"'), "neither a BERT nor"),
        ("model.safetensors", lambda it: it[:-9], "cut short"),
        ("model.safetensors", lambda it: b"", "is damaged"),
        ("model.safetensors", lambda it: b"version https://git-lfs", "is damaged"),
    ],
)
def test_a_bad_folder_is_refused(tiny, tmp_path, file, change, message):
    path = shutil.copytree(tiny.encoder.folder, tmp_path / "copy") / file
    if change:
        path.write_bytes(change(path.read_bytes()))
    else:
        path.unlink()
    with pytest.raises(KbqaError, match=message):
        Encoder.open(path.parent)


def test_a_missing_folder_is_not_looked_up_on_the_hub(tmp_path):
    with pytest.raises(KbqaError, match="is not a folder"):
        Encoder.open(tmp_path / "absent")


def test_an_encoder_that_cannot_be_fetched_is_explained(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", "from kbqa_server.encoder import Encoder; Encoder.open()"],
        env={**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert "KbqaError: The encoder" in done.stderr
    assert "could not be fetched" in done.stderr
