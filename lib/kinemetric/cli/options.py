"""Options that several commands take."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

Metrics = Annotated[
    list[str] | None,
    Option(
        "--metrics",
        "-m",
        metavar="NAMES",
        help="Metrics or suites, joined by commas. See `kinemetric list`.",
        show_default="a quick set",
    ),
]
Networks = Annotated[
    Literal["official", "portable"],
    Option(help="The papers' checkpoints, or quick stand-ins whose metrics carry a ~."),
]
Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")]
Chunks = Annotated[int, Option(help="How many chunks VDE cuts a video into.")]
Weighting = Annotated[Literal["linear", "log"], Option(help="VDE's weights for the chunks.")]
Protocol = Annotated[
    str,
    Option(help="For editing: 65f (all frames, 360p) or five (stride 8, the source's size)."),
]
DataRoot = Annotated[
    Path | None,
    Option(help="A copy of the 65-frame package, or FiVE's data.", show_default="fetched"),
]
GridSize = Annotated[
    int, Option("--grid-size", "--grid_size", help="CHScore's points along each side.")
]
Threshold = Annotated[float, Option(help="The jump in lost points that CHScore counts as a cut.")]
Size = Annotated[int | None, Option(help="CHScore first shrinks frames to this shorter side.")]
Seed = Annotated[int, Option(help="Seeds the bootstrap, DOVER's sampling and a judge's order.")]
UseCache = Annotated[bool, Option(help="Reuse and store what the networks measure.")]
Progress = Annotated[bool, Option(help="Show progress and the time remaining.")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace stored results that this run would drop.")
]


def flag(name: str, text: str, **more: Any) -> Any:
    """Upstream's spelling, and the usual one."""
    return Option(
        *dict.fromkeys([f"--{name}", f"--{name.replace('_', '-').lower()}"]), help=text, **more
    )


def unneeded(name: str) -> Any:
    return flag(name, "Accepted and ignored.", hidden=True)


Command = Callable[..., None]


def as_one(keyword: str, gather: Callable[..., object]) -> Callable[[Command], Command]:
    """Gives a command the options of `gather`, whose result it receives as `keyword`."""
    shared = inspect.signature(gather).parameters

    def extend(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            gathered = gather(**{name: given.pop(name) for name in shared})
            command(**given, **{keyword: gathered})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != keyword]
        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return extend


def _machine(
    device: Device = "auto",
    precision: Annotated[
        Literal["fp32", "mixed"], Option(help="On a CUDA GPU, mixed runs DINO and CLIP in float16.")
    ] = "fp32",
    workers: Annotated[
        int, Option(help="How many processes measure, each on a GPU of its own; 0 for every GPU.")
    ] = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler whose workers are to measure.")
    ] = None,
    cache: UseCache = True,
    progress: Progress = True,
) -> dict[str, Any]:
    return dict(locals())


with_machine = as_one("machine", _machine)
Machine = dict[str, Any]
"""Where and how to measure, as keywords of `kinemetric.score`."""
