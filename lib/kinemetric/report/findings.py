"""What a comparison and a correlation share: ways to show and save their tables."""

import abc
import math
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from rich.text import Text

from kinemetric.errors import SetupError
from kinemetric.report.latex import latex_sheet
from kinemetric.report.sheet import Sheet, markdown, sheet_html, terminal_lines
from kinemetric.results.ledger import Ledger
from kinemetric.storage import check_writable

Folder = str | os.PathLike[str]


class Findings(abc.ABC):
    @abc.abstractmethod
    def sheets(self) -> dict[str, Sheet]:
        """The tables as people read them, by name."""

    def to_markdown(self) -> str:
        return "\n".join(map(markdown, self.sheets().values()))

    def to_latex(self) -> str:
        """Every table, for the booktabs package."""
        return "\n".join(map(latex_sheet, self.sheets().values()))

    def to_text(self, width: float = math.inf) -> Text:
        sheets = self.sheets().values()
        return Text("\n").join(line for sheet in sheets for line in terminal_lines(sheet, width))

    def __repr__(self) -> str:
        return self.to_text(100).plain.rstrip()

    def _repr_html_(self) -> str:
        return "".join(map(sheet_html, self.sheets().values()))


def check_free(
    folder: Folder, names: Collection[str], overwrite: bool, inputs: Iterable[object] = ()
) -> Path:
    path = Path(folder).expanduser()
    read = {
        Path(each).expanduser().resolve() for each in inputs if isinstance(each, str | os.PathLike)
    }
    if clashing := [path / name for name in names if (path / name).resolve() in read]:
        raise SetupError(
            f"{clashing[0]} is an input, and would be replaced. Choose another folder."
        )
    if not overwrite and (present := [name for name in names if (path / name).exists()]):
        advice = "Choose another folder, or pass --overwrite (overwrite=True in Python)."
        raise SetupError(f"{path / present[0]} exists. {advice}")
    return path


def replace_files(folder: Path, names: Iterable[str], files: Mapping[str, str | bytes]) -> None:
    """None of `names` is left over from an earlier result."""
    check_writable(folder)
    (ledger := Ledger(folder)).remove(folder / name for name in names if name not in files)
    ledger.write(files)
