"""The optimiser, its schedule and the progress bar, which every training stage shares."""

from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor, nn
from tqdm import tqdm

_WARM_UP = 0.05
# A weight that holds for every question is one number, where a matrix moves a score through
# hundreds. At the same rate the matrices would learn it all first, and less of it would carry over.
_PRIOR_PACE = 12


class Descent:
    def __init__(
        self,
        name: str,
        parameters: Iterable[nn.Parameter],
        rate: float,
        examples: int,
        priors: Sequence[nn.Parameter] = (),
    ) -> None:
        """The rate falls to 0 as `examples` are seen. `priors` are among the `parameters`."""
        self._parameters = [each for each in parameters if each.requires_grad]
        others = [it for it in self._parameters if not any(it is prior for prior in priors)]
        groups = [{"params": others, "pace": 1}, {"params": priors, "pace": _PRIOR_PACE}]
        self._optimizer = torch.optim.AdamW(groups, rate, (0.9, 0.98), fused=True)
        self._rate, self._examples, self._seen = rate, max(examples, 1), 0
        self.progress = tqdm(desc=name, total=examples, unit="question", disable=None)

    def step(self, loss: Tensor | None, examples: int) -> None:
        self._seen += examples
        self.progress.update(examples)
        if loss is None:
            return
        done = self._seen / self._examples
        for group in self._optimizer.param_groups:
            group["lr"] = group["pace"] * self._rate * max(0.02, min(done / _WARM_UP, 1 - done))
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(self._parameters, 1.0)
        self._optimizer.step()
        self._optimizer.zero_grad()


def batches[T](items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
