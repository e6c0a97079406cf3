"""One video to score."""

from dataclasses import dataclass
from pathlib import Path

from kinemetric.video.clip import Clip


@dataclass(frozen=True)
class Task:
    model: str
    video: str
    """Its name within the model, the same for each model's video of one prompt."""
    clip: Clip
    path: Path | None = None
    prompt: str = ""
