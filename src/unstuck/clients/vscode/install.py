"""Where VS Code keeps its settings, and what `install` puts there."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from unstuck.setup import files
from unstuck.setup.client import Client, Obstacle, folder_from, read_settings
from unstuck.setup.parts.hooks import TIMEOUT_SECONDS, Hooks
from unstuck.setup.parts.rules import WITH_HOOKS, RulesFile
from unstuck.setup.parts.servers import Servers
from unstuck.setup.parts.targets import SettingsFile, Target
from unstuck.setup.shells import HookShell

# Copilot CLI reads the same folders, so the file keeps to the format that both know.
_HOOK_EVENTS = dict.fromkeys(("preToolUse", "postToolUse", "userPromptSubmitted"), "")
_HOOKS_FILE = "hooks/unstuck-vscode.json"
_RULES_FILE = "instructions/unstuck.instructions.md"
_ALWAYS_APPLIES = '---\napplyTo: "**"\n---\n'


def user_folders() -> list[Path]:
    """The `User` folder of each edition, the desktop's first. They need not exist."""
    desktop = [
        platformdirs.user_config_path(edition, appauthor=False, roaming=True)
        for edition in ("Code", "Code - Insiders")
    ]
    code_server = folder_from("XDG_DATA_HOME", "~/.local/share") / "code-server"
    remote = Path.home() / ".vscode-server/data"
    return [edition / "User" for edition in (*desktop, code_server, remote)]


class VSCode(Client):
    name = "vscode"
    program = "code"
    title = "VS Code"

    @staticmethod
    def usual_folder() -> Path:
        return user_folders()[0]

    @classmethod
    def is_on_this_machine(cls) -> bool:
        return any(map(Path.is_dir, user_folders())) or bool(shutil.which(cls.program))

    @property
    def _editions(self) -> list[Path]:
        folders = [self.folder, *user_folders()[1:]]
        return [folder for folder in folders if folder.is_dir()] or [self.folder]

    def targets(self) -> Sequence[Target]:
        shell = HookShell(windows_key="powershell")
        hooks = Hooks(
            self.name,
            self.commands,
            _HOOK_EVENTS,
            grouped=False,
            shell=shell,
            timeout={"timeoutSec": TIMEOUT_SECONDS},
        )
        servers = Servers("servers", self.commands, self.wrap, {"type": "stdio"})
        if self.project:
            folders, shared = [self.project / ".vscode"], self.project / ".github"
        else:
            folders, shared = self._editions, Path.home() / ".copilot"
        return [
            *(SettingsFile(folder / "mcp.json", [servers]) for folder in folders),
            SettingsFile(shared / _HOOKS_FILE, [hooks]),
            RulesFile(shared / _RULES_FILE, WITH_HOOKS, front_matter=_ALWAYS_APPLIES),
        ]

    def next_steps(self) -> list[str]:
        return ["Allow the gate's tools when VS Code's chat asks."]

    def obstacles(self, directory: Path) -> list[Obstacle]:
        return [
            Obstacle("hooks are turned off", f"Remove `chat.useHooks` from {files.shorten(path)}.")
            for path in (
                folder / "settings.json" for folder in (*self._editions, directory / ".vscode")
            )
            if read_settings(path).get(("chat.useHooks",)) is False
        ]


CLIENT = VSCode
