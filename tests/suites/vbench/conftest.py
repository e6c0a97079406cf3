import pytest

from kinemetric.signals import captions, clips, embeddings, grit
from kinemetric.signals.detections import Detection, to_row
from kinemetric.suites.vbench import alignment
from support import scripted
from support.scripted import named


class Joined:
    def __init__(self, make, length):
        self.make, self.length, self.names = make, length, []

    def feed(self, stream, index, frame):
        self.names.append(named(frame))

    def finish(self):
        return self.make(" ".join((self.names + self.names[-1:] * self.length)[: self.length]))


@pytest.fixture
def made_up(tiny, monkeypatch):
    def patch(signal, made, **more):
        for name, value in {"load": lambda device: made, **more}.items():
            monkeypatch.setitem(vars(signal), name, value)

    def boxes(name):
        return to_row(Detection(n, box, 1, text) for n, box, text in scripted.detections(name))

    for signal, make in {
        grit.GRIT_NAMES: boxes,
        grit.GRIT_CAPTIONS: boxes,
        captions.TAG2TEXT: lambda name: scripted.caption(name).encode(),
        embeddings.CLIP_B32_PILLOW: lambda name: scripted.vector(name).numpy(),
    }.items():
        patch(signal, lambda batch, make=make: [make(name) for (name,) in batch], view=named)
    patch(clips.UMT_ACTIONS, lambda: Joined(scripted.logits, 16))
    patch(clips.VICLIP, lambda: Joined(scripted.vector, 8))
    patch(clips.VICLIP_TEXT, scripted.vector)
    patch(alignment.TEXT, scripted.vector)
    return patch
