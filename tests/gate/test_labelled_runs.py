"""The gate's decisions on the labelled outputs and scenarios in tests/data."""

import pytest

from benchmarks.accuracy import decisions, errors, scenarios


@pytest.mark.parametrize(
    ("name", "failed_fixes"), [("everyday", 90), ("fresh_tools", 80), ("fresh_problems", 97)]
)
def test_failed_fixes_are_counted_and_good_ones_are_not(name, failed_fixes):
    figures = decisions.measure(errors.DATA / f"{name}.jsonl")
    assert figures.good_fixes_counted.count == 0, figures.mistakes
    assert figures.failed_fixes_counted.percent >= failed_fixes, figures.mistakes


@pytest.mark.parametrize("name", ["awkward", "fresh"])
def test_no_healthy_scenario_is_stopped(name):
    healthy = scenarios.measure(scenarios.DATA / f"{name}.jsonl")["allow"]
    assert healthy.right
    assert healthy.wrong == []
