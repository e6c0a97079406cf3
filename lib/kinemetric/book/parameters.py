"""Refusing misspelt parameters, about which papermill only warns."""

import ast
import difflib
from collections.abc import Collection, Iterable

from IPython.core.getipython import get_ipython

from kinemetric.errors import SetupError

# Papermill's injected cell has this line, and so does each notebook's own.
CELL_MARK = "# Parameters"


def check_names(names: Iterable[str], known: Collection[str], kind: str) -> None:
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(str(name), known, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(known)}."
            raise SetupError(f"There is no {kind} {name!r}. {hint}")


def check_parameter_cell(known: Collection[str]) -> None:
    """Check the names set by the parameters cell that the kernel ran last."""
    shell = get_ipython()
    cells = (
        [cell for cell in shell.user_ns["In"] if CELL_MARK in cell.splitlines()] if shell else []
    )
    statements = ast.parse(cells[-1]).body if cells else []
    targets = [target for s in statements if isinstance(s, ast.Assign) for target in s.targets]
    check_names((each.id for each in targets if isinstance(each, ast.Name)), known, "parameter")
