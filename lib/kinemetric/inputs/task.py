"""One video to score."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from kinemetric.errors import SetupError
from kinemetric.video.clip import Clip, Role

TARGETS = (
    "object",
    "object_b",
    "color",
    "relation",
    "scene",
    "style",
    "action",
    "camera",
    "culture",
)
"""What a video is to show, for the metrics that look for one thing."""


def clean_targets(given: Mapping[str, str]) -> dict[str, str]:
    """In lower case, as the networks write. "A and B" names two objects."""
    if unknown := [name for name in given if name not in TARGETS]:
        raise SetupError(f"There is no target {unknown[0]!r}. There are {', '.join(TARGETS)}.")
    targets = {name: " ".join(text.lower().split()) for name, text in given.items()}
    if not targets.get("object_b"):
        targets["object"], _, targets["object_b"] = targets.get("object", "").partition(" and ")
    return {name: text for name, text in targets.items() if text}


@dataclass(frozen=True)
class Input:
    clip: Clip
    path: Path | None = None


@dataclass
class Task:
    model: str
    video: str
    """Its name within the model, the same for each model's video of one prompt."""
    clip: Clip
    path: Path | None = None
    prompt: str = ""
    others: dict[Role, Input] = field(default_factory=dict)
    """An edit's source, mask and reference image."""
    only: frozenset[str] = frozenset()
    """The metrics that apply to it, where a benchmark gives each its own videos. Empty for all."""
    example: bool = False
    """Whether it is only shown to a judge beside the others, and gets no row."""
    group: str = ""
    targets: Mapping[str, str] = field(default_factory=dict)
    reserve: bool = False
    """Whether it is scored only in place of a video of its prompt that got no value."""
    seconds: float | None = None
    """Filled in by the engine, if the video has a frame rate of its own."""

    def __post_init__(self) -> None:
        # A name that is not UTF-8 arrives with lone surrogates, which no table could hold.
        # pandas would end a cell at a NUL.
        self.model, self.video, self.prompt = (
            text.encode(errors="backslashreplace").decode().replace("\0", "")
            for text in (self.model, self.video, self.prompt)
        )

    def takes(self, metric: str) -> bool:
        return not self.only or metric in self.only

    def has_row(self, metric: str) -> bool:
        return self.takes(metric) and not self.example

    @property
    def given(self) -> frozenset[str]:
        """What comes with the video, in the words of a metric's `needs`."""
        return frozenset([*self.others, *self.texts])

    @property
    def texts(self) -> dict[str, str]:
        return {"prompt": self.prompt, **self.targets} if self.prompt else dict(self.targets)
