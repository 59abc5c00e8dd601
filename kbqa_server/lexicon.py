"""Writes the encoder's vocabulary and a model's word vectors in the form that the C++ core maps."""

import json
import unicodedata
import zlib
from functools import cache
from pathlib import Path

import numpy as np

from kbqa_server._core.search import Lexicon
from kbqa_server.encoder import Encoder
from kbqa_server.errors import KbqaError
from kbqa_server.runtime.cache import cached

_VERSION = 1
_WORD_START = "\u2581"
_WHOLE_WORD = " "  # Starts the key of a word's own vector. No piece has a space.
_PIECE = np.dtype([("token", "<i4"), ("log_probability", "<f4"), ("scale", "<f4")])


@cache
def _open(folder: Path) -> Lexicon:
    return Lexicon(str(folder))


def open_lexicon(encoder: Encoder, word_vectors: Path) -> Lexicon:
    return _open(lexicon_folder(encoder, word_vectors))


def lexicon_folder(encoder: Encoder, word_vectors: Path) -> Path:
    checksum = zlib.crc32(word_vectors.read_bytes())
    folder = encoder.cache_folder / f"lexicon-{_VERSION}-{checksum:08x}"
    folder.mkdir(exist_ok=True)
    cached(folder / "pieces.bin", lambda: _build(encoder, word_vectors, folder))
    return folder


def _build(encoder: Encoder, word_vectors: Path, folder: Path) -> bytes:
    import marisa_trie

    from kbqa_server.runtime.checkpoint import Checkpoint

    pieces, special = _read_vocabulary(encoder)
    distilled = dict(np.load(word_vectors))
    words = [_WHOLE_WORD + word for word in distilled["words"].tobytes().decode().split("\n")]
    # One level, since a question's every position is looked up and the trie is small anyway.
    trie = marisa_trie.Trie([*pieces, *words], num_tries=1)
    cached(folder / "pieces.marisa", trie.tobytes)
    records = np.zeros(len(trie), _PIECE)
    records[[trie[piece] for piece in pieces]] = [(*entry, 0) for entry in pieces.values()]

    vectors = (Checkpoint(encoder).tensor("table") @ distilled["mapping"])[records["token"]]
    whole = [trie[word] for word in words]
    vectors[whole] = distilled["vectors"]
    records["log_probability"][whole] = -np.inf
    records["scale"] = np.abs(vectors).max(axis=1).clip(min=1e-12) / 127
    vectors /= records["scale"][:, None]
    header = np.array([_VERSION, vectors.shape[1], *special], "<i4")
    return b"".join(each.tobytes() for each in (header, records, np.rint(vectors).astype(np.int8)))


def _read_vocabulary(encoder: Encoder) -> tuple[dict[str, tuple[int, float]], list[int]]:
    """Each piece's token and log probability; and the first, last and unknown tokens."""
    model = json.loads(encoder.tokenizer_file.read_bytes())["model"]
    if model["type"] == "Unigram":
        pieces = {piece: (token, score) for token, (piece, score) in enumerate(model["vocab"])}
        names = ("<s>", "</s>", "<unk>")
    elif model["type"] == "WordPiece":
        pieces = _as_unigram(model["vocab"])
        names = ("[CLS]", "[SEP]", "[UNK]")
    else:
        raise KbqaError(f"The encoder {encoder.name} has neither a Unigram nor a WordPiece model.")
    special = [pieces[name][0] for name in names]
    # The core reads folded text only, and a user's "<s>" must stay text.
    return {
        piece: entry
        for piece, entry in pieces.items()
        if piece == piece.casefold() and entry[1] < 0 and "\0" not in piece
    }, special


def _as_unigram(vocabulary: dict[str, int]) -> dict[str, tuple[int, float]]:
    """WordPiece marks a word's later pieces, not its first, and lists the commoner ones earlier."""
    pieces: dict[str, tuple[int, float]] = {}
    for piece, token in vocabulary.items():
        entry = (token, -3 - float(np.log(max(token - 1900, 20))))
        stands_alone = len(piece) == 1 and unicodedata.category(piece) not in ("Ll", "Nd")
        if piece.startswith("##"):
            pieces.setdefault(piece[2:], entry)
            continue
        pieces[_WORD_START + piece] = entry
        if stands_alone or piece.startswith("["):
            pieces[piece] = entry
    return pieces
