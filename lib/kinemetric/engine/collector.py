"""Feeding one signal from streams of frames."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from kinemetric.engine.batching import Batcher, Turn
from kinemetric.engine.rows import Rows
from kinemetric.signals.signal import ClipSignal, FrameSignal, Request, Values, Window
from kinemetric.video.clip import Role
from kinemetric.video.clipping import Clipping
from kinemetric.video.frame import Frame, digest


def _to_array(measured: Values) -> NDArray[Any]:
    if isinstance(measured, torch.Tensor):
        measured = (measured.float() if measured.dtype == torch.float16 else measured).cpu()
    values = np.asarray(measured)
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise FloatingPointError("it gave a value that is not finite")
    return values


class WholeCollector:
    """For a signal with one array to a video, or to a run."""

    def __init__(self, request: Request, loaded: Callable[..., Any], turn: Turn) -> None:
        self._request, self._turn = request, turn
        self._gathers = isinstance(request.signal, ClipSignal) and request.signal.gathers
        with turn():
            self._made: Any = loaded(*request.arguments)
        self._rows: Rows | None = None

    def feed(self, index: int, frames: Mapping[Role | Clipping, Frame]) -> None:
        for place, stream in enumerate(self._request.streams):
            if index in stream.frames and stream.source in frames:
                frame = frames[stream.source].fitted(stream.fit)
                with contextlib.nullcontext() if self._gathers else self._turn():
                    self._made.feed(place, index, frame)
                # A long video has hundreds of clips, whose readers must not all hold their frames.
                if stream.clipping and index == stream.frames[-1]:
                    self._rows, self._made = self.finish(), None

    def finish(self) -> Rows:
        if self._rows:
            return self._rows
        reads = isinstance(self._request.signal, ClipSignal)
        with self._turn():
            made = self._made.finish() if reads else self._made
        return Rows({(): 0}, _to_array(made)[None])


class WindowCollector:
    """Holds each frame only until its last window, and measures equal windows once."""

    def __init__(self, request: Request, windows: Sequence[Window], measure: Batcher) -> None:
        assert isinstance(request.signal, FrameSignal)
        self._signal = request.signal
        self._streams = request.streams
        self._measure = measure
        self._ending: dict[int, list[Window]] = defaultdict(list)
        self._last_use: dict[int, int] = {}
        for window in sorted(windows, key=lambda window: window[-1]):
            self._ending[window[-1]].append(window)
            self._last_use.update(dict.fromkeys(window, window[-1]))
        self._held: dict[int, list[Frame]] = {}
        self._seen: dict[object, int] = {}
        self._slots: dict[Window, int] = {}
        self._waiting: list[tuple[Any, ...]] = []
        self._capacity = len(windows)
        self._values: NDArray[Any] | None = None

    def feed(self, index: int, moment: Mapping[Role | Clipping, Frame]) -> None:
        if index not in self._last_use or self._streams[0].source not in moment:
            return
        self._held[index] = [moment[each.source].fitted(each.fit) for each in self._streams]
        for window in self._ending.pop(index, ()):
            frames = [frame for each in window for frame in self._held[each]]
            pictures = window if self._signal.cheap else b"".join(f.view(digest) for f in frames)
            if pictures not in self._seen:
                self._seen[pictures] = len(self._seen)
                self._waiting.append(tuple(each.view(self._signal.view) for each in frames))
                if len(self._waiting) == self._measure.size:
                    self._flush()
            self._slots[window] = self._seen[pictures]
        self._held = {i: each for i, each in self._held.items() if self._last_use[i] > index}

    def finish(self) -> Rows:
        if self._waiting:
            self._flush()
        assert self._values is not None
        return Rows(self._slots, self._values[: len(self._seen)])

    def _flush(self) -> None:
        rows = _to_array(self._measure(self._waiting))
        # One array for the whole video: a list of small ones fragments the heap as it grows.
        if self._values is None:
            self._values = np.zeros((self._capacity, *rows.shape[1:]), rows.dtype)
        elif rows.itemsize > self._values.itemsize:
            self._values = self._values.astype(f"S{rows.itemsize * 5 // 4}")
        self._values[len(self._seen) - len(rows) : len(self._seen)] = rows
        self._waiting = []
