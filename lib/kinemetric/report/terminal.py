"""The closing table of a run."""

import textwrap

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from kinemetric.report.grid import Cell, Grid
from kinemetric.results.tables import Tables

PROBLEMS_SHOWN = 8
NAME_WIDTH = 18
PADDING = 3


def print_summary(tables: Tables, console: Console) -> None:
    grid = Grid(tables.summary, tables.run["metrics"])
    # One line per metric if all the models then fit side by side, and otherwise two.
    pages = _pages(grid, console.width, " ")
    for table in pages if len(pages) == 1 else _pages(grid, console.width, "\n"):
        console.print(table, "")
    for note in grid.notes:
        console.print(Text(note, style="dim"), soft_wrap=True)


def print_problems(tables: Tables, console: Console) -> None:
    for status, style in (("undefined", "yellow"), ("failed", "red")):
        rows = tables.scores[tables.scores["status"] == status]
        videos = rows.groupby(["model", "video"], sort=False)
        for number, ((model, video), each) in enumerate(videos):
            if number == PROBLEMS_SHOWN:
                more = videos.ngroups - number
                console.print(Text(f"{status}: {more} more videos; see scores.csv in --out", style))
                break
            others = f" and {len(each) - 1} more" if len(each) > 1 else ""
            first = each.iloc[0]
            line = f"{status}: {model}/{video} ({first['metric']}{others}): {first['reason']}"
            console.print(Text(line, style), soft_wrap=True)


def _pages(grid: Grid, width: int, gap: str) -> list[Table]:
    """Models that do not fit go into a further table: wrapped numbers are hard to read."""
    labels = [Text.assemble(heading.name, gap, (heading.unit, "dim")) for heading in grid.headings]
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
