"""Places other than a check where an error shows: diagnostics, a browser, a database, a log.

This module says which calls read one. Every relayed call asks it, so it stays light. `errors`
finds the errors in what such a call returned.
"""

import re
from functools import lru_cache
from typing import Literal

from unstuck.calls import Call
from unstuck.recognize.actions import Step
from unstuck.recognize.names import table, words_of

Source = Literal["diagnostics", "console", "browser", "database", "log", "http"]

PATH_ARGUMENTS = ("path", "file_path", "filePath", "absolute_path", "target_file")

_BY_WORD: tuple[tuple[Source, frozenset[str]], ...] = (
    ("console", table("console")),
    ("diagnostics", table("diagnostics diagnostic errors problems lints lsp")),
    ("log", table("logs log logcat")),
    ("browser", table("browser playwright puppeteer devtools chrome click navigate fill")),
    ("database", table("sql sqlite postgres postgresql mysql duckdb database db query migration")),
)
_NO_SOURCE = table("git docs search snapshot screenshot close fix attempt")
_LOG_FILE = r"(?i)\.(?:log|err|out)(?:\.\d+)?$|(?:^|[/\\])logs?[/\\][^/\\]*(?<!\.\w\w)$"
_LOG_COMMAND = r"(?:^| )(?:logs?|journalctl|logcat|--log(?:-failed)?|ci trace)(?: |$)"


def source_of(call: Call) -> Source | None:
    """The source that a tool reads, if it is no edit, shell, search or fetch."""
    if call.role not in ("read", "other"):
        return None
    if source := _source_named(call.tool):
        return source
    for name in PATH_ARGUMENTS:
        if isinstance(path := call.arguments.get(name), str) and re.search(_LOG_FILE, path[-200:]):
            return "log"
    return None


def reads_a_log(step: Step) -> bool:
    if step.kind != "read" or step.program in ("git", "ls", "wc", "find", "echo"):
        return False
    is_named = any(re.search(_LOG_FILE, target[-200:]) for target in step.targets)
    takes_files = step.program in ("cat", "tail", "head", "grep", "rg", "sed")
    return is_named or (not takes_files and bool(re.search(_LOG_COMMAND, step.text)))


@lru_cache(maxsize=1024)
def _source_named(tool: str) -> Source | None:
    """The tool's own name speaks before that of its server, which a client puts in front."""
    own = set(words_of(tool.rpartition("__")[2]))
    if own & _NO_SOURCE:
        return None
    for words in (own, set(words_of(tool))):
        if source := next((source for source, cues in _BY_WORD if words & cues), None):
            return source
    return None
