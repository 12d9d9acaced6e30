"""Noticing that the code which ran is not the file being edited."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from unstuck.facts.disk import real
from unstuck.facts.failure import Failure, is_installed
from unstuck.facts.records import Copy

_BUILD_FOLDERS = {"dist", "build", "out", "lib", "target", ".next", ".output"}
_COMPILED = (".rs", ".go")
_SCRIPTS = (".js", ".cjs", ".mjs")
_SCRIPT_SOURCES = (*_SCRIPTS, ".jsx", ".ts", ".tsx", ".mts", ".cts")
_PATH = r"(?<![\w./:@+-])(?:file://)?(?:/?[A-Za-z]:)?[\w./@+-]+\.(?:py|[cm]?js)\b"
_MOST_PATHS = 60


def stale_copy(failure: Failure) -> Copy | None:
    text = "\n".join((failure.before, failure.after, *failure.words))
    printed = list(dict.fromkeys(re.findall(_PATH, text)))[-_MOST_PATHS:]
    ran = [failure.path(path) for path in printed]
    for edited in failure.edited:
        if not failure.disk.is_file(edited) or is_installed(edited):
            continue
        for path in _copies_of(edited, ran, failure):
            return Copy(failure.disk.shown(path), failure.disk.shown(edited))
    return None


def _copies_of(edited: Path, ran: list[Path], failure: Failure) -> Iterator[Path]:
    disk, own = failure.disk, edited.as_posix()
    if edited.suffix in _COMPILED and failure.words and "/" in failure.words[0]:
        program = failure.path(failure.words[0])
        # A script that is run by its path may build the program first. A built one can't.
        is_built = disk.is_file(program) and program.suffix in ("", ".exe")
        if is_built and not disk.text(program).startswith("#!") and _is_older(program, edited):
            yield program
    if real(edited) in map(real, (path for path in ran if path.name == edited.name)):
        return
    for path in ran:
        if path.stem != edited.stem or not disk.is_file(path):
            continue
        if is_installed(path) and path.suffix == ".py":
            inside = re.split(r"/(?:site|dist)-packages/", path.as_posix())[-1]
            is_same_module = path.parts[-2:] == edited.parts[-2:] or f"/src/{inside}" in own
            if is_same_module and disk.text(path) != disk.text(edited):
                yield path
        elif _is_built_from(path, edited, failure) and _is_older(path, edited):
            yield path


def _is_built_from(path: Path, edited: Path, failure: Failure) -> bool:
    if is_installed(path):
        return False
    if (
        path.suffix in _SCRIPTS
        and edited.suffix in _SCRIPT_SOURCES
        and path.parent == edited.parent
    ):
        return edited.suffix not in _SCRIPTS
    same_language = path.suffix == edited.suffix or edited.suffix in _SCRIPT_SOURCES
    folders = set(Path(failure.disk.shown(path)).parts) - set(
        Path(failure.disk.shown(edited)).parts
    )
    return same_language and not _BUILD_FOLDERS.isdisjoint(folders)


def _is_older(path: Path, edited: Path) -> bool:
    return os.path.getmtime(path) < os.path.getmtime(edited)
