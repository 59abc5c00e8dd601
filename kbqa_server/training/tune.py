"""`kbqa train`: teaches a model one graph's language."""

import logging
from collections.abc import Sequence
from pathlib import Path

from kbqa_server.encoder import Encoder
from kbqa_server.errors import KbqaError
from kbqa_server.model import GENERAL_MODEL, Emphasis, Model, read_manifest
from kbqa_server.pairs import Pair
from kbqa_server.training import stages
from kbqa_server.training.examples import REACHED, make_examples, split, unreached
from kbqa_server.training.matchers import Matchers, check_replaceable
from kbqa_server.training.rankers import Schedule

_log = logging.getLogger(__name__)

# A run sees about this many questions, within these numbers of epochs.
_QUESTIONS_SEEN = 8_000
_FEWEST_EPOCHS, _MOST_EPOCHS = 2, 8
_PAIR_QUESTIONS = 1200


def train_model(
    index: Path,
    pairs: Sequence[Pair],
    out: Path,
    *,
    model: Path | None = None,
    encoder: str | None = None,
    epochs: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> dict[str, int]:
    """Writes a model to `out`, and returns how many pairs could not be learnt from, by cause."""
    check_replaceable(out)
    chance, threads = stages.start(seed, threads)
    fresh = False
    if encoder and not model:
        general = read_manifest(GENERAL_MODEL)["encoder"]["fingerprint"]
        fresh = Encoder.open(encoder).fingerprint != general
    matchers = (
        Matchers(Encoder.open(encoder)) if fresh else Matchers.load(Model.open(model, encoder))
    )
    source = stages.Source.open(index, matchers.encoder)
    if fresh:
        _log.info("The general model has another encoder, so this one starts from nothing.")
        stages.fit_projection(matchers, source.sentences)
    domain = source.domain(matchers)
    examples, held_out = (make_examples(domain, part) for part in split(pairs))

    epochs = epochs or min(max(round(_QUESTIONS_SEEN / len(pairs)), _FEWEST_EPOCHS), _MOST_EPOCHS)
    plan = stages.Plan(
        ranker=Schedule(epochs, 32, 1e-3 if fresh else 4e-4),
        fast=Schedule(epochs, 32, 2e-3 if fresh else 1e-3),
        pair=Schedule(1 if len(pairs) > _PAIR_QUESTIONS else 2, 8, 3e-4),
        pair_questions=_PAIR_QUESTIONS,
        trained_layers=2,
        # New questions still use relations that no pair did, so the words often keep some lead.
        emphases=[Emphasis(vectors=0.85, words=1.5), Emphasis()],
    )
    stages.run(matchers, examples, held_out, plan, chance, threads)
    if not any(example.reach == REACHED for example in examples):
        raise KbqaError("No query on this graph gives any pair's answers, so no model was written.")
    matchers.save(out)
    return unreached([*examples, *held_out])
