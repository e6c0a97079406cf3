"""VBench-Long (Huang et al., 2024; `vbench2_beta_long` at 45e79ec): VBench on each short clip."""

import functools
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import yaml

from kinemetric import kernels
from kinemetric.errors import SetupError
from kinemetric.networks.weights import Weights
from kinemetric.signals import embeddings, perceptual
from kinemetric.signals.signal import Request, Signal, Stream
from kinemetric.suites import vbench
from kinemetric.suites.metric import Case, Failure, Metric, Options, Plan, Score, Trace, failed
from kinemetric.suites.vbench.dimensions import PAPER
from kinemetric.suites.vbench.prompts import FILES
from kinemetric.video.clipping import Clipping, Piece

SECONDS = 2
SUBJECT, BACKGROUND = "vbench.subject_consistency", "vbench.background_consistency"
TABLES = {
    name: Weights(f"{part}_mapping", "Apache-2.0", FILES[f"{part}_mapping_table.yaml"])
    for name, part in ((SUBJECT, "subject"), (BACKGROUND, "background"))
}
# The fast branch's networks by upstream's names, each with its portable form.
EXTRACTORS = {
    "dinov2": (perceptual.DINOV2_B14, perceptual.DINOV2_S14),
    "dreamsim": (perceptual.DREAMSIM, perceptual.DREAMSIM_PORTABLE),
    "dino": (embeddings.DINO_B16, embeddings.DINO_S16),
    "clip": (embeddings.CLIP_B32, embeddings.CLIP_B32),
}


@dataclass(frozen=True)
class Branches:
    """How a clip's own consistency is fused with that across the first frames of all clips."""

    extractor: str
    weights: tuple[float, float] = (0.5, 0.5)
    table: Path | None = None


@dataclass(frozen=True)
class Setting:
    seconds: Mapping[str, float] = field(default_factory=dict)
    """Of a clip, by prompt. Without any, it is `SECONDS` for every video."""
    scenes: bool = False
    branches: Mapping[str, Branches] = field(
        default_factory=lambda: {SUBJECT: Branches("dinov2"), BACKGROUND: Branches("dreamsim")}
    )
    sifted: bool = False
    """Whether clips pass through the static filter, so that videos weigh alike."""
    quota: int = 0


def read_numbers(path: Path) -> dict[Any, float]:
    """One of upstream's YAML files, which all map keys to numbers."""
    try:
        numbers = {key: float(value) for key, value in yaml.safe_load(path.read_bytes()).items()}
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}") from error
    except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise SetupError(f"{path} must hold lines of a key, a colon and a number") from error
    if not numbers or not np.isfinite([*numbers.values()]).all():
        raise SetupError(f"{path} must hold finite numbers")
    return numbers


def _read_table(path: Path) -> Any:
    numbers = read_numbers(path)
    if not all(isinstance(key, int | float) for key in numbers):
        raise SetupError(f"{path} must map scores to scores")
    return np.array(sorted(numbers.items())).T


def _moved(request: Request, clip: Piece, clipping: Clipping) -> Request:
    def moved(frames: Sequence[int]) -> tuple[int, ...]:
        return tuple(clip.start + index for index in frames)

    streams = tuple(replace(s, frames=moved(s.frames), clipping=clipping) for s in request.of)
    return replace(request, windows=[*map(moved, request.windows)], of=streams)


def _mean(scored: Sequence[tuple[str, Piece, Score]], sifted: bool) -> Score:
    terms = {
        f"{label}:{name}": value
        for label, _, score in scored
        for name, value in {"value": score.value, "weight": score.weight, **score.terms}.items()
    }
    values = np.array([score.value for *_, score in scored])
    spans = [clip.source for _, clip, _ in scored]
    worst = spans[int(values.argmin())]
    trace = Trace(spans, values, sorted({worst[0], worst[-1]}))
    weight = 1 if sifted else len(values)
    return Score(fmean(values), weight, trace=trace, note=scored[0][2].note, terms=terms)


