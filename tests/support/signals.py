"""Running one signal through the engine."""

import torch

from kinemetric.engine.cache import Cache
from kinemetric.engine.run import Engine
from kinemetric.inputs.collect import collect
from kinemetric.suites.metric import Metric, Options, Plan, Score


def rows_of(request_for, video, device="cpu"):
    """What a metric would receive for the request that `request_for` makes of a video's `Case`."""
    received = []

    def plan(case, options):
        return Plan([request_for(case)], lambda rows: received.append(rows) or Score(0.0))

    metric = Metric(name="test.rows", about="", paper="", signals=(), plan=plan, oriented=True)
    engine = Engine([metric], Options(), torch.device(device), Cache(False))
    (outcome,) = engine.run(collect(video), False)
    assert received, outcome.scores[0].reason
    return received[0]
