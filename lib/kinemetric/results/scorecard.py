"""The three files of WorldFoundry's Video-Bench runner, with a set of scores for each generator."""

import json
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from typing import Any

from kinemetric.results.ledger import Ledger
from kinemetric.results.videobench_files import Block, Mean
from kinemetric.suites.videobench.dimensions import DIMENSIONS, Dimension

FILES = {
    "scorecard": "scorecard.json",
    "raw_metric_table": "raw_metric_table.jsonl",
    "per_sample_scores": "per_sample_scores.jsonl",
}
AVERAGE = "videobench_average"

Row = dict[str, Any]


def _scored(value: float, dimension: Dimension) -> Row:
    available = not math.isnan(value)
    return {
        "dimension": dimension.upstream,
        "metric_id": dimension.id,
        "available": available,
        "raw_score": value if available else None,
        "normalized_score": dimension.normalised(value) if available else None,
        "official_scale": [1.0, float(dimension.top)],
    }


def sample_rows(blocks: Sequence[Block]) -> list[Row]:
    return [
        {"sample_id": each.id, "model_name": each.model, "prompt": each.prompt}
        | _scored(each.value, block.dimension)
        | {"source": str(block.path)}
        for block in blocks
        for each in block.samples
    ]


def metric_rows(blocks: Sequence[Block], model: str) -> list[Row]:
    """Always ten."""
    held = {block.dimension: block for block in blocks if model in block.means}
    rows = []
    for dimension in DIMENSIONS:
        block = held.get(dimension)
        mean = block.means[model] if block else Mean(math.nan, "dimension_missing")
        count = sum(s.model == model and not s.problem for s in block.samples) if block else 0
        facts = {
            "source": mean.source,
            "sample_count": count,
            "signature": block and block.signature,
        }
        name = dimension.title + (block.mark if block else "")
        rows.append({"name": name, **_scored(mean.value, dimension), **facts})
    parts = [row["normalized_score"] for row in rows if row["available"]]
    average = fmean(parts) if parts else None
    rows.append(
        {
            "name": "Video-Bench Average",
            "metric_id": AVERAGE,
            "available": bool(parts),
            "raw_score": average,
            "normalized_score": average,
            "official_scale": [0.0, 1.0],
            "source": "mean_normalized_dimension_scores" if parts else "score_not_found",
            "sample_count": sum(row["sample_count"] for row in rows),
            "dimension_count": len(parts),
        }
    )
    absent = {"reason": "score_not_found_in_videobench_results"}
    common = {"model_name": model or None, "higher_is_better": True}
    return [common | row | ({} if row["available"] else absent) for row in rows]


def _of_model(rows: Sequence[Row]) -> Row:
    return {
        "leaderboard": {row["metric_id"]: row["raw_score"] for row in rows if row["available"]},
        "per_metric": {row["metric_id"]: row for row in rows},
    }


def _folder(path: Path | None) -> Row:
    return {"available": path.is_dir(), "path": str(path)} if path else {"available": False}


@dataclass(frozen=True)
class Scorecard:
    folder: Path
    benchmark_id: str
    annotations: Path | None
    official_videos: Path | None
    results: Path
    """Where the score files are."""
    command: list[str] | None
    """None for an import."""
    videos: Path | None = None
    suite_file: Path | None = None
    started: float = field(default_factory=time.time)

    def write(self, blocks: Sequence[Block], blocked: Sequence[str] = ()) -> Row:
        samples = sample_rows(blocks)
        models = list(dict.fromkeys(model for block in blocks for model in block.means))
        tables = {model: metric_rows(blocks, model) for model in models or [""]}
        rows = [row for own in tables.values() for row in own]
        available = sum(row["available"] for row in rows)
        failed = sum(not row["available"] for row in samples)
        judged = self.command is not None and not blocked
        marks = sorted({block.mark for block in blocks} - {""})
        official = judged and bool(available) and not (failed or marks)
        status = "official_verified" if official else "normalized" if available else "failed"
        # A mean over generators describes none of them, so the runner's own place takes one only.
        sole = _of_model(rows if len(tables) == 1 else [])
        paths = {name: str(self.folder / file) for name, file in FILES.items()}
        results = {"upstream_results": str(self.results)}
        card = {
            "schema_version": "worldfoundry-scorecard",
            "run": {
                "status": "blocked" if blocked else status,
                "started_at": datetime.fromtimestamp(self.started, UTC).isoformat(),
                "runner": "kinemetric",
                "command": self.command,
                "returncode": 2 if blocked else int(bool(failed or not available)),
                "duration_seconds": time.time() - self.started if judged else None,
            },
            "benchmark": {
                "benchmark_id": self.benchmark_id,
                "name": "Video-Bench",
                "contract_only": False,
                "requires_upstream_runtime": False,
                "requires_external_judge_api": True,
            },
            "dataset": {
                "sample_count": len(samples),
                **results,
                "human_annotation": _folder(self.annotations),
                "official_videos": _folder(self.official_videos),
            },
            "eligibility": {
                "leaderboard_valid": False,
                "reasons": [
                    "the leaderboard's scores were made beside the authors' seven generators",
                    *(f"the judge or the rubric is not the paper's: {mark}" for mark in marks),
                ],
            },
            "generation": {"successful": len(samples) - failed, "failed": failed},
            "metrics": {
                **sole,
                "per_model": {model: _of_model(tables[model]) for model in models},
                "groups": {
                    **{
                        d.group: [e.id for e in DIMENSIONS if e.group == d.group]
                        for d in DIMENSIONS
                    },
                    "aggregate": [AVERAGE],
                },
                "summary": {
                    "sample_count": len(samples),
                    "metric_count": len(rows),
                    "available_metrics": available,
                    "failed_metrics": len(rows) - available,
                },
            },
            "evaluation": {
                "available": bool(available),
                "kind": "official_videobench",
                "num_results": len(samples),
                "leaderboard_metrics": sole["leaderboard"],
                "skip_count": len(rows) - available,
                "external_judge_api_required": True,
                **results,
                "videos_path": self.videos and str(self.videos),
                "full_json_dir": self.suite_file and str(self.suite_file),
            },
            "validation": {
                "normalizer_only": self.command is None,
                "official_runtime_executed": judged,
                "blocked_reasons": list(blocked),
            },
            "artifacts": paths | results,
            "official_benchmark_verified": official,
            "integration_evidence": official,
            "normalization_ok": bool(available),
            "official_results_imported": self.command is None and bool(available),
        }
        lines = ("".join(json.dumps(row) + "\n" for row in each) for each in (rows, samples))
        Ledger(self.folder).write(dict(zip(FILES.values(), [card, *lines], strict=True)))
        return card
