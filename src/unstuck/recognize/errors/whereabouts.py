"""Where in the project an error is: its files, and its function."""

from unstuck.recognize.errors import wording
from unstuck.recognize.errors.rules import Pattern

_FILE_LIMIT = 12
_STACK_LINES = 40
_EXTENSION = Pattern(r"\.([a-z]{1,6})(?=:\[?\d|:line|\(\d|\", line| (?:on )?line )")
_PATH_BACKWARDS = Pattern(r"[^\s\"'(<\[=]{1,300}")
_FOREIGN = (
    *("site-packages", "dist-packages", "/lib/python", "node_modules", "node:", "/gems/"),
    *("/usr/lib", "/usr/share", "/usr/include", "/rustc/", "/.cargo/", "/vendor/"),
    *("/pkg/mod/", "/src/runtime/", "/src/testing/"),
)
_FOREIGN_FRAMES = ("at java.", "at jdk.", "at org.junit.", "at System.", "(<anonymous>)")
_OUTSIDE_FUNCTIONS = ("<module>", "<main>", "Object.<anonymous>", "<top (required)>")
_FRAME_ABOVE = Pattern(r"(?:\s*File .*, in|\S+:\d+: in) (\S+)$")
_FRAME_BELOW = Pattern(r"\s+at (?:async |new )?([\w.$<>]+) ?\(|.*?:\d+:in [`']([^']+)'")
_COMPILED = Pattern(r"In (?:\w+ ){0,2}function ['\u2018]([^'\u2019]+)")


def heading_above(lines: list[str], index: int) -> str:
    """The file under whose name a linter lists its findings."""
    above = reversed(lines[max(0, index - 500) : index])
    return next((line for line in above if line and not wording.indent(line)), "")


def files(first: str, lines: list[str]) -> tuple[str, ...]:
    """`first`, and the project's files in which these lines name a place."""
    lines = [line for line in lines if ":" in line or "line " in line]
    text = "\n".join(lines if len(lines) < 200 else lines[:100] + lines[-100:])
    named = {first: None}
    for extension in _EXTENSION.regex.finditer(text):
        end = extension.end()
        if backwards := _PATH_BACKWARDS.regex.match(text[max(0, end - 300) : end][::-1]):
            named[backwards[0][::-1]] = None
    own = (file for file in named if "." in file and not is_foreign(file))
    return tuple(dict.fromkeys(file.removeprefix("file://") for file in own))[:_FILE_LIMIT]


def site_of_crash(lines: list[str], start: int, index: int) -> str:
    """The function of the project's innermost frame, which is the nearest to the message."""
    # A stack that is printed first starts at `start`, unless its heading was cut off.
    first = start if start < index else index - 3
    above = reversed(lines[max(0, first, index - _STACK_LINES) : index])
    frames = [(line, _FRAME_ABOVE) for line in above if ", in " in line or ": in " in line]
    for line in lines[index : index + _STACK_LINES]:
        if ":in " in line or line.lstrip().startswith("at "):
            frames.append((line, _FRAME_BELOW))
    for line, shape in frames:
        if not is_foreign(line) and (frame := shape.regex.match(line)):
            name = "".join(frame.groups(""))
            return "" if name in _OUTSIDE_FUNCTIONS else name
    return ""


def site_of_diagnostic(lines: list[str], index: int, file: str) -> str:
    """The function that GCC last named for this file."""
    heading = f"{file}: "
    for line in reversed(lines[max(0, index - _STACK_LINES) : index]):
        if line.startswith(heading):
            named = _COMPILED.regex.search(line)
            return named[1] if named else ""
    return ""


def is_foreign(text: str) -> bool:
    return any(map(text.__contains__, _FOREIGN + _FOREIGN_FRAMES))
