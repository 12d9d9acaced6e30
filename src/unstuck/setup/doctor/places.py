"""Checks of the folders that the config and the state name."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from unstuck.settings.schema import dotted
from unstuck.setup import files
from unstuck.setup.doctor import Finding
from unstuck.store.projects import find_project

# Linux prints "SOURCE on FOLDER type KIND (OPTIONS)", and macOS "SOURCE on FOLDER (KIND, OPTIONS)".
_MOUNT = re.compile(r"^.*? on (?P<folder>/.*?) (?:type |\()(?P<kind>[\w.-]+)(?: \(|,|\)$)", re.M)
_SHARED_KIND = re.compile(
    r"nfs\d?|cifs|smb\w*|afpfs|afs|webdav|9p|virtiofs|vboxsf|prl_fs|drvfs|ceph|lustre|gpfs|beegfs"
    r"|(?:fuse\.)?(?:sshfs|glusterfs|rclone|s3fs|gcsfuse|vmhgfs-fuse|grpcfuse|osxfs)"
)
_NESTED_REPOSITORIES = ("*/.git", "*/*/.git", "*/*/*/.git")


def check_projects(names: Iterable[str]) -> Iterator[Finding]:
    """A `[projects]` table applies to whole projects, and a project is a whole repository."""
    for name in names:
        table = f"[{dotted(('projects', name))}]"
        folder = files.real(Path(os.path.expanduser(name)))
        root = Path(find_project(str(folder)).root)
        if not os.path.isdir(folder) and (os.path.exists(folder) or re.search(r"[*?$]", name)):
            fix = "Name a folder, without wildcards or variables. It covers all below it."
            yield Finding("problem", f"{table} can never apply: that is no folder", fix)
        elif not os.path.isdir(folder):
            yield Finding("note", f"{table} doesn't apply: there is no such folder")
        elif root != folder and not any(any(folder.glob(each)) for each in _NESTED_REPOSITORIES):
            text = f"{table} can never apply: that is only a part of a project"
            fix = (
                f"Name the whole of {files.shorten(root)}, or use `ignore` for that part's checks."
            )
            yield Finding("problem", text, fix)


def check_file_system(state_dir: str) -> Iterator[Finding]:
    """SQLite's write-ahead log needs all the processes that use it on one machine."""
    if kind := _shared_kind(files.real(Path(state_dir))):
        yield Finding(
            "note",
            f"The state is on a network or shared file system ({kind}), where counts can be lost",
            "Set UNSTUCK_STATE_DIR to a folder on a local disk, and run `unstuck install` again.",
        )


def _shared_kind(folder: Path) -> str:
    if folder.drive.startswith("\\\\"):  # a mapped drive resolves to its share, too
        return folder.drive
    try:
        table = subprocess.run(["mount"], capture_output=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""
    kinds = {Path(mount["folder"]): mount["kind"] for mount in _MOUNT.finditer(os.fsdecode(table))}
    kind = next((kinds[each] for each in (folder, *folder.parents) if each in kinds), "")
    return kind if _SHARED_KIND.fullmatch(kind) else ""
