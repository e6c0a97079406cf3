"""One video to score."""

from dataclasses import dataclass
from pathlib import Path

from kinemetric.video.clip import Clip


@dataclass
class Task:
    model: str
    video: str
    """Its name within the model, the same for each model's video of one prompt."""
    clip: Clip
    path: Path | None = None
    prompt: str = ""

    def __post_init__(self) -> None:
        # A name that is not UTF-8 arrives with lone surrogates, which no table could hold.
        self.model, self.video, self.prompt = (
            text.encode(errors="backslashreplace").decode()
            for text in (self.model, self.video, self.prompt)
        )
