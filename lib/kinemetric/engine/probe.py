"""Learning what an input holds, before any of it is scored."""

import math
from dataclasses import dataclass, replace

import av
import numpy as np

from kinemetric.engine.cache import Cache
from kinemetric.errors import VideoError
from kinemetric.inputs.task import Input
from kinemetric.video.clip import VideoInfo, oriented
from kinemetric.video.clipping import SCENE_THRESHOLD, find_cuts

# Raised whenever a change to `video/` moves pixels or frame counts. FFmpeg's conversion of
# 10-bit and full-range colour may move between its major versions, so these count too.
DECODING = (2, av.library_versions["libswscale"][0])


@dataclass(frozen=True)
class Probed:
    input: Input
    identity: str = ""
    info: VideoInfo | None = None
    error: str = ""
    cuts: tuple[int, ...] = ()


def describe_error(error: Exception) -> str:
    if isinstance(error, VideoError):
        return str(error)
    return (isinstance(error, OSError) and error.strerror) or f"{type(error).__name__}: {error}"


def probe(given: Input, cache: Cache, orient: bool) -> Probed:
    try:
        identity = given.clip.identity()
        key = (identity, DECODING, "probe", orient, type(given.clip).__name__)
        if stored := cache.read(key):
            frames, short, long, fps, portrait = stored["info"].tolist()
            info = VideoInfo(int(frames), int(short), int(long), None if math.isnan(fps) else fps)
            return Probed(given, identity, replace(info, portrait=portrait > 0) if orient else info)
        info = oriented(given.clip, given.clip.probe()) if orient else given.clip.probe()
    except Exception as error:  # Whatever a strange file does to the decoder, the run goes on.
        return Probed(given, error=describe_error(error))
    numbers = [info.frames, info.short_side, info.long_side, info.fps or math.nan]
    cache.write({"info": np.array([*numbers, bool(info.portrait)])}, key)
    return Probed(given, identity, info)


def with_cuts(probed: Probed, cache: Cache) -> Probed:
    """Plans depend on where scenes start, so finding that takes a decode of its own."""
    if not (info := probed.info):
        return probed
    if stored := cache.read(key := (probed.identity, DECODING, "cuts", SCENE_THRESHOLD)):
        return replace(probed, cuts=tuple(stored["cuts"].tolist()))
    try:
        cuts = find_cuts(probed.input.clip.frames(info, range(info.frames)))
    except Exception as error:
        return replace(probed, error=describe_error(error))
    cache.write({"cuts": np.array(cuts, int)}, key)
    return replace(probed, cuts=cuts)
