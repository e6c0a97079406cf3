"""The commands that show and prepare this installation."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, echo

from kinemetric.cli import options
from kinemetric.errors import SetupError, UnavailableError

if TYPE_CHECKING:
    from kinemetric.networks.weights import Weights


def list_metrics() -> None:
    """Show every metric: what it measures, its direction and its weights."""
    from kinemetric.suites.registry import METRICS, QUICK

    for metric in METRICS.values():
        low, high = metric.bounds
        direction = "higher" if metric.higher_is_better else "lower"
        weights = ", ".join(f"{each.name} ({each.licence})" for each in metric.weights) or "none"
        echo(f"{metric.name}{'  (in the quick set)' if metric.name in QUICK else ''}")
        echo(f"    {metric.about}.")
        needs = f" Needs: {', '.join(metric.needs)}." if metric.needs else ""
        judge = metric.procedure and metric.procedure.judge
        uses = f"Asks a judge, by default {judge}" if judge else f"Weights: {weights}"
        echo(f"    {low:g} to {high:g}, {direction} is better.{needs} {uses}.")
    echo("\nA name with ~ uses a stand-in for the paper's network.")


def doctor() -> None:
    """Show the device, the decoder, and which weights are present."""
    import torch

    from kinemetric.engine.device import describe_device, pick_device
    from kinemetric.results.provenance import versions
    from kinemetric.suites.registry import METRICS, weights_of

    device, found = pick_device(), versions()
    echo(f"Kinemetric {found['kinemetric']}, Python {found['python']}, torch {found['torch']}")
    echo(f"Device:  {describe_device(device)}")
    if device.type == "cpu":
        built = torch.version.cuda
        cause = f"built for CUDA {built} but finds no GPU" if built else "built without CUDA"
        echo(f"         This torch is {cause}.")
    echo(f"Decoder: PyAV {found['av']}, FFmpeg {found['ffmpeg']}")
    cache()
    echo("\nWeights")
    for weights in weights_of(METRICS.values()):
        users = [metric.name for metric in METRICS.values() if weights in metric.weights]
        state = _state(weights)
        echo(f"  {weights.name} ({weights.file.size_text}, {weights.licence}): {state}")
        if state == "missing":
            echo(f"      needed by {', '.join(users)}")
            echo(f"      run `kinemetric fetch {users[0]}`, or download {weights.file.url}")
            echo(f"      to {weights.file.destination}")
        try:
            weights.check_code()
        except UnavailableError as error:
            echo(f"      {error}")


def fetch(
    names: Annotated[
        list[str] | None, Argument(help="Metrics or suites.", show_default="the quick set")
    ] = None,
    networks: options.Networks = "official",
    data_root: options.DataRoot = None,
) -> None:
    """Download and verify weights, and a suite's prompts or cases, for work without a network."""
    from kinemetric.networks.weights import in_fetch_order
    from kinemetric.suites.chronomagic import prompts
    from kinemetric.suites.editing import package
    from kinemetric.suites.registry import select, weights_of
    from kinemetric.suites.vbench.prompts import FILES as VBENCH_FILES
    from kinemetric.suites.videobench.prompts import PROMPT_FILE

    needed = weights_of(chosen := select(names or None, networks))
    steps: dict[str, Callable[[], object]] = {}
    suites = " ".join(names or []).replace(",", " ").lower().split()
    if "editing" in suites:
        steps["editing cases"] = partial(package.locate, data_root)
    if "chronomagic" in suites:
        files = (*prompts.PROMPT_FILES.values(), *prompts.FEATURE_FILES.values())
        steps |= {file.path: file.fetch for file in files}
    if any(suite.startswith("vbench") and "." not in suite for suite in suites):
        steps |= {file.path: file.fetch for file in VBENCH_FILES.values()}
    if "videobench" in suites:
        steps[PROMPT_FILE.path] = PROMPT_FILE.fetch
    rubrics = [m.procedure.official for m in chosen if m.procedure and networks == "official"]
    steps |= {rubric.file.path: rubric.file.fetch for rubric in rubrics}
    if data_root:
        package.adopt_checkpoints(data_root)
    for weights in in_fetch_order(needed):
        steps[f"{weights.name} ({weights.licence})"] = partial(package.fetch_checkpoint, weights)
    steps |= {f"{each.name}'s code": each.check_code for each in needed if each.code}
    # One file out of reach should not keep the others from a machine that is going offline.
    problems = []
    for label, step in steps.items():
        try:
            echo(f"{label}: {step() or 'installed'}")
        except SetupError as error:
            problems.append(str(error))
    if problems:
        raise SetupError("\nerror: ".join(problems))
    if not steps:
        echo("These metrics need no weights.")


def cache(
    action: Annotated[
        Literal["show", "clear"],
        Argument(help="clear removes the signals, and keeps weights and replies."),
    ] = "show",
) -> None:
    """Show or clear the cache of measured signals."""
    from kinemetric.engine.cache import Cache
    from kinemetric.judge.store import replies_folder

    store = Cache()
    if action == "clear":
        store.prune(0)
    sizes = [size for _, size, _ in store.entries()]
    echo(f"Cache:   {store.folder}")
    echo(f"         {len(sizes)} entries, {sum(sizes) / 1e6:.1f} MB of {store.limit / 1e9:g} GB")
    replies = sum(1 for _ in replies_folder().glob("??/*.json"))
    echo(f"Replies: {replies_folder()}\n         {replies} of a judge's, which are never removed")


def _state(weights: "Weights") -> str:
    if not weights.file.find():
        return "missing"
    try:
        return f"present, {weights.file.fetch()}"
    except UnavailableError as error:
        return f"damaged. {error}"
