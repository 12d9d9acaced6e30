"""A server of 2025-11-25 or earlier, and its bridge to a modern client."""

from functools import partial
from typing import Any

from unstuck.proxy.protocol import (
    ENVELOPE,
    INTERNAL_ERROR,
    INVALID_PARAMS,
    LEGACY_RESOURCE_NOT_FOUND,
    LOG_LEVEL,
    METHOD_NOT_FOUND,
    PROGRESS,
    RESOURCE_UPDATES,
    UNCACHED,
    Json,
    list_at,
    object_at,
    offers,
    text_at,
)
from unstuck.proxy.requests import Request, new_request, reply_to
from unstuck.proxy.servers.dialect import Dialect
from unstuck.proxy.servers.parking import CARRIES_QUESTIONS, Parking
from unstuck.proxy.wire.messages import Message, failure

_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")
_CACHEABLE = (
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
    "resources/read",
)
_SUBSCRIBING = ("resources/subscribe", "resources/unsubscribe")


class LegacyServer(Dialect):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._parking = Parking(self.link, self._jobs, self._send_bridged)
        self._watched: set[str] = set()
        self._task_only_tools: set[str] = set()
        self._log_levels: dict[Request, int] = {}
        self._level_set = ""
        self._set_log_level(self._client.log_level)

    def send(self, request: Request) -> None:
        if not request.modern:
            if request.method in _SUBSCRIBING:
                request = request.through(
                    request.message, partial(self._note_subscription, request)
                )
            self.link.send(request)
        elif request.method in CARRIES_QUESTIONS:
            self._parking.send(request)
        else:
            self._send_bridged(request)

    def asked(self, question: Request) -> None:
        if not self._client.modern:
            super().asked(question)
        elif question.method == "ping":
            question.succeed({})
        elif not self._parking.hold(question, self._client.capabilities):
            question.fail(METHOD_NOT_FOUND, f"The client does not take {question.method}.")

    def client_initialized(self) -> None:
        for question in self._parking.take_questions():
            self.asked(question)

    def notified(self, message: Message) -> Message | None:
        if not self._client.modern:
            return message
        if message.body["method"] == "notifications/message":
            # Stdio doesn't say which request a log belongs to, so any that asked will do.
            level = _severity(message.params.get("level"))
            wanted = any(it.open and level >= least for it, least in self._log_levels.items())
            return message if wanted else None
        if message.body["method"] == PROGRESS:
            return self._parking.redirect_progress(message)
        return None if message.body["method"] == "notifications/tasks/status" else message

    async def watch(self, wanted: Json) -> Json:
        if offers(self.greeting.capabilities, RESOURCE_UPDATES):
            listed = {uri for uri in list_at(wanted, RESOURCE_UPDATES) if isinstance(uri, str)}
            before, now = self._watched, listed | self._subscribed
            self._watched = now
            for method, uris in zip(_SUBSCRIBING, (now - before, before - now), strict=True):
                for uri in sorted(uris):
                    await self.link.ask(method, {"uri": uri})
        return {}

    def _note_subscription(self, request: Request, reply: Message) -> Message:
        uri = text_at(request.params, "uri")
        for uris in (self._subscribed, self._watched):
            if request.method == "resources/unsubscribe":
                uris.discard(uri)
            elif not reply.failed:
                uris.add(uri)
        return reply

    def _set_log_level(self, level: str) -> None:
        if level not in ("", self._level_set) and "logging" in self.greeting.capabilities:
            self._level_set = level
            self.link.send(
                Request(new_request("logging/setLevel", {"level": level}), lambda _: None)
            )

    def _send_bridged(self, request: Request) -> None:
        if LOG_LEVEL in request.meta:
            self._set_log_level(_LEVELS[0])
            self._log_levels = {it: level for it, level in self._log_levels.items() if it.open}
            self._log_levels[request] = _severity(request.meta[LOG_LEVEL])
        bare = request.message.with_meta({}, without=ENVELOPE)
        stand_in = request.through(bare, partial(self._modernize, request.method))
        tool = text_at(request.params, "name") if request.method == "tools/call" else ""
        if tool in self._task_only_tools:
            self._jobs.serve(stand_in, self._run_as_task)
        else:
            self.link.send(stand_in)

    async def _run_as_task(self, request: Request) -> None:
        reply = await reply_to(request.message.with_params(task={}), self.link.send)
        if task := text_at(reply.result.get("task"), "taskId"):
            request.on_cancel = lambda _params: self._jobs.start(
                self.link.ask, "tasks/cancel", {"taskId": task}
            )
            reply = await self.link.ask("tasks/result", {"taskId": task})
            if reply.made_here:  # The tool has run, so this must not look like a call to resend.
                reply = failure(request.id, INTERNAL_ERROR, text_at(reply.error, "message"))
        request.answer(reply)

    def _modernize(self, method: str, reply: Message) -> Message:
        if reply.failed and reply.error.get("code") != LEGACY_RESOURCE_NOT_FOUND:
            return reply
        body = reply.copy()
        if reply.failed:
            body["error"]["code"] = INVALID_PARAMS
            return Message(body)
        hints = UNCACHED if method in _CACHEABLE else {}
        body["result"] = {"resultType": "complete", **hints, **object_at(body, "result")}
        if method == "tools/list":
            for tool in list_at(body["result"], "tools"):
                if object_at(tool, "execution").get("taskSupport") == "required":
                    self._task_only_tools.add(text_at(tool, "name"))
        return Message(body)


def _severity(level: Any) -> int:
    return _LEVELS.index(level) if level in _LEVELS else 0
