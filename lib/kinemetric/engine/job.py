"""What one distinct video needs: its metrics' plans, and the signals still to be measured."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import av
import numpy as np

from kinemetric.engine.cache import Cache
from kinemetric.engine.rows import Rows
from kinemetric.errors import VideoError
from kinemetric.inputs.task import Task
from kinemetric.signals.pixels import PREVIEW
from kinemetric.signals.signal import FrameSignal, Window
from kinemetric.suites.metric import Metric, Options
from kinemetric.video.clip import Clip, VideoInfo

# Raised whenever a change to `video/` moves pixels or frame counts. FFmpeg's conversion of
# 10-bit and full-range colour may move between its major versions, so these count too.
DECODING = (1, av.library_versions["libswscale"][0])


@dataclass
class Job:
    """Tasks with the same content share a job."""

    tasks: list[Task]
    identity: str = ""
    info: VideoInfo | None = None
    error: str = ""
    to_measure: list[FrameSignal] = field(default_factory=list)

    @property
    def clip(self) -> Clip:
        return self.tasks[0].clip

    @property
    def work(self) -> int:
        """Frames to decode."""
        return self.info.frames if self.info and self.to_measure else 0

    def key(self, signal: FrameSignal) -> tuple[object, ...]:
        return self.identity, DECODING, signal.key


class Work:
    """A job's plans and cached rows. They are large, so they live only while it is at hand."""

    def __init__(self, job: Job, metrics: Sequence[Metric], options: Options, cache: Cache) -> None:
        assert job.info
        self.job, self.info = job, job.info
        self.plans = [metric.plan(job.info, options) for metric in metrics]
        wanted: dict[FrameSignal, set[Window]] = defaultdict(set)
        for plan in self.plans:
            for request in plan.requests:
                if isinstance(request.signal, FrameSignal):
                    wanted[request.signal].update(request.windows)
        if wanted:
            wanted[PREVIEW] = {(index,) for index in range(job.info.frames)}
        self.rows = {signal: Rows.from_arrays(cache.read(job.key(signal))) for signal in wanted}
        lacking = {signal: self.rows[signal].lacking(wanted[signal]) for signal in wanted}
        self.lacking = {signal: windows for signal, windows in lacking.items() if windows}
        self.failures: dict[FrameSignal, str] = {}


def describe_error(error: Exception) -> str:
    if isinstance(error, VideoError):
        return str(error)
    return (isinstance(error, OSError) and error.strerror) or f"{type(error).__name__}: {error}"


def identify(task: Task) -> Job:
    try:
        return Job([task], identity=task.clip.identity())
    except (VideoError, OSError) as error:
        return Job([task], error=describe_error(error))


def prepare(job: Job, metrics: Sequence[Metric], options: Options, cache: Cache) -> Job:
    """Probe the video, and note which of its signals the cache lacks."""
    if job.error:
        return job
    try:
        info = _probe(job, cache)
    except Exception as error:  # Whatever a strange file does to the decoder, the run goes on.
        return replace(job, error=describe_error(error))
    job.info = replace(info, fps=info.fps or options.fps)
    job.to_measure = list(Work(job, metrics, options, cache).lacking)
    return job


def _probe(job: Job, cache: Cache) -> VideoInfo:
    key = (job.identity, DECODING, "probe")
    if stored := cache.read(key):
        frames, short, long, fps = stored["info"].tolist()
        return VideoInfo(int(frames), int(short), int(long), None if math.isnan(fps) else fps)
    info = job.clip.probe()
    numbers = [info.frames, info.short_side, info.long_side, info.fps or math.nan]
    cache.write({"info": np.array(numbers)}, key)
    return info
