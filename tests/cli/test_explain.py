import json

import pytest
from click.testing import CliRunner

from unstuck.cli import cli
from unstuck.recognize.errors import read_signature

ERROR = "FileNotFoundError: No such file or directory: 'data/café.csv'"
TRACEBACK = f'Traceback (most recent call last):\n  File "job.py", line 3, in run\n{ERROR}\n'
FINGERPRINT = read_signature(ERROR).fingerprint
FAILURE = json.dumps({"command": "python job.py", "exit_code": 1, "output": TRACEBACK})


def explain(*arguments, stdin=None):
    return CliRunner().invoke(cli, ["explain", *arguments], input=stdin, catch_exceptions=False)


def answers(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_person_sees_the_error_its_rules_and_the_reason():
    shown = explain("--exit-code", "1", stdin=TRACEBACK).stdout
    for part in ("Failed. It exited with code 1.", FINGERPRINT, ERROR, "traceback", "directories"):
        assert part in shown


def test_a_log_that_powershell_saved_is_read():
    assert FINGERPRINT in explain(stdin=TRACEBACK.replace("\n", "\r\n").encode("utf-16")).stdout


def test_the_command_decides_whether_a_traceback_is_a_failure():
    shown = explain("--command", "cat old.log", "--exit-code", "0", stdin=TRACEBACK).stdout
    assert shown.startswith("Not a failure.")
    assert FINGERPRINT not in shown


def test_a_file_with_a_byte_order_mark_and_crlf_gives_the_same_fingerprint(tmp_path):
    log = tmp_path / "build.log"
    log.write_text(TRACEBACK, encoding="utf-8-sig", newline="\r\n")
    assert FINGERPRINT in explain(str(log)).stdout


def test_a_missing_file_is_named():
    result = explain("nowhere.log")
    assert (result.exit_code, "nowhere.log" in result.stderr) == (2, True)


@pytest.mark.parametrize("stdin", [b"", bytes(range(256)) * 50])
def test_empty_or_binary_input_gets_a_verdict(stdin):
    assert explain("-e", "1", stdin=stdin).stdout.startswith("Failed.")


def test_escapes_markup_and_secrets_in_an_error_do_nothing():
    output = "Error: [bold]no[/bold] \x1b]0;title\x07login at postgres://ann:hunter2pass@db/shop"
    shown = explain("-e", "1", stdin=output).stdout
    assert "[bold]no[/bold]" in shown
    assert "\x1b" not in shown
    assert "hunter2" not in shown
    assert "hunter2" not in explain("--jsonl", stdin=json.dumps({"output": output})).stdout


def test_jsonl_answers_each_line_in_order():
    quiet = json.dumps({"command": ["grep", "x", "a"], "exit_code": 1, "output": ""})
    no_code = json.dumps({"command": "python job.py", "exit_code": None, "output": TRACEBACK})
    result = explain("--jsonl", stdin=f"\ufeff{FAILURE}\r\n\r\n{quiet}\r\n{no_code}".encode())
    assert result.exit_code == 0
    assert [(answer["failed"], answer["fingerprint"]) for answer in answers(result)] == [
        (True, FINGERPRINT),
        (False, None),
        (True, FINGERPRINT),
    ]


def test_jsonl_takes_a_lone_surrogate():
    (answer,) = answers(explain("--jsonl", stdin='{"output": "KeyError: \\ud800", "exit_code": 1}'))
    assert answer["fingerprint"]


@pytest.mark.parametrize(
    "line",
    [
        "{half",
        "[]",
        "{}",
        '{"output": "", "exit_code": "1"}',
        '{"output": "", "command": 7}',
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_a_malformed_line_is_named_and_loses_no_other(line):
    result = explain("--jsonl", stdin=f"{FAILURE}\n{line}\n{FAILURE}\n")
    assert result.exit_code == 1
    assert result.stderr.startswith("unstuck: line 2: ")
    assert [answer["fingerprint"] for answer in answers(result)] == [FINGERPRINT, None, FINGERPRINT]


def test_input_past_the_limit_is_refused_and_other_lines_are_still_judged(monkeypatch):
    monkeypatch.setattr("unstuck.cli.explain.LONGEST_INPUT", 1000)
    refusal = explain(stdin="x" * 1001)
    assert refusal.exit_code == 1 and "longer than" in refusal.stderr
    too_long, judged = answers(explain("--jsonl", stdin=f"{'x' * 5000}\n{FAILURE}\n"))
    assert too_long["error"].startswith("line 1: longer than")
    assert judged["fingerprint"] == FINGERPRINT
