"""Telling a client why the proxy can't start. Clients show an error reply, and hide stderr."""

import contextlib
import json
import sys

from unstuck.proxy.protocol import INTERNAL_ERROR, METHOD_NOT_FOUND
from unstuck.proxy.wire.messages import encode, failure


def decline_opening(cause: str) -> None:
    """Returns once the client has had its `initialize` answered, or has left."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        for request in map(json.loads, sys.stdin.buffer):
            is_last = request["method"] == "initialize"
            # After any other error to `server/discover`, Codex shows neither reply.
            code = INTERNAL_ERROR if is_last else METHOD_NOT_FOUND
            reply = failure(request["id"], code, cause)
            sys.stdout.buffer.write(encode(reply.body).rstrip() + b"\n")
            sys.stdout.buffer.flush()
            if is_last:
                return
