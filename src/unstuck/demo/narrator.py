"""The demo's screen: the agent's moves down the left, and the gate's own words beneath them."""

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

_MARGIN = 9
_WIDEST = 80


class Narrator:
    def __init__(self, console: Console, *, full: bool = False) -> None:
        """With `full`, the gate's messages are shown whole rather than cut to a few lines."""
        self._console = console
        self._full = full
        self._width = min(console.width, _WIDEST)

    def say(self, text: str, style: str = "") -> None:
        self._console.print(Text(text, style), width=self._width)

    def step(self, label: str, action: str, *, failure: str = "", success: str = "") -> None:
        line = Text.assemble((label.ljust(_MARGIN), "bold cyan"), action)
        if verdict := failure or success:
            line.append(" " * max(self._width - len(line) - len(verdict), 2))
            line.append(verdict, "bold red" if failure else "bold green")
        self._console.print(line, width=self._width, no_wrap=True, overflow="ellipsis")

    def pause(self) -> None:
        self._console.print()

    def failure(self, text: str) -> None:
        self._indented(Text(text, "red"))

    def result(self, text: str) -> None:
        self._indented(Text(text, "green"))

    def gate(self, message: str, lines: int) -> None:
        bar = "| " if self._console.options.ascii_only else "│ "
        room = max(self._width - _MARGIN - len(bar) - len(" ..."), 20)
        wrapped = [line.plain.rstrip() for line in Text(message).wrap(self._console, room)]
        if len(wrapped) > lines and not self._full:
            wrapped = [*wrapped[: lines - 1], f"{wrapped[lines - 1]} ..."]
        for line in wrapped:
            self._indented(Text(bar + line, "yellow"))

    def _indented(self, text: Text) -> None:
        self._console.print(Padding(text, (0, 0, 0, _MARGIN), expand=False), width=self._width)
