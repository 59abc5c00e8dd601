"""Stands in for the training that TTQA's matchers get on each suite. Its time is not counted.

A linear model weighs the pair network's score with a few plain features. Each question is ranked
by a model that was fitted to the sample's other folds.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bench.peers.ttqa import Candidate
from kbqa_server._core.link import fold
from kbqa_server.encoder import Encoder
from kbqa_server.runtime.sentences import embed_texts

Floats = NDArray[np.float64]

FOLDS = 5
FEATURES = 9
STEPS, RATE, DECAY = 200, 0.5, 0.01


def _pieces(text: str) -> set[str]:
    """Runs of three letters, or single Chinese characters."""
    text = fold(text)
    size = 3 if text.isascii() else 1
    return {text[at : at + size] for at in range(max(1, len(text) - size + 1))}


def describe(
    questions: Sequence[str],
    found: Sequence[Sequence[Candidate]],
    scores: Sequence[Floats],
    names: Sequence[str],
    encoder: Encoder,
) -> list[Floats]:
    """For each question, a row of features for each candidate."""
    used = sorted({edge // 2 for own in found for it in own for edge in it.edges})
    vectors = embed_texts([*questions, *(names[item] for item in used)], encoder, 1)
    pieces = [_pieces(names[item]) for item in used]
    place = {item: at for at, item in enumerate(used)}
    described = []
    for question, vector, candidates, own in zip(questions, vectors, found, scores, strict=False):
        cosines = vectors[len(questions) :] @ vector
        typed = _pieces(question) | set(fold(question))
        rows = []
        for candidate, score in zip(candidates, own, strict=True):
            items = [place[edge // 2] for edge in candidate.edges]
            shares = [len(pieces[it] & typed) / len(pieces[it]) for it in items]
            covered = len(set().union(*(pieces[it] for it in items)) & typed)
            steps = len(candidate.shape) - candidate.shape.count("leave")
            backward = sum(edge % 2 for edge in candidate.edges)
            repeats = len(items) - len(set(items))
            likeness = cosines[items].min(), cosines[items].max(), min(shares), max(shares)
            rows.append((score, *likeness, covered, steps, backward, repeats))
        described.append(np.array(rows, float).reshape(-1, FEATURES))
    spread = np.concatenate(described).std(0) + 1e-6
    return [rows / spread for rows in described]


def _fit(examples: Sequence[tuple[Floats, Floats]]) -> Floats:
    """Makes each question's best candidates likely under a softmax."""
    weights = np.eye(FEATURES)[0]
    for _ in range(STEPS):
        gradient = -DECAY * weights
        for rows, f1 in examples:
            logits = rows @ weights
            for sign, among in ((1, f1 >= f1.max() - 0.05), (-1, slice(None))):
                odds = np.exp(logits[among] - logits[among].max())
                gradient += sign * (odds / odds.sum()) @ rows[among] / len(examples)
        weights += RATE * gradient
    return weights


def cross_validated_choices(features: list[Floats], f1: list[Floats]) -> list[int | None]:
    """Each question's best candidate, if it has any."""
    solvable = [at for at, own in enumerate(f1) if own.any()]
    models = [
        _fit([(features[at], f1[at]) for at in solvable if at % FOLDS != fold])
        for fold in range(FOLDS)
    ]
    return [
        int((rows @ models[at % FOLDS]).argmax()) if len(rows) else None
        for at, rows in enumerate(features)
    ]
