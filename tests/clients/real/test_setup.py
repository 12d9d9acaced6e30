"""What `install` and `doctor` assume about the real clients."""

import json
import subprocess

import pytest
import tomlkit

from tests.clients.real.drivers.claude import Claude
from tests.clients.real.drivers.codex import Codex, CodexCodeMode
from tests.clients.real.drivers.copilot import Copilot
from tests.clients.real.drivers.gemini import Gemini
from tests.clients.real.drivers.opencode import OpenCode
from tests.clients.real.drivers.qwen import Qwen
from tests.clients.real.steps import for_each
from tests.support.programs import UNSTUCK

every_scope = pytest.mark.parametrize("scope", [(), ("--project",)], ids=["user", "project"])


@for_each(CodexCodeMode, Claude, Copilot, OpenCode, Gemini, Qwen)
@every_scope
def test_the_first_request_has_the_gates_tools_and_both_sets_of_rules(client, scope):
    own = {"opencode": "CLAUDE.md", "gemini": "GEMINI.md"}.get(client.name, "AGENTS.md")
    (client.project / own).write_text("Mind the gap.\n")
    client.unstuck("install", client.name, *scope)
    client.put_on_path(UNSTUCK)

    with client.run() as agent:
        request = json.dumps(agent.request)

    assert "findings_summary" in request
    assert "When a fix doesn't work" in request
    assert "Mind the gap." in request


def hooks_as_codex_lists_them(client):
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "a", "version": "1"}}},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(client.project)]}},
    ]
    command = ["unshare", "--map-root-user", "--net", "codex", "app-server"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=client.environment, **pipes) as server:
        print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
        reply = next(each for each in map(json.loads, server.stdout) if each.get("id") == 2)
        server.terminate()
    return reply["result"]["data"][0]["hooks"]


@for_each(Codex)
@every_scope
def test_doctor_agrees_with_codex_on_trust(client, scope):
    client.unstuck("install", "codex", *scope)
    client.put_on_path(UNSTUCK)
    with pytest.raises(AssertionError, match="not trusted"):
        client.unstuck("doctor")

    hooks = hooks_as_codex_lists_them(client)
    state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
    with open(client.home / ".codex/config.toml", "a") as config:
        config.write(tomlkit.dumps({"hooks": {"state": state}}))

    assert {hook["trustStatus"] for hook in hooks_as_codex_lists_them(client)} == {"trusted"}
    assert "No problems found" in client.unstuck("doctor")
