"""What `kinemetric.score` returns."""

import io
import os
from pathlib import Path

from rich.console import Console

from kinemetric.report.grid import Grid
from kinemetric.report.latex import latex_table
from kinemetric.report.page import report_html, table_html
from kinemetric.report.terminal import print_problems, print_summary
from kinemetric.results import files
from kinemetric.results.tables import Tables
from kinemetric.storage import write_atomically


class Result(Tables):
    """`scores`, `summary`, `chunks`, `terms`, `judgements` and `curves` are pandas frames."""

    @property
    def failed(self) -> bool:
        return bool((self.scores["status"] == "failed").any())

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the tables, `run.json` and `report.html`."""
        folder = Path(folder).expanduser()
        if not overwrite:
            # A judge's score was paid for, so a failure in its place drops it too.
            judged = self.scores["signature"].str.contains("|judge:", regex=False)
            kept = self.scores.loc[~judged | (self.scores["status"] != "failed"), files.ROW_KEY]
            rows = kept.itertuples(index=False, name=None)
            files.check_nothing_is_dropped(folder, [*rows, *files.set_rows(self.run, self.summary)])
        # A loaded result has no frames to show, so its own stored report is the fuller one.
        keep_report = not self.worst and files.stored_run(folder) == self.run
        files.write_tables(self, folder)
        if not (keep_report and (folder / files.REPORT).exists()):
            write_atomically(folder / files.REPORT, report_html(self))

    def remark(self, lines: list[str], folder: Path) -> None:
        """Say in the stored result what the scoring could not know, such as missing prompts."""
        self.run["remarks"] = lines
        self.save(folder, overwrite=True)

    def to_latex(self) -> str:
        """The summary with a row per model, for the booktabs package."""
        return latex_table(Grid.of(self))

    def __repr__(self) -> str:
        text = io.StringIO()
        console = Console(file=text, width=100, force_jupyter=False)
        print_summary(self, console)
        print_problems(self, console)
        return text.getvalue().rstrip()

    def _repr_html_(self) -> str:
        return table_html(Grid.of(self))


def load(folder: str | os.PathLike[str]) -> Result:
    """Open the results that a run stored in a folder."""
    return Result(**vars(files.read_tables(Path(folder).expanduser())))
