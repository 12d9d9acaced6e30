"""A model whose every turn the test decides, in the four APIs that the clients speak.

It also stands in for the search services, which is all else that a client here asks for.
"""

import itertools
import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

FINDING = "Import the module by its real name."
CODEX_LOOKUP = "tool_search"
_HIT = {"title": "The fix", "url": "https://example.invalid/fix"}
_numbers = itertools.count(1)


class ToolUse(NamedTuple):
    name: str
    arguments: dict | str
    """A string is the input of a free-form tool."""
    namespace: str = ""


class HostedSearch(NamedTuple):
    """A search that the Responses API runs by itself, inside a turn."""

    query: str


class Model:
    def __init__(self, listener):
        self.requests = queue.Queue()
        self.turns = queue.Queue()
        """Each a list of tool uses. An empty one ends the agent's work."""
        self._server = ThreadingHTTPServer(listener.getsockname(), _Handler, False)
        self._server.socket.close()
        self._server.socket, self._server.model = listener, self
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self.turns.put([])
        self._server.shutdown()
        self._server.server_close()


def news(request):
    """All the text that a request holds after the model's own last turn."""
    history = request.get("input") or request.get("contents") or request["messages"]
    return "\n".join(_strings(list(itertools.takewhile(_is_news, reversed(history)))[::-1]))


def _is_news(entry):
    by_model = entry.get("role") in ("assistant", "model")
    return not by_model and not entry.get("type", "").endswith("_call")


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, dict):
        keys = ("content", "parts", "functionResponse", "response", "output", "error", "text")
        yield from _strings([value.get(key) for key in keys])


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.path.startswith("/search"):  # SearXNG
            self._send_json({"query": "", "results": [{**_HIT, "content": FINDING, "score": 1}]})
        else:
            self.send_error(404)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        endpoint = self.path.partition("?")[0].rpartition("/")[2]
        tools = request.get("tools") or []
        if endpoint == "search":  # Codex's `web__run`
            self._send_json({"output": FINDING, "encrypted_output": "none"})
        elif endpoint == "messages" and any("web_search_" in t.get("type", "") for t in tools):
            self._send_events(_message(_search_blocks()))
        elif endpoint.endswith(":generateContent"):  # Gemini CLI's side requests
            self._send_json(_gemini_side_answer(request))
        elif endpoint.endswith(":streamGenerateContent"):
            self.server.model.requests.put(request)
            self._send_events([_gemini_content(self.server.model.turns.get())])
        elif endpoint in _APIS:
            turn = []
            if tools or endpoint == "responses":  # else a side request, such as for a title
                self.server.model.requests.put(request)
                turn = self.server.model.turns.get()
            self._send_events(_APIS[endpoint](turn))
        else:
            self.send_error(404)

    def _send_json(self, value):
        self._send("application/json", json.dumps(value))

    def _send_events(self, events):
        lines = (
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n"
            for event in events
        )
        self._send("text/event-stream", "".join(lines))

    def _send(self, content_type, text):
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.end_headers()
        self.wfile.write(text.encode())


def _new_id(prefix):
    return f"{prefix}_{next(_numbers)}"


def _responses(turn):
    done = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "done"}],
    }
    for item in [*map(_response_item, turn)] or [done]:
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": _new_id("resp")}}


def _response_item(use):
    if isinstance(use, HostedSearch):
        action = {"type": "search", "query": use.query}
        return {
            "type": "web_search_call",
            "id": _new_id("ws"),
            "status": "completed",
            "action": action,
        }
    if use.name == CODEX_LOOKUP:
        item = {"type": "tool_search_call", "call_id": _new_id("call"), "execution": "client"}
        return item | {"arguments": use.arguments}
    item = {"call_id": _new_id("call"), "name": use.name, "namespace": use.namespace or None}
    if isinstance(use.arguments, str):
        return item | {"type": "custom_tool_call", "input": use.arguments}
    return item | {"type": "function_call", "arguments": json.dumps(use.arguments)}


def _messages(turn):
    blocks = [
        {"type": "tool_use", "id": _new_id("toolu"), "name": use.name, "input": use.arguments}
        for use in turn
    ]
    return _message(blocks or [{"type": "text", "text": "done"}])


def _search_blocks():
    search = _new_id("srvtoolu")
    hit = {"type": "web_search_result", **_HIT, "encrypted_content": "none"}
    return [
        {"type": "server_tool_use", "id": search, "name": "web_search", "input": {"query": "fix"}},
        {"type": "web_search_tool_result", "tool_use_id": search, "content": [hit]},
        {"type": "text", "text": FINDING},
    ]


def _message(blocks):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": "scripted"}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    for index, block in enumerate(blocks):
        start, delta = block, None
        if "input" in block:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        elif "text" in block:
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        if delta:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if blocks[-1]["type"] == "tool_use" else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _chat_completion(turn):
    calls = [
        {
            "index": index,
            "id": _new_id("call"),
            "type": "function",
            "function": {"name": use.name, "arguments": json.dumps(use.arguments)},
        }
        for index, use in enumerate(turn)
    ]
    chunk = {"id": _new_id("chat"), "object": "chat.completion.chunk", "model": "scripted"}
    delta = {"role": "assistant", **({"tool_calls": calls} if calls else {"content": "done"})}
    reason = "tool_calls" if calls else "stop"
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    yield {**chunk, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}
    yield "[DONE]"


def _gemini_content(turn, text="done", **more):
    parts = [{"functionCall": {"name": use.name, "args": use.arguments}} for use in turn]
    content = {"role": "model", "parts": parts or [{"text": text}]}
    return {"candidates": [{"content": content, "finishReason": "STOP", **more}]}


def _gemini_side_answer(request):
    if any("googleSearch" in tool for tool in request.get("tools", ())):
        source = {"web": {"title": _HIT["title"], "uri": _HIT["url"]}}
        return _gemini_content([], FINDING, groundingMetadata={"groundingChunks": [source]})
    return _gemini_content([], "{}")


_APIS = {"responses": _responses, "messages": _messages, "completions": _chat_completion}
