"""Cursor, the editor and its CLI. Written from its documentation: neither runs without a login."""

import os

from unstuck.clients.events import Payload

BORROWS_HOOKS_OF = ("claude",)  # the user's and the project's, apart from `PostToolUseFailure`


def sent(payload: Payload) -> bool:
    if not payload:  # Its CLI appends the payload to the line, where `|| true` may swallow it.
        return "CURSOR_VERSION" in os.environ
    return "cursor_version" in payload or "workspace_roots" in payload
