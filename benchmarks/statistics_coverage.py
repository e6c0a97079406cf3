"""How often intervals hold the truth, and how often equal models are called different."""

import numpy as np

from kinemetric.stats.intervals import Sample, bootstrap_interval, weighted_mean
from kinemetric.stats.paired import differences, p_values

TRIALS, EACH = 4000, 5
# From a standard normal score to the one measured, and the mean of that.
SHAPES = {"normal": (lambda z: z, 0), "skewed": (np.exp, np.exp(0.5))}


def trial(generator, prompts, shape, models):
    """Half of the variance is the prompt's, a quarter the model's on it, a quarter the video's."""
    groups = np.arange(prompts).repeat(EACH)
    shared = generator.normal(0, 0.5**0.5, prompts)
    own = (shared + generator.normal(0, 0.5, (models, prompts)))[:, groups]
    scores = shape(own + generator.normal(0, 0.5, own.shape))
    return [Sample(weighted_mean, values, np.ones(len(groups)), groups) for values in scores]


def main():
    print("scores prompts  model's  paired  2 differ  any of 5")
    for name, (shape, truth) in SHAPES.items():
        for prompts in (75, 20, 10, 5):
            generator, found = np.random.default_rng(0), []
            for seed in range(TRIALS):
                samples = trial(generator, prompts, shape, 5)
                low, high = bootstrap_interval(**vars(samples[0]), seed=seed)
                family = list(differences(samples, prompts, seed).values())
                two, five = (p_values(tests)[:, 1].min() <= 0.05 for tests in (family[:1], family))
                found.append(
                    (low < truth < high, family[0].ci_low < 0 < family[0].ci_high, two, five)
                )
            print(
                f"{name} {prompts:7}", *(f"{rate:8.1%}" for rate in np.mean(found, 0)), flush=True
            )


if __name__ == "__main__":
    main()
