"""Video benchmark metrics with their intervals: `kinemetric.score(["runs/a", "runs/b"])`."""

import gc
import importlib
import random
from typing import TYPE_CHECKING, Any

from kinemetric.errors import SetupError

if TYPE_CHECKING:
    from kinemetric import kernels
    from kinemetric.comparison import Comparison, compare
    from kinemetric.correlation import Correlation, correlate
    from kinemetric.curation.pipeline import curate
    from kinemetric.curation.rules import CurationRules
    from kinemetric.dropin.i2v import VBenchI2V
    from kinemetric.dropin.long import VBenchLong
    from kinemetric.dropin.trust import VBenchTrustworthiness
    from kinemetric.dropin.vbench import VBench
    from kinemetric.inputs.edit import Edit
    from kinemetric.judge.settings import Judge
    from kinemetric.networks.warm import unload
    from kinemetric.result import Result, load
    from kinemetric.scoring import estimate, score
    from kinemetric.totals import Totals, vbench_totals

__all__ = [
    "Comparison",
    "Correlation",
    "CurationRules",
    "Edit",
    "Judge",
    "Result",
    "SetupError",
    "Totals",
    "VBench",
    "VBenchI2V",
    "VBenchLong",
    "VBenchTrustworthiness",
    "compare",
    "correlate",
    "curate",
    "estimate",
    "kernels",
    "load",
    "score",
    "unload",
    "vbench_totals",
]

# Imported on first use, so that `kinemetric --help` does not wait for torch.
_HOMES = {
    "Comparison": "comparison",
    "Correlation": "correlation",
    "CurationRules": "curation.rules",
    "Edit": "inputs.edit",
    "Judge": "judge.settings",
    "Result": "result",
    "Totals": "totals",
    "VBench": "dropin.vbench",
    "VBenchI2V": "dropin.i2v",
    "VBenchTrustworthiness": "dropin.trust",
    "VBenchLong": "dropin.long",
    "compare": "comparison",
    "correlate": "correlation",
    "curate": "curation.pipeline",
    "estimate": "scoring",
    "load": "result",
    "score": "scoring",
    "unload": "networks.warm",
    "vbench_totals": "totals",
}


def __getattr__(name: str) -> Any:
    if name == "kernels":
        return importlib.import_module(f"{__name__}.kernels")
    if name in _HOMES:
        # Importing makes a million objects and no garbage, so collecting only slows it.
        collecting, state = gc.isenabled(), random.getstate()
        gc.disable()
        try:
            return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
        finally:
            random.setstate(state)  # Rich draws a number when it is imported.
            if collecting:
                gc.enable()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
