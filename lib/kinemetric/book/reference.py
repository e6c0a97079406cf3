"""The manual's metric reference, made from the records and the table of checks in metrics.md."""

import re
from collections import defaultdict
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path

from kinemetric.suites.metric import Metric
from kinemetric.suites.registry import METRICS

OPENING = """\
<!-- `make book` writes this page from the metrics' records. -->
# Metric reference

The arrow points to the better end of each range, which is unscaled. A name with `~` is a \
stand-in. [Metrics](metrics.md) has the finer points, and \
[what each was checked against](metrics.md#what-was-checked). \
[Install](install.md#weights) has the weights' sizes and sources.
"""
HEAD = "| Measures | Needs | Weights, by licence | Checked with |\n|---|---|---|---|"


def reference_page(book: Path) -> str:
    table = (book / "metrics.md").read_text("utf-8").partition("## What was checked")[2]
    rows = re.findall(r"^\| (.*?) \| (.*?) \|", table, re.MULTILINE)
    checks = [(name, how) for names, how in rows for name in re.findall("`(.+?)`", names)]
    lines = [OPENING]
    for suite, metrics in groupby(METRICS.values(), lambda metric: metric.suite):
        lines += [f"## {suite}\n\n{HEAD}", *(_row(metric, checks) for metric in metrics), ""]
    return "\n".join(lines)


def _row(metric: Metric, checks: list[tuple[str, str]]) -> str:
    licences = defaultdict(list)
    for each in metric.weights:
        licences[each.licence].append(each.name)
    (low, high), arrow = metric.bounds, "↑" if metric.higher_is_better else "↓"
    cells = [
        f"`{metric.name}` {arrow} {low:g} to {high:g}<br>{metric.about}. *{metric.paper}*",
        ", ".join([*metric.needs, *(["a judge"] if metric.procedure else [])]),
        "<br>".join(f"{licence}: {', '.join(names)}" for licence, names in licences.items()),
        next((how for name, how in checks if fnmatchcase(metric.name, name)), "**nothing yet**"),
    ]
    return f"| {' | '.join(cells)} |"
