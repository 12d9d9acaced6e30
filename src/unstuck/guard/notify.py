"""Telling the person's `[notify]` command that a block has begun or ended.

The caller only starts `notify_runner`, so no call waits for the command, and a hook may exit first.
"""

import json
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from unstuck.advice import person
from unstuck.decisions import Decision
from unstuck.guard.faults import tell
from unstuck.guard.overview import timestamp
from unstuck.guard.transaction import ProjectTransaction


def notify(command: Sequence[str], done: ProjectTransaction, *, in_a_hook: bool = False) -> None:
    """After the commit. It never raises, since the agent has yet to hear of the block."""
    if not command or not (events := list(_events(done))):
        return
    if not (program := shutil.which(os.path.expanduser(command[0]))):
        tell(f"the notify command {command[0]} was not found.")
        return
    job = [[program, *command[1:]], events, done.store.folder]
    try:
        runner = subprocess.Popen(
            [sys.executable, "-P", "-m", "unstuck.guard.notify_runner"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            # A client waits until a hook's stderr is closed.
            stderr=subprocess.DEVNULL if in_a_hook else None,
            start_new_session=True,
        )
        assert runner.stdin
        with runner.stdin:
            runner.stdin.write(json.dumps(job).encode())
    except OSError as error:
        tell(f"the notify command could not be started: {error}")
        return
    threading.Thread(target=runner.wait, daemon=True).start()


def _events(done: ProjectTransaction) -> Iterator[dict[str, Any]]:
    """One output may block a dozen problems, and one search lift them. Each is one event."""
    firsts: dict[tuple[str, bool], Decision] = {}
    for conversation_id, decision in done.block_changes:
        firsts.setdefault((conversation_id, bool(decision.unblocks)), decision)
    for (conversation_id, has_ended), decision in firsts.items():
        conversation = done.conversation(conversation_id)
        blocked = conversation.blocked_problems(done.rules)
        if has_ended:
            message = person.block_ended(decision, len(blocked))
        elif problem := conversation.problems.get(decision.fingerprint):
            message = person.block(problem, done.rules)
        else:
            continue  # a later part of the same command passed
        yield {
            "event": "unblocked" if has_ended else "blocked",
            "time": timestamp(done.now),
            "project": done.project.root,
            "conversation": conversation_id,
            "client": done.client or None,
            "fingerprint": decision.fingerprint,
            "error": decision.unblocks or decision.detail,
            "kind": decision.kind,
            "rule": decision.rule,
            "reason": decision.reason,
            "blocked": bool(blocked),
            "message": message,
        }
