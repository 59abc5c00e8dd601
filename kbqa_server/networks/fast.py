"""The heads of `fast` mode, for training. csrc/kbqa/answer/fast_heads.cpp runs them."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kbqa_server._core.search import (
    CHANNELS,
    FEATURES,
    ITEM_SLOTS,
    SLOTS,
    VARIANTS,
    VECTOR_WIDTH,
    WORD_FEATURES,
)
from kbqa_server.networks.heads import Heads, first_tokens, first_weights

_VERSION = 1
_POOLING_SCALE = 0.25
_LAYERS = 2


def _pool(states: Tensor) -> Tensor:
    return _POOLING_SCALE * states.sum(1)


class _Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.widen, self.narrow = nn.Linear(4 * width, 2 * width), nn.Linear(2 * width, width)
        nn.init.zeros_(self.narrow.weight)
        nn.init.zeros_(self.narrow.bias)

    def forward(self, states: Tensor) -> Tensor:
        padded = functional.pad(states, (0, 0, 1, 1))
        seen = [padded[:, :-2], states, padded[:, 2:], _pool(states)[:, None].expand_as(states)]
        result: Tensor = states + self.narrow(self.widen(torch.cat(seen, 2)).relu())
        return result


class FastNetwork(nn.Module):
    def __init__(self, word_width: int, sentence_width: int, width: int) -> None:
        super().__init__()
        self.words = nn.Linear(word_width + WORD_FEATURES, width)
        self.tokens = nn.Linear(width, SLOTS * CHANNELS)
        self.attention = nn.Linear(width, ITEM_SLOTS)
        self.vectors = nn.Linear(width, VARIANTS * VECTOR_WIDTH)
        self.weights = nn.Linear(width, SLOTS * FEATURES)
        # Cuts a schema's sentence vectors down, for every mode. It is fitted once, and not trained.
        self.projection = nn.Linear(sentence_width, VECTOR_WIDTH).requires_grad_(False)
        self.layers = nn.ModuleList(_Layer(width) for _ in range(_LAYERS))
        self.own_weights = nn.ModuleList(nn.Linear(width, FEATURES) for _ in range(ITEM_SLOTS))
        with torch.no_grad():
            for parameter in self.own_weights.parameters():
                parameter.zero_()
            self.words.weight.normal_(std=0.4)
            for layer in (self.tokens, self.vectors, self.weights):
                layer.weight.zero_()
            self.vectors.bias.zero_()
            self.tokens.bias.copy_(first_tokens().flatten())
            self.weights.bias.copy_(first_weights().flatten())

    def forward(self, words: Tensor, positions: Tensor) -> Heads:
        present = positions[..., None] > 0
        states = self.words(words) * present
        for layer in self.layers:
            states = layer(states) * present
        phrases = self.attention(states).sigmoid().transpose(1, 2) @ states
        own = torch.stack([layer(phrases[:, i]) for i, layer in enumerate(self.own_weights)], 1)
        weights = self.weights(_pool(states)).unflatten(1, (SLOTS, FEATURES))
        tokens: Tensor = self.tokens(states)
        tokens = torch.zeros_like(tokens).scatter_add(
            1, positions[..., None].expand_as(tokens), tokens
        )
        return Heads(
            self.vectors(phrases).unflatten(2, (VARIANTS, VECTOR_WIDTH)),
            weights + functional.pad(own, (0, 0, 0, SLOTS - ITEM_SLOTS)),
            tokens.view(*words.shape[:2], SLOTS, CHANNELS),
        )

    def priors(self) -> list[nn.Parameter]:
        """The weights that don't depend on the question."""
        return [self.tokens.bias, self.weights.bias]

    def to_bytes(self) -> bytes:
        """Each layer by columns, with its bias as the last, in the order that the core reads."""
        sizes = self.words.in_features, self.words.out_features, self.projection.in_features
        header = np.array([_VERSION, *sizes], "<i4")
        layers = [layer for layer in self.modules() if isinstance(layer, nn.Linear)]
        tensors = [each for layer in layers for each in (layer.weight.T, layer.bias)]
        values = torch.cat([each.detach().flatten().cpu() for each in tensors])
        return header.tobytes() + values.half().float().numpy().astype("<f4").tobytes()
