"""`kinemetric videobench`, with the flags of WorldFoundry's runner and of Video-Bench itself."""

import json
import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn

from typer import Argument, Exit, Option, echo

from kinemetric.cli import options
from kinemetric.cli.judge import DryRun, close_dry_run, with_credentials, with_judge
from kinemetric.cli.scoring import close
from kinemetric.errors import NoKeyError, SetupError
from kinemetric.judge.settings import Judge

if TYPE_CHECKING:
    from kinemetric.result import Result
    from kinemetric.suites.videobench.dimensions import Dimension

VARIABLE = "WORLDFOUNDRY_VIDEOBENCH_"
# The runner has hyphens where Video-Bench has underscores.
EITHER_SPELLING = {"token_normalize_func": lambda flag: flag.replace("_", "-")}


def flag(name: str, text: str = "", variable: str = "") -> Any:
    """One without help is hidden."""
    return Option(
        f"--{name}",
        metavar=name.rpartition("-")[2].upper(),
        help=text,
        hidden=not text,
        envvar=VARIABLE + (variable or name.upper().replace("-", "_")),
        show_envvar=False,
    )


@with_judge
def videobench(
    *,
    output_dir: Annotated[
        Path,
        Option(
            *("--output-dir", "--output-path"),
            help="For the scorecard and the tables.",
            envvar="WORLDFOUNDRY_BENCHMARK_OUTPUT_DIR",
            show_envvar=False,
        ),
    ],
    videos_path: Annotated[
        Path | None,
        flag(
            "videos-path",
            "Holds a folder for each set of prompts, and in it one for each generator.",
        ),
    ] = None,
    dimension: Annotated[
        list[str] | None, Option(help="One or more.", show_default="all nine")
    ] = None,
    models: Annotated[
        list[str] | None, Option(help="The generators to score.", show_default="all")
    ] = None,
    more_names: Annotated[list[str] | None, Argument(hidden=True, metavar="NAME")] = None,
    mode: Annotated[
        Literal["standard", "custom_static", "custom_nonstatic"],
        flag("mode", "standard, custom_static or custom_nonstatic."),
    ] = "standard",
    prompt: Annotated[str | None, flag("prompt", "For a custom mode; else file names.")] = None,
    prompt_file: Annotated[Path | None, flag("prompt-file", "A JSON object of prompts.")] = None,
    suite_file: Annotated[Path | None, flag("full-json-dir", "Another prompt suite.")] = None,
    results: Annotated[
        Path | None,
        flag("official-results-path", "Import these score files; judge nothing.", "RESULTS_PATH"),
    ] = None,
    timeout: Annotated[float | None, flag("timeout", "Start no call after these seconds.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the outcome as JSON.")] = False,
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    cache: options.UseCache = True,
    progress: options.Progress = True,
    dry_run: DryRun = False,
    benchmark_id: Annotated[str, flag("benchmark-id")] = "video-bench",
    annotations: Annotated[Path | None, flag("annotation-root")] = None,
    official_videos: Annotated[Path | None, flag("official-videos-root")] = None,
    key: Annotated[str, flag("gpt4o-api-key")] = "",
    base_url: Annotated[str, flag("gpt4o-base-url")] = "",
    questioner_key: Annotated[str, flag("gpt4o-mini-api-key")] = "",
    questioner_url: Annotated[str, flag("gpt4o-mini-base-url")] = "",
    config: Annotated[Path | None, flag("config-path")] = None,
    judge: Judge,
) -> None:
    """Video-Bench's nine dimensions, from a judge or from score files."""
    from kinemetric.inputs.folders import absolute
    from kinemetric.result import Result
    from kinemetric.results import videobench_files as files
    from kinemetric.results.files import csv_text
    from kinemetric.results.ledger import Ledger
    from kinemetric.results.scorecard import FILES, Scorecard
    from kinemetric.running import Run
    from kinemetric.storage import write_atomically
    from kinemetric.suites.judged import seated
    from kinemetric.suites.metric import Options
    from kinemetric.suites.videobench import layout, metric_of
    from kinemetric.suites.videobench.prompts import custom_prompts

    if config:
        raise SetupError("No file of keys is read. Set OPENAI_API_KEY and OPENAI_BASE_URL.")
    folder, settings = absolute(output_dir), Options(seed=seed)
    dimensions, generators = _names(dimension, models, more_names or [])
    if not (overwrite or dry_run):
        theirs = [] if results else [f"{files.FOLDER}/*.json", f"{files.FOLDER}/*/*.json"]
        Ledger(folder).check_replaceable([*FILES.values(), *theirs])
    new_card = partial(Scorecard, folder, benchmark_id, annotations, official_videos)
    if results:
        if dry_run:
            raise SetupError("An import asks no judge, so there is nothing to estimate.")
        card = new_card(absolute(results), None)
        blocks = files.narrowed(files.read_blocks(card.results), dimensions, generators)
        result = Result(**vars(files.imported_tables(blocks, seed)))
        result.save(folder, overwrite)
        _close(card.write(blocks), result, folder, as_json)

    if not (videos := videos_path or official_videos):
        raise SetupError("Pass --videos-path to judge videos, or --official-results-path.")
    if prompt and prompt_file:
        raise SetupError("Pass --prompt or --prompt-file, not both.")
    prompts = custom_prompts(prompt_file) if prompt_file else [prompt] if prompt else []
    if prompts and mode == "standard":
        raise SetupError("Your own prompts need --mode custom_static or custom_nonstatic.")
    found = layout.in_layout(absolute(videos))
    matched = layout.match(found, dimensions, generators, mode, prompts, suite_file)
    for line in matched.remarks():
        echo(line, err=True)
    if not matched.tasks:
        raise SetupError(f"No video in {videos} is named after a prompt of these dimensions.")
    judge = with_credentials(
        judge,
        key=key,
        base_url=base_url,
        questioner_key=questioner_key,
        questioner_base_url=questioner_url,
        time_limit=timeout,
    )
    metrics = [seated(metric_of(each, mode), judge, "official") for each in dimensions]
    run = Run(metrics, settings, judge, cache=cache, progress=progress)
    if dry_run:
        close_dry_run(run.estimate(matched.tasks))
    # Made anew, since the one that was typed may hold a key.
    command = ["kinemetric", "videobench", f"--videos-path={videos}", f"--mode={mode}"]
    command += [f"--dimension={each.upstream}" for each in dimensions]
    card = new_card(folder / files.FOLDER, command, absolute(videos), suite_file)
    try:
        result = run.score(matched.tasks, folder, overwrite)
    except NoKeyError:
        # The scorecard of an earlier run was paid for.
        if not (folder / "scores.csv").exists():
            blocked = card.write([], [f"{VARIABLE}GPT4O_API_KEY or OPENAI_API_KEY"])
            echo(_outcome(blocked, folder) if as_json else f"Blocked: {folder / 'scorecard.json'}")
        raise
    result.remark(matched.remarks(), folder)
    write_atomically(folder / "coverage.csv", csv_text(matched.coverage))
    (ledger := Ledger(folder)).write(written := files.upstream_files(result, matched.tasks))
    ledger.remove_all_but([*written, *FILES.values()])
    scores = {folder / name: own for name, own in written.items() if name.endswith(files.SCORES)}
    blocks = [block for path, own in scores.items() for block in files.blocks_in(path, own)]
    _close(card.write(blocks), result, folder, as_json)


