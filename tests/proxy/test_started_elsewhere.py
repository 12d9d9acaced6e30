"""Some clients start their servers outside the project, which only their hooks know."""

import json

import pytest

from tests.clients.payloads import block, send
from tests.proxy.stage import Stage
from tests.support.wire import text_of
from unstuck.clients.self_test import is_denial

CONFIRMATION = {"error_signature": "frobnicate", "findings_summary": "It has another name."}
QUERY = {"query": "No module named 'frobnicate'"}


def in_vscode(payload, tool, arguments):
    return payload | {"tool_name": f"mcp_unstuck_{tool}", "tool_input": arguments}


def in_cline(payload, tool, arguments):
    use = {"toolCallId": tool, "toolName": f"unstuck__{tool}", "input": arguments}
    return payload | {"toolCall": use}


@pytest.fixture
def elsewhere(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    with Stage(tmp_path / "elsewhere") as stage:
        yield stage


@pytest.mark.parametrize(
    ("client", "mcp_name", "as_payload"),
    [("vscode", "Visual Studio Code", in_vscode), ("cline", "@cline/core", in_cline)],
)
def test_a_search_lifts_the_block_of_the_project_in_which_the_hook_saw_it(
    client, mcp_name, as_payload, elsewhere, project
):
    proxy = elsewhere.open(elsewhere.puppet(tools=["web_search"]), name=mcp_name)
    proxy.tools()
    next_fix = block(client, project, *elsewhere.places)

    def call(tool, arguments):
        assert send(client, as_payload(next_fix, tool, arguments), *elsewhere.places) == ""
        return proxy.call(tool, arguments)

    assert "with web_search" in send(client, next_fix, *elsewhere.places)
    assert json.loads(text_of(call("confirm_search", CONFIRMATION)))["blocked"]
    call("web_search", QUERY)
    assert json.loads(text_of(call("confirm_search", CONFIRMATION)))["verified"]
    assert send(client, next_fix, *elsewhere.places) == ""


def test_a_proxy_with_no_servers_offers_its_tools_to_each_of_the_clients_projects(
    elsewhere, project
):
    elsewhere.open(name="Visual Studio Code").tools()

    next_fix = block("vscode", project, *elsewhere.places)

    assert "confirm_search" in send("vscode", next_fix, *elsewhere.places)


def test_another_clients_agent_is_not_sent_to_a_search_that_it_lacks(elsewhere, project):
    proxy = elsewhere.open(elsewhere.puppet(tools=["web_search"]), name="Visual Studio Code")
    proxy.tools()

    refusal = send("claude", block("claude", project, *elsewhere.places), *elsewhere.places)

    assert is_denial("claude", refusal)
    assert "web_search" not in refusal
