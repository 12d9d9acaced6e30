"""Some clients also run the hooks in other clients' settings, but send their own payloads.

Such a client's `__init__` has `BORROWS_HOOKS_OF`, the names of those clients, and `sent(payload)`,
which must be false for their payloads. Every hook imports each `__init__`, so it stays tiny.
"""

import importlib

from unstuck.clients import NAMES
from unstuck.clients.events import Payload


def sender_of(payload: Payload, installed_for: str) -> str:
    """The client whose format the payload has, and the reply must have."""
    for name in NAMES:
        client = importlib.import_module(f"{__package__}.{name}")
        if installed_for in getattr(client, "BORROWS_HOOKS_OF", ()) and client.sent(payload):
            return name
    return installed_for
