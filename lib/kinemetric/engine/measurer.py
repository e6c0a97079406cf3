"""Filling orders on one device: one decode each, on a thread that keeps ahead of the networks."""

import contextlib
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import torch

from kinemetric.engine.batching import Batcher, Turn
from kinemetric.engine.cache import Key
from kinemetric.engine.collector import WholeCollector, WindowCollector
from kinemetric.engine.decode import Moment, in_step
from kinemetric.engine.device import computing, describe_device, inference, pick_precision
from kinemetric.engine.lanes import LANES
from kinemetric.engine.order import Advance, Delivery, Order
from kinemetric.engine.prefetch import prefetch
from kinemetric.engine.probe import describe_error
from kinemetric.engine.rows import Rows
from kinemetric.networks.warm import kept_warm
from kinemetric.networks.weights import fetch_all
from kinemetric.signals.signal import ClipSignal, Constant, FrameSignal, Request, Signal, Window
from kinemetric.video.clip import Role

LOADS_AHEAD, LOAD_BYTES = 8, 2**20
IN_LANES = ("cuda",)

Event = Order | Moment | dict[Role, str]
"""From the decoding thread: an order, its frames, and then the errors of its inputs."""


def _weight(event: Event) -> float:
    if isinstance(event, tuple):
        return sum(frame.pixels.nbytes for frame in event[1].values()) / LOAD_BYTES
    # A video's end does not wait for the next video.
    return isinstance(event, dict)


class Measurer:
    processes = 1

    def __init__(self, device: torch.device, precision: str = "fp32") -> None:
        self.device, self.precision = device, pick_precision(precision, device)
        self.lanes = 1
        self._loaded: dict[Key, Callable[..., Any]] = {}

    @property
    def hardware(self) -> str:
        return describe_device(self.device)

    def load(self, signals: Sequence[Signal]) -> None:
        fetch_all(each for signal in signals for each in signal.weights)
        for signal in signals:
            self._ready(signal)
        # A GPU waits for any one video's decoder, so it is fed by several. But a tracker keeps a
        # whole video on the device, and so would each lane.
        whole = any(isinstance(s, ClipSignal) and s.weights and not s.gathers for s in signals)
        self.lanes = LANES if self.device.type in IN_LANES and not whole else 1

    def measure(
        self, orders: Iterable[Order], known: Mapping[Key, Rows], advance: Advance
    ) -> Generator[Delivery, None, None]:
        with contextlib.closing(prefetch(self._decode(orders), LOADS_AHEAD, _weight)) as events:
            for order in events:
                assert isinstance(order, Order)
                with inference(self.device):
                    delivery = self._fill(order, known, events, advance)
                yield delivery

    def _ready(self, signal: Signal) -> Callable[..., Any]:
        if (key := signal.key(self.precision)) not in self._loaded:
            load = partial(signal.load, self.device)
            with inference(self.device), computing(self.device, "fp32"):
                # Loading a constant may embed hundreds of texts.
                made = kept_warm((key, self.device), load) if type(signal) is Constant else load()
            if isinstance(signal, FrameSignal):
                made = Batcher(made, self._turn(signal), self.device, signal.batched)
            self._loaded[key] = made
        return self._loaded[key]

    def _turn(self, signal: Signal) -> Turn:
        if not signal.weights:
            return contextlib.nullcontext
        return partial(computing, self.device, signal.precision(self.precision))

    def _decode(self, orders: Iterable[Order]) -> Generator[Event, None, None]:
        for order in orders:
            errors: dict[Role, str] = {}
            yield order
            yield from in_step(order.inputs, order.frames(), self.device, errors)
            yield errors

    def _collector(
        self, request: Request, windows: Sequence[Window]
    ) -> WindowCollector | WholeCollector:
        # It need not be loaded yet: the cache may have lost an entry since the run was planned.
        loaded = self._ready(request.signal)
        if isinstance(loaded, Batcher):
            return WindowCollector(request, windows, loaded)
        return WholeCollector(request, loaded, self._turn(request.signal))

    def _fill(
        self, order: Order, known: Mapping[Key, Rows], events: Iterator[Event], advance: Advance
    ) -> Delivery:
        delivery = Delivery()
        collectors: dict[Key, WindowCollector | WholeCollector] = {}

        def fail(key: Key, error: Exception) -> None:
            """A signal that fails on a video takes only its own metrics with it."""
            name = order.requests[key].signal.name
            delivery.failures[key] = f"{name} failed: {describe_error(error)}"
            collectors.pop(key, None)

        for key, windows in order.windows.items():
            if earlier := known.get(key):
                delivery.borrowed[key], windows = earlier, earlier.lacking(windows)
            try:
                if windows:
                    collectors[key] = self._collector(order.requests[key], windows)
            except Exception as error:
                fail(key, error)
        left = order.size()
        while isinstance(event := next(events), tuple):
            for key, collector in list(collectors.items()):
                try:
                    collector.feed(*event)
                except Exception as error:
                    fail(key, error)
            advance(step := min(1, left))
            left -= step
        advance(left)
        assert isinstance(event, dict)
        delivery.unreadable = event
        for key in list(collectors):
            try:
                if not any(stream.role in event for stream in order.requests[key].streams):
                    delivery.rows[key] = collectors.pop(key).finish()
            except Exception as error:
                fail(key, error)
        return delivery
