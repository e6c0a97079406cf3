"""The judge's options, which three commands share."""

import functools
import inspect
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn

from typer import Exit, Option, echo

from kinemetric.judge.settings import Judge

if TYPE_CHECKING:
    import pandas as pd


def _option(text: str, *names: str, **more: Any) -> Any:
    return Option(*names, help=f"Judge: {text}", **more)


DryRun = Annotated[
    bool, _option("Count the calls, images and tokens, and send nothing.", "--dry-run")
]


def _judge(
    judge_model: Annotated[
        str, _option("A model at OPENAI_BASE_URL.", show_default="the paper's")
    ] = "",
    questioner_model: Annotated[
        str, _option("Asks the chain's questions.", show_default="the paper's, or the judge")
    ] = "",
    rubric: Annotated[
        Literal["official", "portable"] | None,
        _option(
            "The authors' wording, which is official, or Kinemetric's, which is portable.",
            metavar="NAME",
            show_default="official, or as --networks",
        ),
    ] = None,
    max_calls: Annotated[int | None, _option("Pay for no more calls than this.")] = None,
    max_images: Annotated[int, _option("The most in one request.")] = Judge.max_images,
    concurrency: Annotated[
        int, _option("Calls at a time.", "--concurrency", "--num_workers")
    ] = Judge.concurrency,
    retries: Annotated[int, _option("For a busy or failing server.")] = Judge.retries,
    ask_again: Annotated[
        bool, _option("Pay again for stored replies that gave no score.", "--ask-again")
    ] = False,
) -> Judge:
    limits = max_calls, max_images, concurrency, retries
    return Judge(judge_model, questioner_model, rubric or "", *limits, ask_again=ask_again)


def with_judge(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command those options in place of its keyword `judge`."""
    shared = inspect.signature(_judge).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "judge"]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        judge = _judge(**{name: given.pop(name) for name in shared})
        command(**given, judge=judge)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def with_credentials(judge: Judge, **given: Any) -> Judge:
    """From upstream's flags."""
    keys = [given.get(name) for name in ("key", "questioner_key")]
    if any(key and key in argument for key in keys for argument in sys.argv):
        echo("warning: other users can see a command line. Set OPENAI_API_KEY instead.", err=True)
    return replace(judge, **given)


def close_dry_run(estimate: "pd.DataFrame") -> NoReturn:
    from kinemetric.report.grid import usage_lines

    echo("A dry run: nothing was sent. Tokens are estimated, at GPT-4o's rates for images.")
    for line in usage_lines({str(model): dict(row) for model, row in estimate.iterrows()}):
        echo(line)
    echo(f"In all: {estimate['calls'].sum():,} calls.")
    raise Exit
