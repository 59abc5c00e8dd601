"""Runs the networks that are in training on batches of examples."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from kbqa_server._core import train
from kbqa_server._core.search import Batch, Rows
from kbqa_server._core.train import Example
from kbqa_server.model import Emphasis
from kbqa_server.networks.heads import Heads
from kbqa_server.options import Mode
from kbqa_server.training.matchers import Matchers

# How often a question is scored without the schema vectors. Those can memorise a graph's
# relations, and on a new graph the words must carry the match.
_VECTOR_DROPOUT = 0.25


class Reader:
    def __init__(self, matchers: Matchers, threads: int, frozen_layers: int = 0) -> None:
        """The states above `frozen_layers` are computed once for each example."""
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.matchers, self.threads = matchers.to(self.device), threads
        self._frozen = frozen_layers
        self._states: dict[Example, Tensor] = {}
        if frozen_layers:
            matchers.question.flags.requires_grad_(False)
            matchers.question.bert.layers[:frozen_layers].requires_grad_(False)

    def tensors(self, arrays: dict[str, NDArray[Any]]) -> dict[str, Tensor]:
        return {name: torch.from_numpy(each).to(self.device) for name, each in arrays.items()}

    @contextmanager
    def mixed_precision(self) -> Iterator[None]:
        """bfloat16 products are several times as fast where the hardware has them, and slower
        where it doesn't. At a question's length, so is plain attention against the fused kind."""
        native = self.device.type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16")
        with (
            torch.autocast(self.device.type, torch.bfloat16, enabled=bool(native)),
            sdpa_kernel(SDPBackend.MATH),
        ):
            yield

    def read(self, examples: Sequence[Example], fast: bool = False) -> tuple[Batch, Heads, Tensor]:
        """A batch that is ready to search, its heads, and its question graphs' nodes."""
        batch = train.read(examples, self.threads)
        if fast:
            words, positions = train.word_inputs(batch, self.matchers.lexicon.width)
            heads = self.matchers.fast(**self.tensors({"words": words, "positions": positions}))
            nodes = torch.empty(0)
        else:
            inputs = self.tensors(batch.token_inputs())
            network = self.matchers.question
            with self.mixed_precision():
                lower = self._lower_states(examples, **inputs)
                states = network.bert.run(lower, inputs["mask"], self._frozen)
            heads, nodes = network.read(states.float(), **inputs)
        if self.matchers.training:
            kept = torch.rand(len(examples), 1, 1, 1, device=self.device) > _VECTOR_DROPOUT
            heads = heads._replace(vectors=heads.vectors * kept)
        vectors, weights, tokens = map(to_numpy, heads)
        batch.set_heads(vectors, weights, tokens, Emphasis() if fast else self.matchers.emphasis)
        return batch, heads, nodes

    def graph_scores(self, rows: Rows, nodes: Tensor) -> Tensor:
        questions = torch.from_numpy(rows.questions()).to(self.device)
        with self.mixed_precision():
            scores: Tensor = self.matchers.graph(
                **self.tensors(rows.graph_inputs()), nodes=nodes.index_select(0, questions)
            )
        return scores.float()

    @torch.no_grad()
    def rank(
        self, examples: Sequence[Example], mode: Mode = "balanced", mine: bool = False
    ) -> Batch:
        """Graded candidates, as asking would find them or, with `mine`, as training does."""
        self.matchers.eval()
        fast = mode == "fast"
        batch, _, nodes = self.read(examples, fast)
        if mine:
            train.mine(batch, examples)
        else:
            batch.search(mode)
            train.grade(batch, examples)
        if not fast and (rows := batch.rows()):
            rows.add_scores(to_numpy(self.graph_scores(rows, nodes)))
        return batch

    def _lower_states(
        self, examples: Sequence[Example], ids: Tensor, flags: Tensor, mask: Tensor
    ) -> Tensor:
        network = self.matchers.question
        if not self._frozen:
            return network.embed(ids, flags)
        if new := [row for row, example in enumerate(examples) if example not in self._states]:
            training = network.training
            network.eval()
            with torch.no_grad():
                embedded = network.embed(ids[new], flags[new])
                states = network.bert.run(embedded, mask[new], stop=self._frozen).half()
            network.train(training)
            for row, each, length in zip(new, states, mask[new].sum(1).tolist(), strict=True):
                self._states[examples[row]] = each[:length].clone()
        cached = [self._states[example] for example in examples]
        padded = torch.nn.utils.rnn.pad_sequence(cached, batch_first=True).float()
        return functional.pad(padded, (0, 0, 0, ids.shape[1] - padded.shape[1]))


def to_numpy(tensor: Tensor) -> NDArray[np.float32]:
    return tensor.detach().float().cpu().numpy()
