"""Distils a static vector for each common word from the whole encoder.

Its input vectors alone miss most synonyms, above all of words that are several pieces long, and
the question's own pass is too shallow to find them.
"""

import io
import json
import re
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kbqa_server._core.link import fold
from kbqa_server.encoder import Encoder
from kbqa_server.runtime.cache import cached
from kbqa_server.runtime.checkpoint import Checkpoint

_WIDTH = 128
# Only their vocabularies are read, as lists of common English words.
_WORD_LISTS = {"google-bert/bert-base-uncased": "", "openai-community/gpt2": "Ġ"}
_CHINESE = re.compile("[\u4e00-\u9fff]+")
# Chinese words that the encoder splits come from jieba's dictionary. These are its tags for idioms,
# numerals, and the names of places, bodies and foreigners.
_COMPOUNDS, _SKIPPED_TAGS = 48_000, {"i", "m", "mq", "ns", "nt", "nrt", "nrfg"}
_LEVELS = 9  # Each way from 0. Finer steps change no cosine by much, and compress far worse.


def word_vectors_file(encoder: Encoder) -> Path:
    return cached(encoder.cache_folder / "word-vectors-2.npz", lambda: _distil(encoder))


def whitening(vectors: NDArray[np.float32], width: int) -> tuple[NDArray[np.float32], ...]:
    """A mean and a projection that keep the directions in which the vectors differ most, and
    even out their weight. The results have about unit length."""
    mean = vectors.mean(axis=0)
    # The ridge keeps every direction in play when there are few vectors.
    spread = (vectors - mean).T @ (vectors - mean) / len(vectors)
    spread += np.eye(len(mean)) * 0.1 / len(mean)
    variances, directions = (each[..., ::-1][..., :width] for each in np.linalg.eigh(spread))
    return mean, directions * variances**-0.25 / np.sqrt(np.sqrt(variances).sum())


def _distil(encoder: Encoder) -> bytes:
    from kbqa_server.runtime.sentences import embed_texts, open_tokenizer

    tokenizer = open_tokenizer(encoder)
    chinese = {piece for piece in tokenizer.get_vocab() if _CHINESE.fullmatch(piece)}
    common = chinese | _english_words()
    words = sorted(word for word in common | _compounds(chinese) if fold(word) == word)
    sentences = embed_texts(words, encoder)
    # The compounds are so many that they would take the directions that English needs.
    mean, projection = whitening(sentences[[word in common for word in words]], _WIDTH)
    vectors = (sentences - mean) @ projection

    # Any other word gets the sum of its pieces' input vectors, mapped into the same space.
    table = Checkpoint(encoder).tensor("table")
    encoded = tokenizer.encode_batch(words, add_special_tokens=False)
    sums = np.array([table[each.ids].sum(axis=0) for each in encoded])
    mapping = np.linalg.solve(sums.T @ sums + np.eye(sums.shape[1]), sums.T @ vectors)
    vectors *= _LEVELS / np.abs(vectors).max(axis=1, keepdims=True)
    file = io.BytesIO()
    np.savez_compressed(
        file,
        words=np.frombuffer("\n".join(words).encode(), np.uint8),
        vectors=np.rint(vectors).astype(np.int8),
        mapping=mapping.astype(np.float32),
    )
    return file.getvalue()


def _english_words() -> set[str]:
    from huggingface_hub import hf_hub_download

    words = set()
    for name, mark in _WORD_LISTS.items():
        tokenizer = json.loads(Path(hf_hub_download(name, "tokenizer.json")).read_bytes())
        pieces = tokenizer["model"]["vocab"]
        words |= {it[len(mark) :] for it in pieces if re.fullmatch(f"{mark}[a-z]+", it)}
    return words


def _compounds(pieces: set[str]) -> set[str]:
    dictionary = Path(str(distribution("jieba").locate_file("jieba/dict.txt")))
    lines = dictionary.read_text("utf-8").splitlines()
    counts = {
        word: int(count)
        for word, count, tag in map(str.split, lines)
        # Many plain words of two characters are tagged as people's names.
        if tag not in _SKIPPED_TAGS
        and 1 < len(word) < (3 if tag == "nr" else 4)
        and _CHINESE.fullmatch(word)
    }
    return set(sorted(counts.keys() - pieces, key=lambda word: (-counts[word], word))[:_COMPOUNDS])
