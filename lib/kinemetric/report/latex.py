"""A grid or a sheet as a LaTeX table, for the booktabs package."""

from unicodedata import lookup

from kinemetric.report.grid import Cell, Grid, Heading
from kinemetric.report.sheet import Sheet, one_line

SMALL = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega"
)
CAPITAL = "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
ESCAPES = str.maketrans(
    {
        **{character: rf"\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "×": r"$\times$",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "–": "--",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        # As in PixArt's names. The letters that look like Latin ones have no command.
        **{
            lookup(f"GREEK SMALL LETTER {n.replace('mbd', 'md')}"): rf"$\{n}$"
            for n in SMALL.split()
        },
        **{
            lookup(f"GREEK CAPITAL LETTER {n.replace('mbd', 'md')}"): rf"$\{n}$"
            for n in CAPITAL.split()
        },
        **dict.fromkeys(map(chr, range(32)), " "),
    }
)


def latex_table(grid: Grid) -> str:
    rows = [
        [model.translate(ESCAPES), *(_cell(grid.cell(model, h)) for h in grid.headings)]
        for model in grid.models
    ]
    counts = [f"{model.translate(ESCAPES)}: {grid.videos(model)}" for model in grid.models]
    videos = [f"Videos. {'; '.join(counts)}."] if any(map(grid.videos, grid.models)) else []
    return _tabular(["Model", *map(_title, grid.headings)], rows, [*videos, *grid.notes])


def latex_sheet(sheet: Sheet) -> str:
    if sheet.grid:
        return latex_table(sheet.grid)
    header, *rows = sheet.cells(lambda text: text.translate(ESCAPES), r"\textbf{{{}}}")
    return _tabular(header, rows, list(sheet.notes))


def _tabular(header: list[str], rows: list[list[str]], notes: list[str]) -> str:
    # Braces keep a name that starts with [ or * from joining the line break before it.
    braced = [[f"{{{name}}}", *cells] for name, *cells in rows]
    top, *body = (" & ".join(row) + r" \\" for row in [header, *braced])
    opening = rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}"
    lines = [opening, r"\toprule", top, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    return "\n".join([*(f"% {one_line(note)}" for note in notes), *lines]) + "\n"


def _title(heading: Heading) -> str:
    scale = "" if heading.factor == 1 else rf" $\times{heading.factor:g}$"
    arrow = r"\uparrow" if heading.higher_is_better else r"\downarrow"
    return f"{heading.column.translate(ESCAPES)}{scale} ${arrow}$"


def _cell(cell: Cell) -> str:
    text = rf"\textbf{{{cell.text}}}" if cell.best else cell.text
    details = " ".join(part for part in (cell.interval, cell.count) if part)
    return rf"{text} {{\scriptsize {details}}}" if details else text
