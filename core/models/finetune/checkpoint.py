"""Where a training run stands, kept in a file so that it outlives its process."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import torch


class Checkpoint:
    def __init__(
        self,
        path: Path | None,
        run: object,
        parameters: Sequence[torch.nn.Parameter],
        optimizer: torch.optim.Optimizer,
        schedule: torch.optim.lr_scheduler.LRScheduler,
    ) -> None:
        """`run` is whatever decides the steps. The file of another run is ignored."""
        self._path, self._run = path, hashlib.sha256(ascii(run).encode()).hexdigest()
        self._parameters, self._optimizer, self._schedule = parameters, optimizer, schedule

    def restore(self) -> int:
        """The number of steps that are done."""
        state = torch.load(self._path, weights_only=True) if self._path and self._path.exists() else {}
        if state.get("run") != self._run:
            return 0
        for parameter, saved in zip(self._parameters, state["parameters"], strict=True):
            parameter.data.copy_(saved)
        self._optimizer.load_state_dict(state["optimizer"])
        self._schedule.load_state_dict(state["schedule"])
        return int(state["done"])

    def save(self, done: int) -> None:
        if self._path:
            state = {"run": self._run, "done": done, "parameters": [parameter.data for parameter in self._parameters]}
            state |= {"optimizer": self._optimizer.state_dict(), "schedule": self._schedule.state_dict()}
            unfinished = self._path.with_suffix(".part")
            torch.save(state, unfinished)
            unfinished.replace(self._path)
