"""The cases of a data set, in the 65-frame package's layout or in FiVE's own."""

import glob
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from kinemetric.errors import SetupError
from kinemetric.inputs.edit import Edit
from kinemetric.inputs.folders import absolute, list_folder
from kinemetric.inputs.manifest import Record, read_records
from kinemetric.suites.editing import package

FOLDERS = {"five": "five_65", "vie_reference": "vie_reference_65"}
FRAMES, FPS = 65, 24
# Each field under the names that are tried for it: ours, then FiVE's.
FIELDS = {
    "id": ("id", "video", "video_name"),
    "prompt": ("prompt", "target_prompt"),
    "source": ("source",),
    "mask": ("mask",),
    "reference": ("reference",),
    "video_name": ("video_name", "id"),
    "type": ("type", "editing_type_id"),
    "save_dir": ("save_dir",),
}


@dataclass(frozen=True)
class EditCase:
    name: str
    prompt: str
    source: Path
    mask: Path
    reference: Path | None
    kind: str
    """FiVE's edit type, if the manifest gives it."""
    place: str
    """Where a method's edit lies among its results, less any suffix."""
    movie: Path
    """Where the source would be as an MP4."""

    def edit(self, video: Path) -> Edit:
        return Edit(video, self.source, self.mask, self.prompt, self.reference, self.name)


@dataclass(frozen=True)
class DataSet:
    name: str
    packaged: bool
    """Whether it is the 65-frame package's, and not in FiVE's own layout."""
    cases: list[EditCase]

    @property
    def protocol(self) -> str:
        return "65f" if self.packaged else "five"

    def results_folder(self, root: Path, method: str) -> Path | None:
        """The one that holds edits, since `root` may or may not be the method's own."""
        inner = FOLDERS[self.name] if self.packaged else ""
        folders = (root / method / inner, root / inner, *[root / method, root] * self.packaged)
        return next((f for f in folders if any(_result(f, c).exists() for c in self.cases)), None)

    def edits(self, root: Path, method: str) -> list[Edit]:
        """One for every case. An edit that is missing fails when it is scored."""
        if not (folder := self.results_folder(root, method)):
            inner = root / FOLDERS[self.name] if self.packaged else root
            held = [f.name for f in sorted(root.glob("*/")) if self.results_folder(f, "")]
            advice = "If another field of the manifest names the files, map it with --field id=NAME"
            advice = f"For --method, it has: {', '.join(held)}" if held else advice
            raise SetupError(
                f"{root} holds no edit of the {len(self.cases)} cases of {self.name}. The first "
                f"would be {_result(inner, self.cases[0])}. {advice}."
            )
        return [case.edit(_result(folder, case)) for case in self.cases]

    def manifest(self) -> list[dict[str, str]]:
        """Each edit's place under the results root, with its inputs."""
        inner = f"{FOLDERS[self.name]}/" if self.packaged else ""
        return [
            {"video": f"{inner}{case.place}.mp4", "prompt": case.prompt}
            | {role: str(getattr(case, role) or "") for role in ("source", "mask", "reference")}
            for case in self.cases
        ]

    def originals(self) -> list[Edit]:
        """Each source in place of an edit, as an MP4 where there is one."""
        return [
            c.edit(c.movie if self.packaged and c.movie.exists() else c.source) for c in self.cases
        ]


def parse_fields(assignments: Iterable[str]) -> dict[str, str]:
    return dict(each.partition("=")[::2] for each in assignments)


