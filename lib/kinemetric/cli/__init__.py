"""The `kinemetric` command. Commands import the lib when they run, which keeps `--help` quick."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from kinemetric.cli import (
    chronomagic,
    curate,
    editing,
    machine,
    prompts,
    scoring,
    statistics,
    vbench,
    videobench,
)
from kinemetric.cli.running import run

# Plain help, since rich cuts long flags short in a narrow terminal.
app = typer.Typer(
    rich_markup_mode=None,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(scoring.score)
app.command()(statistics.compare)
app.command()(statistics.correlate)
app.add_typer(vbench.app, name="vbench")
app.command()(scoring.vde)
app.add_typer(editing.app, name="editing")
app.add_typer(chronomagic.app, name="chronomagic")
app.command(context_settings=videobench.EITHER_SPELLING)(videobench.videobench)
app.command()(curate.curate)
app.command()(prompts.prompts)
app.command("list")(machine.list_metrics)
app.command()(machine.doctor)
app.command()(machine.fetch)
app.command()(machine.cache)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(version("kinemetric"))
        raise typer.Exit


@app.callback()
def _program(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Score generated and edited video with the metrics of published benchmarks."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Tables hold arrows, which not every locale can write.
        sys.stdout.reconfigure(errors="backslashreplace")
    run(app)
