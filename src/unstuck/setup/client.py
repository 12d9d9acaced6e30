"""What each client's `install` module provides."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from unstuck.settings.locations import Locations
from unstuck.setup import files
from unstuck.setup.commands import Commands, ProjectCommands, UserCommands
from unstuck.setup.editors.document import Document
from unstuck.setup.parts.hooks import Hooks
from unstuck.setup.parts.servers import Entry, Servers
from unstuck.setup.parts.targets import Part, SettingsFile, Target


class Obstacle(NamedTuple):
    """Why a client won't run hooks that are installed."""

    cause: str
    fix: str


@dataclass(frozen=True)
class Client(ABC):
    """One client's files, for the user or for one project."""

    name: ClassVar[str]
    title: ClassVar[str]
    program: ClassVar[str]
    has_hooks: ClassVar[bool] = True

    locations: Locations
    folder: Path
    """The client's folder for the user's settings."""
    project: Path | None = None
    wrap: bool = False
    variables: Sequence[str] = ()
    """The environment variables that the servers in unstuck's config use."""

    @staticmethod
    @abstractmethod
    def usual_folder() -> Path: ...

    @abstractmethod
    def targets(self) -> Sequence[Target]: ...

    def next_steps(self) -> list[str]:
        """What only the person may do."""
        return []

    def obstacles(self, directory: Path) -> list[Obstacle]:
        return []

    def has_own_search(self) -> bool:
        return False

    @classmethod
    def is_on_this_machine(cls) -> bool:
        return cls.usual_folder().is_dir() or bool(shutil.which(cls.program))

    @property
    def commands(self) -> Commands:
        return ProjectCommands() if self.project else UserCommands(self.locations)

    @property
    def label(self) -> str:
        return f"{self.title} in {files.shorten(self.project)}" if self.project else self.title

    def servers(self) -> list[Entry]:
        return [
            entry
            for part, document in self._parts()
            if isinstance(part, Servers)
            for entry in part.entries(document)
        ]

    def installed_hook(self) -> str:
        """The hook's command line as it stands in the client's files, or ""."""
        lines = (part.line_in(file) for part, file in self._parts() if isinstance(part, Hooks))
        return next(filter(None, lines), "")

    def _parts(self) -> Iterator[tuple[Part, Document]]:
        for target in self.targets():
            if isinstance(target, SettingsFile):
                document = read_settings(target.path)
                yield from ((part, document) for part in target.parts)


def read_settings(path: Path) -> Document:
    with files.naming(path):
        return SettingsFile(path, ()).parse(files.read_text(path))


def folder_from(variable: str, usual: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get(variable) or usual)))
