"""Requests that name no server, when there are several."""

from collections.abc import Sequence

import anyio

from unstuck.proxy import limits
from unstuck.proxy.catalog import Listing, pages_from
from unstuck.proxy.protocol import (
    INVALID_PARAMS,
    LEGACY_RESOURCE_NOT_FOUND,
    METHOD_NOT_FOUND,
    list_at,
    object_at,
)
from unstuck.proxy.requests import Request, reply_to
from unstuck.proxy.servers.upstream import Upstream
from unstuck.proxy.tasks import Tasks
from unstuck.proxy.wire.messages import Message, success


async def resource_candidates(
    uri: str, resources: Listing, templates: Listing, servers: Sequence[Upstream]
) -> list[Upstream]:
    """The server that lists a URI, or else all that might have it, the likeliest first."""

    def fit(server: Upstream) -> int:
        starts = (
            it.name.partition("{")[0] for it in templates.entries.values() if it.server is server
        )
        return max((len(start) for start in starts if uri.startswith(start)), default=-1)

    if not resources.find(uri):
        async with anyio.create_task_group() as updates:
            updates.start_soon(resources.settle)
            updates.start_soon(templates.settle)
    if entry := resources.find(uri) or templates.find(uri):
        await entry.server.settled()
        return [entry.server]
    return sorted((it for it in servers if "resources" in it.capabilities), key=fit, reverse=True)


async def ask_in_turn(
    request: Request, servers: Sequence[Upstream], *, past_any_error: bool
) -> None:
    """Answer with the first server that knows what is meant, else with the first real error."""
    refusals: list[Message] = []
    for server in [it for it in servers if it.dialect] or servers:
        reply = await reply_to(request.message, server.send)
        if not reply.failed or not (past_any_error or _is_unknown_method(reply)):
            request.answer(reply)
            return
        refusals.append(reply)
    if refusals:
        request.answer(min(refusals, key=_is_unknown_method))
    elif request.method == "resources/read":
        code = INVALID_PARAMS if request.modern else LEGACY_RESOURCE_NOT_FOUND
        request.fail(code, "Resource not found", {"uri": request.params.get("uri")})
    else:
        request.fail(METHOD_NOT_FOUND, "Method not found")


async def ask_all(request: Request, servers: Sequence[Upstream]) -> None:
    """Succeeds unless every server objects. One that is down or slow doesn't object."""
    objections: list[Message] = []

    async def ask(server: Upstream) -> None:
        reply = await reply_to(request.message, server.send)
        if reply.failed and not reply.made_here:
            objections.append(reply)

    with anyio.move_on_after(limits.LIST_SECONDS):
        async with anyio.create_task_group() as asking:
            for server in servers:
                asking.start_soon(ask, server)
    if servers and len(objections) == len(servers):
        request.answer(objections[0])
    else:
        request.succeed({})


async def list_tasks(request: Request, servers: Sequence[Upstream], tasks: Tasks) -> None:
    found = []
    for server in servers:
        if "list" in object_at(server.capabilities, "tasks"):
            with anyio.move_on_after(limits.LIST_SECONDS):
                for page in await pages_from(server, request.method, request.params):
                    renamed = tasks.from_server(server, success(request.id, page))
                    found += list_at(renamed.result, "tasks")
    request.succeed({"tasks": found})


def _is_unknown_method(reply: Message) -> bool:
    return reply.error.get("code") == METHOD_NOT_FOUND
