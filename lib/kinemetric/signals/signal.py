"""The two kinds of signal, and how a metric asks for one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from numpy.typing import ArrayLike

from kinemetric.networks.weights import Weights
from kinemetric.video.frame import Frame

PRECISION = "fp32"

Window = tuple[int, ...]
"""The indices, ascending, of the frames that one row of a signal is measured on."""

Measure = Callable[[list[tuple[Any, ...]]], ArrayLike | torch.Tensor]
"""A batch of windows, each a tuple of views, to one row per window."""


@dataclass(frozen=True, kw_only=True)
class Signal:
    name: str
    """Unique, and holding any parameter, since the cache knows a signal by it."""
    revision: int = 1
    """Raised whenever a change to the code moves the signal's values."""
    weights: tuple[Weights, ...] = ()

    @property
    def key(self) -> tuple[object, ...]:
        return self.name, self.revision, PRECISION, *(each.file.sha256 for each in self.weights)


@dataclass(frozen=True, kw_only=True)
class FrameSignal(Signal):
    view: Callable[[Frame], Any]
    """The form in which frames are read. Signals with the same view share its result."""
    load: Callable[[torch.device], Measure]
    batched: bool = False
    """Whether `Measure` gains from more than one window at a time."""
    cheap: bool = False
    """Whether measuring a window costs about as little as recognising a repeated one."""


@dataclass(frozen=True, kw_only=True)
class Constant(Signal):
    """A small array that is the same for every video, such as a text's embedding."""

    compute: Callable[[torch.device], torch.Tensor]


@dataclass(frozen=True)
class Request:
    signal: Signal
    windows: Sequence[Window] = ()
    """Ignored for a constant."""


def each_window(measure: Callable[..., ArrayLike]) -> Callable[[torch.device], Measure]:
    """The `load` of a signal that has no network: `measure` takes one window's views."""
    return lambda device: lambda batch: [measure(*views) for views in batch]  # type: ignore[return-value]
