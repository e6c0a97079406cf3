"""The judge's options, which three commands share."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn

from typer import Exit, Option, echo

from kinemetric.cli.options import Machine, as_one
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


with_judge = as_one("judge", _judge)


def with_credentials(judge: Judge, **given: Any) -> Judge:
    """From upstream's flags."""
    keys = [given.get(name) for name in ("key", "questioner_key")]
    if any(key and key in argument for key in keys for argument in sys.argv):
        echo("warning: other users can see a command line. Set OPENAI_API_KEY instead.", err=True)
    return replace(judge, **given)


def reading(machine: Machine) -> Machine:
    """What matters to a dry run, which runs no network."""
    return {name: machine[name] for name in ("cache", "progress")}


def close_dry_run(estimate: "pd.DataFrame") -> NoReturn:
    from kinemetric.report.grid import usage_lines

    echo("A dry run: nothing was sent. Tokens are estimated, at GPT-4o's rates for images.")
    for line in usage_lines({str(model): dict(row) for model, row in estimate.iterrows()}):
        echo(line)
    echo(f"In all: {estimate['calls'].sum():,} calls.")
    raise Exit
