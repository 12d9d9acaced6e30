"""Settings of Gemini CLI that bear on an install. Qwen Code has the same ones."""

import contextlib
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from unstuck.setup import SetupError, files
from unstuck.setup.client import Obstacle, read_settings


class Settings:
    def __init__(self, users_folder: Path, projects_folder: Path | None) -> None:
        self._folder = users_folder
        self.paths = [
            folder / "settings.json" for folder in (projects_folder, users_folder) if folder
        ]
        """The one that wins comes first."""

    def find(self, *keys: str) -> tuple[Any, str]:
        """A setting and the file that has it, or None."""
        for path in self.paths:
            with contextlib.suppress(SetupError):  # reported when that file is edited
                if (value := read_settings(path).get(keys)) is not None:
                    return value, files.shorten(path)
        return None, ""

    def rules_names(self, *usual: str) -> list[str]:
        """The files from which the client reads rules. A project's settings can name no path."""
        named, _ = self.find("context", "fileName")
        names = named if isinstance(named, list) else [named]
        plain = [name for name in names if isinstance(name, str) and name == Path(name).name]
        return [name for name in plain if name.endswith(".md")] or list(usual)

    def server_obstacle(self, name: str) -> Obstacle | None:
        excluded, where = self.find("mcp", "excluded")
        if _lists(excluded, name):
            return Obstacle("`mcp.excluded` names it", f"Remove it from that list in {where}.")
        allowed, where = self.find("mcp", "allowed")
        if allowed and not _lists(allowed, name):
            return Obstacle("`mcp.allowed` lacks it", f'Add "{name}" to that list in {where}.')
        return None

    def distrusts(self, project: Path, checked_by_default: bool) -> bool:
        checked, _ = self.find("security", "folderTrust", "enabled")
        if not (checked_by_default if checked is None else checked):
            return False
        rules = read_settings(self._folder / "trustedFolders.json").data
        covering = []
        for path, rule in rules.items():
            folder = files.real(Path(path).parent if rule == "TRUST_PARENT" else Path(path))
            if files.real(project).is_relative_to(folder):
                covering.append((len(path), rule == "DO_NOT_TRUST"))
        return not covering or max(covering)[1]


def _lists(patterns: Any, name: str) -> bool:
    return isinstance(patterns, list) and any(fnmatchcase(name, str(each)) for each in patterns)
