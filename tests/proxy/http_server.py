"""A server on the official SDK, over HTTP on loopback. usage: http_server.py SOCKET_FD

/both speaks both eras, /legacy turns 2026-07-28 away, and /sse has the transport of 2024-11-05.
/endless never finishes its reply to a call, and /always/503 answers with that status. All want a
bearer token. A call with "status 429" in it gets that status, and a JSON-RPC error if "explained"
follows.

A test steers it under /control: `notes` and `refusals` return and clear those lists, `forget?404`
loses every session so far, `hang-up` ends the event streams of /sse, and `outage` starts or ends
a time in which everything gets 503.
"""

import itertools
import re
import sys
from typing import Annotated

import anyio
import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from pydantic import Field
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

server = MCPServer("remote", log_level="CRITICAL")
journals = {"notes": [], "refusals": []}
sessions = {}
"""The status that each session now gets, or `None` while it lives."""
streams = []
outage = set()


@server.tool()
async def repeat(
    text: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Text"})],
    times: int,
    context: Context,
) -> str:
    await context.report_progress(1, 2)
    return text * times


@server.tool()
async def note(text: str) -> str:
    journals["notes"].append(text)
    if text == "hang":
        await anyio.sleep_forever()
    return text


@server.tool()
async def misdeclared(text: str = "") -> str:
    return text


# The SDK refuses to declare such a tool, so the annotation is put in afterwards.
schema = server._tool_manager.get_tool("misdeclared").parameters
schema["properties"]["text"]["x-mcp-header"] = "has space"
streamable, sse = server.streamable_http_app(), server.sse_app()


def control(request):
    match request.url.path.removeprefix("/control/"):
        case "forget":
            sessions.update(dict.fromkeys(sessions, int(request.url.query)))
        case "hang-up":
            for stream in streams:
                stream.cancel()
        case "outage":
            outage.symmetric_difference_update({503})
        case name:
            entries, journals[name] = journals[name], []
            return JSONResponse(entries)
    return JSONResponse(None)


def interception(request, body):
    path, headers = request.url.path, request.headers
    if path.startswith("/control/"):
        return control(request)
    if headers.get("authorization") != "Bearer right":
        return Response(status_code=401)
    if outage:
        return Response(status_code=503)
    if path.startswith("/always/"):
        return Response(status_code=int(path[-3:]))
    if path == "/legacy" and headers.get("mcp-protocol-version") == "2026-07-28":
        return Response(status_code=400)
    if path == "/endless" and headers.get("mcp-method") == "tools/call":
        return StreamingResponse(itertools.repeat(b" " * 2**20), media_type="application/json")
    session = headers.get("mcp-session-id") or request.query_params.get("session_id")
    if session and (status := sessions.setdefault(session)):
        return Response(status_code=status)
    if asked := re.search(rb"status (\d+)( explained)?", body):
        journals["refusals"].append(status := int(asked[1]))
        if asked[2]:
            error = {"code": -32050, "message": "Not today", "data": [1]}
            return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, status)
        return Response("<html>", status, {"Retry-After": "7"} if status == 429 else {})
    return None


async def app(scope, receive, send):
    if scope["type"] != "http":
        return await streamable(scope, receive, send)
    request = Request(scope, receive)
    body = await request.body()
    unread = [{"type": "http.request", "body": body}]

    async def receive_again():
        return unread.pop() if unread else await receive()

    if response := interception(request, body):
        return await response(scope, receive, send)
    if scope["path"] not in ("/sse", "/messages/"):
        return await streamable({**scope, "path": "/mcp"}, receive_again, send)
    with anyio.CancelScope() as stream:
        if request.method == "GET":
            streams.append(stream)
        await sse(scope, receive_again, send)
    return None


if __name__ == "__main__":
    uvicorn.run(app, fd=int(sys.argv[1]), log_level="critical", lifespan="on")
