"""The headers that the protocol wants on each POST. Some are learnt from the server's answers."""

from mcp.shared import inbound

from unstuck.proxy.protocol import VERSION, Json, list_at, object_at, text_at
from unstuck.proxy.wire.messages import Message
from unstuck.proxy.wire.stderr import say

_NAMED_BY = {
    **inbound.NAME_BEARING_METHODS,
    **dict.fromkeys(("tasks/get", "tasks/update", "tasks/cancel"), "taskId"),
}


class ProtocolHeaders:
    def __init__(self, peer: str) -> None:
        self._peer = peer
        self._legacy_version = ""
        self._mirrored_arguments: dict[str, dict[tuple[str, ...], str]] = {}
        self._left_out: dict[str, str] = {}
        """For each tool that can't be offered, a sentence that says why."""

    def of(self, message: Message) -> dict[str, str]:
        method, params = text_at(message.body, "method"), message.params
        version = text_at(params.get("_meta"), VERSION)
        if not version:
            legacy = self._legacy_version
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: legacy} if legacy else {}
        headers = {
            inbound.MCP_PROTOCOL_VERSION_HEADER: version,
            inbound.MCP_METHOD_HEADER: inbound.encode_header_value(method),
        }
        if name := text_at(params, _NAMED_BY.get(method, "")):
            headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
        if method == "tools/call":
            mirrored = self._mirrored_arguments.get(name, {})
            headers |= inbound.mcp_param_headers(mirrored, object_at(params, "arguments"))
        return headers

    def why_left_out(self, call: Message) -> str:
        return self._left_out.get(text_at(call.params, "name"), "")

    def learn(self, method: str, result: Json) -> None:
        """Takes out of a tool list each tool whose `x-mcp-header` is invalid, as the spec asks."""
        if method == "initialize":
            self._legacy_version = text_at(result, "protocolVersion")
        elif method == "tools/list" and not self._legacy_version and list_at(result, "tools"):
            result["tools"] = [tool for tool in result["tools"] if self._admit(object_at(tool))]

    def _admit(self, tool: Json) -> bool:
        name, schema = text_at(tool, "name"), object_at(tool, "inputSchema")
        if fault := inbound.find_invalid_x_mcp_header(schema):
            why = f"{self._peer} has an invalid tool, {name!r}, which unstuck leaves out: {fault}."
            if name not in self._left_out:
                say(why)
            self._left_out[name] = why
            return False
        self._left_out.pop(name, None)
        self._mirrored_arguments[name] = inbound.x_mcp_header_map(schema)
        return True
