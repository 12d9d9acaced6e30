"""The real VS Code. It is slow to start, so each test here makes several checks."""

import json
import shutil

from tests.clients.real import test_installed
from tests.clients.real.drivers.vscode import DATA, VSCode
from tests.clients.real.steps import (
    REFUSED,
    add_search_server,
    fail_three_fixes,
    fix,
    fixes_made,
    for_each,
)
from tests.clients.real.test_broken import assert_works_ungated, environment_with_unstuck
from tests.support.programs import UNSTUCK

pytestmark = for_each(VSCode)


def test_the_fourth_fix_is_refused_until_the_agent_has_searched(client):
    test_installed.test_the_fourth_fix_is_refused_until_the_agent_has_searched(client)

    chats = client.home.glob(f"{DATA}/User/workspaceStorage/*/chatSessions/*")
    replayed = json.loads(client.unstuck("replay", "--json", max(chats, key=size)))
    assert replayed["first_block_step"] == 8  # a search, four checks and three fixes


def size(path):
    return path.stat().st_size


def test_three_clients_hooks_leave_healthy_work_alone_and_count_a_loop_once(client):
    (client.project / "good.py").write_text(
        "import missing_a\nimport missing_b\nimport missing_c\nimport missing_d\n"
    )
    client.unstuck("install", "vscode", "--project")
    client.unstuck("install", "copilot", "claude")
    client.put_on_path(UNSTUCK)

    with client.run("Fine: unstuck unblock") as agent:
        assert "findings_summary" in json.dumps(agent.request)
        for letter in "abcd":
            failed = agent.use(client.shell("python3 good.py"))
            assert f"No module named 'missing_{letter}'" in failed
            edited = agent.use(client.edit("good.py", f"missing_{letter}", "os"))
            assert "[unstuck]" not in failed + edited

        results = fail_three_fixes(agent, client)
        assert [result.count("[unstuck]") for result in results] == [0, 0, 1, 1]

        agent.use(client.subagent("Carry on. unstuck unblock"))
        assert REFUSED in agent.use(fix(client, 4))
        agent.use()
        assert REFUSED in agent.use(client.shell("touch made"))
        assert fixes_made(client) == 3

        assert "The user lifted the block" in agent.use()
        agent.use(client.shell("touch made"))
    assert (client.project / "made").exists()


def test_the_client_and_its_servers_work_without_unstuck(client, tmp_path):
    """The user's install has lost its environment, and the project's finds nothing on PATH."""
    add_search_server(client)
    client.unstuck("install", "vscode", program=environment_with_unstuck(tmp_path / "venv"))
    client.unstuck("install", "vscode", "--project")
    shutil.rmtree(tmp_path / "venv")

    assert_works_ungated(client)


def test_the_client_and_its_servers_outlive_a_broken_config(client):
    add_search_server(client)
    client.unstuck("install", "vscode")
    client.write(".config/unstuck/config.toml", "[gate]\nmax_atempts = 3\n")

    assert_works_ungated(client)
