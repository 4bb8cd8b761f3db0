"""Muon for the inner convolutions, AdamW for the rest, and their schedule."""

from typing import Any

import torch
from torch import Tensor, nn

_WARM_UP = 100


def schedule(step: int, steps: int, decay: float) -> float:
    """The share of the full learning rate: a short rise, a plateau, and a straight fall over the last `decay`."""
    return min(1.0, (step + 1) / min(_WARM_UP, 1 + steps // 10), (steps - step) / max(1.0, decay * steps))


def orthogonalise(matrix: Tensor) -> Tensor:
    """Brings all singular values near 1 by Newton-Schulz iteration; in float32, as most CPUs have no fast bf16."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    # Iterating on the small Gram matrix touches the wide one only twice.
    gram, identity = matrix @ matrix.T, torch.eye(len(matrix))
    product = identity
    for iteration in range(5):
        factor = torch.addmm(3.4445 * identity - 4.775 * gram, gram, gram, alpha=2.0315)
        product = factor @ product if iteration else factor
        if iteration < 4:
            gram = factor @ gram @ factor
    return product @ matrix


class Optimiser:
    def __init__(self, network: nn.Module, rate: float) -> None:
        kernels = [parameter for parameter in network.parameters() if parameter.ndim == 4]
        self._inner = kernels[1:-1]
        self._momenta = [torch.zeros_like(parameter) for parameter in self._inner]
        others = [p for p in network.parameters() if not any(p is inner for inner in self._inner)]
        self._adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
        self._network, self._rate = network, rate

    def step(self, loss: Tensor, share: float) -> None:
        """Descends `loss` at `share` of the full learning rate."""
        self._network.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self._network.parameters(), 2.0)
        rate = self._rate * share
        self._adam.param_groups[0]["lr"] = rate / 4
        self._adam.step()
        with torch.no_grad():
            for parameter, momentum in zip(self._inner, self._momenta, strict=True):
                assert parameter.grad is not None
                momentum.lerp_(parameter.grad, 0.07)
                direction = parameter.grad.lerp(momentum, 0.93).permute(0, 2, 3, 1)
                update = orthogonalise(direction.flatten(1)).reshape(direction.shape).permute(0, 3, 1, 2)
                parameter.mul_(1 - 0.03 * rate).sub_(update, alpha=rate)

    def state(self) -> dict[str, Any]:
        return {"momenta": self._momenta, "adam": self._adam.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self._momenta = state["momenta"]
        self._adam.load_state_dict(state["adam"])
