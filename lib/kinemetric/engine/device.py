"""Choosing where the networks run, and in what precision."""

import contextlib
import math
import random
import threading
from collections.abc import Iterable, Iterator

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
def plain_torch() -> Iterator[None]:
    """A training script's defaults would move scores. They come back afterwards."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())  # Dask draws from Python's generator.
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        stack.enter_context(inference(torch.device("cpu")))
        if torch.get_default_device().type != "cpu":
            stack.enter_context(torch.device("cpu"))
        onednn = (getattr(torch.backends.mkldnn, name, None) for name in ("matmul", "conv"))
        stack.enter_context(_switched(filter(None, onednn), "fp32_precision", "ieee"))
        yield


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
    matmul, cudnn = torch.backends.cuda.matmul, torch.backends.cudnn
    # Torch 2.9 renamed the switches, and refuses a mix.
    without_tf32 = (
        _switched((matmul, cudnn.conv), "fp32_precision", "ieee")
        if hasattr(cudnn, "conv")
        else _switched((matmul, cudnn), "allow_tf32", False)
    )
    half = precision == "fp16"
    with _TURN, without_tf32, torch.autocast("cuda", torch.float16, half, cache_enabled=False):
        yield


@contextlib.contextmanager
def _switched(owners: Iterable[object], name: str, value: object) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for owner in owners:
            stack.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)
        yield


def free_memory(device: torch.device) -> float:
    """In bytes, with what torch holds and does not use. Only a CUDA GPU's is a limit."""
    if device.type != "cuda":
        return math.inf
    idle = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + idle


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "mps":
        return "Apple GPU (MPS)"
    return f"CPU ({torch.backends.cpu.get_cpu_capability()}, {torch.get_num_threads()} threads)"
