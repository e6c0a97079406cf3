"""GPT4o-MTScore: how much a video changes, as a chat model grades it from eight frames."""

from collections.abc import Mapping
from typing import Any

from kinemetric.judge.forms import Grades
from kinemetric.judge.messages import user
from kinemetric.judge.procedure import SCORE, OfficialRubric, PortableRubric, Procedure, Sitting
from kinemetric.signals.stills import KEY_FRAME
from kinemetric.suites.chronomagic.prompts import PAPER, upstream_file
from kinemetric.suites.judged import images_plan
from kinemetric.suites.metric import Case, Metric, Options, Plan, undefined

FRAMES, TOP = 8, 5
INSTRUCTION = OfficialRubric(
    upstream_file(
        "GPT4o_MTScore/step1-get_temp_results.py",
        "f244459247d832467815ee260d203df6915eff99c4f59fda7417df31bed09e03",
        11_762,
    ),
    "txt_prompt",
)
PORTABLE = """\
Eight frames of one video follow, in order, each after its name. Grade how far the scene has \
changed over the video, as one would for a time-lapse.
1: It could be a single photograph. Light or position shifts faintly, if at all.
2: Something small moves, such as a passer-by or a shadow, and the scene stays what it was.
3: Several things change slowly, such as clouds, daylight or plants, and the scene is starting \
to become another.
4: Change is quick, frequent and plain to see, as in traffic, a crowd or a turn of the weather, \
and alters what the scene is.
5: The scene is transformed from start to end, as by a sunrise, a building going up or the seasons.
Give your reason in one paragraph, and then a last line of the form
Score: <a whole number from 1 to 5>"""


def _plan(case: Case, options: Options) -> Plan:
    if case.frames < FRAMES:
        return undefined(f"too short: it needs {FRAMES} frames and has {case.frames}")
    step = (case.frames - 1) // (FRAMES - 1)
    indices = [*range(0, step * (FRAMES - 1), step), case.frames - 1]
    return images_plan(KEY_FRAME, [(index,) for index in indices])


def _converse(sitting: Sitting) -> Mapping[str, Any]:
    # Upstream's names begin with the video's id, which tells the judge what should be changing.
    named = [(f"video_frame{i}.png", image) for i, image in sitting.videos[0].images.items()]
    message = user(sitting.texts[SCORE], *(part for pair in named for part in pair), detail=None)
    return sitting.ask(SCORE, [message], Grades(["video"], TOP))


METRIC = Metric(
    name="chronomagic.gpt4o_mtscore",
    about="A judge's grade of how much the scene changes",
    paper=PAPER,
    signals=(KEY_FRAME,),
    plan=_plan,
    bounds=(1, TOP),
    decimals=2,
    procedure=Procedure(
        name="key frames",
        converse=_converse,
        official=INSTRUCTION,
        portable=PortableRubric({SCORE: PORTABLE}),
        judge="gpt-4o-2024-05-13",
    ),
)
