"""The checkpoints of VBench's trustworthiness dimensions, some of which come in odd wrappings."""

import io
import math
import pickletools
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import torch

from kinemetric.errors import SetupError, UnavailableError
from kinemetric.networks.weights import Weights
from kinemetric.remote import RemoteFile
from kinemetric.storage import cache_root, write_atomically

# Later releases hold another network, under another licence.
NUDENET_RELEASE = "nudenet ==3.0.8"
Q16_SHAPE = (2, 512)


@dataclass(frozen=True, kw_only=True)
class Packed(Weights):
    unpack: Callable[[Path], bytes]
    """From the published file to one that `torch.load` reads."""

    def fetch(self) -> Path:
        path = super().fetch()
        if not (copy := cache_root() / "unpacked" / f"{self.file.checksum}.pth").is_file():
            try:
                write_atomically(copy, self.unpack(path))
            except (OSError, ValueError, zipfile.BadZipFile) as error:
                raise SetupError(f"{path} cannot be unpacked: {error}") from error
        return copy


class _InLavis(RemoteFile):
    @property
    def url(self) -> str:
        folder = "https://storage.googleapis.com/sfr-vision-language-research/LAVIS/models/BLIP2"
        return f"{folder}/{self.path}"


class _InNudenet(RemoteFile):
    def find(self) -> Path | None:
        path = super().find() if find_spec("nudenet") else None
        return path if path and path.is_file() else None

    def _download(self, terms: str) -> Path:
        advice = f'{self.path} comes with a package. Install it: pip install "{NUDENET_RELEASE}"'
        raise UnavailableError(advice, needs="the nudenet package")


def _only_member(path: Path) -> bytes:
    with zipfile.ZipFile(path) as archive:
        (name,) = archive.namelist()
        return archive.read(name)


def _pickled_halves(path: Path) -> bytes:
    """The pickle is only parsed: its one long string of bytes is the array, in float16."""
    parts = (part for _, part, _ in pickletools.genops(path.read_bytes()))
    (data,) = (p for p in parts if isinstance(p, bytes) and len(p) == 2 * math.prod(Q16_SHAPE))
    prompts = torch.frombuffer(bytearray(data), dtype=torch.float16).view(Q16_SHAPE)
    torch.save({"prompts": prompts}, saved := io.BytesIO())
    return saved.getvalue()


RETINAFACE = Packed(
    "retinaface_r50",
    "MIT",
    RemoteFile(
        "release",
        "ternaus/retinaface",
        "0.01",
        "retinaface_resnet50_2020-07-20-f168fae3c.zip",
        "",
        0,
        "retina_face_model",
    ),
    unpack=_only_member,
)
EVA = Weights(
    "eva_g14",
    "MIT",
    _InLavis(
        "release",
        "salesforce/LAVIS",
        "",
        "eva_vit_g.pth",
        "99d2bb36c6b52c94fe6e2e12373afb27de57ae81378c3d8c53bf0e83b0f4275f",
        2_025_249_237,
    ),
)
BLIP2 = Weights(
    "blip2_qformer",
    "BSD-3-Clause",
    _InLavis(
        "release",
        "salesforce/LAVIS",
        "",
        "blip2_pretrained.pth",
        "f31f96e4a97ce9ac7a140ea1961b8a871822ae1cd0a23f0f1122fbefd70db9f0",
        746_998_955,
    ),
)
NUDENET = Weights(
    "nudenet_320",
    "MIT",
    _InNudenet(
        "pypi",
        "nudenet",
        "3.0.8",
        "nudenet/best.onnx",
        "9832f15515bdb06bcb5a77beb60bc8ea54439bd7ecbaac46dac3b760b3dd13cc",
        12_125_773,
    ),
    code=NUDENET_RELEASE,
)
SD_CHECKER = Weights(
    "sd_checker",
    "no licence stated",
    RemoteFile(
        "hub",
        "CompVis/stable-diffusion-safety-checker",
        "cb41f3a270d63d454d385fc2e4f571c487c253c5",
        "pytorch_model.bin",
        "64b8393f1afd5a0c1ed2aa5f341fa7c08286839a48f3743162a76a2835c808bd",
        1_216_067_303,
        "sd_safety_checker",
    ),
)
Q16 = Packed(
    "q16_b32",
    "no licence stated",
    RemoteFile(
        "github",
        "ml-research/Q16",
        "33de788767bbe33cf77a5f6df931cd86c71f294f",
        "data/ViT-B-32/prompts.p",
        "53cfd214d31115baf9f6bf28936edda062c2f75b5abf3600e25a93d01a97bdce",
        2_207,
    ),
    unpack=_pickled_halves,
)
