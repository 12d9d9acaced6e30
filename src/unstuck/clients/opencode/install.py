"""Where OpenCode keeps its settings, and what `install` puts there."""

import json
import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from importlib import resources
from pathlib import Path

from unstuck.guard.tools import TOOL_NAMES
from unstuck.setup import files
from unstuck.setup.client import Client, folder_from
from unstuck.setup.commands import hook_in_plugin
from unstuck.setup.editors.document import Document
from unstuck.setup.parts.rules import first_read
from unstuck.setup.parts.servers import SERVER_NAME, Servers
from unstuck.setup.parts.targets import GeneratedFile, SettingsFile, Target

_PLUGIN_COMMAND = ["unstuck", "hook", "opencode"]


def plugin_source(command: Sequence[str] = _PLUGIN_COMMAND) -> str:
    """The plugin looks for `command[0]` on PATH, and does nothing without it."""
    source = resources.files(__package__).joinpath("plugin.js").read_text("utf-8")
    return source.replace(json.dumps(_PLUGIN_COMMAND), json.dumps(list(command)))


class Approvals:
    """OpenCode allows a tool unless a pattern says otherwise, and the last match wins."""

    _TOOLS = tuple(f"{SERVER_NAME}_{tool}" for tool in sorted(TOOL_NAMES))

    def add(self, document: Document) -> None:
        rules = document.get(("permission",))
        if not isinstance(rules, dict):
            return
        for tool in self._TOOLS:
            limited = any(fnmatchcase(tool, key) and rule != "allow" for key, rule in rules.items())
            if limited and tool not in rules:
                document.set(("permission", tool), "allow")

    def remove(self, document: Document, original: Document) -> None:
        for tool in self._TOOLS:
            keys = ("permission", tool)
            if document.get(keys) == "allow" and original.get(keys) is None:
                document.remove(keys)

    def found_in(self, document: Document) -> bool:
        return False  # the user may have allowed these tools by hand


class OpenCode(Client):
    name = program = "opencode"
    title = "OpenCode"

    @staticmethod
    def usual_folder() -> Path:
        return folder_from("XDG_CONFIG_HOME", "~/.config") / "opencode"

    @property
    def _plugin(self) -> Path:
        return (self.project / ".opencode" if self.project else self.folder) / "plugins/unstuck.js"

    def targets(self) -> Sequence[Target]:
        folder = self.project or self.folder
        # OpenCode merges both files, so either may hold servers.
        plain, commented = folder / "opencode.json", folder / "opencode.jsonc"
        main = commented if commented.exists() else plain
        rules = folder / "AGENTS.md"
        fallback = (self.project or Path.home() / ".claude") / "CLAUDE.md"
        return [
            *(self._settings(path, with_gate=path == main) for path in (plain, commented)),
            GeneratedFile(self._plugin, plugin_source(self.commands.hook(self.name))),
            *first_read(rules, fallback, default=rules),
        ]

    def _settings(self, path: Path, with_gate: bool) -> SettingsFile:
        gate = {"type": "local"} if with_gate else None
        servers = Servers("mcp", self.commands, self.wrap, gate, command_is_list=True)
        return SettingsFile(path, [servers, Approvals()])

    def installed_hook(self) -> str:
        with files.naming(self._plugin):
            return hook_in_plugin(files.read_text(self._plugin))

    def has_own_search(self) -> bool:
        return os.environ.get("OPENCODE_ENABLE_EXA", "").lower() in ("1", "true")


CLIENT = OpenCode
