"""Strict loading: a network takes each tensor by name, and none may be left over."""

import json
import re
import zipfile
from collections import OrderedDict
from collections.abc import Callable, Mapping
from types import TracebackType
from typing import Self, TypeVar

import torch
from safetensors import safe_open

from kinemetric.errors import SetupError
from kinemetric.networks.weights import Weights

# The keys under which training checkpoints keep their tensors.
WRAPPERS = ("model", "module", "state_dict")

Module = TypeVar("Module", bound=torch.nn.Module)


def read_tensors(weights: Weights) -> dict[str, torch.Tensor]:
    """A checkpoint's tensors, mapped from disk, without running any code that it may hold."""
    path = weights.fetch()
    if path.suffix == ".safetensors":
        with safe_open(path, "pt") as file:
            return {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    mapped = zipfile.is_zipfile(path)
    try:
        if path.suffix == ".json":  # An adapter's settings, of which the numbers are kept.
            settings = json.loads(path.read_bytes()).items()
            return {key: torch.tensor(n) for key, n in settings if isinstance(n, int | float)}
        # Training checkpoints hold their settings as objects. A plain mapping stands in for each.
        names = torch.serialization.get_unsafe_globals_in_checkpoint(path) if mapped else []
        with torch.serialization.safe_globals([(OrderedDict, name) for name in names]):
            stored = torch.load(path, map_location="cpu", weights_only=True, mmap=mapped)
        return dict(next(filter(None, map(stored.get, WRAPPERS)), stored))
    except Exception as error:  # Unpickling fails in many ways.
        cause = f"{type(error).__name__}: {str(error).strip().splitlines()[:1]}"
        raise SetupError(f"{path} cannot be read as {weights.name}'s tensors ({cause})") from error


class Checkpoint:
    """The tensors whose names match `part`, after the substitutions in `renames`."""

    def __init__(
        self,
        weights: Weights,
        device: torch.device,
        part: str = "",
        renames: Mapping[str, str] | None = None,
    ) -> None:
        self._name = weights.name
        self._device = device
        self._tensors = {}
        for key, tensor in read_tensors(weights).items():
            if re.match(part, key):
                for pattern, replacement in (renames or {}).items():
                    key = re.sub(pattern, replacement, key)
                self._tensors[key] = tensor

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error is None and self._tensors:
            raise SetupError(f"{self._name} holds unexpected tensors: {', '.join(self._tensors)}")

    def __contains__(self, key: str) -> bool:
        return key in self._tensors

    def numbered(self, pattern: str) -> list[str]:
        """The names that `pattern` gives with 0, 1, 2 and so on, up to the last that is here."""
        found = (re.match(pattern.format(r"(\d+)") + r"\.", key) for key in self._tensors)
        count = max((int(match[1]) + 1 for match in found if match), default=1)
        return [pattern.format(number) for number in range(count)]

    def starting(self, prefix: str) -> list[str]:
        return [key for key in self._tensors if key.startswith(prefix)]

    def leave(self, prefix: str) -> None:
        """Tensors that no score reads."""
        for key in self.starting(prefix):
            del self._tensors[key]

    def put(self, key: str, tensor: torch.Tensor) -> None:
        self._tensors[key] = tensor

    def take(self, key: str) -> torch.Tensor:
        if key not in self._tensors:
            raise SetupError(f"{self._name} lacks the tensor {key}")
        # A copy, so that the file's mapping is released once the network is built.
        return self._tensors.pop(key).to(self._device, torch.float32, copy=True)

    def take_layer(self, name: str) -> tuple[torch.Tensor, torch.Tensor]:
        return self.take(f"{name}.weight"), self.take(f"{name}.bias")

    def fill(self, build: Callable[[], Module]) -> Module:
        """A library's module with these tensors. Building it draws no random number."""
        with torch.device("meta"):
            module = build()
        module.load_state_dict({key: self.take(key) for key in module.state_dict()}, assign=True)
        return module.eval().requires_grad_(False)
