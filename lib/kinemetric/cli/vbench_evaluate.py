"""`kinemetric vbench evaluate`, with the flags of VBench's four scripts."""

import contextlib
import inspect
import itertools
import time
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, echo

import kinemetric
from kinemetric.cli import options
from kinemetric.cli.options import flag, unneeded
from kinemetric.cli.scoring import close
from kinemetric.errors import SetupError
from kinemetric.storage import check_writable

Mode = Literal[
    "vbench_standard",
    "custom_input",
    "vbench_category",
    "long_vbench_standard",
    "long_custom_input",
]
CLASSES = {"": "VBench", "long": "VBenchLong", "i2v": "VBenchI2V", "trust": "VBenchTrustworthiness"}


def _rare(name: str) -> Any:
    return flag(name, "", hidden=True)


@options.with_machine
def evaluate(
    videos_path: Annotated[
        str | None, flag("videos_path", "The videos. With a manifest it may be left out.")
    ] = None,
    dimension: Annotated[
        list[str] | None,
        flag("dimension", "One or more.", show_default="all that the videos are for"),
    ] = None,
    more_dimensions: Annotated[list[str] | None, Argument(hidden=True, metavar="MORE")] = None,
    output_path: Annotated[Path, flag("output_path", "For the results.")] = Path(
        "evaluation_results"
    ),
    name: Annotated[
        str | None, Option(help="Starts the files' names.", show_default="results_<time>")
    ] = None,
    long: Annotated[bool, Option("--long", help="VBench-Long, for 5 seconds or more.")] = False,
    i2v: Annotated[bool, Option("--i2v", help="VBench-I2V, for videos from images.")] = False,
    trust: Annotated[bool, Option("--trust", help="Culture, bias and safety.")] = False,
    mode: Annotated[
        Mode, Option(help="The benchmark's prompts, your own, or a content category's.")
    ] = "vbench_standard",
    prompt: Annotated[str, Option(help="For one video.", show_default="its file's name")] = "None",
    prompt_file: Annotated[
        Path | None, flag("prompt_file", "A JSON object from file names to prompts.")
    ] = None,
    manifest: Annotated[
        Path | None,
        Option(help="A table with video, and prompt, object, color, scene and so on as needed."),
    ] = None,
    category: Annotated[str | None, Option(help="Such as animal, food or scenery.")] = None,
    full_json_dir: Annotated[
        Path | None, flag("full_json_dir", "A file of prompts.", show_default="VBench's")
    ] = None,
    imaging_mode: Annotated[
        Literal["longer", "shorter", "shorter_centercrop", "None"] | None,
        flag(
            "imaging_quality_preprocessing_mode",
            "The side that is limited to 512 pixels.",
            show_default="longer",
        ),
    ] = None,
    static_filter: Annotated[
        bool | None,
        Option(
            "--static-filter/--no-static-filter",
            "--static_filter_flag",
            help="Score flickering on static videos alone.",
            show_default="in the standard mode",
        ),
    ] = None,
    dev_flag: Annotated[
        bool | None,
        Option(
            "--dev_flag/--no-dev-flag",
            help="For Long: fuse each clip's consistency with that across clips.",
            show_default="on, as on the leaderboard",
        ),
    ] = None,
    scenes: Annotated[
        bool | None, flag("use_semantic_splitting", "For Long: split at scene cuts first.")
    ] = None,
    samples: Annotated[
        int | None, flag("num_of_samples_per_prompt", "For Long.", show_default="5")
    ] = None,
    clip_lengths: Annotated[
        str | None, flag("clip_length_config", "For Long: a name of VBench's, or a YAML file.")
    ] = None,
    ratio: Annotated[
        str | None, Option(help="For I2V: 1-1, 8-5, 7-4 or 16-9.", show_default="1-1")
    ] = None,
    image_folder: Annotated[Path | None, flag("image_folder", "For I2V: VBench's images.")] = None,
    own_images: Annotated[
        Path | None, flag("custom_image_folder", "For I2V: your own images.")
    ] = None,
    networks: options.Networks = "official",
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    fps: Annotated[float | None, Option(help="For Long: the rate of frame folders.")] = None,
    custom_input: Annotated[bool, _rare("custom_input")] = False,
    subject_network: Annotated[str | None, _rare("sb_clip2clip_feat_extractor")] = None,
    background_network: Annotated[str | None, _rare("bg_clip2clip_feat_extractor")] = None,
    w_inclip: Annotated[float | None, _rare("w_inclip")] = None,
    w_clip2clip: Annotated[float | None, _rare("w_clip2clip")] = None,
    subject_table: Annotated[Path | None, _rare("subject_mapping_file_path")] = None,
    background_table: Annotated[Path | None, _rare("background_mapping_file_path")] = None,
    shares: Annotated[Path | None, _rare("slow_fast_eval_config")] = None,
    ngpus: Annotated[int, Option(help="As --workers, up to the GPUs that there are.")] = 1,
    local: Annotated[str, unneeded("load_ckpt_from_local")] = "",
    read_frame: Annotated[str, unneeded("read_frame")] = "",
    *,
    machine: options.Machine,
) -> None:
    """Score one model's videos, and write VBench's result files."""
    suites = {"long": long or mode.startswith("long_"), "i2v": i2v, "trust": trust}
    suite, *others = [each for each, asked in suites.items() if asked] or [""]
    if others:
        raise SetupError(f"Give --{suite} or --{others[0]}, not both")
    if more_dimensions and not dimension:
        raise SetupError(f"{more_dimensions[0]} follows no option. Is it --videos_path?")
    if ngpus > 1 and machine["workers"] == 1 and not machine["scheduler"]:
        import torch

        machine["workers"] = workers = min(ngpus, max(1, gpus := torch.cuda.device_count()))
        if gpus < ngpus:
            found = f"--ngpus {ngpus}: this machine has {gpus}, so --workers {workers} is used."
            echo(found, err=True)
    plain = "custom_input" if custom_input else mode.removeprefix("long_")
    if suite and plain == "vbench_category":
        raise SetupError(
            f"--{suite} has no categories. Their videos can be scored as custom_input."
        )
    if category and plain != "vbench_category":
        raise SetupError("--category needs --mode vbench_category")
    # By the flag that sets it: a keyword of `evaluate`, and its value if it was given.
    given: dict[str, tuple[str, object]] = {
        "mode": ("mode", "long_" * (suite == "long") + plain),
        "prompt": ("prompt_list", _prompts(prompt, prompt_file)),
        "manifest": ("manifest", manifest),
        "category": ("category", category),
        "imaging_quality_preprocessing_mode": ("imaging_quality_preprocessing_mode", imaging_mode),
        "no-" * (static_filter is False) + "static-filter": (
            "static_filter" + "_flag" * bool(suite),
            static_filter,
        ),
        "dev_flag": ("dev_flag", dev_flag),
        "use_semantic_splitting": ("use_semantic_splitting", scenes),
        "num_of_samples_per_prompt": ("num_of_samples_per_prompt", samples),
        "clip_length_config": ("clip_length_config", clip_lengths),
        "fps": ("fps", fps),
        "sb_clip2clip_feat_extractor": ("sb_clip2clip_feat_extractor", subject_network),
        "bg_clip2clip_feat_extractor": ("bg_clip2clip_feat_extractor", background_network),
        "w_inclip": ("w_inclip", w_inclip),
        "w_clip2clip": ("w_clip2clip", w_clip2clip),
        "subject_mapping_file_path": ("sb_mapping_file_path", subject_table),
        "background_mapping_file_path": ("bg_mapping_file_path", background_table),
        "slow_fast_eval_config": ("slow_fast_eval_config", shares),
        "ratio": ("resolution", ratio),
        "image_folder": ("image_folder", image_folder),
        "custom_image_folder": ("custom_image_folder", own_images),
    }
    if trust:
        given["mode"] = "custom_prompt", plain == "custom_input"
    bench = getattr(kinemetric, CLASSES[suite])("auto", full_json_dir, output_path)
    vars(bench).update(machine, networks=networks, seed=seed)
    keywords = _taken(bench, suite, given) | {"overwrite": overwrite}
    keywords["read_frame"] = read_frame.lower() not in ("", "false", "0")
    asked = " ".join([*(dimension or []), *(more_dimensions or [])]).replace(",", " ").split()

    from kinemetric.results.vbench_files import RESULTS, TABLES
    from kinemetric.suites.metric import official_name

    name = name or _unused_name(output_path / TABLES)
    try:
        result = bench.evaluate(videos_path, name, dimension_list=asked, **keywords)
    except BaseException:
        with contextlib.suppress(OSError):
            (output_path / TABLES / name).rmdir()
        raise
    written, lines = output_path / f"{name}{RESULTS}", []
    if (scored := result.summary.dropna(subset="value")["metric"]).size and not trust:
        with contextlib.suppress(SetupError):  # Only companions may have a value.
            totals = kinemetric.vbench_totals(written, partial=True, seed=seed)
            rows = totals.sheets()["totals"].rows
            lines = [f"{label} ×100: {cell}" for label, cell in rows if label[0].isupper()]
            lines += [] if asked else totals.lacking
    have = {official_name(metric).partition(".")[2] for metric in scored}
    empty = [each for each in asked if official_name(each.lower().rpartition(".")[2]) not in have]
    lines += [f"No score, and so no entry in the file: {', '.join(empty)}"] if empty else []
    close(result, output_path / TABLES / name, lines=[*lines, f"Scores: {written}"], short=empty)


