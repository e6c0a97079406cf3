"""The stages of a curation, each over all the videos."""

import contextlib
import os
from collections.abc import Container, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import pandas as pd
import torch

from kinemetric.curation import describing, pieces, writing
from kinemetric.curation.dataset import CLIPS, SPAN
from kinemetric.curation.rules import CurationRules
from kinemetric.curation.sources import Source, refusals
from kinemetric.engine.cache import Cache
from kinemetric.engine.judging import Panel
from kinemetric.engine.planning import each
from kinemetric.engine.probe import probe
from kinemetric.engine.progress import progress_bar
from kinemetric.engine.run import Engine
from kinemetric.errors import SetupError, VideoError
from kinemetric.inputs.collect import PathLike, collect
from kinemetric.inputs.folders import absolute
from kinemetric.inputs.task import Input, Task
from kinemetric.suites.metric import Failure, Metric, Options, Score
from kinemetric.video.file import VideoFile

Clips = dict[Path, tuple[Source, range]]


class Stages:
    """Whatever a stage leaves out is noted in `dropped`."""

    def __init__(
        self, out: Path, rules: CurationRules, device: torch.device, cache: Cache, progress: bool
    ) -> None:
        self.folder, self.rules = out / CLIPS, rules
        self.device, self.cache, self.progress = device, cache, progress
        self.dropped: list[tuple[object, ...]] = []

    def find(self, videos: PathLike | Sequence[PathLike]) -> list[Source]:
        """Less the clips of an earlier run, as `out` may lie among the footage."""
        given = [videos] if isinstance(videos, str | os.PathLike) else list(videos)
        folder, tasks = self.folder.resolve(), collect(given)
        inside = {t.path for t in tasks if t.path and t.path.resolve().parent == folder}
        named = (absolute(path).resolve() for path in given)
        if any(folder in (path, path.parent) for path in named) or any(
            not writing.CLIP_NAME.fullmatch(path.name) for path in inside
        ):
            raise SetupError(f"{folder} holds footage, and is where the clips go. Choose another.")
        tasks = [task for task in tasks if task.path not in inside]
        several = len({task.model for task in tasks}) > 1

        def source(task: Task) -> Source:
            assert task.path
            name = f"{task.model}/" * several + task.video
            return Source(name, task.path, probe(Input(task.clip, task.path), self.cache, True))

        return each(source, tasks, "Reading", self.progress)

    def filter(self, sources: list[Source], earlier: Container[str]) -> dict[str, Source]:
        """Of duplicates, one that an `earlier` run kept is kept again."""
        reasons = refusals(sorted(sources, key=lambda each: each.name not in earlier), self.rules)
        kept = {}
        for source in sources:
            if source.name in reasons:
                self._drop(source.name, "dropped", reasons[source.name])
            elif source.probed.info and source.probed.info.fps:
                kept[source.name] = source
            else:
                self._drop(source.name, "failed", source.probed.error or "it has no frame rate")
        return kept

    def cut(self, sources: dict[str, Source]) -> Clips:
        split = {}
        for source, jumps in self._measure(pieces.jumps_step(self.rules.cut_threshold), sources):
            sizes = source.info.frames, source.fps, self.rules.max_seconds
            split[source.name] = list(pieces.split(jumps.tolist(), *sizes))
        clips = {}
        for source, ends in self._measure(pieces.ends_step(split), {n: sources[n] for n in split}):
            for stretch in pieces.rejoin(split[source.name], ends, source.fps, self.rules):
                if stretch.reason:
                    self._drop(source.name, "dropped", stretch.reason, stretch.frames)
                else:
                    name = writing.clip_name(source.path, source.probed.identity, stretch.frames)
                    clips[self.folder / name] = source, stretch.frames
        return clips

    def write(self, clips: Clips) -> Clips:
        """Gives those that are there afterwards."""
        for path in self.folder.glob(writing.PARTIAL.format("*")):
            path.unlink()
        lacking = {path: clip for path, clip in clips.items() if not path.exists()}
        total = sum(len(frames) for _, frames in lacking.values())
        with progress_bar("Writing", "frame", total, self.progress) as bar:
            for source, paths in groupby(lacking, lambda path: lacking[path][0]):
                own = {path: lacking[path][1] for path in paths}
                try:
                    writing.write_clips(source.probed.input.clip, source.info, own, bar.update)
                except VideoError as error:
                    self._drop(source.name, "failed", str(error))
        return {path: clip for path, clip in clips.items() if path.exists()}

    def describe(self, clips: Clips, steps: list[Metric], panel: Panel | None) -> pd.DataFrame:
        tasks = [Task("", path.name, VideoFile(path), path, group=path.name) for path in clips]
        outcomes = Engine(steps, Options(), self.device, self.cache).run(tasks, self.progress)
        if panel:
            outcomes = panel.judge(outcomes, tasks, self.progress)
        with contextlib.closing(outcomes):
            scores = {each.task.path: each.scores for each in outcomes} if tasks else {}
        rows = []
        for path, (source, frames) in clips.items():
            for reason in dict.fromkeys(s.reason for s in scores[path] if isinstance(s, Failure)):
                self._drop(source.name, "failed", reason, frames)
            change, beauty, *said = (s if isinstance(s, Score) else Score() for s in scores[path])
            caption = describing.caption_of(said[0]) if said else ""
            span = source.name, frames[0], frames[-1], source.fps, len(frames) / source.fps
            judged = source.category, describing.kind_of(change), change.value, beauty.value
            rows.append((f"{CLIPS}/{path.name}", caption, *span, *source.info.size, *judged))
        mark = steps[0].name.removeprefix(steps[0].official_name)
        columns = ["video", "prompt", *SPAN, "fps", "seconds", "width", "height", "category"]
        marked = [name + mark for name in ("kind", "mtscore", "aesthetics")]
        return pd.DataFrame(rows, columns=columns + marked)

    def _measure(
        self, step: Metric, sources: dict[str, Source]
    ) -> Iterator[tuple[Source, torch.Tensor]]:
        tasks = [Task("", n, s.probed.input.clip, s.path, prompt=n) for n, s in sources.items()]
        engine = Engine([step], Options(), self.device, self.cache)
        for outcome in engine.run(tasks, self.progress) if tasks else ():
            if isinstance(score := outcome.scores[0], Failure):
                self._drop(outcome.task.video, "failed", score.reason)
            else:
                assert score.features is not None
                yield sources[outcome.task.video], score.features

    def _drop(self, origin: str, status: str, reason: str, frames: range | None = None) -> None:
        span = (frames[0], frames[-1]) if frames else (None, None)
        self.dropped.append((origin, *span, status, reason))
