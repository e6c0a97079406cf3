"""`kinemetric vbench`, with VBench's flags."""

import glob
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer, echo

import kinemetric
from kinemetric.cli import options, statistics
from kinemetric.cli.options import flag
from kinemetric.cli.vbench_evaluate import evaluate
from kinemetric.errors import SetupError

app = Typer(no_args_is_help=True, help="VBench, with its flags and result files.")

RESULTS = "A folder of result files, one such file, or a leaderboard zip."


app.command()(evaluate)


@app.command("static_filter")
@options.with_machine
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
    _: Annotated[bool, Option("--mixed_precision", "--alternate_corr", hidden=True)] = False,
    *,
    machine: options.Machine,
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
        for listed in folder.glob("[!.]*.json"):
            if Ledger(folder).is_ours(listed):
                sifting.check_nothing_is_dropped(tasks, listed)
    metric = static.filtered(METRICS["vbench.temporal_flickering"], networks)
    with RAFT.file.read_from(model):
        settings = Options(precision=machine.pop("precision"))
        run = Run([metric], settings, Judge(), networks, **machine)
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

    readings = submission.counted(read_results(absolute(path)))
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
        echo("Unchecked, as the files do not say: the settings, and the videos' lengths.", err=True)
    echo(f"Submission: {out}")
