"""The figures on real, labelled output, and what must hold for any output at all."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.accuracy.errors import DATA, measure
from unstuck.calls import Outcome
from unstuck.recognize.actions import Action
from unstuck.recognize.errors import PROBLEM_LIMIT, read_output, read_signature
from unstuck.recognize.errors.screen import HEAD_LIMIT, TAIL_LIMIT
from unstuck.recognize.shell import read_command
from unstuck.recognize.verdict import judge

OUTPUTS = [
    row["output"]
    for name in ("base", "listed")
    for row in map(json.loads, (DATA / f"{name}.jsonl").read_bytes().splitlines())
    if row["failed"] and "\x1b" not in row["output"]
]
PARTLY_FIXED = json.loads((DATA / "partly_fixed.json").read_bytes())


def fingerprints(text):
    return [error.fingerprint for error in read_output(text).errors]


@pytest.mark.parametrize("name", ["base", "listed"])
def test_the_listed_toolchains_meet_their_targets(name):
    figures = measure(DATA / f"{name}.jsonl")
    assert figures.recall.percent >= 97, figures.mistakes
    assert figures.false_merges.percent <= 0.5, figures.mistakes
    assert figures.failures_found.percent >= 99, figures.mistakes
    assert figures.non_failures_flagged.percent <= 3, figures.mistakes


@pytest.mark.parametrize("name", ["unlisted", "varied"])
def test_other_toolchains_and_unusual_errors_meet_theirs(name):
    figures = measure(DATA / f"{name}.jsonl")
    assert figures.recall.percent >= 95, figures.mistakes
    assert figures.false_merges.percent <= 1, figures.mistakes
    assert figures.failures_found.percent >= 98, figures.mistakes
    assert figures.non_failures_flagged.percent <= 6, figures.mistakes


def test_everyday_tools_with_no_rules_are_told_apart_and_found_behind_a_pipe():
    figures = measure(DATA / "everyday.jsonl")
    assert figures.recall.percent >= 90, figures.mistakes
    assert figures.false_merges.count == figures.non_failures_flagged.count == 0, figures.mistakes
    assert figures.failures_found.percent == 100, figures.mistakes


@pytest.mark.parametrize(
    ("name", "recall", "false_merges", "found", "flagged"),
    [("held_out_families", 319, 0, 329, 2), ("held_out_toolchains", 141, 9, 150, 0)],
)
def test_held_out_outputs_score_no_worse_than_before(name, recall, false_merges, found, flagged):
    """No rule may be written from these outputs, so a failure doesn't list the mistakes."""
    figures = measure(DATA / f"{name}.jsonl")._replace(mistakes=[])
    assert figures.recall.count >= recall
    assert figures.false_merges.count <= false_merges
    assert figures.failures_found.count >= found
    assert figures.non_failures_flagged.count <= flagged


@pytest.mark.parametrize("case", PARTLY_FIXED, ids=lambda case: case["command"])
def test_fixing_one_of_several_faults_removes_that_problem_alone(case):
    action = read_command(case["command"])
    runs = [judge(action, Outcome(run["output"], run["exit_code"])) for run in case["runs"]]
    three, two, one, none = ({error.fingerprint for error in run.report.errors} for run in runs)
    assert len(three) == 3
    assert three > two > one > none
    assert runs[-1].passed
    if case["counts_tests"]:
        assert [run.report.passed for run in runs] == [1, 2, 3, 4]


@given(st.sampled_from(OUTPUTS), st.integers(1, 500))
def test_line_numbers_never_change_a_fingerprint(output, shift):
    place = r"(\.(?:py|[jt]s|mjs|go|rs|c|cpp|java|cs|rb|php|pl|sh)(?::|\(|\", line |:? line ))(\d+)"
    moved = re.sub(place, lambda match: f"{match[1]}{int(match[2]) + shift}", output)
    assert fingerprints(moved) == fingerprints(output)


@given(st.sampled_from(OUTPUTS), st.from_regex(r"(/[a-z][a-z0-9_é-]{0,9}){1,4}/", fullmatch=True))
def test_directories_never_change_a_fingerprint(output, directory):
    assert fingerprints(output.replace("/home/dev/", directory)) == fingerprints(output)


@given(st.sampled_from(OUTPUTS), st.integers(0, 9999))
def test_durations_never_change_a_fingerprint(output, duration):
    slower = re.sub(r"(?<![\w.])\d+(?:\.\d+)?(?= ?m?s\b)", str(duration / 10), output)
    assert fingerprints(slower) == fingerprints(output)


@given(st.sampled_from(OUTPUTS), st.integers(30, 37), st.sampled_from(["\n", "\r\n"]))
def test_colour_and_line_endings_never_change_a_fingerprint(output, colour, ending):
    coloured = re.sub(r"\w+", f"\x1b[1;{colour}m\\g<0>\x1b[0m", output)
    assert fingerprints(re.sub(r"\r?\n", ending, coloured)) == fingerprints(output)


REAL_LINES = st.sampled_from(sorted({line for output in OUTPUTS for line in output.split("\n")}))
ANY_TEXT = st.text(st.characters(exclude_categories=()))
CUT_LINES = st.tuples(REAL_LINES, st.integers(0, 60)).map(lambda cut: cut[0][: cut[1]])
JUMBLES = st.lists(REAL_LINES | CUT_LINES | ANY_TEXT, max_size=30).map("\n".join)
EXCERPTS = st.tuples(st.sampled_from(OUTPUTS), st.slices(2000)).map(lambda cut: cut[0][cut[1]])


@given(JUMBLES | EXCERPTS | st.binary().map(lambda raw: raw.decode(errors="surrogateescape")))
def test_any_text_gives_well_formed_problems(text):
    judgement = judge(Action(), Outcome(text))
    assert not (judgement.failed and judgement.passed)
    for error in (*judgement.report.errors, read_signature(text)):
        assert re.fullmatch("[0-9a-f]{16}", error.fingerprint)
        assert error.message.isprintable()


def test_a_huge_output_is_examined_at_both_ends_and_marked_partial():
    filler = "compiling a module\n" * ((HEAD_LIMIT + TAIL_LIMIT) // 10)
    errors = [f"a.c:1:1: error: '{name}' undeclared\n" for name in ("first", "middle", "last")]
    report = read_output(filler.join(errors))
    assert [error.message for error in report.errors] == ["'first' undeclared", "'last' undeclared"]
    assert report.partial


def test_an_error_is_found_below_a_megabyte_on_one_line():
    assert fingerprints("at / : " * 150_000 + "\nKeyError: 'sku'") == fingerprints(
        "KeyError: 'sku'"
    )


def test_more_problems_than_the_limit_make_a_partial_report():
    report = read_output("".join(f"a.c:1:1: error: 'v{n}' undeclared\n" for n in range(500)))
    assert (len(report.errors), report.partial) == (PROBLEM_LIMIT, True)
