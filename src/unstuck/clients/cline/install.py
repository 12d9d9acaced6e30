"""Where Cline keeps its settings, according to its documentation."""

from collections.abc import Sequence
from pathlib import Path

import platformdirs

from unstuck.guard.tools import TOOL_NAMES
from unstuck.setup.client import Client
from unstuck.setup.parts.rules import WITHOUT_HOOKS, RulesFile
from unstuck.setup.parts.servers import Servers
from unstuck.setup.parts.targets import SettingsFile, Target


class Cline(Client):
    name = program = "cline"
    title = "Cline"
    has_hooks = False

    @staticmethod
    def usual_folder() -> Path:
        return Path.home() / ".cline"

    @classmethod
    def is_on_this_machine(cls) -> bool:
        return super().is_on_this_machine() or _cline_extension().is_dir()

    def targets(self) -> Sequence[Target]:
        if self.project:
            rules = self.project / ".clinerules"
            return [RulesFile(rules if rules.is_file() else rules / "unstuck.md", WITHOUT_HOOKS)]
        folders, rules = [self.folder / "data"], self.folder / "rules"
        if _cline_extension().is_dir():  # versions from before ~/.cline read only these
            folders.append(_cline_extension())
            rules = Path.home() / "Documents/Cline/Rules"
        servers = Servers(
            "mcpServers", self.commands, self.wrap, {"autoApprove": sorted(TOOL_NAMES)}
        )
        settings = (folder / "settings/cline_mcp_settings.json" for folder in folders)
        return [
            *(SettingsFile(path, [servers]) for path in settings),
            RulesFile(rules / "unstuck.md", WITHOUT_HOOKS),
        ]

    def next_steps(self) -> list[str]:
        step = "Cline has no servers per project: also run `unstuck install cline`."
        return [step] if self.project else []


def _cline_extension() -> Path:
    editor = platformdirs.user_config_path("Code", appauthor=False, roaming=True)
    return editor / "User/globalStorage/saoudrizwan.claude-dev"


CLIENT = Cline
