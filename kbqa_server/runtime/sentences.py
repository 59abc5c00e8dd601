"""Embeds texts with the stock encoder."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Tokenizer, Truncation
from tqdm import tqdm

from kbqa_server.encoder import Encoder
from kbqa_server.errors import KbqaError
from kbqa_server.runtime import open_runtime

SENTENCE_GRAPH = Path(__file__).with_name("sentence.onnx")

_MAX_TOKENS = 128
_BATCH_TOKENS = 512


def embed_texts(
    texts: Sequence[str], encoder: Encoder, threads: int | None = None
) -> NDArray[np.float32]:
    """A unit vector for each text. Always from the CPU, so an index is the same on any machine."""
    vectors = np.empty((len(texts), encoder.config["hidden_size"]), np.float32)
    if not texts:
        return vectors
    tokens = [it.ids for it in open_tokenizer(encoder).encode_batch(texts)]
    runtime = open_runtime("onnx", {"sentence": SENTENCE_GRAPH}, None, encoder)

    def embed(batch: list[int]) -> int:
        ids = np.zeros((len(batch), len(tokens[batch[0]])), np.int32)
        mask = np.zeros_like(ids)
        for row, text in enumerate(batch):
            ids[row, : len(tokens[text])] = tokens[text]
            mask[row, : len(tokens[text])] = 1
        vectors[batch] = runtime.run("sentence", {"ids": ids, "mask": mask})["vectors"]
        return len(batch)

    with (
        closing(runtime),
        ThreadPoolExecutor(threads or len(os.sched_getaffinity(0))) as pool,
        tqdm(desc="Embedding", total=len(texts), unit="text", delay=2, disable=None) as bar,
    ):
        for done in pool.map(embed, _batches([len(it) for it in tokens])):
            bar.update(done)
    return vectors


@cache
def open_tokenizer(encoder: Encoder) -> CompiledTokenizer:
    """The encoder's own, which never pads."""
    try:
        tokenizer = Tokenizer.from_file(encoder.tokenizer_file)
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MAX_TOKENS)
        return tokenizer.compile()
    except Exception as error:  # The library raises nothing more specific.
        raise KbqaError(f"The tokenizer {encoder.tokenizer_file} is damaged: {error}.") from error


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Positions in `lengths`, longest first."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        stop = start + _BATCH_TOKENS // lengths[order[start]]
        yield order[start:stop]
        start = stop
