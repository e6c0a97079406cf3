"""Every checkpoint that Kinemetric loads: its source, checksum and licence."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Final

from kinemetric.errors import UnavailableError
from kinemetric.remote import RemoteFile


@dataclass(frozen=True)
class Weights:
    name: str
    licence: str
    file: RemoteFile
    code: str = ""
    """The pip requirement of a network whose code we may not ship. It starts with the module."""

    def fetch(self) -> Path:
        return self.file.fetch(f", {self.licence}")

    def check_code(self) -> None:
        if self.code and not find_spec(module := self.code.split()[0]):
            raise UnavailableError(
                f"{self.name} needs the {module} package ({self.licence}). Install it with: "
                f'pip install "{self.code}"',
                needs=f"the {module} package",
            )

    @property
    def label(self) -> str:
        return f"{self.name}@{self.file.checksum[:8]}"


def in_fetch_order(needed: Iterable[Weights]) -> list[Weights]:
    """The smallest first: a missing head should not come to light after a long download."""
    return sorted(set(needed), key=lambda each: each.file.size or math.inf)


def fetch_all(needed: Iterable[Weights]) -> None:
    ordered = in_fetch_order(needed)
    for weights in ordered:
        weights.check_code()
    for weights in ordered:
        weights.fetch()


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
DINOV2_B14 = Weights(
    "dinov2_b14",
    "Apache-2.0",
    RemoteFile(
        "hub",
        "facebook/dinov2-base",
        "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
        "model.safetensors",
        "d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
        346_345_912,
    ),
)
DINOV2_S14 = Weights(
    "dinov2_s14",
    "Apache-2.0",
    RemoteFile(
        "hub",
        "facebook/dinov2-small",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        "model.safetensors",
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        88_249_960,
    ),
)
_DREAMSIM = {
    "dreamsim_clip": "clip_vitb16_pretrain.pth.tar",
    "dreamsim_open_clip": "open_clip_vitb16_pretrain.pth.tar",
    "dreamsim_lora": "ensemble_lora/adapter_model.safetensors",
    "dreamsim_settings": "ensemble_lora/adapter_config.json",
}
_RELEASE: Final = ("release", "ssundaram21/dreamsim", "v0.2.0-checkpoints")
_ARCHIVE = "dreamsim_ensemble_checkpoint.zip", tuple(_DREAMSIM.values())
DREAMSIM_CLIP, DREAMSIM_OPEN_CLIP, DREAMSIM_LORA, DREAMSIM_SETTINGS = (
    Weights(name, "MIT", RemoteFile(*_RELEASE, path, "", 0, "~/.cache", *_ARCHIVE))
    for name, path in _DREAMSIM.items()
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
        "aesthetic_model/emb_reader",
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
SQUEEZENET = Weights(
    "squeezenet1_1",
    "BSD-3-Clause",
    RemoteFile(
        "pytorch",
        "models",
        "",
        "squeezenet1_1-b8a52dc0.pth",
        "b8a52dc049b60e4b6ab68ad0df457362afab8b6304b2febdc1650a5dab4d7e7b",
        4_958_839,
    ),
)
LPIPS_HEADS = Weights(
    "lpips_squeeze",
    "BSD-2-Clause",
    RemoteFile(
        "pypi",
        "lpips",
        "0.1.4",
        "lpips/weights/v0.1/squeeze.pth",
        "4a5350f23600cb79923ce65bb07cbf57dca461329894153e05a1346bd531cf76",
        10_811,
    ),
)
MOBILENET = Weights(
    "mobilenetv3_small",
    "Apache-2.0",
    RemoteFile(
        "hub",
        "timm/mobilenetv3_small_100.lamb_in1k",
        "76b303ec28c466e9df37f4745dfb7aef20ab87ae",
        "model.safetensors",
        "46d2c063b18125884c48937afa4c49e18128869e52e8db96df48bf0a4d7ff697",
        10_241_912,
    ),
)
COTRACKER3 = Weights(
    "cotracker3",
    "CC BY-NC 4.0, non-commercial",
    RemoteFile(
        "hub",
        "facebook/cotracker3",
        "bf55ea50d4390e1820a267f131cd6587240fb2c5",
        "scaled_offline.pth",
        "2670d4562ed69326dda775a26e54883925cd11b6fc9b24cb7aa9f8078bce7834",
        101_890_938,
    ),
    code="cotracker @ git+https://github.com/facebookresearch/co-tracker"
    "@82e02e8029753ad4ef13cf06be7f4fc5facdda4d",
)
COTRACKER2 = replace(
    COTRACKER3,
    name="cotracker2",
    file=RemoteFile(
        "hub",
        "facebook/cotracker",
        "60495999ebd33af25fc51d89f83d1d6de3bc18a5",
        "cotracker2.pth",
        "362f5274376d610dc987b6daf2c2fefe63e06e1835f4ec1a10d0a15c5a4eef4f",
        204_396_415,
    ),
)
DOVER = Weights(
    "dover",
    "S-Lab 1.0, non-commercial",
    RemoteFile(
        "release",
        "VQAssessment/DOVER",
        "v0.1.0",
        "DOVER.pth",
        "f4a42c0bbc94c94dd7409e7f40887d44c5c30314d1d09e7edf03cc35813b4838",
        239_729_097,
    ),
)
INTERNVIDEO2 = Weights(
    "internvideo2_1b",
    "see its model card",
    RemoteFile(
        "hub",
        "OpenGVLab/InternVideo2-Stage2_1B-224p-f4",
        "main",
        "InternVideo2-stage2_1b-224p-f4.pt",
        "",
        2_800_000_000,
    ),
)
UMT = Weights(
    "umt_msrvtt",
    "Apache-2.0",
    RemoteFile("hub", "lyx97/UMT-msrvtt-7k", "main", "ckpt_best.pth", "", 0),
)
# The same file as BERT-large's.
BERT_VOCABULARY = Weights(
    "bert_vocabulary",
    "Apache-2.0",
    RemoteFile(
        "hub",
        "google-bert/bert-base-uncased",
        "86b5e0934494bd15c9632b12f734a8a67f723594",
        "tokenizer.json",
        "ce64fce797c24f68df90b40a3f74f579b336a493db14bd583fd520ea0d8c9a98",
        466_062,
    ),
)
RAFT = Weights(
    "raft_things",
    "BSD-3-Clause",
    RemoteFile(
        "dropbox",
        "princeton-vl/RAFT",
        "4j4z58wuv8o0mfz",
        "raft-things.pth",
        "fcfa4125d6418f4de95d84aec20a3c5f4e205101715a79f193243c186ac9a7e1",
        21_108_000,
        "raft_model/models",
    ),
)
AMT = Weights(
    "amt_s",
    "CC BY-NC 4.0, non-commercial",
    RemoteFile(
        "hub",
        "lalala125/AMT",
        "main",
        "amt-s.pth",
        "07e7e03405c213fe4405678db9b42d05671e48c56faf6a441b99bb0047d3cf77",
        12_038_359,
        "amt_model",
    ),
)
MUSIQ = Weights(
    "musiq_spaq",
    "Apache-2.0",
    RemoteFile(
        "release",
        "chaofengc/IQA-PyTorch",
        "v0.1-weights",
        "musiq_spaq_ckpt-358bb6af.pth",
        "358bb6af275e28ea56821d44fb55c6cb83645db11f394d3ad65b2d149965ab50",
        108_610_983,
        "pyiqa_model",
    ),
)
_VBENCH_MODELS: Final = ("hub", "OpenGVLab/VBench_Used_Models", "main")
VICLIP = Weights(
    "viclip_l14",
    "Apache-2.0",
    RemoteFile(
        *_VBENCH_MODELS,
        "ViClip-InternVid-10M-FLT.pth",
        "7a4d6ad6eac6632db3693f4b97f9f8f6445b65b1e139a6fc6686150522238c56",
        1_710_545_812,
        "ViCLIP",
    ),
)
UMT_KINETICS = Weights(
    "umt_k400",
    "MIT",
    RemoteFile(
        *_VBENCH_MODELS,
        "l16_ptk710_ftk710_ftk400_f16_res224.pth",
        "bfee78a03bf806fbc0c216309e8f92792011b7db6556fa860e9d869c1e69fecd",
        607_024_201,
        "umt_model",
    ),
)
GRIT = Weights(
    "grit_b",
    "MIT",
    RemoteFile(
        *_VBENCH_MODELS,
        "grit_b_densecap_objectdet.pth",
        "53b6e9b3fd948eac55b574c9b6f94ad0743dff46ba449df7ac2d33009ee92ef1",
        417_381_733,
        "grit_model",
    ),
)
TAG2TEXT = Weights(
    "tag2text_swin",
    "Apache-2.0",
    RemoteFile(
        "space",
        "xinyu1205/recognize-anything",
        "main",
        "tag2text_swin_14m.pth",
        "4ce96f0ce98f940a6680d567f66a38ccc9ca8c4e638e5f5c5c2e881a0e3502ac",
        4_478_705_095,
        "caption_model",
    ),
)
DETR = Weights(
    "detr_r50",
    "Apache-2.0",
    RemoteFile(
        "hub",
        "facebook/detr-resnet-50",
        "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
        "model.safetensors",
        "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
        166_587_896,
    ),
)
