"""The command that turns footage into a data set."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

import kinemetric
from kinemetric.cli import options
from kinemetric.cli.judge import DryRun, close_dry_run, with_judge
from kinemetric.curation.rules import KEYFRAMES
from kinemetric.curation.rules import CurationRules as Rules
from kinemetric.judge.settings import Judge

Least = Annotated[int, Option(help="Drop videos that have fewer, by --metadata.")]


@with_judge
def curate(
    *,
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Videos, or folders of them.")],
    out: Annotated[Path, Option(help="A folder for the clips, manifest.csv and the statistics.")],
    metadata: Annotated[
        Path | None,
        Option(help="A table of video and any of views, likes, comments, id, category."),
    ] = None,
    min_views: Least = 0,
    min_likes: Least = 0,
    min_comments: Least = 0,
    keep_benchmark: Annotated[
        bool, Option("--keep-benchmark", help="Keep videos that bear ChronoMagic-Bench's ids.")
    ] = False,
    cut_threshold: Annotated[
        float, Option(help="The change between two frames, of 255, that is a cut.")
    ] = Rules.cut_threshold,
    join_distance: Annotated[
        float, Option(help="Join pieces whose facing ends are this close, from 0 to 2.")
    ] = Rules.join_distance,
    transition_distance: Annotated[
        float, Option(help="Drop pieces whose own ends are further apart.")
    ] = Rules.transition_distance,
    still_distance: Annotated[
        float, Option(help="Drop clips whose ends are closer.")
    ] = Rules.still_distance,
    min_seconds: Annotated[float, Option(help="Drop shorter clips.")] = Rules.min_seconds,
    max_seconds: Annotated[float, Option(help="Divide longer clips.")] = Rules.max_seconds,
    networks: options.Networks = "official",
    overwrite: options.Overwrite = False,
    device: options.Device = "auto",
    cache: options.UseCache = True,
    progress: options.Progress = True,
    keyframes: Annotated[int, Option(help="Frames described for each caption.")] = KEYFRAMES,
    dry_run: DryRun = False,
    judge: Judge,
) -> None:
    """Cut footage into a data set of clips, as for ChronoMagic-Pro.

    Captions are written only with --judge-model. To resume a run, repeat it.
    """
    given = locals()
    import pandas as pd

    from kinemetric.judge.client import COUNTS
    from kinemetric.report.grid import usage_lines

    result = kinemetric.curate(
        paths,
        out,
        metadata=metadata,
        rules=Rules(**{name: given[name] for name in vars(Rules())}),
        networks=networks,
        judge=judge,
        keyframes=keyframes,
        dry_run=dry_run,
        overwrite=overwrite,
        device=device,
        cache=cache,
        progress=progress,
    )
    usage = result.run.get("judge", {})
    if dry_run:
        echo(repr(result), err=True)
        close_dry_run(pd.DataFrame.from_dict(usage, "index", columns=list(COUNTS)))
    echo("\n".join([repr(result), *usage_lines(usage), f"Manifest: {out / 'manifest.csv'}"]))
    raise Exit(int(result.failed))
