"""Changes to files: all worked out first, then all made, or none."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

from unstuck.setup import SetupError, files
from unstuck.setup.record import Record, backup_folder, record_path


@dataclass
class Change:
    path: Path
    """As the client names it, which may be a link."""
    before: bytes | None
    after: bytes | None
    mode: int = 0o600
    summary: str = ""
    """Shown instead of the lines of a file that is wholly ours."""


class Plan:
    def __init__(self) -> None:
        self.record = Record.load()
        self._changes: dict[Path, Change] = {}

    def open(self, path: Path) -> Change:
        """The one change for this file, however many clients or links lead to it."""
        real = files.real(path)
        if real not in self._changes:
            with files.naming(path):
                data = files.read(real)
            executable = data is not None and os.access(real, os.X_OK)
            self._changes[real] = Change(path, data, data, 0o700 if executable else 0o600)
        return self._changes[real]

    @property
    def changes(self) -> list[Change]:
        """What the person cares about: not our bookkeeping."""
        return [
            change
            for change in self._pending()
            if change.path.parent != backup_folder() and change.path != record_path()
        ]

    def apply(self) -> None:
        for change in self._pending():
            self._check(change)
        self.open(record_path()).after = self._record_with_new_folders()
        done: list[Change] = []
        try:
            # Backups are safe before anything changes, and go last of all.
            for change in sorted(self._pending(), key=_order):
                done.append(change)  # first, since a write in place can fail halfway
                with files.naming(change.path):
                    if change.path.parent == backup_folder():
                        files.make_folder(backup_folder(), 0o700)
                    files.write(files.real(change.path), change.after, change.mode)
        except BaseException:
            for change in reversed(done):
                with contextlib.suppress(OSError):
                    files.write(files.real(change.path), change.before, change.mode)
            self._remove_empty_folders([change.path for change in self._pending()])
            raise
        self._remove_empty_folders([change.path for change in done if change.after is None])

    def _pending(self) -> list[Change]:
        return [change for change in self._changes.values() if change.after != change.before]

    def _check(self, change: Change) -> None:
        path = files.real(change.path)
        with files.naming(change.path):
            if files.read(path) != change.before:
                raise SetupError("another program changed it just now. Try again")
            if change.before is not None and not os.access(path, os.W_OK):
                raise SetupError("is read-only")

    def _record_with_new_folders(self) -> bytes | None:
        folders = {folder for folder in self.record.created_folders if folder.exists()}
        for change in self._pending():
            folders.update(files.missing_folders(files.real(change.path)))
        if self.record.installs:
            folders.update(files.missing_folders(files.real(record_path())))
        self.record.created_folders = sorted(folders)
        return self.record.encode()

    def _remove_empty_folders(self, deleted: list[Path]) -> None:
        emptied = {folder for path in deleted for folder in files.real(path).parents}
        for folder in sorted(emptied.intersection(self.record.created_folders), reverse=True):
            with contextlib.suppress(OSError):
                folder.rmdir()


def _order(change: Change) -> int:
    if change.path.parent != backup_folder():
        return 1
    return 2 if change.after is None else 0
