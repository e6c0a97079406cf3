"""The two prompt sets, and the authors' features of the real videos behind them."""

import functools
from pathlib import PurePosixPath

import pandas as pd
import torch

from kinemetric.errors import SetupError
from kinemetric.remote import RemoteFile
from kinemetric.suites.metric import Reference

PAPER = "ChronoMagic-Bench (Yuan et al., 2024)"
PARTS = ("1", "2", "3")
# The prompts of the subcategory `glass` have no category.
NO_CATEGORY = "unlabelled"

upstream_file = functools.partial(
    RemoteFile,
    "github",
    "PKU-YuanGroup/ChronoMagic-Bench",
    "e6b75ffc53c20dfea9c1704024d5167845534b63",
)
PROMPT_FILES = {
    "1649": upstream_file(
        "prompts/Captions_ChronoMagic-Bench.csv",
        "1f3dbf277647e95871c33a4b2432c2e80350ddd030d4d110927a0fd5a7590600",
        538_760,
    ),
    "150": upstream_file(
        "prompts/Captions_ChronoMagic-Bench-150.csv",
        "4077b9aded1d27b3d511dae31ca62d7119e804effa7f264066dc739d2b0e1377",
        50_101,
    ),
}
FEATURE_FILES = {
    "1649": upstream_file(
        "UMT/gt_feature/gt1649_feats.pt",
        "d3fd458c6d5c26597cecf03ed3bbe44fec896e24c1f30201726580aaeeadcf80",
        2_534_069,
    ),
    "150": upstream_file(
        "UMT/gt_feature/gt150_feats.pt",
        "92ce300caf03c1485fcfe3db0ae5a8f3bd76a7764360c27a0b47fd31b050170e",
        231_620,
    ),
}


def read_prompts(prompt_set: str | int) -> pd.DataFrame:
    """`prompt`, `category` and `subcategory` by id, in the authors' order."""
    if str(prompt_set) not in PROMPT_FILES:
        raise SetupError(f"ChronoMagic-Bench's sets are 1649 and 150, not {prompt_set}")
    table = pd.read_csv(PROMPT_FILES[str(prompt_set)].fetch(), dtype=str, index_col="videoid")
    names = {"name": "prompt", "main_category": "category", "sub_category": "subcategory"}
    return table.rename(columns=names)[list(names.values())].fillna({"category": NO_CATEGORY})


def released_features(prompt_set: str) -> Reference:
    order = list(read_prompts(prompt_set).index)
    path = FEATURE_FILES[prompt_set].fetch()
    return Reference(torch.load(path, map_location="cpu", weights_only=True), order)


def part_of(video: str) -> str:
    """Open models give three videos to a prompt, in folders named 1, 2 and 3."""
    folder = PurePosixPath(video).parent.name
    return folder if folder in PARTS else ""
