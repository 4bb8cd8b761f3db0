"""The training loop and its checkpoints."""

import copy
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from training.optimiser import Optimiser, schedule

_SAVE_EVERY = 200


def load_checkpoint(path: Path) -> dict[str, Any]:
    try:
        checkpoint: dict[str, Any] = torch.load(path, weights_only=True)
    except EOFError, RuntimeError, pickle.UnpicklingError:
        raise ValueError(f"{path} is not a checkpoint, or is damaged") from None
    return checkpoint


class Run:
    """A network in training, and the running average of its weights, which is what gets exported."""

    def __init__(self, network: nn.Module, path: Path, rate: float, characters: str) -> None:
        """Resumes from `path` if that exists."""
        self.network = network.to(memory_format=torch.channels_last)
        self.average = copy.deepcopy(network)
        self.step = 0
        self._optimiser = Optimiser(network, rate)
        self._path, self._characters = path, characters
        if path.exists():
            checkpoint = load_checkpoint(path)
            self.network.load_state_dict(checkpoint["network"])
            self.average.load_state_dict(checkpoint["average"])
            self._optimiser.restore(checkpoint["optimiser"])
            self.step = checkpoint["step"]

    def train(self, losses: Callable[[int], Iterator[Tensor]], steps: int, decay: float) -> None:
        """Goes on to step `steps`; `losses(n)` yields the loss of each batch from the nth on.

        An interrupt or SIGTERM ends the run after the current step, with a checkpoint.
        """
        stop = threading.Event()
        handlers = {number: signal.signal(number, lambda *_: stop.set()) for number in (signal.SIGINT, signal.SIGTERM)}
        batches, recent, began = losses(self.step), [], time.process_time()
        try:
            while self.step < steps and not stop.is_set():
                loss = next(batches)
                self._optimiser.step(loss, schedule(self.step, steps, decay))
                self.step += 1
                self._update_average()
                recent.append(loss.item())
                if self.step % _SAVE_EVERY == 0 or self.step == steps:
                    self._save()
                    pace = (time.process_time() - began) / len(recent)
                    mean = sum(recent) / len(recent)
                    print(f"step {self.step} of {steps}: loss {mean:.4f}, {pace:.3f} CPU s a step", flush=True)
                    recent, began = [], time.process_time()
            self._save()
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def _update_average(self) -> None:
        weight = max(0.005, 10 / (self.step + 9))
        for mean, value in zip(self.average.state_dict().values(), self.network.state_dict().values(), strict=True):
            if mean.is_floating_point():
                mean.lerp_(value, weight)

    def _save(self) -> None:
        checkpoint = {
            "step": self.step,
            "characters": self._characters,
            "network": self.network.state_dict(),
            "average": self.average.state_dict(),
            "optimiser": self._optimiser.state(),
        }
        self._path.parent.mkdir(parents=True, exist_ok=True)
        partial = self._path.with_suffix(".partial")
        torch.save(checkpoint, partial)
        partial.replace(self._path)
