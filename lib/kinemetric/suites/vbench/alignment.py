"""The dimensions that set a whole picture beside words: action, scene, style and prompt."""

import difflib
import functools
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, normalize

from kinemetric.networks import weights
from kinemetric.signals import captions, clips, embeddings
from kinemetric.signals.signal import Request, Signal, Stream
from kinemetric.suites.metric import Case, Plan, Score, failed
from kinemetric.suites.vbench import rules
from kinemetric.suites.vbench.prompts import ACTION_FILE
from kinemetric.suites.vbench.sampled import by_frame, frame_mean, sampled, semantic

LIKELIEST_ACTIONS = 5
LEAST_CONFIDENCE = 0.85
LIKELIEST_SCENES = 3
# VBench's beam search gives three frames in a row the caption of one, and so sees six of the 16.
REPEATS = 3
ACTION_TEXT, SCENE_TEXT = "a photo of a person {}", "a photo taken at this place: {}"
# What the portable form weighs a scene against.
PLACES = """airport, back yard, bathroom, bedroom, cafe, canyon, car interior, cave, church,
    city street, classroom, coast, concert hall, countryside, dining room, factory, field, forest,
    garage, garden, gym, hallway, hills, hotel lobby, kitchen, lake, living room, market, meadow,
    motorway, mountains, office, open sea, outer space, park, photo studio, playground, port,
    railway station, rooftop, ruins, sand dunes, shop, sky, snowy landscape, stadium, stream,
    suburb, town square, underwater, village, warehouse, workshop"""

ACTION_ORDER = weights.Weights("kinetics_names", "Apache-2.0", ACTION_FILE)


@functools.cache
def action_names() -> list[str]:
    from torchvision.models.video import R3D_18_Weights

    return [name.lower() for name in R3D_18_Weights.KINETICS400_V1.meta["categories"]]


@functools.cache
def _action_places() -> dict[str, int]:
    """UMT's logits are in an order of its own."""
    rows = (line.split("\t") for line in ACTION_ORDER.fetch().read_text().lower().splitlines())
    return {name: int(place) for name, place in rows}


def _places() -> list[str]:
    return [place.strip() for place in PLACES.split(",")]


TEXT = embeddings.text_embedding(weights.CLIP_B32)
STYLE_FRAMES = embeddings.CLIP_B32_PILLOW
ACTION_TEXTS = embeddings.text_list(weights.CLIP_B32, ACTION_TEXT, action_names)
SCENE_TEXTS = embeddings.text_list(weights.CLIP_B32, SCENE_TEXT, _places)


def _whole(signal: Signal, case: Case, count: int) -> Request:
    return Request(signal, of=(Stream(frames=clips.middle_frames(case.frames, count)),))


def _action(case: Case) -> Plan:
    if case.action not in action_names():
        (nearest,) = difflib.get_close_matches(case.action, action_names(), 1, 0)
        return failed(f"{case.action!r} is none of Kinetics' 400 actions; {nearest!r} is nearest")
    place = _action_places()[case.action]

    def finish(logits: Tensor) -> Score:
        # By the sigmoid, on which large logits tie.
        beliefs, places = logits.sigmoid().topk(LIKELIEST_ACTIONS)
        sure = [round(belief, 4) >= LEAST_CONFIDENCE for belief in beliefs.tolist()]
        return Score(float(place in places[torch.tensor(sure)]))

    return Plan([_whole(clips.UMT_ACTIONS, case, clips.ACTION_FRAMES)], finish)


def _ahead(
    pictures: Tensor, text: Tensor, rivals: Tensor, names: Sequence[str], name: str
) -> Tensor:
    """How many of the other names CLIP prefers to `name`, for each picture."""
    others = rivals[torch.tensor([each != name for each in names])]
    fits = pictures @ normalize(torch.cat([text[None], others]), dim=-1).T
    return (fits[..., 1:] > fits[..., :1]).sum(-1)


def _action_by_clip(case: Case) -> Plan:
    def finish(frames: Tensor, text: Tensor, rivals: Tensor) -> Score:
        video = normalize(frames, dim=-1).mean(0)
        ahead = _ahead(video, text, rivals, action_names(), case.action)
        return Score(float(ahead < LIKELIEST_ACTIONS))

    text = Request(TEXT, arguments=(ACTION_TEXT.format(case.action),))
    return Plan([sampled(embeddings.CLIP_B32, case), text, Request(ACTION_TEXTS)], finish)


