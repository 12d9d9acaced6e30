"""The kinds of file that a client has. Nothing here reads or writes one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from unstuck.setup import SetupError
from unstuck.setup.editors.document import Document
from unstuck.setup.editors.jsonc import JsonDocument
from unstuck.setup.editors.toml import TomlDocument


class Target(Protocol):
    @property
    def path(self) -> Path: ...

    def add(self, text: str) -> str: ...

    def remove(self, text: str, original: str) -> str:
        """`original` is the text from before the install, or empty where that is unknown."""

    def found_in(self, text: str) -> bool: ...


class Part(Protocol):
    """Some of the entries in a settings file."""

    def add(self, document: Document) -> None: ...

    def remove(self, document: Document, original: Document) -> None: ...

    def found_in(self, document: Document) -> bool: ...


@dataclass(frozen=True)
class SettingsFile:
    """TOML or JSON that is shared with the user and with other tools."""

    path: Path
    parts: Sequence[Part]

    def parse(self, text: str) -> Document:
        return (TomlDocument if self.path.suffix == ".toml" else JsonDocument)(text)

    def add(self, text: str) -> str:
        document = self.parse(text)
        for part in self.parts:
            part.add(document)
        return document.text

    def remove(self, text: str, original: str) -> str:
        document, before = self.parse(text), self.parse(original)
        for part in reversed(self.parts):
            part.remove(document, before)
        emptied = document.text != text and document.text.strip() in ("", "{}")
        return "" if emptied and not original.strip() else document.text

    def found_in(self, text: str) -> bool:
        document = self.parse(text)
        return any(part.found_in(document) for part in self.parts)


@dataclass(frozen=True)
class GeneratedFile:
    """A whole file of ours in a client's folder. Its first line, after any `---`, names us."""

    path: Path
    body: str

    def add(self, text: str) -> str:
        if text.strip() and not self.found_in(text):
            raise SetupError("unstuck didn't write this file. Rename it, and try again")
        return self.body

    def remove(self, text: str, original: str) -> str:
        return "" if self.found_in(text) else text

    def found_in(self, text: str) -> bool:
        return "`unstuck install" in text.removeprefix("---\n").partition("\n")[0]