@dataclass(frozen=True)
class Long:
    """A metric of VBench, to be run on each clip."""

    inner: Metric
    stand_in: str = ""
    """Where only the fast branch has a network to swap."""

    def metric(self, setting: Setting) -> Metric:
        inner, fast, table = self.inner, None, None
        lengths = sorted({*setting.seconds.values()} or {SECONDS})
        fixed: dict[str, object] = {"clip_seconds": "/".join(f"{each:g}" for each in lengths)}
        fixed |= {"scenes": "split"} if setting.scenes else {}
        fixed |= {"static_clips": setting.quota or "all"} if setting.sifted else {}
        files = inner.files
        if branches := setting.branches.get(inner.official_name):
            fast = EXTRACTORS[branches.extractor][inner.is_stand_in or bool(self.stand_in)]
            released, own = TABLES[inner.official_name], branches.table
            table = functools.cache(lambda: _read_table(own or released.fetch()))
            fixed["branches"] = (
                f"{branches.weights[0]:g}+{branches.weights[1]:g} {branches.extractor}"
            )
            if own and table().size:
                digest = hashlib.sha256(own.read_bytes()).hexdigest()
                fixed |= {"mapping": digest[:8]} if digest != released.file.checksum else {}
            files += () if "mapping" in fixed else (released,)
        across = ", and fused with that across clips" if fast else ""
        return replace(
            inner,
            name=inner.name.replace("vbench.", "vbench_long.") + self.stand_in,
            about=f"{inner.about}; on each short clip{across}",
            paper="VBench++ (Huang et al., 2024)" if inner.paper == PAPER else inner.paper,
            signals=(*inner.signals, fast) if fast else inner.signals,
            plan=partial(self._plan, setting, fast, table),
            uses=(*inner.uses, "prompt") if setting.seconds else inner.uses,
            files=files,
            curve="the score of each clip",
            chunked=True,
            scenes=setting.scenes,
            quota=setting.quota,
            fixed=fixed,
        )

    def _plan(
        self, setting: Setting, fast: Signal | None, table: Any, case: Case, options: Options
    ) -> Plan:
        if not case.fps:
            return failed("it has no frame rate to cut clips by: give one with fps")
        if case.short_side % 2 or case.long_side % 2:
            return failed("its clips cannot be encoded, since a side is an odd number of pixels")
        fps = max(1, int(case.fps))
        length = max(1, int(fps * setting.seconds.get(case.prompt, SECONDS)))
        clipping = Clipping((0, *case.cuts, case.frames), length, fps)
        plans = {
            count: self.inner.plan(replace(case, frames=count, fps=fps), options)
            for count in {len(clip.source) for clip in clipping.clips}
        }
        requests = []
        for clips, firsts in clipping.scenes:
            if fast and firsts:
                windows = [(index,) for index in firsts]
                requests.append(Request(fast, windows, (Stream(clipping=clipping),)))
            for clip in clips:
                requests += [_moved(r, clip, clipping) for r in plans[len(clip.source)].requests]

        def fused(score: Score, across: float) -> Score:
            mapped = float(np.interp(across, *table()))
            slow, quick = setting.branches[self.inner.official_name].weights
            terms = {"inclip": score.value, "clip2clip": across, "mapped_clip2clip": mapped}
            value = slow * score.value + quick * mapped if across and mapped else score.value
            return Score(value, terms=terms)

        def finish(*answers: Any) -> Score | Failure:
            rows, scored, reasons = iter(answers), [], []
            for number, (clips, firsts) in enumerate(clipping.scenes):
                across = float(kernels.consistency(next(rows)).mean()) if fast and firsts else 0.0
                for place, clip in enumerate(clips):
                    plan = plans[len(clip.source)]
                    score = plan.finish(*islice(rows, len(plan.requests)))
                    if isinstance(score, Failure):
                        return score
                    label = "full" if len(clip.source) < length else f"{place:03}"
                    label = f"Scene-{number}_{label}" if case.cuts else label
                    if score.reason:
                        reasons.append(score.reason)
                    else:
                        scored.append((label, clip, fused(score, across) if fast else score))
            if not scored:
                return Score(reason=reasons[0])
            whole = _mean(scored, setting.sifted)
            if reasons:
                lost = f"{len(reasons)} of {len(clipping.clips)} clips have no value: {reasons[0]}"
                whole = replace(whole, note="; ".join(filter(None, [whole.note, lost])))
            counts = range(1, min(setting.quota, len(scored)) + 1)
            return replace(whole, firsts=[_mean(scored[:n], setting.sifted) for n in counts])

        return Plan(requests, finish)


_LONGS = [
    Long(metric, stand_in)
    for metric in vbench.METRICS
    for stand_in in (("", "~dino_clip") if metric.name == BACKGROUND else ("",))
]
METRICS = [each.metric(Setting()) for each in _LONGS]
FORMS = {metric.name: each for metric, each in zip(METRICS, _LONGS, strict=True)}
