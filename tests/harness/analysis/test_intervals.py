import math
import random
from statistics import fmean

import pytest

from harness.analysis.intervals import (
    NOTHING_KNOWN,
    Cell,
    all_pass,
    difference,
    on_similar_scenarios,
    on_these_scenarios,
    t_quantile,
    trials_needed,
)


def paired(before, after, trials=5):
    return [(Cell(old, trials), Cell(new, trials)) for old, new in zip(before, after, strict=True)]


@pytest.mark.parametrize(
    ("before", "after", "mean", "these", "similar"),
    [
        ([1, 0, 2, 5, 3, 0], [4, 3, 5, 5, 2, 4], 0.4, (0.1915, 0.6085), (-0.1212, 0.8597)),
        ([5] * 4, [5] * 4, 0, (-0.1443, 0.1443), (-0.5238, 0.5238)),
        ([0] * 4, [5] * 4, 1, (0.8557, 1), (0.1689, 1)),
    ],
)
def test_the_worked_examples_come_out(before, after, mean, these, similar):
    pairs = paired(before, after)

    assert difference(pairs) == pytest.approx(mean)
    assert on_these_scenarios(pairs) == pytest.approx(these, abs=1e-4)
    assert on_similar_scenarios(pairs) == pytest.approx(similar, abs=1e-4)


@pytest.mark.parametrize(
    ("alpha", "df", "expected"),
    [(0.05, 1, 12.706), (0.05, 5, 2.571), (0.05, 30, 2.042), (0.01, 10, 3.169), (0.05, 1000, 1.962)],
)
def test_students_t_agrees_with_the_tables(alpha, df, expected):
    assert t_quantile(alpha, df) == pytest.approx(expected, abs=1e-3)


def test_one_cell_with_one_trial_rules_out_an_interval():
    assert on_these_scenarios([*paired([0] * 30, [5] * 30), (Cell(0, 5), Cell(1, 1))]) == NOTHING_KNOWN


def test_pass_k_is_the_chance_that_k_tries_all_pass():
    assert all_pass([Cell(3, 4), Cell(1, 4)], 2) == pytest.approx((3 / 6 + 0) / 2)


def test_the_trials_needed_are_the_fewest_that_would_decide_the_same_rates():
    assert trials_needed(paired([2] * 4, [3] * 4)) == 13
    assert on_these_scenarios(paired([4] * 4, [6] * 4, 10))[0] < 0 < on_these_scenarios(paired([6] * 4, [9] * 4, 15))[0]
    assert trials_needed(paired([2, 3], [3, 2])) is None


def _shifted(rng):
    rate = min(0.999, max(0.001, rng.betavariate(2, 2)))
    return rate, 1 / (1 + math.exp(-math.log(rate / (1 - rate)) - rng.gauss(1, 1)))


POPULATIONS = {  # each draws a scenario's true pass rates under the two conditions
    "no effect": lambda rng: (rng.betavariate(2, 2),) * 2,
    "no effect, with most near 0 or 1": lambda rng: (rng.betavariate(0.4, 0.4),) * 2,
    "many small gains and a few large losses": lambda rng: (0.7, 0.85 if rng.random() < 0.8 else 0.1),
    "a shift of the odds": _shifted,
    "half are lifted from hopeless to easy": lambda rng: (0.05, 0.95 if rng.random() < 0.5 else 0.05),
}


@pytest.mark.parametrize("draw", POPULATIONS.values(), ids=POPULATIONS)
def test_both_intervals_cover_the_truth_and_seldom_say_helps_falsely(draw):
    rng, experiments = random.Random(7), 800
    general_truth = fmean(new - old for old, new in (draw(rng) for _ in range(20_000)))
    for scenarios, trials in ((4, 3), (6, 5), (12, 2), (24, 3)):
        covered, too_high = [0, 0], [0, 0]
        for _ in range(experiments):
            rates = [draw(rng) for _ in range(scenarios)]
            pairs = [
                tuple(Cell(sum(rng.random() < rate for _ in range(trials)), trials) for rate in both) for both in rates
            ]
            truths = fmean(new - old for old, new in rates), general_truth
            for index, (low, high) in enumerate((on_these_scenarios(pairs), on_similar_scenarios(pairs))):
                covered[index] += low <= truths[index] <= high
                too_high[index] += low > truths[index]
        # 95% and 2.5%, with room for the sampling error of 800 experiments.
        assert min(covered) / experiments >= 0.925, (scenarios, trials)
        assert max(too_high) / experiments <= 0.045, (scenarios, trials)
