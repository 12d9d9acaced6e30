"""How each client starts a hook on Windows, going by its source or documentation."""

import json
import shutil
import subprocess

from unstuck.clients.hook import answer
from unstuck.clients.self_test import scratch_loop

POWERSHELL = [shutil.which("pwsh.exe"), "-NoProfile", "-NonInteractive", "-Command"]
NODE = shutil.which("node")
CMD = shutil.which("cmd")


def handlers_in(folder):
    """unstuck's hook entries in the JSON files under a folder."""
    found = []

    def collect(entry):
        if "hook " in str(entry.get("command")):
            found.append(entry)
        return entry

    for file in folder.rglob("*.json"):
        if "unstuck" not in file.parent.parts:  # not the install record or a backup
            json.loads(file.read_bytes(), object_hook=collect)
    assert found
    return found


def run_hook(client, handler, payload, scratch):
    line = handler.get({"codex": "commandWindows"}.get(client, "powershell"), handler["command"])
    text, command = json.dumps(payload, ensure_ascii=False), [*POWERSHELL, line]
    if client == "gemini":
        command[-1] += "; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }"
    elif client == "qwen" and handler.get("shell") != "powershell":
        command = [CMD, "/d", "/s", "/c", line]
    elif client == "cursor":
        file = scratch / "payload.json"
        file.write_text(text, encoding="utf-8")
        read = f"$OutputEncoding = [Text.Encoding]::UTF8; Get-Content -LiteralPath '{file}' -Raw"
        text, command[-1] = "", f"{read} | & {{ $input | {line} }}"
    return run_program(command, text)


def run_program(command, text=""):
    options = {"capture_output": True, "encoding": "utf-8", "errors": "replace", "timeout": 120}
    return subprocess.run(command, input=text, **options)


def blocked_call(client, project):
    """Brings about a block, and returns the payload of a call that it must refuse."""
    *loop, last = scratch_loop(client, str(project), 3)
    for payload in loop:
        answer([client], json.dumps(payload).encode())
    return last
