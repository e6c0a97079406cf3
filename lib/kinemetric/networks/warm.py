"""Networks stay loaded between calls, for notebooks and training loops."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch

from kinemetric.networks.weights import Weights

Network = TypeVar("Network")

_loaded: dict[object, Any] = {}


def warm(
    build: Callable[[Weights, torch.device], Network], weights: Weights, device: torch.device
) -> Network:
    """One copy of a network, however many signals use it."""
    return kept_warm((build, weights, device), lambda: build(weights, device))


def kept_warm(key: object, make: Callable[[], Network]) -> Network:
    if key not in _loaded:
        _loaded[key] = make()
    network: Network = _loaded[key]
    return network


def unload() -> None:
    """Free the memory of the networks that earlier calls of `score` loaded."""
    _loaded.clear()
    torch.cuda.empty_cache()
