"""Video-Bench's nine dimensions: their names, scales, folders and rubrics."""

import functools
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from kinemetric.judge.procedure import SCORE, OfficialRubric, PortableRubric
from kinemetric.remote import RemoteFile

PAPER = "Video-Bench (Han et al., 2025)"
STATIC, DYNAMIC, ALIGNMENT = "static_quality", "dynamic_quality", "video_text_alignment"
OVERALL = "video-text consistency"
DESCRIBE, QUESTIONS, LOOK_AGAIN = "describe", ("question 1", "question 2"), "look again"

upstream_file = functools.partial(
    RemoteFile, "github", "Video-Bench/Video-Bench", "d40b917c4238011aea27d24f85b1e3bf996715bd"
)
_QUALITY_FILE = "PromptTemplate4GPTeval"
_RUBRIC_FILES = {
    _QUALITY_FILE: ("46ea7d00e3e58378914ebbf24ec560e9cb52c6e33b3d1f9698434e69e93b7836", 13_451),
    "action": ("c987ce731c86d28c79a2b01959d84f643851531c0644eff4e2ad2d6080b5494e", 13_827),
    "color": ("493c8361d4a63ad943fa77d650a320c9084dcf278a86f863df8ced80b5d96d92", 14_009),
    "object_class": ("528a33739a3c61e79c8aaae19d98ff650e14be532c38b81cb45a360f512c1f52", 13_059),
    "overall_consistency": (
        "832aefb55f0c2a3cdd09c08cfb5a3fea01e8d98483addb37170fca60f7147cb6",
        13_809,
    ),
    "scene": ("3c51b265dec4b935b09a6f7159a1b21c75166bc25e8caca731ff7511bf50bdd4", 13_096),
}
_CHAIN_KEYS = {
    DESCRIBE: "gpt4o-system",
    QUESTIONS[0]: "Assistant-one",
    QUESTIONS[1]: "Assistant-two",
    LOOK_AGAIN: "gpt4o-answer",
    SCORE: "summer-system",
}
_PORTABLE = tomllib.loads(Path(__file__).with_name("portable.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Dimension:
    upstream: str
    title: str
    group: str
    folder: str
    top: int
    about: str

    @property
    def id(self) -> str:
        return _key(self.title)

    @property
    def metric(self) -> str:
        return f"videobench.{self.id}"

    @property
    def stem(self) -> str:
        """Its name in the authors' prompt list and working files."""
        return "overall_consistency" if self.upstream == OVERALL else self.upstream

    def normalised(self, score: float) -> float:
        return (score - 1) / (self.top - 1)

    def official(self) -> OfficialRubric:
        stem = self.stem if self.group == ALIGNMENT else _QUALITY_FILE
        file = upstream_file(f"videobench/prompt/{stem}.py", *_RUBRIC_FILES[stem])
        if self.group == ALIGNMENT:
            return OfficialRubric(file, f"{stem}_prompt", _CHAIN_KEYS)
        return OfficialRubric(file, f"Prompt4{self.title.replace(' ', '')}")

    def portable(self) -> PortableRubric:
        steps, own = _PORTABLE["steps"], _PORTABLE[self.id]
        levels = "\n".join(f"{number}: {text}" for number, text in enumerate(own["levels"], 1))
        texts = {SCORE: steps[SCORE].format(concern=own["concern"], levels=levels)}
        if self.group == ALIGNMENT:
            texts[SCORE] += f"\n{steps['result']}"
            texts |= {step: steps[step].format(**own) for step in (DESCRIBE, LOOK_AGAIN)}
            for step, doubts in zip(QUESTIONS, own["doubts"], strict=True):
                texts[step] = steps["question"].format(doubts=doubts)
        return PortableRubric(texts)


def _key(name: str) -> str:
    return re.sub(r"[ -]", "_", name.strip().lower())


DIMENSIONS = [
    Dimension(*fields)
    for fields in [
        ("imaging_quality", "Imaging Quality", STATIC, OVERALL, 5, "sharpness and exposure"),
        ("aesthetic_quality", "Aesthetic Quality", STATIC, OVERALL, 5, "visual appeal"),
        ("temporal_consistency", "Temporal Consistency", DYNAMIC, "action", 5, "steadiness"),
        ("motion_effects", "Motion Effects", DYNAMIC, "action", 5, "believable movement"),
        (OVERALL, "Video-Text Consistency", ALIGNMENT, OVERALL, 5, "the fit to the prompt"),
        ("object_class", "Object-Class Consistency", ALIGNMENT, "object_class", 3, "the object"),
        ("color", "Color Consistency", ALIGNMENT, "color", 3, "the object's colour"),
        ("action", "Action Consistency", ALIGNMENT, "action", 3, "the action"),
        ("scene", "Scene Consistency", ALIGNMENT, "scene", 3, "the place"),
    ]
]
BY_METRIC = {dimension.metric: dimension for dimension in DIMENSIONS}
_BY_NAME = {_key(name): d for d in DIMENSIONS for name in (d.upstream, d.stem, d.id, d.metric)}


def named(name: str) -> Dimension | None:
    """Letter case does not count, and a space, `-` and `_` are alike."""
    return _BY_NAME.get(_key(name))
