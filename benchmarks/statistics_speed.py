"""Time the intervals of 20 models x 16 metrics x 4,730 videos: VBench's 946 prompts, five each."""

import resource
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from kinemetric.results.files import write_tables
from kinemetric.results.summary import summarise
from kinemetric.results.tables import COLUMNS, FORMAT_VERSION, Tables, make_table
from kinemetric.suites.metric import Options
from kinemetric.suites.registry import METRICS

MODELS, PROMPTS, EACH = 20, 946, 5
NAMES = ["chronomagic.chscore", *list(METRICS)[:15]]


def made_up_scores() -> pd.DataFrame:
    generator = np.random.default_rng(0)
    prompts = np.arange(PROMPTS).repeat(EACH)
    videos = pd.DataFrame({"prompt": [f"a corgi playing in the park, take {p}" for p in prompts]})
    videos["video"] = [f"{p}-{i % EACH}.mp4" for i, p in enumerate(prompts)]
    hardness = generator.normal(size=PROMPTS)[prompts]
    return pd.concat(
        videos.assign(
            model=f"model {model}",
            metric=name,
            value=np.exp((hardness + generator.normal(model / 50, size=len(videos))) / 10),
            signature=METRICS[name].signature(Options()),
        )
        for model, name in product(range(MODELS), NAMES)
    ).assign(weight=1.0, status="ok", reason="")[list(COLUMNS["scores"])]


def timed(label: str, work, who: int = resource.RUSAGE_CHILDREN):
    start, before = time.perf_counter(), sum(resource.getrusage(who)[:2])
    result = work()
    used = sum(resource.getrusage(who)[:2]) - before
    print(f"{label:42} {time.perf_counter() - start:5.1f} s, {used:5.1f} CPU s", flush=True)
    return result


def command(*arguments: object):
    line = [sys.executable, "-m", "kinemetric", "compare", *map(str, arguments)]
    return lambda: subprocess.run(line, check=True, capture_output=True)


def main() -> None:
    scores = made_up_scores()
    summary = timed("A run's summary", lambda: summarise(scores, METRICS, 0), resource.RUSAGE_SELF)
    facts = {
        name: {**METRICS[name].display(Options()), "signature": METRICS[name].signature(Options())}
        for name in NAMES
    }
    tables = {name: make_table(name, []) for name in COLUMNS} | {
        "scores": scores,
        "summary": summary,
    }
    with tempfile.TemporaryDirectory() as name:
        run, table = Path(name, "run"), Path(name, "table.csv")
        write_tables(
            Tables(**tables, run={"format_version": FORMAT_VERSION, "metrics": facts}), run
        )
        scores[["model", "video", "prompt", "metric", "value"]].to_csv(table, index=False)
        timed("compare FOLDER", command(run))
        timed("compare FOLDER --out, with the plots", command(run, "--out", Path(name, "out")))
        timed("compare TABLE.csv", command(table))


if __name__ == "__main__":
    main()
