"""Each frame's caption by Tag2Text, as UTF-8."""

import torch
from torch import Tensor

from kinemetric.networks import tag2text, weights
from kinemetric.networks.warm import warm
from kinemetric.signals.signal import FrameSignal, Measure
from kinemetric.video import resize
from kinemetric.video.frame import Frame, floats


def tag2text_view(frame: Frame) -> Tensor:
    square = Frame(frame.squashed((tag2text.SIDE, tag2text.SIDE)), frame.device)
    return resize.normalise(floats(square), resize.IMAGENET)


def _load(device: torch.device) -> Measure:
    network = warm(tag2text.Tag2Text, weights.TAG2TEXT, device)
    return lambda batch: [text.encode() for text in network(torch.cat([x for (x,) in batch]))]


TAG2TEXT = FrameSignal(
    name="tag2text",
    weights=(weights.TAG2TEXT, tag2text.TAGS, weights.BERT_VOCABULARY),
    view=tag2text_view,
    load=_load,
    batched=True,
)
