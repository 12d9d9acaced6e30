"""Where GitHub Copilot CLI keeps its settings, and what `install` puts there."""

from collections.abc import Sequence
from pathlib import Path

from unstuck.clients.claude.install import SHARED_ENTRY
from unstuck.setup import files
from unstuck.setup.client import Client, Obstacle, folder_from, read_settings
from unstuck.setup.parts.hooks import Hooks
from unstuck.setup.parts.rules import WITH_HOOKS, RulesFile
from unstuck.setup.parts.servers import Servers
from unstuck.setup.parts.targets import SettingsFile, Target
from unstuck.setup.shells import HookShell

HOOK_EVENTS = dict.fromkeys(
    ("preToolUse", "postToolUse", "postToolUseFailure", "userPromptSubmitted"), ""
)

_TRUST = "Start Copilot CLI in this project, and trust the folder for good when it asks."


class Copilot(Client):
    name = program = "copilot"
    title = "Copilot CLI"

    @staticmethod
    def usual_folder() -> Path:
        return folder_from("COPILOT_HOME", "~/.copilot")

    def targets(self) -> Sequence[Target]:
        shell = HookShell(windows_key="powershell")
        hooks = Hooks(self.name, self.commands, HOOK_EVENTS, grouped=False, shell=shell)
        if self.project:
            servers = Servers("mcpServers", self.commands, self.wrap, SHARED_ENTRY)
            return [
                SettingsFile(self.project / ".mcp.json", [servers]),
                SettingsFile(self.project / ".github/hooks/unstuck.json", [hooks]),
                RulesFile(self.project / "AGENTS.md", WITH_HOOKS),
            ]
        gate = {"tools": ["*"], "deferTools": "never"}  # `tools` lists them; it approves none
        servers = Servers("mcpServers", self.commands, self.wrap, gate)
        return [
            SettingsFile(self.folder / "mcp-config.json", [servers]),
            SettingsFile(self.folder / "hooks/unstuck.json", [hooks]),
            RulesFile(self.folder / "copilot-instructions.md", WITH_HOOKS),
        ]

    def next_steps(self) -> list[str]:
        approve = (
            "Allow the gate's tools when Copilot CLI asks. With -p, pass "
            "--allow-tool='unstuck(confirm_search)' and the same for report_attempt."
        )
        return [_TRUST, approve] if self.project else [approve]

    def obstacles(self, directory: Path) -> list[Obstacle]:
        config = self.folder / "config.json"
        found = [
            Obstacle(
                "all hooks are turned off", f"Remove `disableAllHooks` from {files.shorten(path)}."
            )
            for path in (config, self.folder / "settings.json")
            if read_settings(path).get(("disableAllHooks",))
        ]
        if self.project:
            trusted = read_settings(config).get(("trustedFolders",)) or ()
            project = files.real(self.project)
            if not any(project.is_relative_to(files.real(Path(str(path)))) for path in trusted):
                found.append(Obstacle("it skips the hooks of a folder it doesn't trust", _TRUST))
        return found


CLIENT = Copilot
