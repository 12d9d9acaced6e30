"""Which tools a client's request lets the model call. A real model can call no others."""

import json
import re

from tests.clients.real.model import CODEX_LOOKUP, HostedSearch, ToolUse

_CODE_MODE = "exec"
"""Codex's one tool whose script calls the others, which its description declares."""
_CLAUDE_LOOKUP = "ToolSearch"


def offered(request):
    """Their names, with those that a lookup has found. One in a namespace is `namespace.name`."""
    history = request.get("input") or ()
    found = [tool for entry in history for tool in entry.get("tools", ())]
    tools = [*(request.get("tools") or ()), *found]
    printed = [entry.get("output") for entry in history]
    declared = re.findall(r"declare const tools: { (\w+)", json.dumps([tools, printed]))
    return {*_names(tools), *(f"tools.{name}" for name in declared)}


def needed(use):
    """The names that have to be offered for this use."""
    if isinstance(use, HostedSearch):
        return {"web_search"}
    if use.name == _CODE_MODE:
        return {use.name, *re.findall(r"await (tools\.\w+)\(", use.arguments)}
    return {f"{use.namespace}.{use.name}" if use.namespace else use.name}


def lookups(use, request):
    """The calls by which a model asks for the tools of this use that the client has deferred.

    Never for a tool of the `unstuck` server: a model doesn't look for what it hasn't heard of.
    """
    names = offered(request)
    for missing in sorted(name for name in needed(use) - names if "unstuck" not in name):
        name = missing.rpartition(".")[2]
        if _CLAUDE_LOOKUP in names:
            yield ToolUse(_CLAUDE_LOOKUP, {"query": f"select:{name}"})
        elif CODEX_LOOKUP in names:
            yield ToolUse(CODEX_LOOKUP, {"query": name})
        elif _CODE_MODE in names:
            script = f"text(ALL_TOOLS.find(tool => tool.name === {json.dumps(name)})?.description)"
            yield ToolUse(_CODE_MODE, script)


def _names(tools):
    for tool in tools:
        if tool.get("type") == "namespace":
            prefix = "" if tool["name"] == "functions" else f"{tool['name']}."
            yield from (prefix + name for name in _names(tool["tools"]))
        elif "functionDeclarations" in tool:
            yield from _names(tool["functionDeclarations"])
        else:
            yield tool.get("function", tool).get("name") or tool.get("type")
