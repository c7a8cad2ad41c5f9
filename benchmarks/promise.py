"""How often a promised miss rate holds, over seeded resamples.

The files are taken for the whole population, so that the true miss rate of any calibration can be counted. Each
resample draws arriving answers from it with replacement, labels a sample of those, and calibrates on that.
"""

import dataclasses
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.labelled import argument_parser, decided, for_each_seed, load_cases
from benchmarks.tables import print_table
from sourcedesk.core.calibration.candidate import fit_candidate, preview
from sourcedesk.core.calibration.labelled import Example, Sampling
from sourcedesk.core.calibration.matching import overlap
from sourcedesk.core.calibration.model import shipped_calibration
from sourcedesk.core.calibration.promise import Promise, UnsupportedRateError
from sourcedesk.core.trace import MUST_HOLD


class Design(NamedTuple):
    arrivals: int
    spot_check_share: float
    held_sample_share: float
    records_sampling: bool


DESIGNS = {
    "Random": Design(1500, 0.1, 0.1, records_sampling=False),
    "Biased": Design(1500, 0.1, 0.3, records_sampling=True),
    "Biased, weights dropped": Design(1500, 0.1, 0.3, records_sampling=False),
}


def labelled_sample(population: Sequence[Example], design: Design, seed: int) -> list[Example]:
    random, sample = np.random.default_rng(seed), []
    for index in random.integers(len(population), size=design.arrivals):
        example = population[index]
        sampling = Sampling(kind="spot_check", probability=design.spot_check_share)
        if any(claim.held for claim in example.claims):
            sampling = Sampling(kind="held_sample", probability=design.held_sample_share)
        if random.random() < 1 / sampling.weight:
            sample.append(dataclasses.replace(example, sampling=sampling) if design.records_sampling else example)
    return sample


def only_bad(example: Example) -> Example:
    """All that a miss rate is counted on."""
    labels = tuple(label for label in example.labels if label.label in MUST_HOLD)
    claims = tuple(claim for claim in example.claims if any(overlap(claim, label) > 0 for label in labels))
    return dataclasses.replace(example, labels=labels, claims=claims)


def miss_rates(
    population: Sequence[Example], design: Design, promises: Sequence[Promise], seed: int
) -> dict[Promise, tuple[float, float]]:
    """For each promise that is not refused: the rate over all answers, and over those that are not in the sample."""
    sample = labelled_sample(population, design, seed)
    shipped, seen = shipped_calibration(), {example.key for example in sample}
    fitted = fit_candidate(sample, shipped, "balanced", shipped.models)
    bad = preview(fitted.calibration, list(map(only_bad, population)), shipped, "balanced").held_out.spans
    scores = np.array([span.candidate for span in bad])
    unseen = np.array([population[span.answer].key not in seen for span in bad])
    rates = {}
    for promise in promises:
        with suppress(UnsupportedRateError):
            missed = scores < fitted.promising(promise).threshold
            rates[promise] = float(missed.mean()), float(missed[unseen].mean())
    return rates


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--resamples", type=int, default=200)
    parser.add_argument("--max-miss-rate", type=float, default=0.1)
    arguments = parser.parse_args()
    rate = arguments.max_miss_rate
    cases = decided(load_cases(arguments.files, arguments.reports), shipped_calibration())
    population = [example for case in cases if (example := case.example()).labels]
    promises = {Promise(max_miss_rate=rate): "on average", Promise(max_miss_rate=rate, confidence=0.9): "90% sure"}
    rows = []
    for name, design in DESIGNS.items():
        resamples = for_each_seed(partial(miss_rates, population, design, list(promises)), arguments.resamples)
        for promise, how in promises.items():
            found, measured = [rates[promise] for rates in resamples if promise in rates], [""] * 3
            if found:
                true, unseen = np.array(found).T
                measured = [f"{true.mean():.1%}", f"{unseen.mean():.1%}", f"{np.mean(true <= rate):.1%}"]
            rows.append([name, f"{rate:.0%}, {how}", arguments.resamples - len(found), *measured])
    header = [
        "Labelled sample",
        "Promise",
        "Refused",
        "Mean miss rate",
        "On unseen answers",
        "Resamples within the rate",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    main()
