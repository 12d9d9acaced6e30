"""The one guard behind every door.

The proxy, the hooks and replay all hand it calls and outcomes. It takes each down this path once:

    observe/ reads it ─▶ [ gate/ decides ─▶ store/ records ] ─▶ advice/ words it

Only the part in brackets holds the state file's write lock.
"""

from unstuck.guard.guard import Guard, open_guard

__all__ = ["Guard", "open_guard"]
