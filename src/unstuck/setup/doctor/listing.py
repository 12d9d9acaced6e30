"""Starting MCP servers to ask for their tools."""

import contextlib
import os
import tempfile
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TextIO

import anyio
import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from unstuck.calls import Role
from unstuck.recognize.roles import infer_role
from unstuck.settings.servers import Server

DEADLINE_SECONDS = 30  # what most clients allow


class Listing(NamedTuple):
    roles: Mapping[str, Role] = {}
    fault: str = ""


def list_tools(servers: Sequence[Server], extra_seconds: int = 0) -> list[Listing]:
    """Ask them all at once."""
    listings = [Listing()] * len(servers)

    async def ask(index: int) -> None:
        listings[index] = await _listing(servers[index], DEADLINE_SECONDS + extra_seconds)

    async def ask_all() -> None:
        async with anyio.create_task_group() as tasks:
            for index in range(len(servers)):
                tasks.start_soon(ask, index)

    anyio.run(ask_all)
    return listings


async def _listing(server: Server, seconds: int) -> Listing:
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
        try:
            with anyio.fail_after(seconds):
                return Listing(await _roles(server, stderr))
        except Exception as error:  # a server can fail in any way, and each is a finding
            stderr.seek(0)
            last_words = stderr.read().strip().rpartition("\n")[2]
            return Listing(
                fault=_cause(error, seconds) + (f". It said: {last_words}" if last_words else "")
            )


async def _roles(server: Server, stderr: TextIO) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    async with contextlib.AsyncExitStack() as stack:
        if server.url:
            http = httpx2.AsyncClient(headers=dict(server.headers), timeout=DEADLINE_SECONDS)
            await stack.enter_async_context(http)
            transport = streamable_http_client(server.url, http_client=http)
        else:
            program, *arguments = server.command
            parameters = StdioServerParameters(
                command=program,
                args=arguments,
                env={**os.environ, **server.env},
                cwd=server.cwd,
            )
            transport = stdio_client(parameters, stderr)
        client = await stack.enter_async_context(Client(transport))
        cursor = None
        while client.server_capabilities.tools is not None:
            page = await client.list_tools(cursor=cursor)
            for tool in page.tools:
                definition = tool.model_dump(by_alias=True, exclude_none=True)
                roles[tool.name] = server.roles.get(tool.name) or infer_role(tool.name, definition)
            if not (cursor := page.next_cursor):
                break
    return roles


def _cause(error: BaseException, seconds: int) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"no answer in {seconds} seconds"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__
