"""A quality dimension: a score for a run of frames, be it a whole video or one chunk."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from kinemetric.signals.signal import Request, Signal, Window
from kinemetric.video.clip import VideoInfo


@dataclass(frozen=True, kw_only=True)
class Dimension:
    name: str
    stand_in: str = ""
    """The suffix of its metrics' names, such as `~dis`, where the paper's network is swapped."""
    about: str
    signals: tuple[Signal, ...]
    terms: Callable[..., Tensor]
    """One tensor per signal to a value per window. It may leave out the first windows."""
    term_name: str = "the score at each frame"
    value: Callable[[Tensor, VideoInfo], Tensor] = lambda terms, video: terms.mean()
    window: int = 1
    """Frames in a window."""
    step: int = 1
    """Frames from the start of one window to the start of the next."""
    least_frames: int = 1
    least_side: int = 1
    sample_fps: int | None = None
    """The rate that the video is thinned to first, if any."""
    pooled: bool = False
    """Whether videos are averaged term by term, so that longer ones weigh more."""

    def frames(self, video: VideoInfo) -> range:
        stride = round(video.fps / self.sample_fps) if video.fps and self.sample_fps else 1
        return range(0, video.frames, max(1, stride))

    def windows(self, frames: range) -> list[Window]:
        starts = range(0, len(frames) - self.window + 1, self.step)
        return [tuple(frames[start : start + self.window]) for start in starts]

    def requests(self, frames: range) -> list[Request]:
        windows = self.windows(frames)
        return [Request(signal, windows) for signal in self.signals]

    def note(self, video: VideoInfo) -> str:
        unthinned = self.sample_fps and not video.fps
        return "it has no frame rate, so every frame was used" if unthinned else ""

    def too_small(self, video: VideoInfo) -> str:
        reason = f"too small: it needs {self.least_side} pixels a side and has {video.short_side}"
        return reason if video.short_side < self.least_side else ""

    def too_short(self, frames: range, needed: int) -> str:
        thinned = f" at about {self.sample_fps} per second" if frames.step > 1 else ""
        return f"too short: it needs {needed} frames{thinned} and has {len(frames)}"
