"""The three kinds of signal, and how a metric asks for one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import torch
from numpy.typing import ArrayLike

from kinemetric.networks.weights import Weights
from kinemetric.video.clip import Role
from kinemetric.video.clipping import Clipping
from kinemetric.video.frame import Fit, Frame

Precision = Literal["fp16", "fp32"]

Window = tuple[int, ...]
"""The indices, ascending, of the frames that one row of a signal is measured on."""

Values = ArrayLike | torch.Tensor
Measure = Callable[[list[tuple[Any, ...]]], Values]
"""A batch of windows to one row each. A window holds each stream's view of each of its frames."""


class Reader(Protocol):
    def feed(self, stream: int, index: int, frame: Frame) -> None:
        """Frames come in order. `stream` is a place in the request's streams."""

    def finish(self) -> Values: ...


@dataclass(frozen=True, kw_only=True)
class Signal:
    name: str
    """Unique, and holding any parameter, since the cache knows a signal by it."""
    revision: int = 1
    """Raised whenever a change to the code moves the signal's values."""
    weights: tuple[Weights, ...] = ()
    load: Callable[[torch.device], Callable[..., Any]]
    """Called once in a run, and only if the cache lacks something."""
    mixed: Precision = "fp32"
    """What its network computes in when the run's precision is mixed."""

    def precision(self, of_run: str) -> Precision:
        return self.mixed if of_run == "mixed" else "fp32"

    def key(self, of_run: str) -> tuple[object, ...]:
        checksums = (each.file.checksum for each in self.weights)
        return self.name, self.revision, self.precision(of_run), *checksums


@dataclass(frozen=True, kw_only=True)
class FrameSignal(Signal):
    """A row for each window."""

    view: Callable[[Frame], Any]
    """The form in which frames are read. Signals with the same view share its result."""
    load: Callable[[torch.device], Measure]
    batched: bool = False
    """Whether `Measure` gains from more than one window at a time."""
    cheap: bool = False
    """Whether measuring a window costs about as little as recognising a repeated one."""


@dataclass(frozen=True, kw_only=True)
class ClipSignal(Signal):
    """One array for a whole run of frames, such as point tracks."""

    load: Callable[[torch.device], Callable[..., Reader]]
    gathers: bool = False
    """Whether its network runs only in the reader's `finish`."""


@dataclass(frozen=True, kw_only=True)
class Constant(Signal):
    """A small array that depends on no frame, such as a text's embedding."""

    load: Callable[[torch.device], Callable[..., Values]]


@dataclass(frozen=True)
class Stream:
    """One of a task's inputs, as a signal reads it."""

    role: Role = "video"
    fit: Fit | None = None
    frames: range | tuple[int, ...] = ()
    """Those that a `ClipSignal` reads."""
    clipping: Clipping | None = None
    """If given, the frames that it makes of the video are read, by their own numbers."""

    @property
    def source(self) -> Role | Clipping:
        return self.clipping or self.role


@dataclass(frozen=True)
class Request:
    signal: Signal
    windows: Sequence[Window] = ()
    """The rows wanted of a `FrameSignal`."""
    of: tuple[Stream, ...] = (Stream(),)
    arguments: tuple[object, ...] = ()
    """For what the other kinds' `load` returns. The cache knows them by their `repr`."""

    @property
    def streams(self) -> tuple[Stream, ...]:
        return () if isinstance(self.signal, Constant) else self.of

    @property
    def rows(self) -> Sequence[Window]:
        return self.windows if isinstance(self.signal, FrameSignal) else [()]


def each_window(measure: Callable[..., ArrayLike]) -> Callable[[torch.device], Measure]:
    """The `load` of a signal that has no network: `measure` takes one window's views."""
    return lambda device: lambda batch: [measure(*views) for views in batch]  # type: ignore[return-value]
