"""`kinemetric.VBenchLong`, which takes the arguments of the `vbench2_beta_long` package's class."""

import logging
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any

from kinemetric.dropin.vbench import VBench, check_arguments, feasible
from kinemetric.errors import SetupError
from kinemetric.inputs.collect import PathLike
from kinemetric.inputs.folders import absolute
from kinemetric.inputs.task import Task
from kinemetric.result import Result
from kinemetric.results.vbench_files import EXTRAS
from kinemetric.suites import vbench_long as long
from kinemetric.suites.metric import Options, official_name
from kinemetric.suites.vbench import custom, layout, static
from kinemetric.suites.vbench.dimensions import DIMENSIONS, SLOW_SUITES, VIDEOS_PER_PROMPT
from kinemetric.suites.vbench.layout import FLICKERING
from kinemetric.suites.vbench.prompts import Brief, read_briefs

log = logging.getLogger(__name__)

MODES = ("long_vbench_standard", "long_custom_input")
SLOW = dict.fromkeys(SLOW_SUITES, 10)
LENGTHS: dict[str, Mapping[str, float]] = {
    f"clip_length_{name}.yaml": dict.fromkeys(DIMENSIONS, seconds) | (SLOW if name == "mix" else {})
    for name, seconds in {"mix": 2, "short": 2, "1.0": 1, "0.5": 0.5}.items()
}


@dataclass
class VBenchLong(VBench):
    """By default, the leaderboard's setting."""

    SUITE = "vbench_long"

    def evaluate(  # type: ignore[override]
        self,
        videos_path: PathLike | None,
        name: str,
        prompt_list: custom.Prompts = (),
        dimension_list: Sequence[str] | None = None,
        local: bool = False,
        read_frame: bool = False,
        mode: str = MODES[0],
        *,
        dev_flag: bool = True,
        static_filter_flag: bool | None = None,
        use_semantic_splitting: bool = False,
        num_of_samples_per_prompt: int = VIDEOS_PER_PROMPT,
        clip_length_config: PathLike = "clip_length_mix.yaml",
        sb_clip2clip_feat_extractor: str | None = None,
        bg_clip2clip_feat_extractor: str | None = None,
        w_inclip: float = 1.0,
        w_clip2clip: float = 0.0,
        slow_fast_eval_config: PathLike | None = None,
        sb_mapping_file_path: PathLike | None = None,
        bg_mapping_file_path: PathLike | None = None,
        imaging_quality_preprocessing_mode: str = "longer",
        special_str: str = "",
        category: None = None,
        verbose: bool = False,
        manifest: PathLike | None = None,
        fps: float | None = None,
        overwrite: bool = False,
    ) -> Result:
        """Write `<name>_eval_results.json` and `<name>_full_info.json`, and return the tables.

        The static filter is on in the standard mode, unless `static_filter_flag` is False. The two
        weights count only without `dev_flag`. The last three arguments are Kinemetric's own.
        """
        check_arguments(name, read_frame, mode, MODES, bool(prompt_list or manifest))
        if not isinstance(count := num_of_samples_per_prompt, int) or not 0 < count <= 1000:
            raise SetupError(f"num_of_samples_per_prompt must be from 1 to 1000, not {count!r}")
        if dev_flag and (w_inclip, w_clip2clip) != (1, 0):
            raise SetupError("w_inclip and w_clip2clip count only with dev_flag turned off")
        if not _are_shares(w_inclip, w_clip2clip):
            raise SetupError("w_inclip and w_clip2clip must be 0 or more, and sum to 1 at most")
        branches = {}
        for metric, short, extractor, offered, table in (
            (
                long.SUBJECT,
                "sb",
                sb_clip2clip_feat_extractor,
                "dino dreamsim dinov2",
                sb_mapping_file_path,
            ),
            (
                long.BACKGROUND,
                "bg",
                bg_clip2clip_feat_extractor,
                "clip dreamsim",
                bg_mapping_file_path,
            ),
        ):
            names = offered.split()
            if (extractor := extractor or names[-1 if dev_flag else 0]) not in names:
                raise SetupError(f"{short}_clip2clip_feat_extractor is one of {', '.join(names)}")
            weights = _shares(slow_fast_eval_config, short) if dev_flag else (w_inclip, w_clip2clip)
            branches[metric] = long.Branches(extractor, weights, absolute(table) if table else None)
        standard = mode == MODES[0]
        filtered = standard if static_filter_flag is None else static_filter_flag
        metrics = self._metrics(dimension_list, False)
        path = None if videos_path is None else absolute(videos_path)
        briefs: list[Brief] = []
        if not standard:
            listed = absolute(manifest) if manifest else None
            selection = custom.custom(path, list(metrics), prompt_list, listed)
        elif not path:
            raise SetupError("Name the folder of videos")
        else:
            briefs = read_briefs(absolute(self.full_info_dir) if self.full_info_dir else None)
            briefs = [replace(brief, takes=count) for brief in briefs]
            selection = layout.standard(path, briefs, metrics, filtered, special_str)
        seconds = _seconds(briefs, clip_length_config)
        for dimension, own in metrics.items():
            its = {b.prompt: seconds[b.prompt] for b in briefs if dimension in b.dimensions}
            setting = long.Setting(its, use_semantic_splitting, branches)
            forms = [long.FORMS[metric.name] for metric in own]
            if filtered and dimension == FLICKERING:
                forms = [long.Long(static.filtered(forms[0].inner, self.networks))]
                setting = replace(setting, sifted=True, quota=VIDEOS_PER_PROMPT * standard)
            metrics[dimension] = [form.metric(setting) for form in forms]
        if filtered and standard:
            # One video may hold all the static clips that its prompt needs.
            for _, tasks in selection.briefs:
                for task in [task for task in tasks if FLICKERING in task.only][1:]:
                    task.reserve = True
        imaging = str(imaging_quality_preprocessing_mode)
        options = Options(fps=fps, seed=self.seed, precision=self.precision, imaging_mode=imaging)
        chosen = feasible(metrics, selection, bool(dimension_list))
        result = self._score(chosen, options, selection, videos_path, name, overwrite)
        if filtered and standard:
            _tell_of_few_static(result)
        return result

    def _results(self, result: Result, tasks: list[Task], paths: dict[str, str]) -> dict[str, Any]:
        """Clips go by the paths that upstream gives them, although none is written."""
        clips: dict[tuple[str, str], dict[str, dict[str, float]]] = defaultdict(dict)
        for video, metric, term, value in result.terms.to_numpy()[:, 1:]:
            label, name = term.split(":")
            clips[metric, video].setdefault(label, {})[name] = value
        scores, results = result.scores[result.scores["status"] == "ok"], {}
        for metric, mean in result.summary.dropna(subset="value")[["metric", "value"]].to_numpy():
            if (dimension := official_name(key := metric.partition(".")[2])) not in DIMENSIONS:
                continue
            rows = scores.loc[scores["metric"] == metric, ["video", "value"]].to_numpy()
            records = [
                _record(PurePath(paths[video]), label, dimension, **terms)
                for video, _ in rows
                for label, terms in clips[metric, video].items()
            ]
            scale = 100 if dimension == "imaging_quality" else 1
            grouped = [{"video_path": paths[v], "video_results": scale * each} for v, each in rows]
            fused = f"vbench.{dimension}" in long.TABLES
            results[key] = [mean, records] if fused else [mean, records, grouped]
        return results


