"""VBench's two leaderboards, and the prompts that users are to generate for each suite."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import pandas as pd

from kinemetric.errors import SetupError
from kinemetric.remote import RemoteFile
from kinemetric.suites import vbench_trust
from kinemetric.suites.vbench import dimensions as plain
from kinemetric.suites.vbench.layout import FLICKERING
from kinemetric.suites.vbench.prompts import (
    FILES,
    PROMPT_FILE,
    Brief,
    category_prompts,
    read_briefs,
)
from kinemetric.suites.vbench_i2v import dimensions as i2v
from kinemetric.suites.vbench_i2v import inputs

FLICKERING_TAKES = 25
REWRITTEN = {
    "gpt": "all_dimension_longer.txt",
    "wan": "all_dimension_aug_wanx_seed42.txt",
    "hunyuan": "hunyuan_all_dimension.txt",
    "chinese": "all_dimension_cn.txt",
}


class Board(NamedTuple):
    parts: Mapping[str, plain.Part]
    prompts: RemoteFile

    @property
    def columns(self) -> dict[str, plain.Column]:
        return {name: each for part in self.parts.values() for name, each in part.columns.items()}


TEXT_TO_VIDEO = Board(plain.PARTS, PROMPT_FILE)
IMAGE_TO_VIDEO = Board(i2v.PARTS, inputs.PROMPT_FILE)
DIMENSIONS = [*i2v.I2V, *plain.DIMENSIONS]


def board_of(dimensions: Collection[str]) -> Board:
    return TEXT_TO_VIDEO if i2v.I2V.keys().isdisjoint(dimensions) else IMAGE_TO_VIDEO


def prompt_table(
    suite: str, category: str | None, rewritten: str | None, ratio: str
) -> pd.DataFrame:
    """A row for each video. One made from a rewritten prompt keeps the name of the original."""
    if (category or rewritten) and suite in ("vbench_i2v", "vbench_trust"):
        raise SetupError(f"{suite} has no categories and no rewritten prompts")
    if suite == "vbench_i2v":
        return pd.DataFrame(inputs.prompt_rows(ratio))
    if category:
        briefs = [Brief(prompt, ()) for prompt in category_prompts(category)]
    else:
        briefs = vbench_trust.briefs() if suite == "vbench_trust" else read_briefs()
    texts = _rewritten(rewritten, bool(category)) if rewritten else {}
    rows: dict[str, dict[str, str]] = {}
    for brief in briefs:
        for take in range(FLICKERING_TAKES if FLICKERING in brief.dimensions else brief.takes):
            row = rows.setdefault(video := f"{brief.prompt}-{take}.mp4", {"video": video})
            row |= {"prompt": brief.prompt} | ({"rewritten": texts[brief.prompt]} if texts else {})
            row["dimensions"] = " ".join([*row.get("dimensions", "").split(), *brief.dimensions])
            row |= brief.targets
    return pd.DataFrame(rows.values()).fillna("").drop(columns=["dimensions"] * bool(category))


def _rewritten(by: str, of_categories: bool) -> dict[str, str]:
    def lines(name: str) -> list[str]:
        return [line.strip() for line in FILES[name].fetch().read_text("utf-8").strip().split("\n")]

    if not of_categories:
        return dict(zip((b.prompt for b in read_briefs()), lines(REWRITTEN[by]), strict=True))
    if by != "gpt":
        raise SetupError("The categories' prompts were rewritten only by gpt")
    return dict(zip(lines("all_category.txt"), lines("all_category_longer.txt"), strict=True))
