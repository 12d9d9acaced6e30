"""Cursor was not run: these payloads are rebuilt from its documentation."""

import json
import subprocess

import pytest

from tests.clients.payloads import block, captured, events, send
from tests.support.programs import unstuck
from unstuck.calls import Outcome, Reply
from unstuck.clients import hook
from unstuck.clients.cursor import hooks as cursor
from unstuck.clients.self_test import is_denial, scratch_loop


def only_event(name, **changes):
    [event] = events(cursor, captured("cursor", name, **changes))
    return event


def in_conversation_of(blocked, name, **changes):
    place = {key: blocked[key] for key in ("conversation_id", "workspace_roots")}
    return captured("cursor", name, **place | changes)


def test_a_command_has_its_folder_and_its_result():
    call, outcome = only_event("shell_ok.postToolUse")

    assert call.arguments == {"command": "npm test", "workdir": "web"}
    assert outcome == Outcome("4 passing", 0)
    assert only_event("shell_fail.postToolUseFailure").outcome == Outcome(
        "TypeError: x is not a function", is_error=True
    )


@pytest.mark.parametrize("cause", [{"failure_type": "permission_denied"}, {"is_interrupt": True}])
def test_a_call_that_was_refused_or_interrupted_is_no_failure(cause):
    assert events(cursor, captured("cursor", "shell_fail.postToolUseFailure", **cause)) == []


def test_a_browsers_console_and_the_editors_diagnostics_are_passed_on():
    call, outcome = only_event("mcp.postToolUse")
    lints = only_event("mcp.postToolUse", tool_name="ReadLints", tool_output="a.ts: error")

    assert call.tool == "browser_console_messages"
    assert outcome.text == "[ERROR] TypeError: x is not a function"
    assert (lints.call.role, lints.outcome.text) == ("read", "a.ts: error")


def test_a_refusal_is_in_both_messages(project):
    reply = json.loads(
        send("cursor", in_conversation_of(block("cursor", project), "write.preToolUse"))
    )

    assert reply["permission"] == "deny"
    assert reply["user_message"].startswith("[unstuck] Refused")
    assert reply["agent_message"].startswith("[unstuck] Refused")


def test_a_subagent_shares_the_block_until_the_person_lifts_it(project):
    blocked = block("cursor", project)
    parent = {"parent_conversation_id": blocked["conversation_id"]}
    send("cursor", in_conversation_of(blocked, "subagent.subagentStart", **parent))
    by_subagent = blocked | {"conversation_id": "s-1"}
    assert is_denial("cursor", send("cursor", by_subagent))

    send(
        "cursor", in_conversation_of(blocked, "prompt.beforeSubmitPrompt", prompt="unstuck unblock")
    )

    assert send("cursor", by_subagent) == ""


def test_a_notice_on_a_message_lets_the_message_through():
    reply = cursor.write_reply(captured("cursor", "prompt.beforeSubmitPrompt"), Reply(notice="N"))

    assert json.loads(reply) == {"continue": True, "additional_context": "N"}


def test_claude_codes_hook_answers_in_cursors_format_and_a_call_counts_once(project, capsys):
    *loop, next_fix = scratch_loop("cursor", str(project), 3)
    for payload in loop:
        send("cursor", payload)
        assert send("claude", payload) == ""

    assert is_denial("cursor", send("claude", next_fix))
    assert "couldn't read" not in capsys.readouterr().err
    [problem] = json.loads(unstuck("status", "--json", cwd=project).stdout)["problems"]
    assert problem["total"] == 3


def test_a_payload_from_windows_may_have_two_byte_order_marks_and_a_slash_before_the_drive(project):
    received = b"\xef\xbb\xbf" * 2 + json.dumps(block("cursor", project)).encode()

    assert is_denial("cursor", hook.answer(["cursor"], received))
    assert cursor.read_caller({"workspace_roots": ["/c:/work"]}).directory == "c:/work"


def test_the_installed_line_gets_the_payload_that_cursor_appends(project, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    state = ["--state-dir", tmp_path / "state"]
    assert unstuck("install", "cursor", *state, cwd=project).returncode == 0
    [entry] = json.loads((tmp_path / ".cursor/hooks.json").read_text())["hooks"]["preToolUse"]
    script = f"{entry['command']} <<'END'\n{json.dumps(block('cursor', project, *state))}\nEND"

    printed = subprocess.check_output(["sh", "-c", script], input="", text=True, timeout=60)

    assert is_denial("cursor", printed)
    assert entry["timeout"] == 30


def test_a_borrowed_line_that_swallows_the_payload_is_no_fault(monkeypatch, capsys):
    monkeypatch.setenv("CURSOR_VERSION", "3.9.16")

    assert hook.answer(["claude"], b"") == ""
    assert capsys.readouterr().err == ""
