"""Which videos a judge sees together: one sample of one prompt, from each model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from unicodedata import normalize

from natsort import natsorted

from kinemetric.inputs.task import Task


def grouped(tasks: Sequence[Task]) -> list[Task]:
    """Equal names go together. Videos of one prompt under unlike names are paired in order."""
    places: dict[tuple[str, str], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, task in natsorted(enumerate(tasks), key=lambda pair: (pair[1].video, pair[1].model)):
        stem = task.video.removesuffix(PurePosixPath(task.video).suffix if task.path else "")
        stem, prompt = normalize("NFC", stem), normalize("NFC", task.prompt)
        places[prompt or stem, ",".join(sorted(task.only))][stem].append(place)
    names: dict[int, str] = {}
    for topic, by_stem in places.items():
        groups: list[set[str]] = []
        for members in sorted(by_stem.values(), key=len, reverse=True):
            models = {tasks[place].model for place in members}
            free = next((n for n, g in enumerate(groups) if not g & models), len(groups))
            groups += [set()] * (free == len(groups))
            groups[free] |= models
            names |= dict.fromkeys(members, repr((*topic, free)))
    return [replace(task, group=names[place]) for place, task in enumerate(tasks)]
