"""Reading what a notebook showed."""

from pathlib import Path

import nbformat

ROOT = Path(__file__).parents[2]


def html_outputs(path):
    cells = nbformat.read(path, 4).cells
    return "".join(
        o.get("data", {}).get("text/html", "") for c in cells for o in c.get("outputs", [])
    )