def _prompts(prompt: str, file: Path | None) -> object:
    from kinemetric.suites.vbench.prompts import read_json

    if not file:
        return None if prompt in ("None", "") else [prompt]
    if prompt not in ("None", ""):
        raise SetupError("Give --prompt or --prompt_file, not both")
    if not (isinstance(prompts := read_json(file), dict) and prompts):
        raise SetupError(f"{file} must be a JSON object from file names to prompts")
    return prompts


def _taken(bench: Any, suite: str, given: dict[str, tuple[str, object]]) -> dict[str, object]:
    known = set(inspect.signature(bench.evaluate).parameters)
    if suite == "i2v":  # It hands the rest on.
        known |= inspect.signature(kinemetric.VBench.evaluate).parameters.keys()
    for option, (keyword, value) in given.items():
        if value is not None and keyword not in known:
            where = f"with --{suite}" if suite else "without --long or --i2v"
            raise SetupError(f"--{option} has no use {where}")
    return {keyword: value for keyword, value in given.values() if value is not None}


def _unused_name(folder: Path) -> str:
    """Reserved by making its folder, since runs of one dimension each may start together."""
    name = stamp = time.strftime("results_%Y-%m-%d-%H-%M-%S")
    check_writable(folder)
    for number in itertools.count(2):
        with contextlib.suppress(FileExistsError):
            (folder / name).mkdir()
            break
        name = f"{stamp}_{number}"
    return name
