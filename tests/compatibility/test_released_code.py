"""The two promises, tested against the last release itself. `make test-released` installs it."""

import itertools
import json
import os
import re
import subprocess
import sys

import pytest

from tests.support import faults
from tests.support.agent import missing_module
from tests.support.programs import ROOT
from tests.support.wire import Wire, text_of
from unstuck.calls import Outcome
from unstuck.recognize.fingerprints import FINGERPRINT_VERSION

pytestmark = pytest.mark.released

RELEASED = ROOT / ".venv/released"
COMMAND = [sys.executable, "-m", "unstuck"]
RELEASED_FINGERPRINT_VERSION = 1
MAIN_ERRORS = """
import json, sys
from unstuck.cli.explain import _judge
from unstuck.guard.observing import without_secrets
for row in map(json.loads, sys.stdin.buffer):
    errors = _judge(row["command"], row["exit_code"], row["output"]).report.errors
    print(json.dumps(without_secrets(errors[0])[:2] if errors else None))
"""
_numbers = itertools.count()


class Version:
    """One version's commands and Claude Code hooks, in a project."""

    def __init__(self, project, **variables):
        self.project, self.variables = project, variables

    def run(self, *arguments, input=None):
        result = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            input=input,
            capture_output=True,
            encoding="utf-8",
            cwd=self.project,
            env={**os.environ, **self.variables},
            timeout=120,
        )
        faults.look_in(result.stderr)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def hook(self, event, conversation, **fields):
        payload = {"hook_event_name": event, "session_id": conversation, "cwd": str(self.project)}
        payload |= {"tool_use_id": f"call-{next(_numbers)}", **fields}
        return self.run("hook", "claude", input=json.dumps(payload))

    def fix(self, conversation, output):
        """One command line that changes a file and then fails with `output`."""
        command = {"command": f"sed -i s/a/b{next(_numbers)}/ app.py && python app.py"}
        fields = {"tool_name": "Bash", "tool_input": command, "error": f"Exit code 1\n{output}"}
        return self.hook("PostToolUseFailure", conversation, **fields)

    def refuses(self, conversation):
        fields = {"tool_name": "Bash", "tool_input": {"command": "make"}}
        return '"deny"' in self.hook("PreToolUse", conversation, **fields)

    def status(self):
        return json.loads(self.run("status", "--json"))

    def log(self):
        return [json.loads(line) for line in self.run("log", "--json").splitlines()]

    def serve(self):
        variables = {**self.variables, "CLAUDE_CODE_SESSION_ID": "chat"}
        return Wire([*COMMAND, "serve"], env=variables, cwd=self.project)


@pytest.fixture(autouse=True)
def shared_state(state_dir, monkeypatch):
    monkeypatch.setenv("UNSTUCK_STATE_DIR", str(state_dir))


@pytest.fixture
def old(project):
    where = [sys.executable, "-c", "import unstuck; print(unstuck.__file__)"]
    variables = {"PYTHONPATH": str(RELEASED)}
    assert str(RELEASED) in subprocess.check_output(where, env=os.environ | variables, text=True)
    return Version(project, **variables)


@pytest.fixture
def new(project):
    return Version(project)


def call(proxy, tool, **arguments):
    return json.loads(text_of(proxy.call(tool, arguments)))


