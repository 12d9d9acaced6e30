"""The demo's MCP servers. They know nothing of the gate. Run as `python -m ... NAME`."""

import shlex
import subprocess
import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent

from unstuck.demo.project import python_of

workspace = MCPServer("workspace", log_level="ERROR")
search = MCPServer("search", log_level="ERROR")

_PAGES = (
    "Since Python 3.12, distutils is gone; setuptools provides a copy.",
    "In tablekit 4.0, parse_csv_file became read_csv.",
)


@workspace.tool(structured_output=False)
def edit_file(path: str, old_text: str, new_text: str) -> CallToolResult:
    """Replace text in a file."""
    file = Path(path)
    text = file.read_text(encoding="utf-8")
    if old_text not in text:
        return _result(f"The text to replace is not in {path}.", failed=True)
    file.write_text(text.replace(old_text, new_text, 1), encoding="utf-8")
    return _result(f"Edited {path}.")


@workspace.tool(structured_output=False)
def run_command(command: str) -> CallToolResult:
    """Run a command and return its output."""
    words = [
        str(python_of(Path.cwd())) if word == "python" else word for word in shlex.split(command)
    ]
    ran = subprocess.run(
        words, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    return _result(ran.stdout + ran.stderr, failed=ran.returncode != 0)


@search.tool(structured_output=False)
def web_search(query: str) -> str:
    """Search the web. This stand-in knows two pages, and gives the one nearer to the query."""
    words = {word.strip("':") for word in query.split()}
    return max(_PAGES, key=lambda page: len(words.intersection(page.split())))


def _result(text: str, *, failed: bool = False) -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text=text)], is_error=failed)


if __name__ == "__main__":
    {"workspace": workspace, "search": search}[sys.argv[1]].run()
