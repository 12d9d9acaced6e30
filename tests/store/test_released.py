"""State written by a released version opens, whole. The files in `released/` never change."""

import shutil
from pathlib import Path

import pytest

from tests.support.agent import Clock, missing_module, pytest_run, refused
from unstuck.calls import Outcome
from unstuck.store.database import FILE_NAME, SCHEMA_VERSION

RELEASED = Path(__file__).parent / "released"
WRITTEN_AT = 1_800_000_000

pytestmark = pytest.mark.posix("the files name a project by a POSIX path")


@pytest.fixture(params=range(1, SCHEMA_VERSION + 1))
def resume(request, new_agent, state_dir):
    """Takes up one of the file's conversations where it stopped."""
    state_dir.mkdir()
    shutil.copy(RELEASED / f"version-{request.param}.db", state_dir / FILE_NAME)
    clock = Clock()
    clock.now = WRITTEN_AT + 10

    def agent(conversation, project="/projects/shop"):
        return new_agent(project, conversation=conversation, hook="claude", clock=clock)

    return agent


def test_a_block_holds_for_its_subagent_too_and_a_search_lifts_it(resume):
    assert "No module named 'yamlx'" in resume("subagent").edit()
    agent = resume("blocked")
    agent.search()
    assert agent.fail_fixes(1) == "" and agent.problems[0]["total"] == 4


def test_counts_go_on_from_where_they_were(resume):
    agent = resume("counting")
    assert [problem["total"] for problem in agent.problems] == [2, 1]
    red = Outcome(pytest_run(["tests/test_cart.py::test_total"], passed=4), 1)
    assert "Blocked" in agent.call("read_process_output", "shell", {"pid": 7}, red)


def test_a_held_retry_is_still_held(resume):
    assert refused(resume("retrying").run("./deploy.sh"))


def test_findings_ignores_and_pauses_last(resume):
    agent = resume("a new one")
    assert "The module is called tomllib." in agent.fail(missing_module("tomlx"))
    assert agent.fail_fixes(4, "KeyError: 'flaky'", "python flaky.py") == ""
    assert resume("any", "/projects/paused").fail_fixes(4) == ""


def test_the_log_is_there(resume):
    store = resume("any").guard.store
    with store.transaction():
        kinds = [entry.kind for entry in store.log.entries("/projects/shop")]
    assert kinds.count("blocked") == 2 and {"lifted", "resolved"} <= set(kinds)
