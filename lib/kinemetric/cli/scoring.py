"""The commands that score videos."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

from typer import Argument, Exit, Option

import kinemetric
from kinemetric.cli import options
from kinemetric.cli.judge import DryRun, close_dry_run, reading, with_judge
from kinemetric.errors import SetupError
from kinemetric.judge.settings import Judge

if TYPE_CHECKING:
    from kinemetric.result import Result


@with_judge
@options.with_machine
def score(
    *,
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="PATH...", help="Videos, or folders of videos. A folder is one model."),
    ] = None,
    metrics: options.Metrics = None,
    manifest: Annotated[
        Path | None,
        Option(
            help="CSV, TSV, JSON or JSON Lines of videos, with their prompts, sources or masks."
        ),
    ] = None,
    networks: options.Networks = "official",
    out: Annotated[Path | None, Option(help="A folder for the tables and report.html.")] = None,
    overwrite: options.Overwrite = False,
    chunks: options.Chunks = 10,
    weighting: options.Weighting = "linear",
    fps: Annotated[float | None, Option(help="The frame rate of frame folders.")] = None,
    protocol: options.Protocol = "65f",
    grid_size: options.GridSize = 30,
    threshold: options.Threshold = 0.1,
    size: options.Size = None,
    reference: Annotated[
        str, Option(help="For UMT-FVD: 1649 or 150 for the authors' features, or a folder.")
    ] = "1649",
    seed: options.Seed = 0,
    dry_run: DryRun = False,
    judge: Judge,
    machine: options.Machine,
) -> None:
    """Score videos and set models side by side. To resume a run, repeat it."""
    shared: dict[str, Any] = {"manifest": manifest, "networks": networks, "fps": fps}
    shared |= {"judge": judge, "seed": seed}
    if dry_run:
        close_dry_run(kinemetric.estimate(paths or None, metrics, **shared, **reading(machine)))
    result = kinemetric.score(
        paths or None,
        metrics,
        out=out,
        overwrite=overwrite,
        **machine,
        chunks=chunks,
        weighting=weighting,
        protocol=protocol,
        grid_size=grid_size,
        threshold=threshold,
        size=size,
        reference=reference,
        **shared,
    )
    close(result, out)


@options.with_machine
def vde(
    video_dir: Annotated[
        str, Option("--video_dir", "--video-dir", help="A folder of videos; not searched deeper.")
    ],
    output_dir: Annotated[
        Path, Option("--output_dir", "--output-dir", help="A folder for vde_<metric>.json.")
    ],
    metrics: Annotated[
        str | None,
        Option(help="Names such as subject,background_anchored.", show_default="LV-Bench's six"),
    ] = None,
    networks: options.Networks = "official",
    overwrite: options.Overwrite = False,
    chunks: options.Chunks = 10,
    weighting: options.Weighting = "linear",
    *,
    machine: options.Machine,
) -> None:
    """Video Drift Error, with LV-Bench's flags and result files."""
    from kinemetric.inputs.folders import absolute, list_folder
    from kinemetric.results.files import check_files_are_ours, stored_run
    from kinemetric.results.vde_files import vde_path, write_vde_files
    from kinemetric.suites.registry import select_in_suite
    from kinemetric.suites.vde import PUBLISHED

    folder = absolute(video_dir)
    if not folder.is_dir() or not (videos := list_folder(folder)[0]):
        raise SetupError(f"{video_dir} is not a folder that holds video files")
    chosen = select_in_suite("vde", ",".join(PUBLISHED) if metrics is None else metrics, networks)
    names = [metric.name for metric in chosen]
    if not overwrite:
        check_files_are_ours((vde_path(output_dir, name) for name in names), output_dir)
    replaced = stored_run(output_dir).get("metrics", {})
    result = kinemetric.score(
        videos,
        names,
        networks=networks,
        out=output_dir,
        overwrite=overwrite,
        **machine,
        chunks=chunks,
        weighting=weighting,
    )
    write_vde_files(result.scores, video_dir, output_dir, replaced)
    close(result, output_dir)


def close(
    result: "Result",
    out: Path | None,
    *tables: Path,
    lines: Sequence[str] = (),
    short: Sequence[str] = (),
) -> NoReturn:
    """`short` names what was asked for and got no value."""
    from rich.console import Console

    from kinemetric.report.terminal import print_problems, print_summary

    console = Console()
    print_summary(result, console)
    for line in lines:
        console.out(line, highlight=False)
    print_problems(result, Console(stderr=True))
    for path in tables:
        console.out(f"Table:  {path}", highlight=False)
    if out:
        console.out(f"Report: {out / 'report.html'}", highlight=False)
    raise Exit(int(result.failed or bool(short)))
