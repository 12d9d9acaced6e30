"""The process that runs the notify command, and ends it if it hangs. Its job comes on stdin."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time

from unstuck.guard.faults import Faults, tell
from unstuck.store import Store

_SECONDS = 5


def main() -> None:
    command, events, state_dir = json.load(sys.stdin)
    for event in events:
        if cause := _run(command, json.dumps(event) + "\n"):
            fault = f"the notify command {command[0]} {cause}."
            with contextlib.closing(Store(state_dir)) as store:  # a hook's stderr is gone by now
                Faults(store, time.time).log(event["project"], fault)
            tell(fault)
            return


def _run(command: list[str], event: str) -> str:
    """What went wrong, if anything."""
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=os.path.expanduser("~"),  # a project's files must not choose what runs
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        return f"could not be started: {error}"
    try:
        process.communicate(event.encode(), _SECONDS)
    except subprocess.TimeoutExpired:
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
        return f"was still running after {_SECONDS} seconds, and was ended"
    return f"exited with code {process.returncode}" if process.returncode else ""


if __name__ == "__main__":
    main()