def holds(new, old):
    """Whether `new` has all that `old` has. JSON output may gain fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_its_state_opens_whole(old, new):
    for conversation, module, runs in [("stuck", "yamlx", 4), ("counting", "tomlx", 3)]:
        for _ in range(runs):
            old.fix(conversation, missing_module(module))
    old.fix("counting", "KeyError: 'flaky'")
    old.run("ignore", old.status()["problems"][-1]["fingerprint"])
    status, log, ignored = old.status(), old.log(), old.run("ignore", "--list")

    assert [problem["total"] for problem in status["problems"]] == [3, 2] and "flaky" in ignored
    assert holds(new.status(), status) and holds(new.log(), log)
    assert new.run("ignore", "--list") == ignored
    assert new.refuses("stuck") and not new.refuses("counting")
    assert "Blocked" in new.fix("counting", missing_module("tomlx"))
    assert holds(new.status(), old.status()) and holds(new.log(), old.log())


def test_its_proxy_runs_beside_new_hooks_and_neither_loses_a_block(old, new, state_dir):
    def blocked(status):
        return sorted(problem["error"] for problem in status["problems"] if problem["blocked"])

    with old.serve() as proxy:
        proxy.open()
        new.fix("chat", missing_module())
        for number in range(3):
            call(proxy, "report_attempt", error_signature="no sound", fix_summary=f"idea {number}")
            new.hook("UserPromptSubmit", "chat", prompt="it is still broken")
            new.fix("chat", missing_module())
        both = ["ModuleNotFoundError: No module named 'yamlx'", "no sound"]
        assert blocked(call(proxy, "loop_status")) == blocked(new.status()) == both

        search = {"tool_name": "WebSearch", "tool_input": {"query": "yamlx"}, "tool_response": {}}
        new.hook("PostToolUse", "chat", **search)
        answer = call(proxy, "confirm_search", error_signature="yamlx", findings_summary="PyYAML")
        assert answer["verified"] and blocked(new.status()) == ["no sound"]
        assert new.refuses("chat")
        new.run("unblock")
        assert not call(proxy, "loop_status")["blocked"]
    assert not list(state_dir.glob("*corrupt*"))


def test_its_findings_and_blocks_match_under_other_fingerprint_rules(old, new, tmp_path):
    for conversation, module in [("chat", "yamlx"), ("counting", "tomlx")]:
        for _ in range(3):
            old.fix(conversation, missing_module(module))
    old.fix("chat", missing_module())
    old.fix("chat", "KeyError: 'flaky'")
    old.run("ignore", old.status()["problems"][-1]["fingerprint"])
    with old.serve() as proxy:
        proxy.open()
        for _ in range(2):  # with hooks, the agent's word is taken the second time
            call(proxy, "confirm_search", error_signature="yamlx", findings_summary="It is PyYAML.")

    # A later version, whose rules give every error another fingerprint.
    (tmp_path / "sitecustomize.py").write_text(
        "from unstuck.recognize import digests, fingerprints\n"
        "digest = digests.digest\n"
        "digests.digest = lambda text, *size: digest(text + '2' * ('Error' in text), *size)\n"
        "fingerprints.FINGERPRINT_VERSION += 1\n"
    )
    later = Version(new.project, PYTHONPATH=str(tmp_path))
    explain = ("explain", "--jsonl")
    line = json.dumps({"command": "python app.py", "exit_code": 1, "output": missing_module()})
    assert later.run(*explain, input=line) != new.run(*explain, input=line)

    assert "It is PyYAML." in later.fix("next week", missing_module())
    assert "Blocked" in later.fix("counting", missing_module("tomlx"))
    later.fix("next week", "KeyError: 'flaky'")
    assert later.log()[-1]["reason"] == "the error is ignored"


def test_whatever_it_ignored_is_still_ignored(old, new_agent):
    """Over all the labelled outputs, some of which today's rules fingerprint anew."""
    files = sorted((ROOT / "tests/data/errors").glob("*.jsonl"))
    lines = [line for file in files for line in file.read_text("utf-8").splitlines()]
    printed = subprocess.check_output(
        [sys.executable, "-c", MAIN_ERRORS],
        input="\n".join(lines),
        env=os.environ | old.variables,
        encoding="utf-8",
        timeout=120,
    )
    pairs = zip(map(json.loads, lines), map(json.loads, printed.splitlines()), strict=True)
    known = [(row, error) for row, error in pairs if error]
    agent, missed = new_agent(), []
    store = agent.guard.store
    for number, (row, (fingerprint, message)) in enumerate(known):
        with store.transaction():
            store.ignored_errors.drop_scope(str(agent.project))
            store.ignored_errors.set(str(agent.project), fingerprint, message, 0)
        agent.caller, agent.decisions = agent.caller._replace(conversation=str(number)), []
        outcome = Outcome(row["output"], row["exit_code"])
        agent.call("bash", "shell", {"command": row["command"]}, outcome)
        if "failure" in agent.kinds and "the error is ignored" not in agent.excuses:
            missed.append((row["id"], message))
        if agent.decisions and fingerprint not in {each.fingerprint for each in agent.decisions}:
            assert FINGERPRINT_VERSION > RELEASED_FINGERPRINT_VERSION, row["id"]
    assert len(known) > 500 and not missed


def test_a_config_that_it_accepted_still_loads(old, new, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "dummy")
    monkeypatch.setenv("DOCS_TOKEN", "dummy")
    template = (RELEASED / "unstuck/setup/templates/config.toml").read_text("utf-8")
    every_key = re.sub(r"(?m)^# (?=\[|\w+ = )", "", template).replace('"enforce"\n', '"warn"\n')
    assert "[servers.docs]" in every_key.splitlines()
    (config := tmp_path / "config.toml").write_text(every_key, "utf-8")
    for version in (old, new):
        assert json.loads(version.run("status", "--json", "--config", config))["mode"] == "warn"
