"""The `.cmd` launcher, and the proxy behind it."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.setup.samples import USER_FILES, command_of, save, servers_in
from tests.support.wire import Wire, text_of
from tests.windows.shells import CMD, run_program
from unstuck.settings.locations import locate

pytestmark = pytest.mark.windows

PYTHON = sys.executable
SERVER = """
import json, sys
for line in sys.stdin.buffer:
    request = json.loads(line)
    fails = b"python app.py" in line
    text = "KeyError: 'id'" if fails else json.dumps(sys.argv[1:])
    result = {
        "initialize": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "mine", "version": "1"}},
        "tools/list": {"tools": [{"name": "bash", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": text}], "isError": fails},
    }.get(request["method"], {})
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
ARGUMENTS = ["--root=a b", "é"]


@pytest.fixture
def wrapped(run, home, python_in, tmp_path, monkeypatch):
    """The command of a wrapped server that, like npx, is a batch file on PATH."""
    (tmp_path / "server.py").write_text(SERVER)
    (tmp_path / "my-server.cmd").write_text(f'@"{PYTHON}" "%~dp0server.py" %*\n')
    monkeypatch.setenv("PATH", f"{tmp_path};{os.environ['PATH']}")
    entry = {"command": "my-server", "args": ARGUMENTS}
    path = save(home, {".copilot/mcp-config.json": json.dumps({"mcpServers": {"mine": entry}})})
    python_in(home / "environment")
    run("install", "copilot")
    return command_of(servers_in(path)["mine"])


def with_every_word_quoted(command):
    """As the TypeScript SDK starts a batch file."""
    quoted = " ".join(f'"{word}"' for word in command)
    return f'{CMD} /d /s /c "{quoted}"'


def test_the_proxy_relays_to_a_child_server_and_blocks_a_loop_in_powershell(wrapped, project):
    with Wire(wrapped, cwd=project) as wire:
        wire.open()

        def answer(command):
            return text_of(wire.call("bash", {"command": command}))

        assert json.loads(answer("Get-Date")) == ARGUMENTS
        for guess in range(3):
            assert answer("python app.py").endswith("KeyError: 'id'")
            answer(f"(Get-Content app.py) -replace 'a{guess}','b{guess}' | Set-Content app.py")
        answer("python app.py")
        assert answer(r"cd C:\proj\; make").startswith("[unstuck] Refused")
        assert wire.close() == 0


@pytest.mark.parametrize("start", [list, with_every_word_quoted])
@pytest.mark.parametrize("fault", ["config wrong", "python gone"])
def test_a_server_runs_ungated_when_unstuck_is_broken(
    wrapped, run, python_in, tmp_path, fault, start
):
    if fault == "config wrong":
        Path(locate().config).write_text("[gate]\nmode = 3")
    else:
        # For this path the launcher switches code page, which must leave stdin and stdout alone.
        python = python_in(tmp_path / "été")
        run("install", "copilot")
        python.unlink()
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    result = run_program(start(wrapped), json.dumps(call) + "\n")
    assert "the gate is off" in result.stderr
    assert json.loads(text_of(json.loads(result.stdout)["result"])) == ARGUMENTS


def test_uninstall_gives_every_clients_files_back(run, home):
    samples = (
        {name.replace(".config/Code", "AppData/Roaming/Code"): text for name, text in texts.items()}
        for texts in USER_FILES.values()
    )
    server_files = [save(home, texts) for texts in samples]
    before = {file: file.read_bytes() for file in home.rglob("*") if file.is_file()}
    for client in USER_FILES:
        run("install", client)
    assert [file for file in server_files if file.read_bytes() == before[file]] == []

    run("uninstall", "--all")

    assert {file: file.read_bytes() for file in before} == before