def _tell_of_few_static(result: Result) -> None:
    own = result.scores[result.scores["metric"].str.contains(FLICKERING)]
    counts = (
        own.merge(result.chunks, "left", ["video", "metric"]).groupby("prompt")["chunk"].count()
    )
    if len(few := counts.index[counts < VIDEOS_PER_PROMPT]):
        text = "Prompts with fewer than %d static clips: %d, such as %r."
        log.warning(text, VIDEOS_PER_PROMPT, len(few), few[0])


def _record(
    video: PurePath, label: str, dimension: str, value: float, weight: float, **terms: float
) -> dict[str, object]:
    scene, _, number = label.rpartition("_")
    stem = f"{video.stem}-{scene}" if scene else video.stem
    path = video.parent / "split_clip" / stem / f"{stem}_{number}.mp4"
    record: dict[str, object] = {"video_path": str(path), "video_results": value}
    if "inclip" in terms:
        return record | {f"{name}_score": score for name, score in terms.items()}
    extras = EXTRAS.get(dimension)
    return record | (extras(value, weight, list(terms.values())) if extras else {})


def _are_shares(first: float, second: float) -> bool:
    return min(first, second) >= 0 and first + second <= 1 + 1e-9


def _shares(config: PathLike | None, short: str) -> tuple[float, float]:
    keys = f"w_inclip_{short}", f"w_clip2clip_{short}"
    numbers = long.read_numbers(absolute(config)) if config else dict.fromkeys(keys, 0.5)
    if not _are_shares(*(numbers.get(key, math.nan) for key in keys)):
        raise SetupError(
            f"{config} must give {' and '.join(keys)}, from 0 to 1 and with a sum of 1 at most"
        )
    return numbers[keys[0]], numbers[keys[1]]


def _seconds(briefs: Sequence[Brief], config: PathLike) -> dict[str, float]:
    """A prompt's videos are cut to the longest length of its dimensions, asked for or not."""
    lengths = LENGTHS.get(str(config)) or long.read_numbers(Path(config).expanduser())
    if not briefs and lengths is not LENGTHS["clip_length_mix.yaml"]:
        raise SetupError(f"clip_length_config needs the mode {MODES[0]}: else clips last 2 s")
    seconds: dict[str, float] = {}
    for brief in briefs:
        for dimension in DIMENSIONS.keys() & brief.dimensions:
            if not 0 < lengths.get(dimension, 0) <= 3600:
                raise SetupError(f"{config} must give {dimension} a length of up to 3600 seconds")
            seconds[brief.prompt] = max(seconds.get(brief.prompt, 0), lengths[dimension])
    return seconds