def read_dataset(name: str, data_root: Path | None, fields: Mapping[str, str]) -> DataSet:
    """`fields` maps ours to the manifest's, or to a pattern such as `{type}_{video_name}`."""
    if name not in FOLDERS:
        raise SetupError(f"There is no data set {name!r}. Choose from: {', '.join(FOLDERS)}.")
    for field, theirs in fields.items():
        if field not in FIELDS or not theirs:
            raise SetupError(f"A field is mapped as OURS=THEIRS, with OURS in: {', '.join(FIELDS)}")
    root = package.locate(data_root and absolute(data_root))
    pattern = f"edit_prompt/{FOLDERS[name]}.jsonl"
    manifests = [next(package.search(root, pattern), None)]
    if not (packaged := bool(manifests[0])) and name == "five":
        first = next(package.search(root, "edit_prompt/edit?_FiVE.json", 1), None)
        manifests = [*sorted(first.parent.glob("edit?_FiVE.json"))] if first else []
    cases = [
        case
        for path in filter(None, manifests)
        for case in read_records(path, partial(_case, name, packaged, path, fields))
    ]
    if not cases:
        own = " or edit_prompt/edit1_FiVE.json" if name == "five" else ""
        raise SetupError(f"{root} holds no {pattern}{own}")
    repeated, uses = Counter(case.name for case in cases).most_common(1)[0]
    if uses > 1:
        raise SetupError(
            f"{uses} cases of {name} have the id {repeated}. Say how the edits are named, as in "
            "--field 'id={editing_type_id}_{video_name}'."
        )
    return DataSet(name, packaged, cases)


def _case(
    dataset: str, packaged: bool, manifest: Path, fields: Mapping[str, str], record: Record
) -> EditCase:
    where, pairs = record
    # Values keep their spaces: FiVE's folder names may end in one.
    given = {key.strip().lower(): str(value) for key, value in pairs if value not in (None, "")}

    def lacks(field: str, names: Iterable[str], detail: str = "") -> ValueError:
        return ValueError(
            f"{where} has no {' or '.join(names)}{detail}. It has: {', '.join(given)}. "
            f"Name the right one with --field {field}=NAME."
        )

    def get(field: str, required: bool = False) -> str:
        if mapped := fields.get(field):
            pattern = mapped if "{" in mapped else f"{{{mapped}}}"
            if missing := [n for n in re.findall(r"{(.*?)}", pattern) if n.lower() not in given]:
                raise lacks(field, missing)
            return re.sub(r"{(.*?)}", lambda match: given[match[1].lower()], pattern)
        found = next((given[name] for name in FIELDS[field] if name in given), "")
        if required and not found:
            raise lacks(field, FIELDS[field])
        return found

    folder, video, kind = manifest.parent.parent, get("video_name"), get("type")

    def path(field: str, *usual: str) -> Path:
        if named := get(field, required=not (usual and video)).replace("\\", "/"):
            # Relative to the manifest, the data set's folder or the repository: that is not known.
            tried = [base / named for base in (folder, *manifest.parents)]
            return absolute(next((each for each in tried if each.exists()), tried[0]))
        tried = [folder / each for each in usual if (folder / each).parent.is_dir()]
        if not tried:
            raise lacks(field, FIELDS[field], f", and there is no {folder / usual[0]}")
        return next((each for each in tried if each.exists()), tried[0])

    if packaged:
        name = place = get("id", required=True).removesuffix(".mp4")
    else:
        name = f"edit{get('type', required=True)}/{get('video_name', required=True)}"
        place = f"{video}/{get('save_dir', required=True)}"
    movie = f"videos/{video}.mp4"
    return EditCase(
        name,
        get("prompt", required=True),
        path("source", f"images/{video}", movie),
        path("mask", f"bmasks/{video}", f"masks/{video}"),
        path("reference") if dataset == "vie_reference" or get("reference") else None,
        kind,
        place,
        folder / movie,
    )


def _result(folder: Path, case: EditCase) -> Path:
    tried = [folder / f"{case.place}{suffix}" for suffix in (".mp4", ".MP4", "")]
    if case.kind and "/" in case.place and not any(path.exists() for path in tried):
        # FiVE's versions name this folder differently, but each starts it with the type.
        alike = tried[0].parent.glob(f"{glob.escape(case.kind)}_*")
        if len(own := [path for path in alike if not path.name.endswith("_resize")]) == 1:
            tried += own
    found = next((path for path in tried if path.exists()), tried[0])
    videos, images = list_folder(found) if found.is_dir() else ([], [])
    return videos[0] if len(videos) == 1 and not images else found
