"""Where Claude Code keeps its settings, and what `install` puts there."""

import os
from collections.abc import Sequence
from pathlib import Path

from unstuck.clients.claude import hooks
from unstuck.guard.tools import TOOL_NAMES
from unstuck.setup import files
from unstuck.setup.client import Client, Obstacle, folder_from, read_settings
from unstuck.setup.editors.document import Document
from unstuck.setup.parts.hooks import Hooks
from unstuck.setup.parts.rules import WITH_HOOKS, RulesFile, first_read
from unstuck.setup.parts.servers import SERVER_NAME, Servers
from unstuck.setup.parts.targets import Part, SettingsFile, Target
from unstuck.setup.shells import HookShell

# Copilot reads a project's .mcp.json too, so that entry has each client's "never defer" switch.
SHARED_ENTRY = {"alwaysLoad": True, "deferTools": "never"}

HOOK_EVENTS = {
    # Leaves out the tools that only read, which are most calls.
    **dict.fromkeys(
        ("PreToolUse", "PostToolUse", "PostToolUseFailure"),
        "|".join([*hooks.BUILT_IN_ROLES, *hooks.SCHEDULERS, f"{hooks.SERVER_PREFIX}.*"]),
    ),
    "UserPromptSubmit": "",
}


class Approvals:
    """By tool, never by server: the `unstuck` server also offers the config's servers' tools."""

    _KEYS = ("permissions", "allow")
    _RULES = tuple(f"mcp__{SERVER_NAME}__{tool}" for tool in sorted(TOOL_NAMES))

    def add(self, document: Document) -> None:
        document.extend(self._KEYS, self._RULES)

    def remove(self, document: Document, original: Document) -> None:
        document.retract(self._KEYS, self._RULES, original)

    def found_in(self, document: Document) -> bool:
        return False  # the user may have allowed these tools by hand


class Claude(Client):
    name = program = "claude"
    title = "Claude Code"

    @staticmethod
    def usual_folder() -> Path:
        return folder_from("CLAUDE_CONFIG_DIR", "~/.claude")

    def targets(self) -> Sequence[Target]:
        hooks = Hooks(self.name, self.commands, HOOK_EVENTS, shell=HookShell(can_choose=True))
        settings: list[Part] = [hooks, Approvals()]
        if self.project:
            servers = Servers("mcpServers", self.commands, self.wrap, SHARED_ENTRY)
            rules = [
                self.project / name for name in ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
            ]
            return [
                SettingsFile(self.project / ".mcp.json", [servers]),
                SettingsFile(self.project / ".claude/settings.json", settings),
                *first_read(*rules, default=rules[0]),
            ]
        moved = os.environ.get("CLAUDE_CONFIG_DIR") or self.folder != Path.home() / ".claude"
        # `claude mcp add` files a server under `projects` unless it is told otherwise.
        servers = Servers(
            "mcpServers", self.commands, self.wrap, {"alwaysLoad": True}, nested_under="projects"
        )
        return [
            SettingsFile((self.folder if moved else Path.home()) / ".claude.json", [servers]),
            SettingsFile(self.folder / "settings.json", settings),
            RulesFile(self.folder / "CLAUDE.md", WITH_HOOKS),
        ]

    def next_steps(self) -> list[str]:
        if self.project:
            return ["Start Claude Code here, and accept the project's `unstuck` server."]
        return []

    def obstacles(self, directory: Path) -> list[Obstacle]:
        for path in self._settings_files(directory):
            disabled = read_settings(path).get(("disableAllHooks",))
            if disabled:
                fix = f"Remove `disableAllHooks` from {files.shorten(path)}."
                return [Obstacle("all hooks are turned off", fix)]
            if disabled is not None:
                break
        return []

    def has_own_search(self) -> bool:
        return not any(
            "WebSearch" in (read_settings(path).get(("permissions", "deny")) or ())
            for path in self._settings_files(self.project)
        )

    def _settings_files(self, project: Path | None) -> list[Path]:
        """The one that wins comes first."""
        names = ("settings.local.json", "settings.json")
        local = [project / ".claude" / name for name in names] if project else []
        return [*local, self.folder / "settings.json"]


CLIENT = Claude
