"""The sixteen dimensions, and how they enter the leaderboard's totals."""

from typing import NamedTuple

PAPER = "VBench (Huang et al., 2024)"
COMPANION = "Kinemetric's companion to VBench"


class Column(NamedTuple):
    folder: str
    """The suite of prompts that it is scored on."""
    prompts: int
    low: float = 0
    high: float = 1
    """With `low`, the values that count as 0 and 1 in a total."""
    weight: float = 1


QUALITY = {
    "subject_consistency": Column("subject_consistency", 72, 0.1462),
    "background_consistency": Column("scene", 86, 0.2615),
    "temporal_flickering": Column("temporal_flickering", 75, 0.6293),
    "motion_smoothness": Column("subject_consistency", 72, 0.706, 0.9975),
    "dynamic_degree": Column("subject_consistency", 72, weight=0.5),
    "aesthetic_quality": Column("overall_consistency", 93),
    "imaging_quality": Column("overall_consistency", 93),
}
SEMANTIC = {
    "object_class": Column("object_class", 79),
    "multiple_objects": Column("multiple_objects", 82),
    "human_action": Column("human_action", 100),
    "color": Column("color", 85),
    "spatial_relationship": Column("spatial_relationship", 84),
    "scene": Column("scene", 86, 0, 0.8222),
    "appearance_style": Column("appearance_style", 90, 0.0009, 0.2855),
    "temporal_style": Column("temporal_style", 100, 0, 0.364),
    "overall_consistency": Column("overall_consistency", 93, 0, 0.364),
}
DIMENSIONS = QUALITY | SEMANTIC
COMPANIONS = {
    "color": "color_bound",
    "spatial_relationship": "spatial_directed",
    "scene": "scene_words",
}
VIDEOS_PER_PROMPT = 5
# The leaderboard wants VBench for shorter videos, and VBench-Long from this length on.
LONG_FROM_SECONDS = 5
# Long cuts the videos of these into clips of 10 s, and the others into clips of 2.
SLOW_SUITES = ("human_action", "temporal_style", "overall_consistency")


class Part(NamedTuple):
    share: float
    """Of the Total."""
    columns: dict[str, Column]


PARTS = {"Quality": Part(0.8, QUALITY), "Semantic": Part(0.2, SEMANTIC)}
