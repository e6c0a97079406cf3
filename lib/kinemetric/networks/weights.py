"""Every checkpoint that Kinemetric loads: its source, checksum and licence."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import torch
from safetensors import safe_open

from kinemetric.remote import RemoteFile


@dataclass(frozen=True)
class Weights:
    name: str
    licence: str
    file: RemoteFile

    @property
    def label(self) -> str:
        return f"{self.name}@{self.file.sha256[:8]}"


def in_fetch_order(needed: Iterable[Weights]) -> list[Weights]:
    """The smallest first: a missing head should not come to light after a long download."""
    return sorted(set(needed), key=lambda each: each.file.size)


def read_tensors(weights: Weights) -> dict[str, torch.Tensor]:
    """A checkpoint's tensors, mapped from disk, without running any code that it may hold."""
    path = weights.file.fetch()
    if path.suffix == ".safetensors":
        with safe_open(path, "pt") as file:
            return {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    return dict(torch.load(path, map_location="cpu", weights_only=True))


DINO_B16 = Weights(
    "dino_b16",
    "Apache-2.0",
    RemoteFile(
        "hub",
        "timm/vit_base_patch16_224.dino",
        "4735e392aa9f07d74d9aa296f7be800da73699df",
        "model.safetensors",
        "93181583427d6de3e18ab0e6ee4df35736cfc51a3c1bf9ae0e9b53b1316598dc",
        343_208_550,
    ),
)
DINO_S16 = Weights(
    "dino_s16",
    "Apache-2.0",
    RemoteFile(
        "hub",
        "timm/vit_small_patch16_224.dino",
        "10e440b8a34dfd657a90f2fcaa988c6b6a2f0da4",
        "model.safetensors",
        "8d4795b8e4e327c6d841e15a2e3e6d88c45346256a43f8cdae8c26d92c806f7a",
        86_676_340,
    ),
)
CLIP_B32 = Weights(
    "clip_b32",
    "MIT",
    RemoteFile(
        "hub",
        "timm/vit_base_patch32_clip_224.openai",
        "a6f597a30f7b82c51704746581f9a4e41421e878",
        "open_clip_model.safetensors",
        "e6d1bd7789aa45192b3bf90570a789b478bae1b74ebcce7eddd908e83a2b7c31",
        605_143_284,
    ),
)
CLIP_L14 = Weights(
    "clip_l14",
    "MIT",
    RemoteFile(
        "hub",
        "timm/vit_large_patch14_clip_224.openai",
        "18d0535469bb561bf468d76c1d73aa35156c922b",
        "open_clip_model.safetensors",
        "9ce2e8a8ebfff3793d7d375ad6d3c35cb9aebf3de7ace0fc7308accab7cd207e",
        1_710_517_724,
    ),
)
LAION_AESTHETIC = Weights(
    "laion_aesthetic",
    "MIT",
    RemoteFile(
        "github",
        "LAION-AI/aesthetic-predictor",
        "6d122adad522ab246644d9dc1c6d7a3810ee255f",
        "sa_0_4_vit_l_14_linear.pth",
        "2cd4e60f4f24ae3bcd57b847b13c1f3ba27edc28cc1a7f9ce74ee9f421243cba",
        4_071,
    ),
)
LAION_AESTHETIC_B32 = Weights(
    "laion_aesthetic_b32",
    "MIT",
    replace(
        LAION_AESTHETIC.file,
        path="sa_0_4_vit_b_32_linear.pth",
        sha256="c7b14cead230694acc7b9447974d3cad78003c72da032e402a303b6c2429e85f",
        size=3_047,
    ),
)
