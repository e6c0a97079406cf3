"""Networks stay loaded between calls, for notebooks and training loops."""

import functools

import torch

from kinemetric.signals.signal import FrameSignal, Measure


@functools.cache
def measure_of(signal: FrameSignal, device: torch.device) -> Measure:
    return signal.load(device)


def unload() -> None:
    """Free the memory of the networks that earlier calls of `score` loaded."""
    measure_of.cache_clear()
    torch.cuda.empty_cache()
