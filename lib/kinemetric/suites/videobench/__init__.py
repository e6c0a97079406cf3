"""Video-Bench's metrics (github.com/Video-Bench/Video-Bench at d40b917)."""

from dataclasses import replace
from functools import partial

from kinemetric.judge.procedure import Procedure
from kinemetric.signals.stills import JPEG, STRIP
from kinemetric.suites.metric import Metric
from kinemetric.suites.videobench import procedures
from kinemetric.suites.videobench.dimensions import DIMENSIONS, DYNAMIC, PAPER, STATIC, Dimension

JUDGE, QUESTIONER = "gpt-4o-2024-08-06", "gpt-4o-mini"


def metric_of(dimension: Dimension, mode: str = "standard") -> Metric:
    asked = partial(
        Procedure, official=dimension.official(), portable=dimension.portable(), judge=JUDGE
    )
    plan = partial(procedures.frames_plan, 2 if dimension.group == DYNAMIC else 1)
    metric = Metric(
        name=dimension.metric,
        title=dimension.title,
        about=f"A judge's grade of {dimension.about}",
        paper=PAPER,
        signals=(JPEG,),
        plan=plan,
        needs=() if dimension.group == STATIC else ("prompt",),
        bounds=(1, dimension.top),
        decimals=2,
    )
    if dimension.group == STATIC:
        converse = partial(procedures.static, dimension)
        procedure = (
            asked(name="custom static", converse=converse, shows="unscored examples")
            if mode == "custom_static"
            else asked(name="static", converse=converse, shows="examples")
        )
    elif dimension.group != DYNAMIC:
        converse = partial(procedures.chain, dimension)
        procedure = asked(name="chain", converse=converse, questioner=QUESTIONER, calls=5)
    elif mode == "custom_nonstatic":
        metric = replace(metric, plan=procedures.strips_plan, signals=(STRIP,))
        procedure = asked(name="strips", converse=partial(procedures.strips, dimension))
    else:
        converse = partial(procedures.dynamic, dimension)
        procedure = asked(name="dynamic", converse=converse, shows="jointly")
    return replace(metric, procedure=procedure)


METRICS = [metric_of(dimension) for dimension in DIMENSIONS]
