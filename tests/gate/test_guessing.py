"""Guessing at names, and rewordings of a reported symptom: other words, yet one problem."""

from itertools import pairwise

import pytest

from tests.support.agent import refused


def crash(line, error):
    frame = 'File "app.py", line 3, in <module>'
    return f"Traceback (most recent call last):\n  {frame}\n    {line}\n{error}\n"


GUESSES = {
    "a method": ("frame.{}()", "AttributeError: 'Frame' object has no attribute '{}'"),
    "a keyword": ("load(path, {}=1)", "TypeError: load() got an unexpected keyword argument '{}'"),
    "a module": ("import kit.{}", "ModuleNotFoundError: No module named 'kit.{}'"),
    "an import": ("from kit import {}", "ImportError: cannot import name '{}' from 'kit'"),
    "in Node": ("client.{}()", "TypeError: client.{} is not a function"),
    "in Rust": ("rng.{}()", "error[E0599]: no method named `{}` found for struct `Rng`"),
    "in Go": ("log.{}()", "./main.go:9:6: undefined: log.{}"),
    "an option": ("pack --{} out", "error: unrecognized option '--{}'"),
}
NAMES = ["read_all", "fetch_rows", "scan", "collect"]


def guess(agent, names, code, error):
    said = agent.fail(crash(code.format(names[0]), error.format(names[0])))
    for old, new in pairwise(names):
        agent.edit(old=code.format(old), new=code.format(new))
        said = agent.fail(crash(code.format(new), error.format(new)))
    return said


@pytest.mark.parametrize(("code", "error"), GUESSES.values(), ids=GUESSES)
def test_three_wrong_guesses_block(agent, code, error):
    assert "Blocked" in guess(agent, NAMES, code, error)
    (problem,) = agent.problems
    assert "collect" in problem["error"] and refused(agent.edit())
    assert {d.rule for d in agent.decisions if d.kind in ("failed fix", "blocked")} == {"guessing"}
    assert len({decision.fingerprint for decision in agent.decisions}) == 1


def test_going_back_to_an_earlier_guess_counts(agent):
    assert "Blocked" in guess(agent, ["scan", "collect"] * 2, *GUESSES["a method"])


def test_a_rerun_between_guesses_adds_nothing_and_a_pass_resolves_them_all(agent):
    code, error = GUESSES["a method"]
    guess(agent, NAMES[:3], code, error)
    agent.fail(crash(code.format("scan"), error.format("scan")))
    assert [problem["total"] for problem in agent.problems] == [2]
    agent.edit(old="frame.scan()", new="frame.rows()")
    agent.run("python app.py", "fine")
    assert agent.problems == []


def test_guesses_in_a_file_that_is_written_whole_each_time(agent):
    code, error = GUESSES["an import"]
    for name in [*NAMES, "gather"]:
        agent.write("app.py", f"import os\n{code.format(name)} as read\nread(os.getcwd())\n")
        agent.fail(crash(code.format(name), error.format(name)))
    assert agent.blocked


def test_mending_one_old_name_after_another_is_no_guessing(agent):
    code, error = GUESSES["a method"]
    for name in [*NAMES, "gather", "pluck"]:
        agent.fail(crash(code.format(name), error.format(name)))
        agent.edit(old=code.format(name), new=code.format(f"{name}_v2"))
    assert agent.kinds == {"failure"}


def test_other_keys_in_turn_are_no_guessing_at_an_api(agent):
    guess(agent, NAMES, "row['{}']", "KeyError: '{}'")
    assert "failed fix" not in agent.kinds


def test_a_guess_is_excused_while_other_errors_go(agent):
    others = [f"a.ts({n},1): error TS2322: Type 'T{'x' * n}' is wrong.\n" for n in range(2, 8)]
    for done, name in enumerate(NAMES):
        agent.edit("a.ts", old=f"kit.{NAMES[done - 1]}()", new=f"kit.{name}()")
        missing = f"a.ts(1,1): error TS2339: Property '{name}' does not exist on type 'Kit'.\n"
        agent.run("npx tsc", missing + "".join(others[done:]), 2)
    assert "other errors are gone" in agent.excuses


@pytest.mark.parametrize(
    "wordings",
    [
        [
            "Modal is hidden behind the header",
            "modal still behind header",
            "header covers the modal",
        ],
        ["The save button does nothing", "clicking the save button is ignored", "save button dead"],
        ["CSV export drops the last row", "last row missing from CSV export", "export drops a row"],
        ["登录按钮没有反应", "登录按钮还是没有反应", "点击登录按钮没有反应"],
    ],
    ids=["hidden", "dead", "dropped", "Chinese"],
)
def test_rewordings_of_one_symptom_are_one_problem(agent, wordings):
    answers = [agent.report(wording) for wording in wordings]
    assert [answer["total"] for answer in answers] == [1, 2, 3] and agent.blocked


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("the save button does nothing", "the delete button does nothing"),
        ("login page returns 500", "signup page returns 500"),
        ("login page returns 500", "login page returns 404"),
        ("the modal flickers", "the modal is hidden"),
        ("the modal is behind the header", "the menu is behind the header"),
        ("KeyError: 'cart total'", "KeyError: 'total cart'"),
    ],
)
def test_another_symptom_is_another_problem_and_the_reply_lists_the_first(agent, one, other):
    first, second = agent.report(one), agent.report(other)
    assert second["total"] == 1 and "other_problems" in second["message"]
    assert second["other_problems"] == [{"fingerprint": first["fingerprint"], "error": one}]
