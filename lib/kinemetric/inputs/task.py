"""One video to score."""

from dataclasses import dataclass, field
from pathlib import Path

from kinemetric.video.clip import Clip, Role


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

    def __post_init__(self) -> None:
        # A name that is not UTF-8 arrives with lone surrogates, which no table could hold.
        self.model, self.video, self.prompt = (
            text.encode(errors="backslashreplace").decode()
            for text in (self.model, self.video, self.prompt)
        )

    def takes(self, metric: str) -> bool:
        return not self.only or metric in self.only

    def has_row(self, metric: str) -> bool:
        return self.takes(metric) and not self.example

    @property
    def given(self) -> frozenset[str]:
        """What comes with the video, in the words of a metric's `needs`."""
        return frozenset([*self.others, "prompt"] if self.prompt else self.others)
