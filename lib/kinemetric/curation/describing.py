"""What is said of each clip: its kind, its beauty and, if a judge is named, its caption."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from kinemetric.errors import SetupError
from kinemetric.judge.forms import Sections, Verdict
from kinemetric.judge.messages import user
from kinemetric.judge.procedure import REASON, SCORE, PortableRubric, Procedure, Sitting
from kinemetric.judge.settings import Judge
from kinemetric.signals.clips import UMT_FRAMES, middle_frames
from kinemetric.signals.signal import Request
from kinemetric.signals.stills import JPEG
from kinemetric.suites.chronomagic import amplitude
from kinemetric.suites.chronomagic.prompts import PAPER
from kinemetric.suites.judged import images_plan
from kinemetric.suites.metric import Case, Metric, Options, Plan, Score
from kinemetric.suites.registry import METRICS
from kinemetric.suites.vbench import quality

# The other stand-in for MTScore has no probabilities, which the authors' rule reads.
STAND_IN = "~clip_b32"
WORDING = {
    "describe": "This is one frame of a video. In two or three sentences, describe the subject, "
    "the state that it is in, the setting and the light. Say only what can be seen.",
    SCORE: "Descriptions of evenly spaced frames of one video follow, each after its position. "
    "Write one paragraph of 100 to 150 words that describes the video: what it shows, and how that "
    "changes from start to end. Mention no frames or positions, and add nothing of your own.",
}
DESCRIPTION, CAPTION = (Sections({name: name}) for name in ("description", "caption"))


def scoring_steps(networks: str) -> list[Metric]:
    """MTScore, and VBench's aesthetic quality from 0 to 10 on twelve frames."""
    if networks not in ("official", "portable"):
        raise SetupError(f"networks must be official or portable, not {networks!r}")
    beauty = quality.AESTHETIC if networks == "official" else quality.AESTHETIC_PORTABLE

    def plan(case: Case, options: Options) -> Plan:
        windows = [(index,) for index in middle_frames(case.frames, UMT_FRAMES)]
        requests = [Request(signal, windows) for signal in beauty.signals]
        return Plan(requests, lambda *rows: Score(10 * float(beauty.terms(*rows).mean())))

    whole = METRICS[f"vbench.aesthetic_quality{beauty.stand_in}"]
    sampled = replace(whole, name=f"curate.aesthetics{beauty.stand_in}", plan=plan, factor=1)
    return [METRICS[f"chronomagic.mtscore{beauty.stand_in and STAND_IN}"], sampled]


def kind_of(score: Score) -> str:
    """As the authors' code decides it: from the five likeliest sentences."""
    likeliest = sorted(enumerate(score.terms.values()), key=lambda pair: -pair[1])[:5]
    general = sum(chance for place, chance in likeliest if place < amplitude.GENERAL)
    return "" if not likeliest else "general" if general > 0.5 else "metamorphic"


def caption_step(judge: Judge, keyframes: int) -> Metric:
    if not judge.model:
        raise SetupError("Captions need a chat model: name one with --judge-model.")
    if not (isinstance(keyframes, int) and 2 <= keyframes <= judge.max_images):
        raise SetupError(f"keyframes must be from 2 to {judge.max_images}, not {keyframes!r}")

    def plan(case: Case, options: Options) -> Plan:
        indices = np.unique(np.linspace(0, case.frames - 1, keyframes).round().astype(int))
        return images_plan(JPEG, [(index,) for index in indices.tolist()])

    procedure = Procedure(
        name=f"{keyframes} keyframes",
        converse=_converse,
        official=None,  # type: ignore[arg-type]  # The authors released no wording.
        portable=PortableRubric(WORDING),
        rubric="portable",
        judge=judge.model,
        calls=keyframes + 1,
    )
    about = "A summary of descriptions of keyframes"
    return Metric(
        name="curate.caption",
        about=about,
        paper=PAPER,
        signals=(JPEG,),
        plan=plan,
        procedure=procedure,
    )


def caption_of(score: Score) -> str:
    return " ".join(score.replies.get(REASON, "").split())


def _converse(sitting: Sitting) -> Mapping[str, Any]:
    images = sitting.videos[0].images
    lines = []
    for index, image in images.items():
        seen = sitting.ask(f"frame {index}", [user(sitting.texts["describe"], image)], DESCRIPTION)
        lines.append(f"At {index / max(1, *images):.0%} of the video: {seen['description']}")
    summary = sitting.ask(SCORE, [user(sitting.texts[SCORE], "\n".join(lines))], CAPTION)
    # The panel hands on a verdict's reason, which here is all that is wanted.
    return {"video": Verdict(0, summary["caption"])}
