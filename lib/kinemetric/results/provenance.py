"""The contents of `run.json`: how, when and on what a run's numbers were made."""

import functools
import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import av
import cv2
import numpy as np
import torch

from kinemetric.engine.device import describe_device
from kinemetric.results.tables import FORMAT_VERSION
from kinemetric.stats import intervals
from kinemetric.suites.metric import Metric, Options
from kinemetric.suites.registry import weights_of

_own_version = functools.cache(version)


def versions() -> dict[str, str]:
    return {
        "kinemetric": _own_version("kinemetric"),
        "python": platform.python_version(),
        "torch": str(torch.__version__),
        "numpy": np.__version__,
        "opencv": cv2.__version__,
        "av": av.__version__,
        "ffmpeg": av.ffmpeg_version_info,
    }


def describe_run(
    metrics: Sequence[Metric],
    options: Options,
    device: torch.device,
    networks: str,
    hardware: str = "",
) -> dict[str, Any]:
    edits = any("protocol" in metric.options for metric in metrics)
    hardware = hardware or describe_device(device)
    return {
        "format_version": FORMAT_VERSION,
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "hardware": f"{platform.system()} {platform.machine()}, {hardware}",
        "settings": {"networks": networks, **vars(options), "device": str(device)},
        "assumptions": options.editing.assumptions if edits else {},
        "intervals": {"level": intervals.LEVEL, "resamples": intervals.RESAMPLES},
        "versions": versions(),
        "weights": {
            each.name: {
                "source": each.file.url,
                "sha256": each.file.checksum,
                "licence": each.licence,
            }
            for each in weights_of(metrics)
        },
        # Enough to draw the results again in a release that no longer has the metric.
        "metrics": {
            metric.name: {
                "about": metric.about,
                "curve": metric.curve,
                **metric.display(options),
                "settings": metric.settings(options),
                "signature": metric.signature(options),
            }
            for metric in metrics
        },
    }
