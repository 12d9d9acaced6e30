"""Calls that became tasks: whose each is, and where its result finally shows."""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from unstuck.proxy import limits
from unstuck.proxy.protocol import INVALID_PARAMS, RELATED_TASK, Json, list_at, object_at, text_at
from unstuck.proxy.requests import Request, new_id
from unstuck.proxy.servers.upstream import Upstream
from unstuck.proxy.turns import Turns
from unstuck.proxy.wire.messages import Message

Finish = Callable[[Json], Callable[[Json], None] | None]
"""Takes what holds a call's `result` or `error`. Returns how to amend that, if at all."""


class _Task:
    def __init__(self, server: Upstream, own_id: str, finish: Finish | None) -> None:
        self.server, self.own_id = server, own_id
        self.finish = finish
        """Cleared once used, since a result can be fetched many times."""
        self.amend: Callable[[Json], None] | None = None


class _Finished(NamedTuple):
    status: Json
    result: Json


class Tasks:
    def __init__(self, turns: Turns) -> None:
        self._turns = turns
        self._tasks: dict[str, _Task | _Finished] = {}
        self._renamed: dict[tuple[Upstream, str], str] = {}

    def adopt(self, server: Upstream, reply: Message, finish: Finish | None) -> Message | None:
        """If a call's reply is a task's handle, note the task and return the reply to send."""
        result = reply.result
        handle = result if result.get("resultType") == "task" else result.get("task")
        if not (own_id := text_at(handle, "taskId")):
            return None
        id, other = own_id, self._tasks.get(own_id)
        if other and not (isinstance(other, _Task) and other.server is server):
            id = self._renamed[server, own_id] = new_id()
        self._remember(id, _Task(server, own_id, finish))
        return self.from_server(server, reply)

    def answer(self, request: Request, result: Json) -> None:
        """Answer a call here. A legacy client that asked for a task expects a handle as well."""
        if request.modern or "task" not in request.params:
            request.succeed(result)
            return
        id, now = new_id(), time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        # Not "failed", even for a refusal: clients don't fetch a failed task's result.
        status = {
            "taskId": id,
            "status": "completed",
            "statusMessage": result["content"][0]["text"],
            "createdAt": now,
            "lastUpdatedAt": now,
            "ttl": None,
        }
        self._remember(id, _Finished(status, result))
        request.succeed({**result, "task": status})

    def route(self, request: Request) -> bool:
        """Serve a request about a task, if the task is known."""
        id = text_at(request.params, "taskId")
        task = self._tasks.get(id)
        if isinstance(task, _Task):
            message = request.message
            if task.own_id != id:
                message = message.with_params(taskId=task.own_id)
            replied = partial(self._replied, request.method, task)
            task.server.send(self._turns.through(request, message, replied))
        elif task and request.method == "tasks/get":
            request.succeed(task.status)
        elif task and request.method == "tasks/result":
            request.succeed({**task.result, "_meta": {RELATED_TASK: {"taskId": id}}})
        elif task:
            request.fail(INVALID_PARAMS, "The task has already ended.")
        return task is not None

    def from_server(self, server: Upstream, message: Message) -> Message:
        """Gives renamed tasks the client's ids, and lets the gate see a result in a status."""
        part = "params" if "method" in message.body else "result"
        if self._renamed:
            body = message.copy()
            holder = object_at(body, part)
            related = object_at(holder, "_meta", RELATED_TASK)
            for place in (holder, object_at(holder, "task"), related, *list_at(holder, "tasks")):
                if id := self._renamed.get((server, text_at(place, "taskId"))):
                    place["taskId"] = id
            message = Message(body, made_here=message.made_here)
        status = object_at(message.body, part)
        task = self._tasks.get(text_at(status, "taskId"))
        if isinstance(task, _Task) and task.server is server:
            if status.get("status") == "cancelled":
                task.finish = None
            elif "result" in status or "error" in status:
                return _finished(task, message, part)
        return message

    def _replied(self, method: str, task: _Task, reply: Message) -> Message:
        if method == "tasks/cancel" and not reply.failed:
            task.finish = None
        reply = self.from_server(task.server, reply)
        # -32602 is how a server says that it has forgotten the task.
        is_outcome = not reply.made_here and reply.error.get("code") != INVALID_PARAMS
        return _finished(task, reply) if method == "tasks/result" and is_outcome else reply

    def _remember(self, id: str, task: _Task | _Finished) -> None:
        self._tasks[id] = task
        if len(self._tasks) > limits.OPEN_REQUESTS:
            oldest = self._tasks.pop(next(iter(self._tasks)))
            if isinstance(oldest, _Task):
                self._renamed.pop((oldest.server, oldest.own_id), None)


def _finished(task: _Task, message: Message, *path: str) -> Message:
    if task.finish:
        task.amend = task.finish(object_at(message.body, *path))
        task.finish = None
    if not task.amend:
        return message
    body = message.copy()
    task.amend(object_at(body, *path))
    return Message(body)
