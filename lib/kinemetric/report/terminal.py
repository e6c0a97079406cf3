"""The closing table of a run."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from kinemetric.report.grid import Cell, Grid
from kinemetric.results.tables import Tables

PROBLEMS_SHOWN = 8


def print_summary(tables: Tables, console: Console) -> None:
    grid = Grid(tables.summary, tables.run["metrics"])
    labels = [heading.label for heading in grid.headings]
    label_width = max(map(len, labels))
    table, room = Table(), 0
    pages = []
    for model in grid.models:
        cells = [_cell(grid.cell(model, heading)) for heading in grid.headings]
        count = grid.videos(model)
        width = max(*map(len, cells), min(len(model), 24), 11) + 3
        # Models that do not fit go into a further table: wrapped numbers are hard to read.
        if width > room:
            table = Table(Column(width=label_width), box=box.SIMPLE_HEAD, show_edge=False)
            pages.append((table, [[Text(label)] for label in labels]))
            room = console.width - label_width - 2
        room -= width
        title = Text(f"{model}\n{count} video{'s' * (count != 1)}")
        table.add_column(title, overflow="fold", max_width=width - 3)
        for row, cell in zip(pages[-1][1], cells, strict=True):
            row.append(cell)
    for table, rows in pages:
        for row in rows:
            table.add_row(*row)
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


def _cell(cell: Cell) -> Text:
    details = "".join(f" {part}" for part in (cell.interval, cell.count) if part)
    return Text.assemble((cell.text, "bold" if cell.best else ""), (details, "dim"))
