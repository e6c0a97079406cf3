"""Whatever a file holds, our parsers give a value or an error that is meant for the user."""

import contextlib
import csv
import io
import json

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kinemetric import CurationRules
from kinemetric.curation.sources import read_metadata
from kinemetric.errors import SetupError
from kinemetric.inputs.collect import collect
from kinemetric.inputs.formulas import unguard
from kinemetric.inputs.manifest import read_manifest
from kinemetric.results.files import csv_text
from kinemetric.results.ratings import Filters, read_ratings
from kinemetric.results.vbench_readings import read_results
from kinemetric.results.videobench_files import read_blocks
from kinemetric.suites import lvbench
from kinemetric.suites.vbench.prompts import read_briefs
from kinemetric.suites.videobench.prompts import custom_prompts, suite_prompts
from kinemetric.video.endings import MATROSKA_SEGMENT, ends_early

SCORED = pd.DataFrame({"model": ["m", "m"], "video": ["a.mp4", "b.mp4"]})
RATING = {"video": "a.mp4", "rater": "r", "question": "q", "rating": 1, "seconds": 9}
TABLES = {
    "manifest": (lambda path: collect(None, path), {"video": "a.mp4", "mask": "m", "object": "c"}),
    "ratings": (lambda path: read_ratings(path, SCORED, Filters(True, 1, 1), []), RATING),
    "metadata": (
        lambda path: read_metadata(path, CurationRules(min_views=1)),
        {"video": "a.mp4", "views": 5},
    ),
    "captions": (
        lambda path: lvbench.read_prompts(path, {}),
        {"video": "a", "captions": [{"caption": "c", "start": 0}]},
    ),
}
BRIEF = {"prompt_en": "a", "dimension": ["color"], "auxiliary_info": {"color": {"color": "red"}}}
VIDEO = {"video_path": "m/a-0.mp4", "video_results": 0.5}
DOCUMENTS = {name: (read, [row, row]) for name, (read, row) in TABLES.items()} | {
    "vbench prompts": (read_briefs, [BRIEF]),
    "videobench prompts": (suite_prompts, [{"prompt": "a", "dimension": ["imaging_quality"]}]),
    "own prompts": (custom_prompts, {"0": "a"}),
    "vbench results": (read_results, {"subject_consistency": [0.5, [VIDEO]]}),
    "videobench results": (
        read_blocks,
        {"imaging_quality": {"scores": {"0": {"prompt_en": "a", "m": 3}}}},
    ),
}

pieces = [*"=+-@'\",;|\t\r\n \0.\\/~é1", "a.png", "1e999", "nan", "video", "x" * 300]
texts = st.lists(st.sampled_from(pieces), max_size=6).map("".join)
values = st.recursive(
    st.sampled_from([None, True, 0, -1.5, 10**400, float("nan"), "\ud800"]) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


def mutated(draw, document):
    """With one part replaced, at any depth."""
    if not isinstance(document, list | dict) or not draw(st.integers(0, 4)):
        return draw(values)
    copy = document.copy()
    key = draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    copy[key] = mutated(draw, copy[key])
    return copy


def check(read, path, sound, unsound):
    path.write_text(sound)
    assert len(read(path))
    path.write_text(unsound, encoding="utf-8")
    with contextlib.suppress(SetupError):
        read(path)


@pytest.mark.parametrize("name", DOCUMENTS)
@settings(max_examples=25)
@given(st.data())
def test_json(folder, name, data):
    read, document = DOCUMENTS[name]
    path = folder / "a_eval_results.json"
    check(read, path, json.dumps(document), json.dumps(mutated(data.draw, document)))


@pytest.mark.parametrize("name", TABLES)
@settings(max_examples=25)
@given(st.integers(0, 80), st.integers(0, 5), texts)
def test_tables(folder, name, start, length, text):
    read, row = TABLES[name]
    sound = pd.DataFrame([row, row]).to_csv(index=False)
    check(read, folder / "a.csv", sound, sound[:start] + text + sound[start + length :])


@given(st.sampled_from(["avi", "matroska", "gif", "ogg", "yuv4mpegpipe"]), st.binary(max_size=40))
def test_endings(folder, kind, data):
    (folder / "a").write_bytes(b"OggS\0" * (kind == "ogg") + MATROSKA_SEGMENT + data)
    assert ends_early(folder / "a", kind, 3) in (True, False)


@given(texts.filter(lambda text: "\0" not in text))
@example("a\r=1+1")
def test_no_cell_is_a_formula_and_each_gives_its_text_back(text):
    table = pd.DataFrame({text: [text, text], "mixed": [text, 2.5], "flag": [True, False]})
    table["kind"] = table[text].astype("category")
    rows = list(csv.reader(io.StringIO(csv_text(table), newline="")))
    assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@\t\r"))]
    assert [[*map(unguard, row)] for row in rows] == [
        [text, "mixed", "flag", "kind"],
        [text, text, "True", text],
        [text, "2.5", "False", text],
    ]


def test_a_manifest_that_we_wrote_is_read_as_it_was_meant(folder):
    rows = [("-a.mp4", "=1+1"), ("b.mp4", "'@x"), ("c.mp4", "'tis")]
    table = pd.DataFrame(rows, columns=["video", "prompt"])
    for name, text in {"m.csv": csv_text(table), "m.json": table.to_json(orient="records")}.items():
        (folder / name).write_text(text)
        assert [(each.video, each.prompt) for each in read_manifest(folder / name)] == rows
