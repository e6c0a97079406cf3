"""`kinemetric editing`, with the 65-frame package's flags."""

from pathlib import Path
from typing import Annotated, Literal

from typer import BadParameter, Context, Exit, Option, Typer, echo

import kinemetric
from kinemetric.cli import options
from kinemetric.cli.scoring import close
from kinemetric.errors import SetupError

app = Typer(no_args_is_help=True)

Dataset = Annotated[Literal["five", "vie_reference"] | None, Option(help="The cases to use.")]
ResultsRoot = Annotated[
    Path | None, Option(help="Holds five_65/<id>.mp4, or FiVE's <video_name>/<save_dir>.")
]
Fields = Annotated[
    list[str] | None,
    Option("--field", metavar="OURS=THEIRS", help="Map a field of the data set's manifest."),
]
Protocol = Annotated[
    str | None,
    Option(
        help="65f (all frames, 360p) or five (stride 8, the source's size).",
        show_default="65f, or five for FiVE's own layout",
    ),
]
Unneeded = Annotated[str | None, Option(help="Ignored: one environment runs everything.")]


@app.callback(invoke_without_command=True)
@options.with_machine
def editing(
    context: Context,
    dataset: Dataset = None,
    results_root: ResultsRoot = None,
    method: Annotated[str | None, Option(help="The method's name in tables and files.")] = None,
    output_dir: Annotated[Path | None, Option(help="A folder for the CSV files.")] = None,
    resume: Annotated[
        bool, Option("--resume", help="Not needed: a repeated run always resumes from the cache.")
    ] = False,
    data_root: options.DataRoot = None,
    fields: Fields = None,
    protocol: Protocol = None,
    metrics: Annotated[
        str | None, Option(help="Names such as psnr,mfs~dis.", show_default="all")
    ] = None,
    networks: options.Networks = "official",
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    metric_python: Unneeded = None,
    dover_python: Unneeded = None,
    *,
    machine: options.Machine,
) -> None:
    """The nine-metric table of one editing method on FiVE or VIE-Bench."""
    if context.invoked_subcommand:
        return
    if not (dataset and results_root and method and output_dir):
        raise BadParameter("--dataset, --results-root, --method and --output-dir are all needed")
    if resume and not machine["cache"]:
        raise BadParameter("--resume works from the cache, so it cannot go with --no-cache")
    if Path(method).name != method:
        raise BadParameter("--method names files, so it cannot be a path")

    from kinemetric.inputs.folders import absolute
    from kinemetric.results.editing_files import editing_paths, write_editing_files
    from kinemetric.results.files import check_files_are_ours
    from kinemetric.suites.editing import layout, package
    from kinemetric.suites.protocol import parse_protocol
    from kinemetric.suites.registry import select_in_suite

    names = [metric.name for metric in select_in_suite("editing", metrics, networks)]
    chosen = protocol and parse_protocol(protocol)
    if not results_root.expanduser().is_dir():
        raise SetupError(f"The results root {results_root} is not a folder")
    data = layout.read_dataset(dataset, data_root, layout.parse_fields(fields or []))
    chosen = chosen or parse_protocol(data.protocol)
    folder = output_dir.expanduser() / f"{method}_{dataset}_{chosen.file_tag}"
    if not overwrite:
        check_files_are_ours(editing_paths(folder), folder)
    if data_root:
        package.adopt_checkpoints(absolute(data_root))
    result = kinemetric.score(
        {method: data.edits(absolute(results_root), method)},
        names,
        networks=networks,
        out=folder,
        overwrite=overwrite,
        **machine,
        protocol=str(chosen),
        seed=seed,
    )
    write_editing_files(result, {case.name: case.kind for case in data.cases}, folder)
    close(result, folder, *(path for path in editing_paths(folder) if path.exists()))


@app.command()
def validate(
    dataset: Dataset = None,
    results_root: ResultsRoot = None,
    method: Annotated[str, Option(help="The method's folder, if the results root has one.")] = "",
    data_root: options.DataRoot = None,
    fields: Fields = None,
    manifest: Annotated[Path | None, Option(help="Your own edits, in place of a data set.")] = None,
    protocol: Protocol = None,
) -> None:
    """Check the frame counts, frame rates and masks of every case, scoring nothing."""
    if bool(dataset) == bool(manifest):
        raise BadParameter("give either --dataset or --manifest")

    from kinemetric import validation
    from kinemetric.inputs.collect import collect
    from kinemetric.inputs.folders import absolute
    from kinemetric.suites.editing import layout
    from kinemetric.suites.protocol import parse_protocol

    standard = None
    if dataset:
        data = layout.read_dataset(dataset, data_root, layout.parse_fields(fields or []))
        edits = data.edits(absolute(results_root), method) if results_root else data.originals()
        tasks, protocol = collect({dataset: edits}), protocol or data.protocol
        standard = validation.Standard(layout.FRAMES, layout.FPS) if data.packaged else None
    else:
        own = results_root and (
            results_root / method if (results_root / method).is_dir() else results_root
        )
        tasks = collect(own, manifest)
    findings = validation.validate(tasks, parse_protocol(protocol or "65f"), standard)
    for finding in sorted(dict.fromkeys(findings), key=lambda finding: finding.is_error):
        echo(f"{'error' if finding.is_error else 'warning'}: {finding.case}: {finding.text}")
    bad, doubtful = (len({f.case for f in findings if f.is_error == e}) for e in (True, False))
    echo(f"Cases checked: {len(tasks)}. With errors: {bad}. With warnings: {doubtful}.")
    if dataset and not results_root:
        echo("Add --results-root to check a method's edits too.")
    raise Exit(int(bad > 0))
