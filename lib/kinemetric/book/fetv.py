"""FETV's ratings (Liu et al., 2023), against its authors' metrics and against ours."""

import json

import pandas as pd

from kinemetric.book.chapter import Measured
from kinemetric.book.pinned import pinned
from kinemetric.correlation import correlate

QUESTIONS = ("static_quality", "temporal_quality", "alignment")
TEMPORAL, ALIGNMENT = QUESTIONS[1:]
WITHIN = "video, within a generator"
REAL = "real videos"
# The files' names for each source of videos, and the book's.
MODELS = {
    "damo-text2video": "ModelScopeT2V",
    "modelscope-t2v": "ModelScopeT2V",
    "zeroscope": "ZeroScope",
    "text2video-zero": "T2V-zero",
    "cogvideo": "CogVideo",
    "ground-truth": REAL,
}
BESIDE_OURS = ("UMTScore", "CLIPScore")
ALL, GENERATED = "all", "generated"
SOURCE = "the ratings and scores in FETV-EVAL's repository at 1385218"


def ratings() -> pd.DataFrame:
    """A video is named by its prompt's number."""
    rows = [
        (MODELS[path.stem.rpartition("_")[2]], video, path.parent.name, question, given[question])
        for path in pinned("manual_eval_results/*")
        for line in path.read_bytes().splitlines()
        for video, given in json.loads(line).items()
        for question in QUESTIONS
    ]
    return pd.DataFrame(rows, columns=["model", "video", "rater", "question", "rating"])


def authors_scores() -> pd.DataFrame:
    rows = [
        (MODELS[path.stem.rpartition("_")[2]], video, video, path.parent.name, value)
        for path in pinned("auto_eval_results/*")
        for video, value in json.loads(path.read_bytes()).items()
    ]
    return pd.DataFrame(rows, columns=["model", "video", "prompt", "metric", "value"])


def metric_table() -> pd.DataFrame:
    """Against the alignment ratings: with the real videos, as published, and without."""
    scores, rated = authors_scores(), ratings().query("question == @ALIGNMENT")
    sets = {ALL: scores, GENERATED: scores[scores["model"] != REAL]}
    found = [correlate(own, rated).correlation.assign(videos=name) for name, own in sets.items()]
    table = pd.concat(found).query("level in ('video', 'rater')")
    return table.round(6).assign(source=SOURCE)


def against_ours(measured: Measured, seed: int) -> pd.DataFrame:
    """Every metric that was measured, and two of the authors' on the same clips."""
    ours = measured.result.scores
    numbers = ours["video"].str.removesuffix(".gif")
    ours = ours.assign(video=numbers, prompt=numbers)
    theirs = authors_scores().merge(ours[["model", "video"]].drop_duplicates())
    theirs = theirs[theirs["metric"].isin(BESIDE_OURS)]
    scores = pd.concat([ours, theirs], ignore_index=True)
    rated = ratings().merge(scores[["model", "video"]].drop_duplicates())
    pooled = correlate(scores, rated, seed=seed).correlation.query("level != 'win_ratio'")
    # Ranked within each generator, so that the differences between generators drop out.
    means = rated.query("question == @TEMPORAL").groupby(["model", "video", "question"])["rating"]
    temporal = means.mean().groupby("model").rank(pct=True).reset_index().assign(rater="all")
    ranked = scores.assign(value=scores.groupby(["model", "metric"])["value"].rank(pct=True))
    within = correlate(ranked, temporal, seed=seed).correlation.query("level == 'video'")
    table = pd.concat([pooled, within.assign(level=WITHIN)]).query("statistic == 'spearman'")
    return table.round(6).assign(source=f"{measured.origin}, against {SOURCE}")
