"""Which servers and hooks Claude Code's settings, the user's or an administrator's, let start."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from unstuck.setup import files
from unstuck.setup.client import Obstacle, read_settings

MANAGED = Path(
    {
        "darwin": "/Library/Application Support/ClaudeCode",
        "win32": "C:/Program Files/ClaudeCode",
    }.get(sys.platform, "/etc/claude-code")
)


def hooks_obstacle() -> Obstacle | None:
    for path in _managed_files():
        settings = read_settings(path)
        if settings.get(("allowManagedHooksOnly",)) or settings.get(("disableAllHooks",)):
            fix = "Run `unstuck install claude --proxy-only`, which needs none."
            return Obstacle(f"{path} allows no hooks of yours", fix)
    return None


def find_obstacle(own_files: Sequence[Path], name: str, command: Sequence[str]) -> Obstacle | None:
    if (exclusive := MANAGED / "managed-mcp.json").exists():
        return Obstacle(f"only the servers in {exclusive} start", "Ask for it to be added there.")
    managed = _managed_files()
    by_name, by_command = {"serverName": name}, {"serverCommand": list(command)}
    for path, rules in _lists([*managed, *own_files], "deniedMcpServers").items():
        if by_name in rules or by_command in rules:
            return Obstacle("`deniedMcpServers` names it", f"Take it out of {files.shorten(path)}.")
    locked = any(read_settings(path).get(("allowManagedMcpServersOnly",)) for path in managed)
    allow_lists = _lists(managed if locked else [*managed, *own_files], "allowedMcpServers")
    allowed = [rule for rules in allow_lists.values() for rule in rules]
    # Once any entry has a command, names no longer count.
    has_commands = any(isinstance(rule, dict) and "serverCommand" in rule for rule in allowed)
    needed = by_command if has_commands else by_name
    if not allow_lists or needed in allowed:
        return None
    where = files.shorten(next(iter(allow_lists)))
    entry = json.dumps(needed, ensure_ascii=False)
    return Obstacle("`allowedMcpServers` leaves it out", f"Add {entry} to that list in {where}.")


def _managed_files() -> list[Path]:
    return [MANAGED / "managed-settings.json", *MANAGED.glob("managed-settings.d/*.json")]


def _lists(paths: Sequence[Path], key: str) -> dict[Path, list[Any]]:
    values = {path: read_settings(path).get((key,)) for path in paths}
    return {path: value for path, value in values.items() if isinstance(value, list)}
