"""Hook lines in the languages of the shells that clients run them with: sh, PowerShell and cmd.

Every line ends with exit code 0, because Copilot refuses a call whose hook fails. None uses `&&`
or `||` in PowerShell, because the one that comes with Windows has neither.
"""

import re
import shlex
import shutil
from collections.abc import Sequence
from typing import NamedTuple

from unstuck.setup.own_files import WINDOWS

NEVER_FAIL = "; exit 0" if WINDOWS else " || true"


class HookShell(NamedTuple):
    """How a client runs a hook's `command`. Most use sh, and PowerShell on Windows."""

    windows_key: str = ""
    """The key under which it takes a second line, for Windows."""
    can_choose: bool = False
    """On Windows it may use another shell, unless the hook has `"shell": "powershell"`."""
    uses_cmd: bool = False
    """That other shell may be cmd."""
    appends_payload: bool = False
    """It puts the payload after the line, as a here-document for the line's last command."""


def shell_line(words: Sequence[str]) -> str:
    """Runs a program in this system's shell."""
    return f"& {_joined(words)}" if WINDOWS else _joined(words)


def with_arguments(line: str, words: Sequence[str]) -> str:
    """A user's hook line, with more arguments for its program."""
    return f"{line.removesuffix(NEVER_FAIL)} {_joined(words)}{NEVER_FAIL}"


def shell_command(line: str) -> list[str]:
    """Runs a hook line as clients on this system do."""
    if WINDOWS:
        # A `pwsh.cmd` on PATH would hand the line to cmd first.
        powershell = shutil.which("pwsh.exe") or "powershell"
        return [powershell, "-NoProfile", "-NonInteractive", "-Command", line]
    return ["/bin/sh", "-c", line]


def if_found_in_sh(command: str) -> str:
    """Runs a command if its program is on PATH, and is silent otherwise."""
    return f"command -v {command.split()[0]} >/dev/null && {command} || true"


def if_found_in_powershell(command: str) -> str:
    return f"try {{ {command} }} catch {{}}; exit 0"


def if_found_anywhere(command: str, cmd_too: bool = False) -> str:
    """One line for sh and PowerShell, for a committed file that has room for only one.

    To sh, the backticks hold a comment, which hides PowerShell's part. To PowerShell they are
    escapes, and it exits before `eval`. `set` does no harm in either. In PowerShell it also keeps
    a payload that is piped into the line, as Cursor's is. Cursor's here-document goes to `eval`.

    To cmd, double quotes hide both parts, and its own part is a comment to the other two.
    """
    powershell = if_found_in_powershell(f"if ($fed) {{ $fed | {command} }} else {{ {command} }}")
    both = f"`#; {powershell}; `; eval '{if_found_in_sh(command)}'"
    if cmd_too:
        return f"""set fed -desc ='"'{both} #" & {command} 2>nul & exit 0"""
    return f"set fed -desc {both}"


def _joined(words: Sequence[str]) -> str:
    return " ".join(map(_quoted_for_powershell, words)) if WINDOWS else shlex.join(words)


def _quoted_for_powershell(word: str) -> str:
    if re.fullmatch(r"[A-Za-z-]+", word):
        return word
    # PowerShell takes typographic quotes for plain ones.
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
