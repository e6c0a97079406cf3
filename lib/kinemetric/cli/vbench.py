"""`kinemetric vbench`, with VBench's flags."""

import glob
import time
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option, Typer, echo

import kinemetric
from kinemetric.cli import options, statistics
from kinemetric.cli.options import flag, unneeded
from kinemetric.cli.scoring import close
from kinemetric.errors import SetupError

app = Typer(no_args_is_help=True, help="VBench, with its flags and result files.")

RESULTS = "A folder of result files, one such file, or a leaderboard zip."


@app.command()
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
    mode: Annotated[
        Literal["vbench_standard", "custom_input", "vbench_category"],
        Option(help="The benchmark's prompts, your own, or a content category's."),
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
        Literal["longer", "shorter", "shorter_centercrop", "None"],
        flag("imaging_quality_preprocessing_mode", "The side that is limited to 512 pixels."),
    ] = "longer",
    static_filter: Annotated[
        bool, Option(help="In the standard mode, score flickering on static videos alone.")
    ] = True,
    networks: options.Networks = "official",
    overwrite: options.Overwrite = False,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    seed: options.Seed = 0,
    cache: options.UseCache = True,
    progress: options.Progress = True,
    ngpus: Annotated[int, Option(hidden=True)] = 1,
    local: Annotated[str, unneeded("load_ckpt_from_local")] = "",
    read_frame: Annotated[str, unneeded("read_frame")] = "",
) -> None:
    """Score one model's videos, and write VBench's result files."""
    if more_dimensions and not dimension:
        raise SetupError(f"{more_dimensions[0]} follows no option. Is it --videos_path?")
    if prompt_file and prompt != "None":
        raise SetupError("Give --prompt or --prompt_file, not both")
    if ngpus > 1:
        echo("--ngpus is ignored: the videos are scored on one device.", err=True)

    from kinemetric.results.vbench_files import RESULTS, TABLES
    from kinemetric.suites.metric import official_name
    from kinemetric.suites.vbench.prompts import read_json

    prompts = read_json(prompt_file) if prompt_file else [prompt] * (prompt != "None")
    if prompt_file and not (prompts and isinstance(prompts, dict)):
        raise SetupError(f"{prompt_file} must be a JSON object from file names to prompts")
    asked = " ".join([*(dimension or []), *(more_dimensions or [])]).replace(",", " ").split()
    name = name or _unused_name(output_path / TABLES)
    bench = kinemetric.VBench(
        device, full_json_dir, output_path, networks=networks, seed=seed, cache=cache
    )
    bench.progress, bench.precision = progress, precision
    result = bench.evaluate(
        videos_path,
        name,
        prompts,
        asked,
        read_frame=read_frame.lower() not in ("", "false", "0"),
        mode=mode,
        category=category,
        imaging_quality_preprocessing_mode=imaging_mode,
        manifest=manifest,
        static_filter=static_filter,
        overwrite=overwrite,
    )
    written, lines = output_path / f"{name}{RESULTS}", []
    if (scored := result.summary.dropna(subset="value")["metric"]).size:
        totals = kinemetric.vbench_totals(written, partial=True, seed=seed)
        rows = totals.sheets()["totals"].rows
        lines = [f"{label} ×100: {cell}" for label, cell in rows if label[0].isupper()]
    have = {official_name(metric).partition(".")[2] for metric in scored}
    empty = [each for each in asked if official_name(each.lower().rpartition(".")[2]) not in have]
    lines += [f"No score, and so no entry in the file: {', '.join(empty)}"] if empty else []
    close(result, output_path / TABLES / name, lines=[*lines, f"Scores: {written}"], short=empty)


