"""A chapter that examines the metrics themselves, on clips of the book's own."""

from typing import Any

from kinemetric.book.chapter import Chapter
from kinemetric.inputs.task import TARGETS
from kinemetric.suites.metric import Metric
from kinemetric.suites.registry import METRICS, select

# For VDE, since those clips have as few as 12 frames.
CHUNKS = 4


class Survey(Chapter):
    """Without `metrics` it takes every suite, so a new metric joins by its record alone."""

    described = True

    def __init__(
        self, name: str, *, metrics: str | list[str], measure: str, **parameters: Any
    ) -> None:
        suites = list(dict.fromkeys(metric.suite for metric in METRICS.values()))
        named, every = (
            [metric for metric in select(names, parameters["networks"]) if self.fits(metric)]
            for names in (metrics or suites, suites)
        )
        # A profile's shared `metrics` may be meant for another chapter.
        self.metrics = named or every
        super().__init__(
            name,
            videos=None,
            models=None,
            metrics=[metric.name for metric in self.metrics],
            measure="nothing" if measure == "videos" or not named else measure,
            chunks=CHUNKS,
            **parameters,
        )

    def fits(self, metric: Metric) -> bool:
        """A judge costs money. The clips are too few frames for VBench++, and have no targets."""
        plain = not metric.procedure and not metric.suite.startswith("vbench_")
        return plain and set(TARGETS).isdisjoint(metric.needs)
