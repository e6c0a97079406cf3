"""Giving each video its image and the camera motion that was asked for."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from kinemetric.errors import SetupError
from kinemetric.inputs.edit import Opener
from kinemetric.inputs.folders import list_folder
from kinemetric.inputs.task import Task
from kinemetric.suites.vbench.dimensions import VIDEOS_PER_PROMPT
from kinemetric.suites.vbench.layout import Selection, split_name, stem
from kinemetric.suites.vbench.prompts import FILES, Brief, read_briefs
from kinemetric.suites.vbench_i2v.camera import CHOICES, motion_in, motion_named
from kinemetric.suites.vbench_i2v.dimensions import CAMERA, IMAGED

PROMPT_FILE = FILES["vbench2_i2v_full_info.json"]
CROPS = Path("vbench2_beta_i2v/data/crop")
DRIVE = "https://drive.google.com/uc?id=1Y_JnYnyJ3a6QhiranoX0MQVZFcTDPekZ"


def ratio_named(resolution: str) -> str:
    """Any ratio is taken, since VBench has a script that crops to others."""
    if not (match := re.fullmatch(r"(\d+)[-:](\d+)", str(resolution).strip())):
        raise SetupError(f"The ratio must be 1-1, 8-5, 7-4, 16-9 or the like, not {resolution!r}")
    return "-".join(match.groups())


def prompt_rows(resolution: str = "1-1") -> list[dict[str, str]]:
    """A manifest of the videos to generate, beside the folder that `crop.zip` unpacks to."""
    return [
        {
            "video": f"{brief.prompt}-{number}.mp4",
            "prompt": brief.prompt,
            "image": f"crop/{ratio_named(resolution)}/{brief.entry['image_name']}",
            "camera": motion_in(brief.prompt),
        }
        for brief in read_briefs(PROMPT_FILE.fetch())
        for number in range(VIDEOS_PER_PROMPT)
    ]


def give_cameras(tasks: list[Task], required: bool) -> None:
    for task in (task for task in tasks if CAMERA in task.only):
        given = task.targets.get("camera")
        if motion := motion_named(given) if given else motion_in(task.prompt):
            task.targets = {**task.targets, "camera": motion}
        elif given or required:
            where = f"its camera is {given!r}" if given else "its prompt names no camera motion"
            raise SetupError(f"{task.video}: {where}. The motions are {CHOICES}.")


def give_crops(selection: Selection, root: Path, ratio: str) -> None:
    """`root` is the ratio's folder, or any of those above it in VBench's repository."""
    places = [root.joinpath(*CROPS.parts[start:], ratio) for start in range(len(CROPS.parts) + 1)]
    folder = next((p for p in (*places, root) if p.name == ratio and p.is_dir()), root / ratio)
    advice = (
        f"VBench's images are on Google Drive. Download {DRIVE} (crop.zip), and unpack it so that "
        f"they lie in {folder}, or name the folder that holds them with image_folder."
    )
    crops = (each for place in places for each in place.parent.glob("[0-9]*-[0-9]*"))
    if not folder.is_dir() and (other := next(crops, None)):
        advice = f"{other} is there: were the videos made from the ratio {other.name}?"
    _give(selection, folder, advice, own=False)


def give_own_images(selection: Selection, path: Path) -> None:
    if not path.exists():
        raise SetupError(f"{path} does not exist")
    _give(selection, path, "Name each image like its video, less the number.", own=True)


def _give(selection: Selection, place: Path, advice: str, own: bool) -> None:
    index = defaultdict(list)
    for path in list_folder(place)[1] if place.is_dir() else ():
        index[stem(path).casefold()].append(path)

    def find(brief: Brief, video: Path) -> Path | None:
        if place.is_file():
            return place
        if not own and not isinstance(brief.entry.get("image_name"), str):
            raise SetupError(f"The prompt {brief.prompt!r} is listed with no image_name")
        name = split_name(stem(video))[0] if own else Path(brief.entry["image_name"]).stem
        name = unicodedata.normalize("NFC", name)
        found = index[name.casefold()] or index[stem(video).casefold()]
        found = [path for path in found if stem(path) == name] or found
        if len(found) > 1:
            raise SetupError(f"{found[0]} and {found[1]} are both for {video.name}. Remove one.")
        return found[0] if found else None

    opener, lacking, used = Opener(), [], set()
    for brief, tasks in selection.briefs:
        for task in tasks:
            if task.path and task.only & IMAGED and "image" not in task.others:
                if image := find(brief, task.path):
                    task.others = task.others | opener.others({"image": image})
                    used.add(image)
                else:
                    lacking.append(task.video)
    if lacking:
        raise SetupError(
            f"Videos with no image in {place}: {len(lacking):,}, such as {lacking[0]}. {advice}"
        )
    selection.remarks += [f"Images taken from {place}: {len(used):,}."] if used else []
