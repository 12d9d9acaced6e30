"""One command hook for each of a client's events."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from unstuck.setup.commands import Commands, is_our_hook
from unstuck.setup.editors.document import Document, Keys

_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Hooks:
    client: str
    commands: Commands
    events: Mapping[str, str]
    """The events to register, each with its matcher or ""."""
    grouped: bool = True
    """Handlers sit in groups that share a matcher. Copilot's stand directly under the event."""

    def handlers(self, document: Document) -> Iterator[Keys]:
        """Where ours are, in the file's order."""
        for event in document.expect(("hooks",), {}):
            places = _members(document, ("hooks", event))
            if self.grouped:
                places = [
                    keys for group in places for keys in _members(document, (*group, "hooks"))
                ]
            yield from (keys for keys in places if is_our_hook(document.get((*keys, "command"))))

    def add(self, document: Document) -> None:
        line = self.commands.hook_line(self.client)
        present = {keys[1]: keys for keys in self.handlers(document)}
        if not self.grouped and document.get(("version",)) is None:
            document.set(("version",), 1)
        for event, matcher in self.events.items():
            if keys := present.get(event):
                document.set((*keys, "command"), line)
                alone = self.grouped and len(_members(document, keys[:-1])) == 1
                if alone and (document.get((*keys[:-2], "matcher")) or "") != matcher:
                    document.set((*keys[:-2], "matcher"), matcher)
                continue
            timeout = "timeout" if self.grouped else "timeoutSec"
            handler = {"type": "command", "command": line, timeout: _TIMEOUT_SECONDS}
            group = {**({"matcher": matcher} if matcher else {}), "hooks": [handler]}
            # Last, because Codex remembers its trust in a hook by the hook's position.
            document.extend(("hooks", event), [group if self.grouped else handler])

    def remove(self, document: Document, original: Document) -> None:
        for keys in reversed(list(self.handlers(document))):
            alone = self.grouped and len(_members(document, keys[:-1])) == 1
            document.prune(keys[:-2] if alone else keys, original)
            if not self.grouped and document.data == {"version": 1} != original.data:
                document.remove(("version",))

    def found_in(self, document: Document) -> bool:
        return any(self.handlers(document))


def _members(document: Document, keys: Keys) -> list[Keys]:
    value = document.get(keys)
    return [(*keys, index) for index in range(len(value))] if isinstance(value, list) else []
