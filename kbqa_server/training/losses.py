"""The losses over a batch's candidates, of which any number may be right."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from kbqa_server._core import train
from kbqa_server._core.search import SHAPE_SLOT, SHAPES, Rows
from kbqa_server.networks.heads import Heads

_NEVER = -1e4
# A candidate with this much of the answer is no example of a wrong one.
_NEARLY_RIGHT = 0.5
_REFUSAL_WEIGHT = 0.35
_SHAPE_WEIGHT = 0.5


class _SearchScores(torch.autograd.Function):
    """The search's scores. They are linear in the heads, and the core has the slopes."""

    @staticmethod
    def forward(context: Any, rows: Rows, scores: Tensor, *heads: Tensor) -> Tensor:
        context.rows = rows
        return scores.clone()

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor | None, ...]:
        gradients = train.gradient(context.rows, slopes[0].cpu().numpy())
        return None, None, *(torch.from_numpy(each).to(slopes[0].device) for each in gradients)


class Graded:
    """A batch's graded candidates, laid out as [question, candidate]."""

    def __init__(self, rows: Rows, size: int, device: torch.device) -> None:
        self.rows = rows
        questions = torch.from_numpy(rows.questions())
        places = torch.arange(len(rows)) - torch.searchsorted(questions, questions)
        self._shape = size, int(places.max()) + 1
        self.questions, self._places = questions.to(device), places.to(device)
        self.columns = {
            name: torch.from_numpy(values).to(device)
            for name, values in train.columns(rows).items()
        }
        self.present = self.table(torch.ones_like(self.columns["right"]))
        self.right = self.table(self.columns["right"])
        self.f1 = self.table(self.columns["f1"])

    def table(self, values: Tensor) -> Tensor:
        return values.new_zeros(self._shape).index_put((self.questions, self._places), values)

    def search_scores(self, heads: Heads) -> Tensor:
        scores: Tensor = _SearchScores.apply(self.rows, self.columns["score"], *heads)
        return scores

    def answer_loss(self, scores: Tensor) -> Tensor:
        """The right candidates together must beat the rest, and "no answer", which scores 0. That
        leaves the model to choose between the true query and those that are right by accident.
        Without them, "no answer" must win: so the model learns not to settle for a nearby query."""
        table = self.table(scores)
        right = log_sum(table, self.right)
        reached = self.right.any(1)
        rivals = functional.softplus(log_sum(table, self.present & ~self.right))
        wrong = functional.softplus(log_sum(table, self.present & (self.f1 < _NEARLY_RIGHT)))
        when_reached = functional.softplus(rivals - right) + _REFUSAL_WEIGHT * wrong
        return torch.where(reached, when_reached, wrong).mean()

    def shape_loss(self, scores: Tensor, heads: Heads) -> Tensor:
        """Makes the shape weights the log odds of each form, so that they can steer the search."""
        shares = self.table(scores.detach()).masked_fill(~self.right, _NEVER).softmax(1)
        bits = torch.arange(len(SHAPES), device=scores.device)
        used = (self.table(self.columns["shapes"])[..., None] >> bits & 1).float()
        losses = functional.binary_cross_entropy_with_logits(
            heads.weights[:, SHAPE_SLOT, : len(SHAPES)],
            (shares[..., None] * used).sum(1).clamp(0, 1),
            reduction="none",
        )
        return _SHAPE_WEIGHT * (losses.sum(1) * self.right.any(1)).mean()


def log_sum(table: Tensor, chosen: Tensor) -> Tensor:
    return table.masked_fill(~chosen, _NEVER).logsumexp(1)
