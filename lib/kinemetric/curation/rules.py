"""What is kept, and where it is cut."""

import math
from dataclasses import dataclass

from kinemetric.errors import SetupError

KEYFRAMES = 8


@dataclass(frozen=True, kw_only=True)
class CurationRules:
    """Distances are between unit CLIP ViT-B/32 embeddings, from 0 to 2. They are calibrated by
    `benchmarks/curation_thresholds.py`, since the authors' are ImageBind's."""

    min_views: int = 0
    min_likes: int = 0
    min_comments: int = 0
    keep_benchmark: bool = False
    """Whether to keep videos that bear one of ChronoMagic-Bench's ids."""
    cut_threshold: float = 25
    """Of PySceneDetect's content detector: the mean change in hue, saturation and value."""
    join_distance: float = 0.55
    """Neighbouring pieces are joined if their facing ends are no further apart."""
    transition_distance: float = 0.9
    """A piece whose own ends are further apart is dropped."""
    still_distance: float = 0.15
    """A clip whose ends are closer is dropped."""
    min_seconds: float = 2
    max_seconds: float = 1200

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not (isinstance(value, int | float) and 0 <= value < math.inf):
                raise SetupError(f"{name} must be a number of 0 or more, not {value!r}")
        if self.max_seconds < max(1, self.min_seconds):
            raise SetupError("max_seconds must be at least 1, and no less than min_seconds")
