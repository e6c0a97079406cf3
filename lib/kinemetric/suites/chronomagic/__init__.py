"""ChronoMagic-Bench's metrics (github.com/PKU-YuanGroup/ChronoMagic-Bench at e6b75ff)."""

from dataclasses import replace

from kinemetric.suites.chronomagic import amplitude, coherence, judged, umt
from kinemetric.suites.chronomagic.prompts import part_of
from kinemetric.suites.metric import titled

COLUMNS = {
    "chronomagic.umt_fvd": "UMT-FVD",
    "chronomagic.umtscore": "UMTScore",
    "chronomagic.mtscore": "MTScore",
    "chronomagic.chscore": "CHScore",
    "chronomagic.chscore_leaderboard": "CHScore, leaderboard's",
    "chronomagic.gpt4o_mtscore": "GPT4o-MTScore",
}
METRICS = [
    replace(metric, part_of=part_of)
    for metric in titled(
        [*umt.METRICS, *amplitude.METRICS, *coherence.METRICS, judged.METRIC], COLUMNS
    )
]
