"""Small records that expire. Each topic holds one type, under a scope and a key."""

import json
from typing import Generic, TypeVar

import msgspec

from unstuck.store.database import UNREADABLE, Database

_Value = TypeVar("_Value")


class Notes(Generic[_Value]):
    def __init__(self, database: Database, topic: str, kind: type[_Value], seconds: float) -> None:
        self._database, self._topic, self._kind, self._seconds = database, topic, kind, seconds

    def get(self, scope: str, key: str, now: float) -> _Value | None:
        found = self._select("scope = ? AND key = ? AND expires_at > ?", scope, key, now)
        return next(iter(found.values()), None)

    def all(self, scope: str, now: float) -> dict[str, _Value]:
        return self._select("scope = ? AND expires_at > ?", scope, now)

    def set(self, scope: str, key: str, value: _Value, now: float, seconds: float = 0) -> None:
        """It lasts for `seconds`, or else as long as its topic's notes do."""
        self._database.run(
            "REPLACE INTO notes VALUES (?, ?, ?, ?, ?)",
            *(self._topic, scope, key, json.dumps(msgspec.to_builtins(value))),
            now + (seconds or self._seconds),
        )

    def drop(self, scope: str, key: str) -> None:
        self._delete("scope = ? AND key = ?", scope, key)

    def drop_scope(self, scope: str) -> None:
        self._delete("scope = ?", scope)

    def drop_scopes_starting(self, start: str) -> None:
        self._delete("instr(scope, ?) = 1", start)

    def _delete(self, condition: str, *values: str) -> None:
        self._database.run(
            f"DELETE FROM notes WHERE topic = ? AND {condition}", self._topic, *values
        )

    def _select(self, condition: str, *values: str | float) -> dict[str, _Value]:
        rows = self._database.run(
            f"SELECT scope, key, value FROM notes WHERE topic = ? AND {condition}",
            *(self._topic, *values),
        )
        found = {}
        for scope, key, text in rows:
            try:
                found[key] = msgspec.convert(json.loads(text), self._kind)
            except UNREADABLE:
                self._database.discard_row(
                    f"a stored '{self._topic}' note",
                    "notes WHERE topic = ? AND scope = ? AND key = ? AND value IS ?",
                    *(self._topic, scope, key, text),
                )
        return found