def _names(
    dimensions: list[str] | None, models: list[str] | None, more: list[str]
) -> tuple[list["Dimension"], list[str]]:
    """Both flags take several words, of which the parser gives them only the first."""
    from kinemetric.suites.videobench.dimensions import DIMENSIONS, named

    def listed(variable: str) -> list[str]:
        return [name.strip() for name in os.environ.get(VARIABLE + variable, "").split(",") if name]

    of_models = [name for name in more if models and not (dimensions and named(name))]
    typed = [*(dimensions or listed("DIMENSIONS")), *(n for n in more if n not in of_models)]
    chosen = []
    for name in ",".join(typed).split(",") if typed else []:
        if not (found := named(name)):
            known = ", ".join(each.upstream for each in DIMENSIONS)
            raise SetupError(f"There is no dimension {name!r}. There are: {known}.")
        chosen.append(found)
    generators = dict.fromkeys([*(models or listed("MODELS")), *of_models])
    return list(dict.fromkeys(chosen)) or DIMENSIONS, list(generators)


def _outcome(card: dict[str, Any], folder: Path) -> str:
    flags = ("official_benchmark_verified", "integration_evidence", "normalization_ok")
    outcome = {
        "ok": card["normalization_ok"],
        "full_official_ok": card["official_benchmark_verified"],
        "benchmark_id": card["benchmark"]["benchmark_id"],
        "output_dir": str(folder),
    }
    return json.dumps(outcome | card["artifacts"] | {flag: card[flag] for flag in flags}, indent=2)


def _close(card: dict[str, Any], result: "Result", folder: Path, as_json: bool) -> NoReturn:
    from kinemetric.results.scorecard import AVERAGE, FILES

    if as_json:
        echo(_outcome(card, folder))
        raise Exit(card["run"]["returncode"])
    averages = [own["per_metric"][AVERAGE] for own in card["metrics"]["per_model"].values()]
    line = "{model_name}: normalised average {raw_score:.4f}, of {dimension_count} of 9 dimensions"
    lines = [line.format(**row) for row in averages if row["available"]]
    close(result, folder, folder / FILES["scorecard"], lines=lines)