def _scene(rule: Callable[[str, str], bool], repeats: int, case: Case) -> Plan:
    windows = sampled(captions.TAG2TEXT, case).windows
    request = Request(captions.TAG2TEXT, [windows[i // repeats] for i in range(len(windows))])
    return Plan(
        [request],
        lambda rows: frame_mean([rule(row.decode(), case.scene) for row in rows], request.windows),
    )


def _scene_by_clip(case: Case) -> Plan:
    request = sampled(embeddings.CLIP_B32, case)

    def finish(frames: Tensor, text: Tensor, rivals: Tensor) -> Score:
        ahead = _ahead(frames, text, rivals, _places(), case.scene)
        return frame_mean((ahead < LIKELIEST_SCENES).tolist(), request.windows)

    text = Request(TEXT, arguments=(SCENE_TEXT.format(case.scene),))
    return Plan([request, text, Request(SCENE_TEXTS)], finish)


def _style(case: Case) -> Plan:
    request = Request(STYLE_FRAMES, [(index,) for index in range(case.frames)])

    def finish(frames: Tensor, text: Tensor) -> Score:
        values = cosine_similarity(frames, text[None]).tolist()
        return frame_mean(values, request.windows, weight=case.frames, terms=by_frame(values))

    return Plan([request, Request(TEXT, arguments=(case.style,))], finish)


def _cosine(video: Tensor, text: Tensor) -> Score:
    return Score(float(cosine_similarity(video.double(), text, 0)))


def _match(case: Case) -> Plan:
    text = Request(clips.VICLIP_TEXT, arguments=(case.prompt,))
    return Plan([_whole(clips.VICLIP, case, clips.VICLIP_FRAMES), text], _cosine)


def _match_by_clip(case: Case) -> Plan:
    return Plan(
        [
            sampled(embeddings.CLIP_B32, case, clips.VICLIP_FRAMES),
            Request(TEXT, arguments=(case.prompt,)),
        ],
        lambda frames, text: _cosine(normalize(frames, dim=-1).mean(0), text),
    )


_CLIP = (embeddings.CLIP_B32, TEXT)
_MATCHES = {
    "": ("ViCLIP's video embedding", (clips.VICLIP, clips.VICLIP_TEXT), _match),
    "~clip_b32": ("the mean of eight frames' CLIP embeddings", _CLIP, _match_by_clip),
}
METRICS = [
    semantic(
        "human_action",
        "1 if UMT is sure of the action and has it among its five likeliest, else 0",
        (clips.UMT_ACTIONS,),
        _action,
        "action",
        curve="",
        files=(ACTION_ORDER,),
    ),
    semantic(
        "human_action~clip_b32",
        "1 if CLIP ViT-B/32 has the action among the five likeliest of Kinetics' 400, else 0",
        (*_CLIP, ACTION_TEXTS),
        _action_by_clip,
        "action",
        curve="",
    ),
    semantic(
        "scene",
        "How often Tag2Text's captions of the first third hold the scene's words, even in others",
        (captions.TAG2TEXT,),
        partial(_scene, rules.has_parts, REPEATS),
        "scene",
    ),
    semantic(
        "scene~clip_b32",
        "The share of 16 frames on which CLIP ViT-B/32 has the scene among its three likeliest",
        (*_CLIP, SCENE_TEXTS),
        _scene_by_clip,
        "scene",
    ),
    semantic(
        "scene_words",
        "The share of 16 frames whose Tag2Text caption holds the scene's words as whole words",
        (captions.TAG2TEXT,),
        partial(_scene, rules.has_words, 1),
        "scene",
        portable=False,
    ),
    semantic(
        "appearance_style",
        "The cosine between CLIP ViT-B/32's embeddings of each frame and of the style's name",
        (STYLE_FRAMES, TEXT),
        _style,
        "style",
        bounds=(-1, 1),
    ),
    *(
        semantic(
            name + stand_in,
            f"The cosine between {video} and the prompt's{on}",
            signals,
            plan,
            "prompt",
            curve="",
            bounds=(-1, 1),
        )
        for name, on in (("temporal_style", ", for prompts on motion"), ("overall_consistency", ""))
        for stand_in, (video, signals, plan) in _MATCHES.items()
    ),
]
