"""Which frames Video-Bench's judge sees, and what it is asked about them."""

import itertools
import string
from collections.abc import Mapping
from typing import Any

from kinemetric.judge.forms import Grades, Sections
from kinemetric.judge.messages import system, user
from kinemetric.judge.procedure import SCORE, Shown, Sitting
from kinemetric.signals.stills import JPEG, STRIP
from kinemetric.suites.judged import images_plan
from kinemetric.suites.metric import Case, Options, Plan, undefined
from kinemetric.suites.videobench.dimensions import DESCRIBE, LOOK_AGAIN, QUESTIONS, Dimension

FRAMES_PER_SECOND, STRIP_FRAMES = 2, 8
NO_RATE = "it has no frame rate; give one with --fps"
ALONE = "video"
LINE = "<a whole number from 1 to {top}>, because <your reason>"
ONE_LINE = f"Without a JSON schema, end with one line of the form\n- {ALONE}: {LINE}"

DESCRIPTION = Sections({"caption": "(?:video )?caption", "description": "video description"})
QUESTION = Sections({"analysis": "your analysis", "question": "your questions?"})
SECOND_LOOK = Sections({"description": "descriptions?", "answers": "answers?"})

Verdicts = Mapping[str, Any]


def sampled_frames(count: int, fps: float) -> list[int]:
    """About two a second from frame 1, and the last."""
    return [*range(1, count - 1, max(1, int(fps / FRAMES_PER_SECOND))), count - 1]


def frames_plan(least: int, case: Case, options: Options) -> Plan:
    if not case.fps:
        return undefined(NO_RATE)
    if len(frames := sampled_frames(case.frames, case.fps)) < least:
        return undefined(f"too short: it needs {least + 1} frames and has {case.frames}")
    return images_plan(JPEG, [(index,) for index in frames])


def strips_plan(case: Case, options: Options) -> Plan:
    if not case.fps:
        return undefined(NO_RATE)
    frames = iter(range(0, case.frames, max(1, int(case.fps / STRIP_FRAMES))))
    if not (strips := list(zip(*[frames] * STRIP_FRAMES, strict=False))):
        return undefined(f"too short: it does not fill a strip of {STRIP_FRAMES} frames")
    return images_plan(STRIP, strips)


def _frames(video: Shown, name: str = "the video") -> list[str | bytes]:
    return [f"{len(video.images)} frames of {name}, in order:", *video.images.values()]


def _graded(dimension: Dimension, sitting: Sitting, *parts: str | bytes, **form: Any) -> Verdicts:
    messages = [system(sitting.texts[SCORE]), user(*parts, ONE_LINE.format(top=dimension.top))]
    return sitting.ask(SCORE, messages, Grades([ALONE], dimension.top, **form))


def static(dimension: Dimension, sitting: Sitting) -> Verdicts:
    parts: list[str | bytes] = []
    for number, example in enumerate(sitting.examples, 1):
        label = f"Example {number}, a frame from another model. It is not to be scored."
        parts += [label, next(iter(example.images.values()))]
    return _graded(dimension, sitting, *parts, *_frames(sitting.videos[0], "the video to score"))


def dynamic(dimension: Dimension, sitting: Sitting) -> Verdicts:
    letters = (itertools.product(string.ascii_uppercase, repeat=n) for n in itertools.count(1))
    videos = dict(zip(map("".join, itertools.chain.from_iterable(letters)), sitting.videos))  # noqa: B905
    line = LINE.format(top=dimension.top)
    message = user(
        f"The prompt was: {sitting.videos[0].prompt}",
        *(part for label, video in videos.items() for part in _frames(video, f"video {label}")),
        "Without a JSON schema, end with one line for each video, of the form\n"
        + "\n".join(f"- {label}: {line}" for label in videos),
    )
    form = Grades(list(videos), dimension.top)
    return sitting.ask(SCORE, [system(sitting.texts[SCORE]), message], form)


def strips(dimension: Dimension, sitting: Sitting) -> Verdicts:
    opening = (
        f"Each image holds {STRIP_FRAMES} successive frames of one video, from left to right, and "
        f"the images are in order. Look for faults of {dimension.title.lower()}, and then score it."
    )
    return _graded(dimension, sitting, opening, *sitting.videos[0].images.values())


def chain(dimension: Dimension, sitting: Sitting) -> Verdicts:
    """Describe without the prompt, be questioned twice, look again, and then score."""
    ask, texts, (video,) = sitting.ask, sitting.texts, sitting.videos
    prompt, frames = f"The prompt was: {video.prompt}", _frames(video)
    first = ask(DESCRIBE, [system(texts[DESCRIBE]), user(*frames)], DESCRIPTION)
    account = "An account of the video:\n" + "\n".join(dict.fromkeys(first.values()))
    questions: list[str] = []
    for number, step in enumerate(QUESTIONS, 1):
        # One string, since a text-only model's template may take no list of parts.
        message = {"role": "user", "content": "\n\n".join([prompt, account, *questions])}
        reply = ask(step, [system(texts[step]), message], QUESTION, questioner=True)
        questions.append(f"Assistant {number} asks:\n{reply['question']}")
    messages = [system(texts[LOOK_AGAIN]), user(prompt, *questions, *frames)]
    second = ask(LOOK_AGAIN, messages, SECOND_LOOK)
    # As upstream has it, the answers are not passed on.
    return _graded(
        dimension,
        sitting,
        f"The first account:\n{first['description']}",
        f"The second account:\n{second['description']}",
        prompt,
        *frames,
        opening=("description",),
    )
