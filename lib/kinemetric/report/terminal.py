"""The closing table of a run."""

import textwrap

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from kinemetric.report.grid import Cell, Grid, usage_lines
from kinemetric.results.tables import Tables

PROBLEMS_SHOWN = 8
NAME_WIDTH = 18
PADDING = 3
REMARKS = {
    "ok": ("note", "yellow"),
    "undefined": ("undefined", "yellow"),
    "failed": ("failed", "red"),
}


def print_summary(tables: Tables, console: Console) -> None:
    grid = Grid.of(tables)
    # One line per metric if all the models then fit side by side, and otherwise two.
    pages = _pages(grid, console.width, " ")
    for table in pages if len(pages) == 1 else _pages(grid, console.width, "\n"):
        console.print(table, "")
    for note in (*grid.notes, *usage_lines(tables.run.get("judge", {}))):
        console.print(Text(note, style="dim"), soft_wrap=True)


def print_problems(tables: Tables, console: Console) -> None:
    """A line per cause."""
    scores = tables.scores[tables.scores["reason"] != ""]
    for status, (word, style) in REMARKS.items():
        causes = scores[scores["status"] == status].groupby("reason", sort=False)
        for number, (reason, rows) in enumerate(causes):
            if number == PROBLEMS_SHOWN:
                more = causes.ngroups - number
                console.print(Text(f"{word}: {more} more; see scores.csv in --out", style))
                break
            videos = _first(list(dict.fromkeys(rows["model"] + "/" + rows["video"])))
            line = f"{word}: {videos} ({_first(list(rows['metric'].unique()))}): {reason}"
            console.print(Text(line, style), soft_wrap=True)


def _first(names: list[str]) -> str:
    return f"{names[0]} and {len(names) - 1} more" if len(names) > 1 else names[0]


def _pages(grid: Grid, width: int, gap: str) -> list[Table]:
    """Models that do not fit go into a further table: wrapped numbers are hard to read."""
    labels = [Text.assemble(h.marked, gap, (h.unit, "dim")) for h in grid.headings]
    pages: list[list[list[Text]]] = []
    room = 0
    for model in grid.models:
        count = grid.videos(model)
        title = Text(f"{textwrap.fill(model, NAME_WIDTH)}\n{count} video{'s' * (count != 1)}")
        column = [title, *(_cell(grid.cell(model, heading), gap) for heading in grid.headings)]
        if _width(column) > room:
            pages.append([[Text(), *labels]])
            room = width - _width(labels) + 1
        pages[-1].append(column)
        room -= _width(column)
    return [_table(columns) for columns in pages]


def _width(column: list[Text]) -> int:
    return max(len(line) for text in column for line in text.plain.split("\n")) + PADDING


def _table(columns: list[list[Text]]) -> Table:
    titles, *rows = zip(*columns, strict=True)
    headers = [Column(title, overflow="fold") for title in titles]
    table = Table(*headers, box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*row)
    return table


def _cell(cell: Cell, gap: str) -> Text:
    count, interval = cell.count and f"  {cell.count}", cell.interval and gap + cell.interval
    return Text.assemble((cell.text, "bold" if cell.best else ""), (count + interval, "dim"))
