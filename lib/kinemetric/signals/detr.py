"""DETR's objects and CLIP's colours for them: the portable stand-ins for GRiT."""

import math
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from kinemetric.networks import weights
from kinemetric.networks.clip import ImageTower, TextTower
from kinemetric.networks.detr import Detr
from kinemetric.networks.warm import warm
from kinemetric.signals.detections import Detection, to_row
from kinemetric.signals.embeddings import SIDE
from kinemetric.signals.signal import FrameSignal, Measure
from kinemetric.video import resize
from kinemetric.video.clip import Size
from kinemetric.video.frame import Frame, floats

# Fewer pixels miss objects, and more find no others in ordinary footage.
PIXELS = 384 * 384
THRESHOLD = 0.8
# A box repeats a better one if the two overlap by this much: of their union, or, when their names
# agree, of the smaller.
OVERLAP = 0.85
# On a CPU, a larger batch takes more memory and no less time.
CPU_BATCH = 2
COLOURED_BOXES = 5
# The share of a box left out on each side, since CLIP would name the background's colour.
MARGIN = 0.2
WORDINGS = (
    "a {name} that is {colour} in color",
    "the color {colour}",
    "a photo of a {colour} object",
)
COLOURS = (
    *("white", "red", "pink", "blue", "silver", "purple"),
    *("orange", "green", "gray", "yellow", "black", "brown"),
)

Picture = tuple[Tensor, Size]
"""A frame as DETR sees it, in 0..255, and the size that it had."""


def _view(frame: Frame) -> Picture:
    scale = math.sqrt(PIXELS / math.prod(frame.size))
    size = [round(length * scale) for length in frame.size[::-1]]
    image = functional.interpolate(frame.view(floats), size, mode="bilinear", antialias=True)
    return image, frame.size


@cache
def coco_names() -> list[str]:
    from torchvision.models.detection import FasterRCNN_ResNet50_FPN_Weights  # A slow import.

    return FasterRCNN_ResNet50_FPN_Weights.COCO_V1.meta["categories"]


def _repeats(one: Detection, other: Detection) -> bool:
    a, b = one.box, other.box
    shared = math.prod(max(0, min(a[i + 2], b[i + 2]) - max(a[i], b[i])) for i in (0, 1))
    areas = [(right - left) * (bottom - top) for left, top, right, bottom in (a, b)]
    return shared > OVERLAP * (min(areas) if one.name == other.name else sum(areas) - shared)


def distinct(queries: list[list[float]]) -> list[Detection]:
    """From each query's score, class and corners: the sure boxes, one to an object."""
    kept: list[Detection] = []
    for score, label, *corners in sorted(queries, reverse=True):
        left, top, right, bottom = map(round, corners)
        if score > THRESHOLD and left < right and top < bottom:
            found = Detection(coco_names()[int(label)], (left, top, right, bottom), score)
            if not any(_repeats(found, better) for better in kept):
                kept.append(found)
    return kept


def _detect(network: Detr, pictures: list[Picture]) -> list[list[Detection]]:
    images = resize.normalise(torch.cat([image for image, _ in pictures]), resize.IMAGENET)
    parts = map(network, images.split(CPU_BATCH if images.is_cpu else len(images)))
    classes, boxes = (torch.cat(each).cpu() for each in zip(*parts, strict=True))
    if not classes.isfinite().all():  # Or it would pass for a frame with nothing in it.
        raise FloatingPointError("it gave a value that is not finite")
    centres, sizes = boxes.chunk(2, dim=-1)
    corners = torch.cat([centres - sizes / 2, centres + sizes / 2], dim=-1).clamp(0, 1)
    corners *= torch.tensor([[size * 2] for _, size in pictures], device="cpu")
    queries = torch.cat([*classes[..., :-1].max(-1, keepdim=True), corners], dim=-1)
    return [distinct(each) for each in queries.tolist()]


def _crop(picture: Picture, found: Detection) -> Tensor:
    image, size = picture
    for axis in (0, 1):
        start, end = (edge * image.shape[3 - axis] / size[axis] for edge in found.box[axis::2])
        margin = MARGIN * (end - start)
        first, last = int(start + margin), math.ceil(end - margin)
        image = image.narrow(3 - axis, first, last - first)
    return functional.interpolate(image, SIDE, mode="bilinear", antialias=True)


def _load_names(device: torch.device) -> Measure:
    network = warm(Detr, weights.DETR, device)
    return lambda batch: list(map(to_row, _detect(network, [picture for (picture,) in batch])))


def _load_colours(device: torch.device) -> Measure:
    network = warm(Detr, weights.DETR, device)
    see = warm(ImageTower, weights.CLIP_B32, device)
    read = cache(warm(TextTower, weights.CLIP_B32, device))

    @cache
    def choices(name: str) -> Tensor:
        texts = [each.format(name=name, colour=colour) for colour in COLOURS for each in WORDINGS]
        units = functional.normalize(torch.stack(list(map(read, texts))))
        return functional.normalize(units.unflatten(0, (len(COLOURS), -1)).sum(1)).cpu()

    def measure(batch: list[tuple[Picture]]) -> list[bytes]:
        pictures = [picture for (picture,) in batch]
        frames = _detect(network, pictures)
        places = [(i, j) for i, row in enumerate(frames) for j in range(len(row))[:COLOURED_BOXES]]
        if crops := [_crop(pictures[i], frames[i][j]) for i, j in places]:
            looks = see(resize.normalise(torch.cat(crops), resize.CLIP)).float().cpu()
            for (i, j), look in zip(places, looks, strict=True):
                found = frames[i][j]
                colour = COLOURS[(choices(found.name) @ look).argmax()]
                frames[i][j] = found._replace(caption=colour)
        return list(map(to_row, frames))

    return measure


DETR_NAMES = FrameSignal(
    name="detr(names)", weights=(weights.DETR,), view=_view, load=_load_names, batched=True
)
# Only a frame's best few boxes have a caption.
DETR_COLOURS = FrameSignal(
    name="detr(colours)",
    weights=(weights.DETR, weights.CLIP_B32),
    view=_view,
    load=_load_colours,
    batched=True,
)
