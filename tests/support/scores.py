"""Made-up tables of scores."""

import numpy as np
import pandas as pd
from scipy import stats


def scores(values, metric="m", **columns):
    """From each model's prompts x videos array."""
    rows = [
        (model, f"{prompt}-{take}.mp4", f"prompt {prompt}", value)
        for model, own in values.items()
        for (prompt, take), value in np.ndenumerate(np.reshape(own, (len(own), -1)))
    ]
    table = pd.DataFrame(rows, columns=["model", "video", "prompt", "value"])
    return table.assign(metric=metric, **columns)


def simulated(generator, means, prompts, each=5):
    """Models x prompts x videos. Prompts differ in difficulty, and suit one model or another."""
    shared = generator.normal(0, 0.7, (prompts, 1))
    own = generator.normal(0, 0.5, (len(means), prompts, 1))
    noise = generator.normal(0, 0.5, (len(means), prompts, each))
    return np.reshape(means, (-1, 1, 1)) + shared + own + noise


def scipys(x, y):
    """In the order of `COEFFICIENTS`."""
    taus = (stats.kendalltau(x, y, variant=variant)[0] for variant in "bc")
    return [stats.spearmanr(x, y)[0], *taus, stats.pearsonr(x, y)[0]]
