"""`kinemetric prompts`: what to generate, and what to call each video."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, echo

from kinemetric.cli.editing import Fields
from kinemetric.errors import SetupError

Suite = Literal[
    "vbench",
    "vbench_long",
    "vbench_i2v",
    "vbench_trust",
    "chronomagic",
    "vde",
    "editing",
    "videobench",
]


def prompts(
    suite: Annotated[Suite, Argument()],
    out: Annotated[
        Path | None, Option(help="A CSV, JSON or JSON Lines file.", show_default="CSV, printed")
    ] = None,
    category: Annotated[
        str | None, Option(help="For vbench: a content category, such as animal or food.")
    ] = None,
    rewritten: Annotated[
        Literal["gpt", "wan", "hunyuan", "chinese"] | None,
        Option(help="For vbench: add a column with this rewriting of each prompt."),
    ] = None,
    ratio: Annotated[str, Option(help="For vbench_i2v: the images' crop.")] = "1-1",
    prompt_set: Annotated[
        Literal["1649", "150"], Option("--prompt-set", "--prompt_set", help="For chronomagic.")
    ] = "1649",
    eval_type: Annotated[
        Literal["open", "close"],
        Option(
            "--eval-type", "--eval_type", help="For chronomagic: open has three videos a prompt."
        ),
    ] = "open",
    dataset: Annotated[Literal["five", "vie_reference"], Option(help="For editing.")] = "five",
    data_root: Annotated[
        Path | None,
        Option(help="For vde and editing: a copy of the data set.", show_default="fetched"),
    ] = None,
    fields: Fields = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace another file at --out.")
    ] = False,
) -> None:
    """Export a suite's prompts with each video's file name, as a manifest."""
    import pandas as pd

    from kinemetric.results.files import csv_text
    from kinemetric.storage import write_atomically
    from kinemetric.suites import lvbench, vbench_boards
    from kinemetric.suites.chronomagic import prompts as chronomagic
    from kinemetric.suites.editing import layout
    from kinemetric.suites.videobench.prompts import prompt_table

    suffix = out.suffix.lower() if out else ".csv"
    if suffix not in (".csv", ".json", ".jsonl"):
        raise SetupError(f"--out must end in .csv, .json or .jsonl, not {out}")
    mapping = layout.parse_fields(fields or [])
    if suite.startswith("vbench"):
        table = vbench_boards.prompt_table(suite, category, rewritten, ratio)
    elif suite == "chronomagic":
        rows = chronomagic.read_prompts(prompt_set)
        folders = [f"{part}/" for part in chronomagic.PARTS] if eval_type == "open" else [""]
        table = pd.concat([rows.set_axis(folder + rows.index + ".mp4") for folder in folders])
        table = table.reset_index(names="video")
    elif suite == "videobench":
        table = prompt_table()
    elif suite == "vde":
        table = lvbench.read_prompts(data_root, mapping)
    else:
        table = pd.DataFrame(layout.read_dataset(dataset, data_root, mapping).manifest())
    lines = suffix == ".jsonl"
    as_json = lines or suffix == ".json"
    text = (
        table.to_json(orient="records", lines=lines, force_ascii=False)
        if as_json
        else csv_text(table)
    )
    if out is None:
        echo(text, nl=False)
        return
    if out.exists() and not overwrite and out.read_bytes() != text.encode():
        raise SetupError(f"{out} exists. Choose another file, or pass --overwrite.")
    write_atomically(out, text)
    echo(f"{len(table)} videos are listed in {out}", err=True)
