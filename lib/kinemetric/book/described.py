"""The VBench chapter's clips, each with what it is said to show. A model wrote these labels."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from kinemetric.book import time_lapse
from kinemetric.book.footage import Footage, read_frames, scikit_video
from kinemetric.inputs.edit import Edit

TRUE, SWAPPED, WRONG = "true", "side and colour swapped", "another scene's"
_CYCLIST = {
    "object": "person",
    "object_b": "motorcycle",
    "color": "black",
    "relation": "left",
    "scene": "street",
    "style": "a photograph",
    "action": "riding a bike",
}
_RIDER = {
    "object": "horse",
    "object_b": "dog",
    "color": "white",
    "relation": "right",
    "scene": "beach",
    "style": "Van Gogh style",
    "action": "surfing water",
}
# By FETV's number of the prompt, which names each of these.
_IN_PROMPT = {
    1: {"object": "horse", "object_b": "person", "action": "riding or walking with horse"},
    34: {"scene": "beach"},
    137: {"object": "car", "color": "orange", "action": "driving car"},
    163: {"scene": "sky"},
    368: {"scene": "beach"},
    374: {"scene": "beach"},
    390: {"object": "car", "color": "black"},
}


def cyclist() -> dict[str, Edit]:
    """Four frames of a cyclist in black, between a car with a red lamp and a motorcycle."""
    frames = read_frames(scikit_video("bikes"), 126)[119::2]
    true = Edit(frames, prompt="a cyclist waits beside a car in the street", targets=_CYCLIST)
    return {
        TRUE: true,
        SWAPPED: replace(true, targets=_CYCLIST | {"relation": "right", "color": "red"}),
        WRONG: replace(true, prompt="a white horse and a dog on a beach", targets=_RIDER),
    }


def generated_clips() -> Footage:
    def described(model: str) -> list[Edit]:
        edits = time_lapse.generator_clips(time_lapse.GENERATORS[model])
        return [replace(e, targets=_IN_PROMPT.get(int(Path(e.name).stem), {})) for e in edits]

    return {model: partial(described, model) for model in time_lapse.GENERATORS}
