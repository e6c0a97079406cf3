"""Running a signal's network on batches that fit, which on a GPU may span videos."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import torch

from kinemetric.engine.device import free_memory
from kinemetric.signals.signal import Measure

# On a CPU it is fixed and never spans videos, so that a rerun adds the same numbers in turn.
CPU_BATCH = 16
# What one video hands to a GPU at a time, and what several may together.
GPU_BATCH, LARGEST_BATCH = 64, 256
# A ViT-L/14 needs about half of this, as a multiple of its input's size.
WORKING_MEMORY = 64

Turn = Callable[[], AbstractContextManager[object]]
"""Entered whenever a signal's network runs."""
Batch = list[tuple[Any, ...]]
Measured = torch.Tensor | list[Any]


@dataclass(eq=False)
class _Waiting:
    batch: Batch
    shapes: tuple[object, ...]
    values: Measured | None = None


class Batcher:
    """Whichever video gets the device takes along those that wait with frames of its shape."""

    def __init__(self, measure: Measure, turn: Turn, device: torch.device, batched: bool) -> None:
        self._measure, self._turn, self._device = measure, turn, device
        self.size = 1 if not batched else CPU_BATCH if device.type == "cpu" else GPU_BATCH
        self._fits: dict[tuple[object, ...], int] = {}
        self._waiting: list[_Waiting] = []
        self._lock = threading.Lock()

    def __call__(self, batch: Batch) -> Measured:
        """A tensor is not waited for, so the device has more to do while its owner reads it."""
        if self.size == 1:
            with self._turn():
                return _sliceable(self._measure(batch))
        own = _Waiting(batch, tuple(getattr(view, "shape", None) for view in batch[0]))
        self._waiting.append(own)
        try:
            with self._lock, self._turn():
                if own.values is None:
                    self._serve(own)
        finally:
            self._waiting.remove(own)
        assert own.values is not None
        return own.values

    def _serve(self, own: _Waiting) -> None:
        if own.shapes not in self._fits:
            needed = WORKING_MEMORY * sum(getattr(view, "nbytes", 1) for view in own.batch[0])
            self._fits[own.shapes] = int(min(LARGEST_BATCH, free_memory(self._device) / needed))
        served, batch = [own], list(own.batch)
        for other in list(self._waiting):
            alike = other is not own and other.values is None and other.shapes == own.shapes
            if alike and len(batch) + len(other.batch) <= self._fits[own.shapes]:
                served.append(other)
                batch += other.batch
        try:
            values = self._in_parts(batch, own.shapes)
        except Exception:
            if len(served) == 1:
                raise
            # One video's fault must not fail another.
            served, values = [own], self._in_parts(own.batch, own.shapes)
        for each in served:
            each.values, values = values[: len(each.batch)], values[len(each.batch) :]

    def _in_parts(self, batch: Batch, shapes: tuple[object, ...]) -> Measured:
        """In halves, if the device lacks the memory."""
        if (count := len(batch)) <= max(1, self._fits[shapes]):
            try:
                return _sliceable(self._measure(batch))
            except torch.OutOfMemoryError:
                if count == 1:
                    raise
                self._fits[shapes] = count // 2
        first, rest = (
            self._in_parts(p, shapes) for p in (batch[: count // 2], batch[count // 2 :])
        )
        if isinstance(first, torch.Tensor) and isinstance(rest, torch.Tensor):
            return torch.cat([first, rest])
        return [*first, *rest]


def _sliceable(values: Any) -> Measured:
    return values if isinstance(values, torch.Tensor) else list(values)
