"""Where Windsurf keeps its settings, according to its documentation."""

from collections.abc import Sequence
from pathlib import Path

from unstuck.setup.client import Client
from unstuck.setup.parts.rules import WITHOUT_HOOKS, RulesFile
from unstuck.setup.parts.servers import Servers
from unstuck.setup.parts.targets import SettingsFile, Target


class Windsurf(Client):
    name = program = "windsurf"
    title = "Windsurf"
    has_hooks = False

    @staticmethod
    def usual_folder() -> Path:
        return Path.home() / ".codeium/windsurf"

    def targets(self) -> Sequence[Target]:
        if self.project:
            rules = self.project / ".windsurf/rules/unstuck.md"
            return [RulesFile(rules, WITHOUT_HOOKS, front_matter="---\ntrigger: always_on\n---\n")]
        return [
            SettingsFile(
                self.folder / "mcp_config.json",
                [Servers("mcpServers", self.commands, self.wrap, {})],
            ),
            RulesFile(self.folder / "memories/global_rules.md", WITHOUT_HOOKS),
        ]

    def next_steps(self) -> list[str]:
        step = "Windsurf has no servers per project: also run `unstuck install windsurf`."
        return [step] if self.project else []

    def has_own_search(self) -> bool:
        return True


CLIENT = Windsurf
