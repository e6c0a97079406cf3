"""VBench (Huang et al., 2024; github.com/Vchitect/VBench at 45e79ec)."""

from kinemetric.suites.vbench import alignment, objects, quality
from kinemetric.suites.vbench.dimensions import COMPANIONS, DIMENSIONS

_ORDER = [f"vbench.{name}" for name in (*DIMENSIONS, *COMPANIONS.values())]
METRICS = sorted(
    [*quality.METRICS, *objects.METRICS, *alignment.METRICS],
    key=lambda metric: [*_ORDER, metric.official_name].index(metric.official_name),  # Others last.
)
