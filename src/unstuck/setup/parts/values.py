"""Settings that the user may also have set, so that only the backup tells whose they are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from unstuck.setup.editors.document import Document, Keys


@dataclass(frozen=True)
class Overrides:
    """Values in place of the user's. One that the user has changed since is left on removal."""

    values: Mapping[Keys, Any]
    only_if_set: bool = False

    def add(self, document: Document) -> None:
        for keys in self.contradicted_by(document) if self.only_if_set else self.values:
            document.expect(keys[:-1], {})
            document.set(keys, self.values[keys])

    def contradicted_by(self, document: Document) -> list[Keys]:
        return [keys for keys in self.values if document.get(keys) not in (None, self.values[keys])]

    def remove(self, document: Document, original: Document) -> None:
        for keys, value in self.values.items():
            if document.get(keys) != value:
                continue
            if original.get(keys) is None:
                document.prune(keys, original)
            else:
                document.set(keys, original.get(keys))

    def found_in(self, document: Document) -> bool:
        return False


@dataclass(frozen=True)
class ListItems:
    """Items beside the user's own in one list."""

    keys: Keys
    items: Sequence[Any]

    def add(self, document: Document) -> None:
        document.extend(self.keys, self.items)

    def remove(self, document: Document, original: Document) -> None:
        document.retract(self.keys, self.items, original)

    def found_in(self, document: Document) -> bool:
        return False
