"""What `install` did, and the backups that it made. Both are kept outside any repository."""

import hashlib
from pathlib import Path

from pydantic import BaseModel, ValidationError

from unstuck.setup import files
from unstuck.setup.client import Client
from unstuck.setup.own_files import data_folder


class Install(BaseModel, frozen=True):
    client: str
    folder: Path
    project: Path | None

    @classmethod
    def of(cls, client: Client) -> "Install":
        return cls(client=client.name, folder=client.folder, project=client.project)

    @property
    def key(self) -> str:
        return f"{self.client} {self.project or self.folder}"


class Details(BaseModel):
    """How an install was last made."""

    version: str = ""
    proxy_only: bool = False
    changed_at: float = 0
    """When `install` last changed one of its files. Their own dates also move with the client."""
    paths: list[Path] = []
    """Every file that it has changed. A setting or a variable may since have moved some."""


class Original(BaseModel):
    """A file from before it held anything of ours."""

    backup: str | None
    """The backup's name; None if there was no such file."""
    stripped: str
    """A digest of the installed file with our entries taken out again. While that stays the
    same, nobody else has changed the file, and the backup can go back byte for byte."""

    def read(self) -> bytes | None:
        return files.read(backup_folder() / self.backup) if self.backup else None


class Record(BaseModel):
    installs: list[Install] = []
    details: dict[str, Details] = {}
    """By `Install.key`. The first release kept none."""
    originals: dict[Path, Original] = {}
    created_configs: set[Path] = set()
    created_folders: list[Path] = []

    @classmethod
    def load(cls) -> "Record":
        """A lost or damaged record is an empty one: our entries are known by their commands."""
        try:
            return cls.model_validate_json(record_path().read_bytes())
        except (OSError, ValidationError):
            return cls()

    def details_of(self, client: Client) -> Details:
        return self.details.get(Install.of(client).key, Details())

    def encode(self) -> bytes | None:
        return self.model_dump_json(indent=2).encode() if self.installs else None


def record_path() -> Path:
    return data_folder() / "installs.json"


def backup_folder() -> Path:
    return data_folder() / "backups"


def backup_name(path: Path, data: bytes) -> str:
    return f"{digest(bytes(path) + data)}-{path.name}"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
