"""The background process that interactive Codex starts, and leaves running when it quits."""

import json
import os
import sys
from pathlib import Path

from unstuck.setup.client import Daemon

RESTART_COMMAND = "codex app-server daemon restart"


def find_daemon(codex_home: Path) -> Daemon | None:
    path = codex_home / "app-server-daemon/daemon.pid"
    try:
        pid = json.loads(path.read_bytes())["pid"]
        if sys.platform != "win32":  # where any signal would end the process
            os.kill(pid, 0)  # the file outlasts a crash or a reboot
        return Daemon(path.stat().st_mtime, RESTART_COMMAND)
    except (OSError, ValueError, LookupError, TypeError, OverflowError):
        return None
