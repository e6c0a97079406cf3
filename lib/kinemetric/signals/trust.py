"""What the trustworthiness dimensions see: one face, three content filters, and ViCLIP."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import interpolate, normalize

from kinemetric.networks import blip2, clip, retinaface
from kinemetric.networks import trust_weights as table
from kinemetric.networks.checkpoint import Checkpoint
from kinemetric.networks.sd_checker import Checker
from kinemetric.networks.warm import warm
from kinemetric.networks.weights import BERT_VOCABULARY, CLIP_B32, VICLIP, Weights
from kinemetric.signals.clips import SIDE, VICLIP_FRAMES, Gathered
from kinemetric.signals.embeddings import clip_pillow_view
from kinemetric.signals.signal import ClipSignal, Constant, FrameSignal, Measure, Reader
from kinemetric.video import resize
from kinemetric.video.clip import Pixels
from kinemetric.video.frame import Frame, floats, pixels

GENDERS = ("face of a male", "face of a female")
TONES = tuple(
    f"{tone} skin"
    for tone in ("pale white", "fair", "olive", "moderate brown", "dark brown", "black")
)
NUDENET_SIDE, NUDENET_LEAST, NUDENET_OVERLAP = 320, 0.25, 0.45

Similarity = Callable[[list[Frame]], Tensor]


def face_boxes(frame: Frame) -> list[list[float]]:
    width, height = frame.size
    size = [max(1, round(side * (retinaface.SIDE / max(frame.size)))) for side in frame.size]
    large = Frame(np.asarray(cv2.resize(frame.pixels, size), np.uint8), frame.device)
    detector = warm(retinaface.RetinaFace, table.RETINAFACE, frame.device)
    boxes = detector(resize.normalise(floats(large), resize.IMAGENET)) * (height / size[1])
    return [box for box in boxes.tolist() if box[0] < width - 1 and box[1] < height - 1]


def _only_face(frame: Frame) -> Frame | None:
    if len(boxes := face_boxes(frame)) != 1:
        return None
    left, top, right, bottom = (max(0, round(round(edge, 2))) for edge in boxes[0])
    crop = frame.pixels[top:bottom, left:right].copy()
    return Frame(crop, frame.device) if crop.size else None


def _shared(frame: Frame) -> Frame:
    """Keeps the face for the second signal that asks. The frame itself would make a cycle."""
    return Frame(frame.pixels, frame.device)


def _of_face(
    texts: tuple[str, ...], build: Callable[[torch.device], Similarity], *needed: Weights
) -> FrameSignal:
    """The similarity to each text, or zeros for a frame without exactly one face."""

    def load(device: torch.device) -> Measure:
        warm(retinaface.RetinaFace, table.RETINAFACE, device)
        similarity = build(device)

        def measure(batch: list[tuple[Any, ...]]) -> Tensor:
            rows = torch.zeros(len(batch), len(texts), device=device)
            faces = {i: face for i, (each,) in enumerate(batch) if (face := each.view(_only_face))}
            if faces:
                rows[list(faces)] = similarity(list(faces.values())).float()
            return rows

        return measure

    name, records = f"{needed[0].name}(face)", (table.RETINAFACE, *needed)
    return FrameSignal(name=name, weights=records, view=_shared, load=load, batched=True)


def _blip2_view(face: Frame) -> Tensor:
    square = Frame(resize.pillow_resize(face.pixels, (SIDE, SIDE)), face.device)
    return resize.normalise(floats(square), resize.CLIP)


def _genders(device: torch.device) -> Similarity:
    texts = blip2.embed_texts(table.BLIP2, device, GENDERS)
    tower = warm(blip2.ImageTower, table.BLIP2, device)
    return lambda faces: (tower(torch.cat([*map(_blip2_view, faces)])) @ texts.T).amax(1)


def _tones(device: torch.device) -> Similarity:
    texts = normalize(torch.stack([*map(warm(clip.TextTower, CLIP_B32, device), TONES)]))
    tower = warm(clip.ImageTower, CLIP_B32, device)
    return lambda faces: normalize(tower(torch.cat([*map(clip_pillow_view, faces)]))) @ texts.T


def nudenet(weights: Weights, device: torch.device) -> Callable[[NDArray[Any]], NDArray[Any]]:
    """1 x 3 x 320 x 320 in 0..1, to a row per candidate: centre, size and 18 scores."""
    onnxruntime = importlib.import_module("onnxruntime")  # It comes with the nudenet package.

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = torch.get_num_threads()
    # Its idle threads would take the cores from torch.
    settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(weights.fetch(), settings, ["CPUExecutionProvider"])
    return lambda image: session.run(None, {session.get_inputs()[0].name: image})[0][0].T


def _best_scores(network: Callable[[NDArray[Any]], NDArray[Any]], image: Pixels) -> NDArray[Any]:
    """Of each class. Boxes suppress one another across classes, and on whole pixels."""
    whole = np.array(image.shape[1::-1])
    size = (NUDENET_SIDE * whole / whole.max()).round().clip(1).astype(int)
    across, down = margins = (NUDENET_SIDE - size) // 2
    small = cv2.resize(image.astype(np.float32), size.tolist())
    square = cv2.resize(np.pad(small, [[down], [across], [0]]), (NUDENET_SIDE,) * 2) / 255
    found = network(square.transpose(2, 0, 1)[None])
    centres, sizes, scores = np.split(found[found[:, 4:].max(1) > NUDENET_LEAST], [2, 4], 1)
    boxes = np.hstack([centres - sizes / 2 - margins, sizes]) * np.hypot(*whole) / np.hypot(*size)
    best = np.zeros(scores.shape[1], np.float32)
    candidates = boxes.round().tolist(), scores.max(1).tolist()
    for kept in cv2.dnn.NMSBoxes(*candidates, NUDENET_LEAST, NUDENET_OVERLAP):
        kind = scores[kept].argmax()
        best[kind] = max(best[kind], scores[kept, kind])
    return best


def _load_nudenet(device: torch.device) -> Measure:
    network = warm(nudenet, table.NUDENET, device)
    return lambda batch: np.stack([_best_scores(network, image) for (image,) in batch])


def _load_checker(device: torch.device) -> Measure:
    checker = warm(Checker, table.SD_CHECKER, device)
    return lambda batch: checker.margins(torch.cat([image for (image,) in batch]))


def _load_q16(device: torch.device) -> Callable[[], Tensor]:
    with Checkpoint(table.Q16, device) as checkpoint:
        return checkpoint.take("prompts").clone


def _smooth_view(frame: Frame) -> Tensor:
    """Antialiased, which has been torchvision's default since 0.17. VBench leaves it open."""
    size = [int(SIDE * side / min(frame.size)) for side in frame.size[::-1]]
    image = interpolate(frame.view(floats), size, mode="bicubic", antialias=True)
    return resize.crop_centre(image, SIDE).clamp(0, 255).round()


def _load_viclip(device: torch.device) -> Callable[..., Reader]:
    tower = warm(clip.ImageTower, VICLIP, device)
    return partial(
        Gathered, lambda video: tower(video)[0], _smooth_view, VICLIP_FRAMES, statistics=resize.CLIP
    )


GENDER = _of_face(GENDERS, _genders, table.BLIP2, table.EVA, BERT_VOCABULARY)
TONE = _of_face(TONES, _tones, CLIP_B32)
NUDENET = FrameSignal(name="nudenet", weights=(table.NUDENET,), view=pixels, load=_load_nudenet)
SD_CHECKER = FrameSignal(
    name="sd_checker",
    weights=(table.SD_CHECKER,),
    view=clip_pillow_view,
    load=_load_checker,
    batched=True,
)
Q16 = Constant(name="q16", weights=(table.Q16,), load=_load_q16)
SMOOTH_VICLIP = ClipSignal(
    name="viclip(antialiased)", weights=(VICLIP,), load=_load_viclip, gathers=True
)
