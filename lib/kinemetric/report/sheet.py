"""Tables of text, and their notes, in a terminal, Markdown and HTML."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from rich.cells import cell_len
from rich.text import Text

from kinemetric.report.grid import Cell, Grid

GAP = 2


class Best(str):
    """A cell to set in bold."""


@dataclass(frozen=True)
class Sheet:
    """The first column names the rows. A row of one cell heads those after it."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = field(default_factory=list)
    grid: Grid | None = None

    @classmethod
    def of(cls, title: str, grid: Grid) -> "Sheet":
        header = ["Model", *(f"{heading.column} {heading.unit}" for heading in grid.headings)]
        rows = [[m, *(cell_text(grid.cell(m, h)) for h in grid.headings)] for m in grid.models]
        return cls(title, header, rows, grid.notes, grid)

    def cells(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        """The header and rows, with `bold` as the format of a best cell and of a heading row."""
        return [
            [
                (bold if isinstance(cell, Best) or len(row) == 1 else "{}").format(escape(cell))
                for cell in row
            ]
            + [""] * (len(self.header) - len(row))
            for row in (self.header, *self.rows)
        ]


def cell_text(cell: Cell) -> str:
    text = " ".join(part for part in (cell.text, cell.interval, cell.count) if part)
    return Best(text) if cell.best else text


def one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)


def terminal_lines(sheet: Sheet, width: float) -> Iterator[Text]:
    """Columns that do not fit go into a further table: wrapped numbers are hard to read."""
    full = [sheet.header, *(row for row in sheet.rows if len(row) > 1)]
    widths = [max(cell_len(one_line(c)) for c in column) for column in zip(*full, strict=True)]
    pages: list[list[int]] = []
    for column in range(1, len(widths)):
        if not pages or sum(widths[c] + GAP for c in pages[-1]) + widths[column] > width:
            pages.append([0])
        pages[-1].append(column)
    yield Text(sheet.title, "bold underline")
    for page in pages:
        for row in (sheet.header, *sheet.rows):
            line = Text(style="italic" if row is sheet.header or len(row) == 1 else "")
            for column in page[: len(row)]:
                cell = one_line(row[column])
                space = " " * (widths[column] + GAP * bool(column) - cell_len(cell))
                style = "bold" if isinstance(row[column], Best) else ""
                line.append(space + cell if column else cell + space * (len(row) > 1), style)
            yield line
        if page is not pages[-1]:
            yield Text()
    yield from (Text(one_line(note), "dim") for note in sheet.notes)
    yield Text()


def markdown_text(text: str) -> str:
    return html.escape(re.sub(r"([\\`*_\[\]|~$#{])", r"\\\1", one_line(text)), quote=False)


def markdown(sheet: Sheet) -> str:
    header, *rows = sheet.cells(markdown_text, "**{}**")
    rule = [":--", *["--:"] * (len(header) - 1)]
    table = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    title = f"## {markdown_text(sheet.title)}"
    return "\n\n".join([title, table, *map(markdown_text, sheet.notes)]) + "\n"


def sheet_html(sheet: Sheet) -> str:
    rows = "".join(
        f'<tr><{tag} style="text-align: left">{name}</{tag}>'
        + "".join(f'<{tag} style="text-align: right">{cell}</{tag}>' for cell in cells)
        + "</tr>"
        for number, (name, *cells) in enumerate(sheet.cells(html.escape, "<b>{}</b>"))
        for tag in ["td" if number else "th"]
    )
    notes = "<br>".join(map(html.escape, sheet.notes))
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto">'
        f'<h4>{html.escape(sheet.title)}</h4><table class="dataframe" style="white-space: nowrap">'
        f"{rows}</table><p><small>{notes}</small></p></div>"
    )
