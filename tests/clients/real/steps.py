"""The moves that the scripted agents share."""

import pytest

from tests.clients.real.offline import URL
from tests.support.programs import npm_program

CHECK = "python3 app.py"
ERROR = "ModuleNotFoundError: No module named 'frobnicate'"
REFUSED = "[unstuck] Refused"


def for_each(*clients):
    marks = [pytest.mark.clients, pytest.mark.timeout(600)]
    runs = [pytest.param(client, marks=marks) for client in clients]
    return pytest.mark.parametrize("client", runs, indirect=True)


def add_search_server(client):
    client.add_server("search", [npm_program("mcp-searxng")], {"SEARXNG_URL": URL})


def fix(tools, number):
    return tools.edit("app.py", f"guess = {number - 1}", f"guess = {number}")


def fixes_made(client):
    first_line = (client.project / "app.py").read_text().splitlines()[0]
    return int(first_line.removeprefix("guess = "))


def fail_three_fixes(agent, tools):
    """Returns what the model read after each run of the check, the reproduction first."""
    if getattr(tools, "edits_only_what_was_read", False):
        agent.use(tools.read("app.py"))
    results = [agent.use(tools.shell(CHECK))]
    for number in (1, 2, 3):
        agent.use(fix(tools, number))
        results.append(agent.use(tools.shell(CHECK)))
    assert all(ERROR in result for result in results), results
    return results


def confirm(client):
    return client.server_tool(
        "unstuck", "confirm_search", error_signature=ERROR, findings_summary="It has another name."
    )


def says(result, key, value):
    """Whether a gate tool's JSON, somewhere in `result`, gives `key` this value, escaped or not."""
    return f'"{key}":{value}' in result.replace(" ", "").replace("\\", "")
