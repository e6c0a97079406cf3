"""`kinemetric.curate`. The engine caches each step, so resuming is running again."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import scenedetect
import torch

from kinemetric.curation import dataset, describing, pieces
from kinemetric.curation.rules import KEYFRAMES, CurationRules
from kinemetric.curation.sources import describe, read_metadata
from kinemetric.curation.stages import Stages
from kinemetric.engine.cache import Cache
from kinemetric.engine.device import pick_device
from kinemetric.engine.judging import Panel
from kinemetric.errors import SetupError
from kinemetric.inputs.collect import PathLike
from kinemetric.inputs.folders import absolute
from kinemetric.judge.client import Client, DryClient
from kinemetric.judge.settings import Judge
from kinemetric.networks.weights import in_fetch_order
from kinemetric.results.provenance import describe_run
from kinemetric.results.records import Table
from kinemetric.storage import check_writable
from kinemetric.suites.metric import Options
from kinemetric.suites.registry import weights_of


def curate(
    videos: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    metadata: Table | None = None,
    rules: CurationRules | None = None,
    networks: str = "official",
    judge: Judge | str | None = None,
    keyframes: int = KEYFRAMES,
    dry_run: bool = False,
    overwrite: bool = False,
    device: str | torch.device = "auto",
    cache: bool = True,
    progress: bool = True,
) -> dataset.Dataset:
    """Cut footage into clips and describe them. A video that cannot be read is listed as failed.

    Args:
        videos: Video files, or folders of them. They are only read.
        out: A folder for the clips and the tables.
        metadata: A table with `video` and, as needed, `views`, `likes`, `comments`, `id` and
            `category`.
        rules: The filters and thresholds.
        networks: "official" or "portable", for the kind and the aesthetics.
        judge: The chat model that writes the captions. Without one there are none.
        keyframes: How many frames of a clip it describes.
        dry_run: Write only the clips, and count the judge's calls in `run["judge"]`.
        overwrite: Replace what is in `out` that this run does not produce again.
        device, cache, progress: As in `score`.

    Raises:
        SetupError: The run cannot start, or the judge rejects the key or the model.
    """
    out, rules = absolute(out), rules or CurationRules()
    judge = judge if isinstance(judge, Judge) else Judge(judge or "")
    steps = describing.scoring_steps(networks)
    panel = client = None
    if judge.is_named or dry_run:
        steps.append(describing.caption_step(judge, keyframes))
        panel = Panel(steps, client := (DryClient if dry_run else Client)(judge), 0)
    if isinstance(metadata, str | Path) and absolute(metadata) in map(out.joinpath, dataset.FILES):
        raise SetupError(f"This run would replace {metadata}. Choose another folder.")
    rows = read_metadata(metadata, rules)
    recorded = [*steps, pieces.ends_step({})]
    if not overwrite:
        dataset.check_replaceable(out, [step.signature(Options()) for step in recorded])

    stages = Stages(out, rules, pick_device(device), Cache(cache), progress)
    describe(sources := stages.find(videos), rows)
    check_writable(out / dataset.CLIPS)
    kept = stages.filter(sources, set(dataset.stored_manifest(out)["origin"]))
    for weights in in_fetch_order(weights_of(recorded)):
        weights.fetch()
    clips = stages.cut(kept)
    if not overwrite:
        categories = {path: source.category for path, (source, _) in clips.items()}
        failures = {each.name: each.probed.error for each in sources if each.probed.error}
        dataset.check_nothing_is_dropped(out, categories, failures)
    manifest = stages.describe(stages.write(clips), steps, panel)

    run = describe_run(recorded, Options(), stages.device, networks)
    run["settings"] = {"networks": networks, **vars(rules)}
    run["versions"]["scenedetect"] = scenedetect.__version__
    run |= {"judge": client.usage()} if client else {}
    dropped = pd.DataFrame(stages.dropped, columns=[*dataset.SPAN, "status", "reason"])
    dropped = dropped.astype(dict.fromkeys(dataset.SPAN[1:], "Int64"))
    result = dataset.Dataset(manifest, dropped.sort_values(dataset.SPAN, ignore_index=True), run)
    if not dry_run:
        result.save(out)
        for path in dataset.stale_clips(out, clips):
            path.unlink()
    return result
