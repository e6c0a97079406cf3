"""What `make reproduce` and `make book` run. Their variables arrive through the environment."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from kinemetric.book.build import build_site, notebooks, run_chapters
from kinemetric.book.layout import DEFAULT_PROFILE
from kinemetric.cli.running import run
from kinemetric.errors import SetupError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
Profile = Annotated[str, typer.Option(envvar="PROFILE", help="A name in profiles/, or a file.")]


@app.command()
def reproduce(
    profile: Profile = DEFAULT_PROFILE,
    only: Annotated[str, typer.Option(envvar="ONLY", help="The chapters to score.")] = "",
    videos: Annotated[str, typer.Option(envvar="VIDEOS", help="Folders, one per model.")] = "",
    strict: Annotated[bool, typer.Option(envvar="STRICT", help="Fail on any problem.")] = False,
) -> None:
    """Score, store the results and build the book."""
    chapters = only.replace(",", " ").split() or list(notebooks())
    try:
        folders = [videos] if videos and Path(videos).exists() else shlex.split(videos)
    except ValueError as error:
        raise SetupError(f"VIDEOS: {error}. Quote its folders as in a shell.") from error
    problems = run_chapters(profile, chapters, folders)
    print(f"Book: {build_site()}")
    for problem in problems:
        print(problem, file=sys.stderr)
    raise typer.Exit(1 if strict and problems else 0)


@app.command()
def publish(profile: Profile = DEFAULT_PROFILE) -> None:
    """Build the book from stored results, scoring nothing."""
    run_chapters(profile, [], [])
    print(f"Book: {build_site()}")


run(app)
