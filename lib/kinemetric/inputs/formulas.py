"""Keeping a spreadsheet from running a CSV cell as a formula."""

import re
from typing import Any

# Apostrophes are counted, so that `unguard` gives back any text exactly.
FORMULA = re.compile(r"'*[=+\-@\t\r]")


def guard(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell.removeprefix("'") if FORMULA.match(cell) else cell
