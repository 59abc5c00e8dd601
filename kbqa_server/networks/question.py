"""The one encoder pass, with the heads that turn a question into a question graph."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa_server._core.search import (
    CHANNELS,
    FEATURES,
    FLAG_VALUES,
    ITEM_SLOTS,
    PLACES,
    SLOTS,
    STEPS,
    VARIANTS,
    VECTOR_WIDTH,
)
from kbqa_server.networks.bert import Bert
from kbqa_server.networks.heads import Heads, first_tokens, first_weights

_WIDTH = 256
_DROPOUT = 0.1
# Schema vectors have unit length, so the other side of their dot product has to be long.
_VECTOR_GAIN = 2.0


def _first_turns() -> Tensor:
    """What a phrase's place adds to each slot's attention. A chain's steps start out in order."""
    turns = torch.zeros(PLACES, PLACES, SLOTS)
    for step in range(STEPS):
        turns[:, step + 1, step] = 1.5
    return turns.flatten(0, 1)


class QuestionNetwork(nn.Module):
    """Each slot attends to its phrase. The phrase then says what relation or class the slot wants,
    and which features of a candidate matter in it. The anchors' slots tag spans instead."""

    def __init__(self, config: dict[str, Any], layers: int, rank: int, node_width: int) -> None:
        super().__init__()
        width = config["hidden_size"]
        self.bert = Bert(config, layers, rank, _DROPOUT)
        self.flags = nn.Linear(FLAG_VALUES.bit_length() - 1, width, bias=False)
        self.places = nn.Parameter(torch.zeros(PLACES**2, width))
        self.turns = nn.Parameter(_first_turns())
        self.values = nn.Linear(width, _WIDTH)
        self.word_values = nn.Linear(width, _WIDTH, bias=False)
        self.attend = nn.Linear(width, SLOTS)
        self.tag = nn.Linear(width, (SLOTS - ITEM_SLOTS) * CHANNELS)
        self.context = nn.Linear(width, _WIDTH)
        self.slots = nn.Parameter(torch.randn(SLOTS, _WIDTH) * 0.3)
        self.mix = nn.Linear(_WIDTH, _WIDTH)
        self.norm = nn.LayerNorm(_WIDTH)
        self.dropout = nn.Dropout(_DROPOUT)
        self.vectors = nn.Linear(_WIDTH, VARIANTS * VECTOR_WIDTH)
        self.weights = nn.Parameter(torch.zeros(SLOTS, _WIDTH, FEATURES + CHANNELS))
        self.biases = nn.Parameter(torch.cat([first_weights(), torch.ones(SLOTS, CHANNELS)], 1))
        self.nodes = nn.Linear(_WIDTH, node_width)
        with torch.no_grad():
            for layer in (self.flags, self.tag, self.vectors):
                layer.weight.zero_()
            self.vectors.bias.zero_()
            self.tag.bias.copy_(first_tokens()[ITEM_SLOTS:].flatten())

    def priors(self) -> list[nn.Parameter]:
        """The weights that don't depend on the question."""
        return [self.biases, self.turns, self.tag.bias]

    def embed(self, ids: Tensor, flags: Tensor) -> Tensor:
        powers = 2 ** torch.arange(self.flags.in_features, dtype=torch.int32, device=ids.device)
        bits = torch.floor(flags[..., None].float() / powers.float())
        return self.bert.embed(ids, self.flags(bits - 2 * torch.floor(bits / 2)))

    def read(
        self, states: Tensor, ids: Tensor, flags: Tensor, mask: Tensor
    ) -> tuple[Heads, Tensor]:
        """The heads and the question graph's nodes, from the encoder's last states."""
        numbers = torch.arange(PLACES**2, device=flags.device).float()
        places = (torch.floor(flags[..., None].float() / FLAG_VALUES) == numbers).float()
        states = self.dropout(states) + places @ self.places
        # The search knows whole words, by their first tokens.
        hidden = (mask == 0) | (flags % 2 == 1)
        attention = self.attend(states) + places @ self.turns
        attention = attention.masked_fill(hidden[..., None], -1e4).softmax(1)
        looking = attention.transpose(1, 2)
        phrases = looking @ (self.values(states) + self.word_values(self.bert.words(ids)))
        context = self.context(states[:, :1])
        slots = self.norm(phrases + self.mix(functional.gelu(phrases + context + self.slots)))

        vectors = _VECTOR_GAIN * self.vectors(slots[:, :ITEM_SLOTS])
        # ONNX Runtime rounds a product of one row otherwise, so a lone question gets a second.
        by_slot = functional.pad(slots.transpose(0, 1), (0, 0, 0, 1))
        own = (by_slot @ self.weights)[:, :-1].transpose(0, 1) / 2 + self.biases
        gains = 2 * own[:, None, :ITEM_SLOTS, FEATURES:]
        tags = self.tag(states).unflatten(2, (-1, CHANNELS))
        heads = Heads(
            vectors.unflatten(2, (VARIANTS, VECTOR_WIDTH)),
            own[..., :FEATURES],
            torch.cat([attention[..., :ITEM_SLOTS, None] * gains, tags], 2),
        )
        return heads, self.nodes(slots)

    def forward(self, ids: Tensor, flags: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        heads, nodes = self.read(self.bert.run(self.embed(ids, flags), mask), ids, flags, mask)
        return *heads, nodes
