"""One command hook for each of a client's events."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from unstuck.setup.commands import Commands, is_our_hook
from unstuck.setup.editors.document import Document, Keys
from unstuck.setup.own_files import WINDOWS
from unstuck.setup.shells import HookShell

_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Hooks:
    client: str
    commands: Commands
    events: Mapping[str, str]
    """The events to register, each with its matcher or ""."""
    grouped: bool = True
    """Handlers sit in groups that share a matcher. Copilot's stand directly under the event."""
    shell: HookShell = field(default_factory=HookShell)
    label: Mapping[str, str] = field(default_factory=dict)
    """What names a hook on the client's screens. Added only where its trust is lost anyway."""

    def handlers(self, document: Document) -> Iterator[Keys]:
        """Where ours are, in the file's order."""
        for event in document.expect(("hooks",), {}):
            places = _members(document, ("hooks", event))
            if self.grouped:
                places = [
                    keys for group in places for keys in _members(document, (*group, "hooks"))
                ]
            yield from (keys for keys in places if is_our_hook(document.get((*keys, "command"))))

    def line_in(self, document: Document) -> str:
        """The command line that the client would run on this system, or ""."""
        for handler in map(document.get, self.handlers(document)):
            return str((WINDOWS and handler.get(self.shell.windows_key)) or handler["command"])
        return ""

    def add(self, document: Document) -> None:
        fields = self.commands.hook_fields(self.client, self.shell)
        present = {keys[1]: keys for keys in self.handlers(document)}
        if not self.grouped and document.get(("version",)) is None:
            document.set(("version",), 1)
        for event, matcher in self.events.items():
            if keys := present.get(event):
                if any(document.get((*keys, key)) != value for key, value in fields.items()):
                    for key, value in {**fields, **self.label}.items():
                        document.set((*keys, key), value)
                alone = self.grouped and len(_members(document, keys[:-1])) == 1
                if alone and (document.get((*keys[:-2], "matcher")) or "") != matcher:
                    document.set((*keys[:-2], "matcher"), matcher)
                continue
            timeout = "timeout" if self.grouped else "timeoutSec"
            handler = {"type": "command", **fields, timeout: _TIMEOUT_SECONDS, **self.label}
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