@app.command("static_filter")
def static_filter(
    videos_path: Annotated[Path, flag("videos_path", "A folder of videos.")],
    result_path: Annotated[Path, flag("result_path", "For the list and the copies.")] = Path(
        "filter_results"
    ),
    store_name: Annotated[str, flag("store_name", "The list.")] = "filtered_static_video.json",
    filter_scope: Annotated[
        str,
        flag(
            "filter_scope",
            "temporal_flickering keeps five videos of each of its prompts. all, or a JSON list of "
            "file names, keeps every static one.",
        ),
    ] = "temporal_flickering",
    model: Annotated[Path | None, Option(help="A copy of raft-things.pth.")] = None,
    networks: options.Networks = "official",
    overwrite: options.Overwrite = False,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    cache: options.UseCache = True,
    progress: options.Progress = True,
    _: Annotated[bool, Option("--mixed_precision", "--alternate_corr", hidden=True)] = False,
) -> None:
    """Copy out the videos that hold still. `evaluate` does not need this step."""
    from rich.console import Console

    from kinemetric.dropin import sifting
    from kinemetric.dropin.vbench import few_static
    from kinemetric.inputs.folders import absolute
    from kinemetric.judge.settings import Judge
    from kinemetric.networks.weights import RAFT
    from kinemetric.report.terminal import print_problems
    from kinemetric.results.ledger import Ledger
    from kinemetric.running import Run
    from kinemetric.storage import check_writable
    from kinemetric.suites.metric import Options
    from kinemetric.suites.registry import METRICS
    from kinemetric.suites.vbench import static

    tasks, prompts = sifting.candidates(absolute(videos_path), filter_scope)
    folder = absolute(result_path)
    if any(task.path and (folder / sifting.COPIES) in task.path.parents for task in tasks):
        raise SetupError(f"The copies would replace the videos in {videos_path}")
    check_writable(folder)
    if not overwrite:
        Ledger(folder).check_replaceable([glob.escape(store_name), f"{sifting.COPIES}/*"])
    metric = static.filtered(METRICS["vbench.temporal_flickering"], networks)
    with RAFT.file.read_from(model):
        run = Run(
            [metric], Options(precision=precision), Judge(), networks, device, cache, progress
        )
        result = run.score(tasks, None, False)
    count = sifting.write_static(result, tasks, prompts, folder, store_name)
    print_problems(result, Console(stderr=True))
    if filter_scope == "temporal_flickering" and (shortfall := few_static(result)):
        echo(shortfall, err=True)
    echo(f"{count} of {len(result.scores)} videos are static: {result_path / sifting.COPIES}")
    raise Exit(int(result.failed))


@app.command()
def total(
    paths: Annotated[
        list[Path] | None, Argument(metavar="RESULTS...", help=f"{RESULTS} Each is one model.")
    ] = None,
    zip_file: Annotated[Path | None, flag("zip_file", "A leaderboard zip.")] = None,
    model_name: Annotated[str | None, flag("model_name", "Its name in the table.")] = None,
    style: statistics.Format = "table",
    out: statistics.Out = None,
    overwrite: statistics.Overwrite = False,
    seed: statistics.Seed = 0,
) -> None:
    """Quality, Semantic and Total from result files, ours or upstream's."""
    given = [*(paths or []), *([zip_file] if zip_file else [])]
    if not given or (model_name and len(given) > 1):
        raise SetupError("Name one model's results, or several models' without --model_name")
    models = {model_name: given[0]} if model_name else given
    totals = kinemetric.vbench_totals(models, partial=True, seed=seed)
    if out:
        totals.save(out, overwrite)
    statistics.show(totals, totals.table, totals.notes, style, out)
    if totals.lacking:
        raise SetupError(" ".join(totals.lacking))


@app.command()
def submit(
    path: Annotated[Path, Argument(metavar="RESULTS", help=RESULTS)] = Path("evaluation_results"),
    out: Annotated[Path, Option(help="The archive.")] = Path("evaluation_results.zip"),
    incomplete: Annotated[
        bool, Option("--incomplete", help="Accept results that lack some videos.")
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace another file.")] = False,
) -> None:
    """Check results against the leaderboard's rules, and build its zip archive."""
    from kinemetric.inputs.folders import absolute
    from kinemetric.results import vbench_submission as submission
    from kinemetric.results.vbench_readings import read_results
    from kinemetric.storage import write_atomically

    readings = read_results(absolute(path))
    faults, gaps = list(submission.faults(readings)), list(submission.gaps(readings))
    if gaps and not incomplete:
        faults += [*gaps, "--incomplete accepts missing videos."]
    if faults:
        raise SetupError("\n  ".join([f"{path} cannot be submitted.", *faults]))
    archive = submission.archive(readings)
    if out.suffix.lower() != ".zip":
        raise SetupError(f"--out must end in .zip, not {out}")
    if out.exists() and not overwrite and out.read_bytes() != archive:
        raise SetupError(f"{out} exists. Choose another file, or pass --overwrite.")
    write_atomically(out, archive)
    echo(kinemetric.vbench_totals(out))
    echo("".join(f"warning: {gap}\n" for gap in gaps), nl=False, err=True)
    if not all(reading.run for reading in readings.values()):
        echo("The files do not say whether the static filter was run: check that.", err=True)
    echo(f"Submission: {out}")


def _unused_name(folder: Path) -> str:
    """Reserved by making its folder, since runs of one dimension each may start together."""
    name = stamp = time.strftime("results_%Y-%m-%d-%H-%M-%S")
    for number in range(2, 10_000):
        try:
            (folder / name).mkdir(parents=True)
            break
        except FileExistsError:
            name = f"{stamp}_{number}"
    return name
