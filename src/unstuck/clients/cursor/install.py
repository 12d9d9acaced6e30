"""Where Cursor keeps its settings, according to its documentation."""

from collections.abc import Sequence
from pathlib import Path

from unstuck.setup.client import Client
from unstuck.setup.parts.rules import WITHOUT_HOOKS, RulesFile
from unstuck.setup.parts.servers import Servers
from unstuck.setup.parts.targets import SettingsFile, Target


class Cursor(Client):
    name = program = "cursor"
    title = "Cursor"
    has_hooks = False

    @staticmethod
    def usual_folder() -> Path:
        return Path.home() / ".cursor"

    def targets(self) -> Sequence[Target]:
        folder = self.project / ".cursor" if self.project else self.folder
        always = "---\nalwaysApply: true\n---\n"
        return [
            SettingsFile(
                folder / "mcp.json", [Servers("mcpServers", self.commands, self.wrap, {})]
            ),
            RulesFile(folder / "rules/unstuck.mdc", WITHOUT_HOOKS, front_matter=always),
        ]

    def next_steps(self) -> list[str]:
        steps = ["In Cursor's MCP settings, turn on `unstuck` and allow its tools."]
        if not self.project:
            steps.append(
                "If Cursor's settings don't list the rule ~/.cursor/rules/unstuck.mdc, "
                "paste its text into User Rules."
            )
        return steps

    def has_own_search(self) -> bool:
        return True


CLIENT = Cursor
