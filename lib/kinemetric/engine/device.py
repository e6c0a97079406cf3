"""Choosing where the networks run, and in what precision."""

import contextlib
import threading
from collections.abc import Iterator

import torch

from kinemetric.errors import SetupError

_TURN = threading.RLock()


def pick_device(name: str | torch.device = "auto") -> torch.device:
    if name == "auto":
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise SetupError(
            f"{name!r} is not a device. Use auto, cpu, cuda, cuda:N or mps."
        ) from error
    present = (
        device.type == "cpu"
        or (device.type == "cuda" and (device.index or 0) < torch.cuda.device_count())
        or (device.type == "mps" and torch.backends.mps.is_available())
    )
    if not present:
        raise SetupError(f"This machine's PyTorch has no device {name}. See `kinemetric doctor`.")
    return device


def pick_precision(name: str, device: torch.device) -> str:
    return name if device.type == "cuda" else "fp32"


@contextlib.contextmanager
def inference(device: torch.device) -> Iterator[None]:
    """The caller's autocast would belie the signature."""
    with torch.inference_mode(), torch.autocast(device.type, enabled=False):
        yield


@contextlib.contextmanager
def computing(device: torch.device, precision: str) -> Iterator[None]:
    """One network at a time, so that memory stays bounded. TF32 would belie the signature."""
    if device.type != "cuda":
        yield
        return
    with _TURN, torch.autocast("cuda", torch.float16, precision == "fp16", cache_enabled=False):
        switches, before = zip(*_without_tf32(), strict=True)
        try:
            yield
        finally:
            for (owner, name), value in zip(switches, before, strict=True):
                setattr(owner, name, value)


def _without_tf32() -> Iterator[tuple[tuple[object, str], object]]:
    """Sets each switch and gives its earlier value. Torch 2.9 renamed them, and refuses a mix."""
    matmul, cudnn = torch.backends.cuda.matmul, torch.backends.cudnn
    if hasattr(cudnn, "conv"):
        wanted = [(each, "fp32_precision", "ieee") for each in (matmul, cudnn.conv)]
    else:
        wanted = [(each, "allow_tf32", False) for each in (matmul, cudnn)]  # type: ignore[misc]
    for owner, name, value in wanted:
        yield (owner, name), getattr(owner, name)
        setattr(owner, name, value)


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "mps":
        return "Apple GPU (MPS)"
    return f"CPU ({torch.backends.cpu.get_cpu_capability()}, {torch.get_num_threads()} threads)"
