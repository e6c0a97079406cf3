"""`kinemetric chronomagic`, with ChronoMagic-Bench's flags."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, BadParameter, Option, Typer, echo

import kinemetric
from kinemetric.cli import options
from kinemetric.cli.judge import DryRun, close_dry_run, reading, with_credentials, with_judge
from kinemetric.cli.options import flag, unneeded
from kinemetric.cli.scoring import close
from kinemetric.errors import SetupError
from kinemetric.judge.settings import Judge

if TYPE_CHECKING:
    from kinemetric.results.chronomagic_submission import Submission

app = Typer(no_args_is_help=True, help="ChronoMagic-Bench, with its flags and result files.")


@app.command()
@with_judge
@options.with_machine
def evaluate(
    *,
    model_names: Annotated[list[str], flag("model_names", "Folders in the input folder.")],
    input_folder: Annotated[Path, flag("input_folder", "Holds a folder for each model.")],
    more_names: Annotated[list[str] | None, Argument(hidden=True, metavar="MODEL")] = None,
    output_folder: Annotated[Path, flag("output_folder", "For the results.")] = Path("results"),
    eval_type: Annotated[
        Literal["open", "close"],
        flag("eval_type", "open has the videos in folders 1, 2 and 3; close has no such folders."),
    ] = "open",
    prompt_set: Annotated[
        Literal["1649", "150"] | None,
        flag("prompt_set", "The prompts.", show_default="150 if it holds every video, else 1649"),
    ] = None,
    reference: Annotated[
        Path | None, Option(help="Real videos for UMT-FVD.", show_default="the authors' features")
    ] = None,
    metrics: Annotated[
        str | None,
        Option(
            help="Names such as chscore,umtscore.",
            show_default="all, less GPT4o-MTScore unless a judge is named",
        ),
    ] = None,
    networks: options.Networks = "official",
    cotracker: Annotated[
        Path | None, flag("model_pth_CHScore", "A copy of cotracker2.pth.")
    ] = None,
    internvideo: Annotated[
        Path | None, flag("model_pth_MTScore", "A copy of InternVideo2.")
    ] = None,
    umt: Annotated[Path | None, flag("model_pth_UMT", "A copy of UMT-msrvtt-7k.pth.")] = None,
    grid_size: options.GridSize = 30,
    threshold: options.Threshold = 0.1,
    size: options.Size = None,
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    video_frames_folder: Annotated[str, unneeded("video_frames_folder")] = "",
    hf_endpoint: Annotated[str, unneeded("hf_endpoint")] = "",
    openai_api: Annotated[str, flag("openai_api", "The key.", hidden=True)] = "",
    api_base_url: Annotated[str, flag("api_base_url", "The endpoint.", hidden=True)] = "",
    dry_run: DryRun = False,
    judge: Judge,
    machine: options.Machine,
) -> None:
    """Score models on the benchmark's prompts, and write a leaderboard submission."""
    models = list(dict.fromkeys([*model_names, *(more_names or [])]))
    if any(Path(model).name != model for model in models):
        raise BadParameter("--model_names are names of folders in --input_folder, not paths")

    from kinemetric.inputs.folders import absolute
    from kinemetric.networks import weights
    from kinemetric.results import chronomagic_files as files
    from kinemetric.results import chronomagic_submission as submission
    from kinemetric.results.ledger import Ledger
    from kinemetric.suites.chronomagic import layout
    from kinemetric.suites.metric import Options
    from kinemetric.suites.registry import select_in_suite

    # The leaderboard's CHScore is written from the terms that the other keeps.
    asked = metrics and f"{metrics},{metrics.replace('chscore_leaderboard', 'chscore')}"
    judge = with_credentials(judge, key=openai_api, base_url=api_base_url)
    chosen = select_in_suite("chronomagic", asked, networks, judge)
    names = [metric.name for metric in chosen]
    root, folder = absolute(input_folder), absolute(output_folder)
    matched = layout.match({m: layout.model_files(root / m, eval_type) for m in models}, prompt_set)
    real = "own" if reference else matched.prompt_set
    settings = Options(grid_size=grid_size, threshold=threshold, size=size, reference=real)
    ledger = Ledger(folder)
    if not (overwrite or dry_run):
        ledger.check_replaceable(files.file_patterns(chosen, settings, models, eval_type))
        submission.merge(folder / "all", folder, models)  # A bad file shows now, not hours later.
    for line in matched.remarks():
        echo(line, err=True)
    if not (metrics or judge.is_named):
        echo("GPT4o-MTScore is left out: it costs money. --judge-model adds it.", err=True)
    shared: dict[str, Any] = {"networks": networks, "judge": judge, "seed": seed}
    if dry_run:
        close_dry_run(kinemetric.estimate(matched.videos, names, **shared, **reading(machine)))
    with (
        weights.COTRACKER2.file.read_from(cotracker),
        weights.INTERNVIDEO2.file.read_from(internvideo),
        weights.UMT.file.read_from(umt),
    ):
        result = kinemetric.score(
            matched.videos,
            names,
            out=folder,
            overwrite=overwrite,
            **machine,
            grid_size=grid_size,
            threshold=threshold,
            size=size,
            reference=reference or matched.prompt_set,
            **shared,
        )
    result.remark(matched.remarks(), folder)
    ledger.write(
        theirs := files.upstream_files(result, chosen, settings, matched.prompts, eval_type)
    )
    ledger.remove_all_but([*theirs, submission.SUBMISSION])
    written = files.write_breakdown(result, matched, folder)
    # Another judge leaves only its own column out of the submission.
    deciding = [metric for metric in chosen if not metric.procedure] or chosen
    if any(files.file_suffix(metric, settings) for metric in deciding):
        ledger.remove_all_but(theirs)
        echo("No submission: the leaderboard takes no stand-ins and no other settings.", err=True)
    else:
        _submit(submission.merge(folder / "all", folder, models), folder)
        if any(files.file_suffix(metric, settings) for metric in chosen):
            echo("GPT4o-MTScore is left out of it: the judge or rubric is another.", err=True)
        if (matched.coverage["problem"] == "missing").any() or result.summary["n_missing"].any():
            echo("The submission lacks videos: complete them before you send it.", err=True)
    close(result, folder, *written)


@app.command()
def merge(
    input_path: Annotated[Path, flag("input_path", "The files of each part.")] = Path(
        "results/all"
    ),
    output_path: Annotated[Path, flag("output_path", "For the submission.")] = Path("results"),
    umt_path: Annotated[
        Path | None, flag("umt_path", "Holds the UMT means.", show_default="above --input_path")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Make the leaderboard submission from result files, ours or upstream's."""
    from kinemetric.inputs.folders import absolute
    from kinemetric.results import chronomagic_submission as submission
    from kinemetric.results.ledger import Ledger

    parts, folder = absolute(input_path), absolute(output_path)
    if not (merged := submission.merge(parts, absolute(umt_path or parts.parent))).means:
        raise SetupError(f"{input_path} holds no result files of official metrics")
    if not overwrite:
        Ledger(folder).check_replaceable([submission.SUBMISSION])
    _submit(merged, folder)


def _submit(merged: "Submission", folder: Path) -> None:
    from kinemetric.results.chronomagic_submission import SUBMISSION
    from kinemetric.results.ledger import Ledger

    Ledger(folder).write({SUBMISSION: merged.content()})
    for remark in merged.remarks.values():
        echo(f"warning: {remark}", err=True)
    echo(f"Submission: {folder / SUBMISSION}")
    echo("It keeps upstream's conventions: the five likeliest sentences, and CHScore's plain mean.")
