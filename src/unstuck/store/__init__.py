"""State on disk, shared by every proxy and hook of a user. Callers redact before they store."""

from unstuck.store.database import StateError, check_state
from unstuck.store.store import Store

__all__ = ["StateError", "Store", "check_state"]
