"""`unstuck explain`."""

import codecs
import io
import json
from collections.abc import Iterator
from typing import Any, BinaryIO, cast

import click
from rich.table import Table
from rich.text import Text

from unstuck.calls import Outcome
from unstuck.cli.options import with_locations
from unstuck.cli.screen import console
from unstuck.recognize.actions import Action
from unstuck.recognize.errors.report import Error, Judgement, Report
from unstuck.recognize.errors.screen import HEAD_LIMIT, TAIL_LIMIT
from unstuck.recognize.secrets import redact
from unstuck.recognize.shell import read_command
from unstuck.recognize.text import one_line
from unstuck.recognize.verdict import judge
from unstuck.settings.locations import Locations

_PROBLEMS_SHOWN = 10
LONGEST_INPUT = 64_000_000
_TOO_LONG = f"longer than {LONGEST_INPUT:,} characters"


@click.command()
@click.argument("file", type=click.File("rb"), default="-")
@click.option("-c", "--command", default="", help="The command line that printed the output.")
@click.option("-e", "--exit-code", type=int, help="Its exit code, if you know it.")
@click.option(
    "--jsonl",
    is_flag=True,
    help="Read {command, exit_code, output} lines and write {failed, fingerprint, ...} lines.",
)
@with_locations
def explain(
    locations: Locations, file: BinaryIO, command: str, exit_code: int | None, jsonl: bool
) -> None:
    """Show whether an output is a failure, and its fingerprint.

    The output is read from FILE, or from stdin. No state is read or changed.

    \b
    Examples:
      pytest 2>&1 | unstuck explain
      unstuck explain build.log --command "make all" --exit-code 2
      unstuck explain --jsonl < outputs.jsonl
    """
    if file.isatty():
        raise click.UsageError("Name a file, or pipe an output in: pytest 2>&1 | unstuck explain")
    text = _as_text(file)
    if not jsonl:
        output = text.read(LONGEST_INPUT + 1)
        if len(output) > LONGEST_INPUT:
            raise click.ClickException(f"The output is {_TOO_LONG}. Give its end: tail -n 5000")
        examined = output[:HEAD_LIMIT] + output[HEAD_LIMIT:][-TAIL_LIMIT:]
        _show(_judge(command, exit_code, output), has_secrets=redact(examined) != examined)
    elif command or exit_code is not None:
        raise click.UsageError("With --jsonl, each line gives its own command and exit_code.")
    else:
        _answer_lines(text)


def _as_text(file: BinaryIO) -> io.TextIOWrapper:
    """Windows PowerShell's `>` writes UTF-16."""
    # A second buffer around a pipe would hold back each line's answer until it was full.
    buffered = file if isinstance(file, io.BufferedReader) else io.BufferedReader(cast("Any", file))
    is_wide = buffered.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return io.TextIOWrapper(buffered, "utf-16" if is_wide else "utf-8-sig", errors="replace")


def _judge(command: str | list[str], exit_code: int | None, output: str) -> Judgement:
    return judge(read_command(command) if command else Action(), Outcome(output, exit_code))


def _answer_lines(lines: io.TextIOWrapper) -> None:
    """Answer every line in its place, so that a bad one shifts and loses none of the others."""
    any_bad = False
    for number, line in enumerate(_bounded(lines), 1):
        if not line.strip():
            continue
        try:
            answer = _as_json(_judge(*_parse(line)))
        except _BadLineError as error:
            any_bad = True
            click.echo(f"unstuck: line {number}: {error}", err=True)
            answer = {"failed": None, "fingerprint": None, "error": f"line {number}: {error}"}
        click.echo(json.dumps(answer))
    if any_bad:
        raise SystemExit(1)


def _bounded(lines: io.TextIOWrapper) -> Iterator[str]:
    """Each line; of one that is too long, only enough to tell."""
    while line := lines.readline(LONGEST_INPUT + 1):
        yield line
        while line and not line.endswith("\n"):
            line = lines.readline(io.DEFAULT_BUFFER_SIZE * 100)


class _BadLineError(Exception):
    pass


def _parse(line: str) -> tuple[str | list[str], int | None, str]:
    if len(line) > LONGEST_INPUT:
        raise _BadLineError(_TOO_LONG)
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        raise _BadLineError(f"not JSON: {error.msg} (column {error.colno})") from error
    except (RecursionError, ValueError) as error:
        raise _BadLineError("nested too deeply, or holds too long a number") from error
    if not isinstance(record, dict) or not isinstance(record.get("output"), str):
        raise _BadLineError('expected an object with a string "output"')
    command, exit_code = record.get("command"), record.get("exit_code")
    words = command if isinstance(command, list) else [] if command is None else [command]
    if not all(isinstance(word, str) for word in words):
        raise _BadLineError('"command" must be a string or a list of strings')
    if exit_code is not None and type(exit_code) is not int:
        raise _BadLineError('"exit_code" must be an integer or null')
    return command or "", exit_code, record["output"]


def _as_json(judgement: Judgement) -> dict[str, Any]:
    report = judgement.report
    return {
        "failed": judgement.failed,
        "fingerprint": report.errors[0].fingerprint if report.errors else None,
        "passed": judgement.passed,
        "reason": judgement.reason,
        "rule": judgement.rule,
        "problems": [
            {
                "fingerprint": error.fingerprint,
                "error": redact(error.message),
                "category": error.category,
                "test": redact(error.test) or None,
                "files": [redact(file) for file in error.files],
                "places": error.places,
                "rules": error.rules,
            }
            for error in report.errors
        ],
        "counts": _counts(report),
        "denied": report.denied,
        "partial": report.partial,
    }


def _counts(report: Report) -> dict[str, int]:
    counts = {"passed": report.passed, "failed": report.failed, "skipped": report.skipped}
    return {name: count for name, count in counts.items() if count is not None}


def _show(judgement: Judgement, has_secrets: bool) -> None:
    screen = console()
    report = judgement.report
    if judgement.failed:
        verdict = ("Failed.", "bold red")
    else:
        verdict = ("Passed.", "bold green") if judgement.passed else ("Not a failure.", "bold")
    screen.print(Text.assemble(verdict, " ", judgement.reason))
    screen.print(f"Rule: {judgement.rule}")
    if counts := _counts(report):
        screen.print("Counts: " + ", ".join(f"{count} {name}" for name, count in counts.items()))
    if report.partial:
        screen.print("Part of the output is missing, so an error's absence proves nothing.")
    if judgement.failed and not report.errors:
        screen.print("No error was extracted, so only identical retries of it are counted.")
    for error in report.errors[:_PROBLEMS_SHOWN]:
        screen.print()
        screen.print(Text.assemble(("Problem ", "bold"), (error.fingerprint, "bold cyan")))
        screen.print(_details(error, has_secrets))
    if (more := len(report.errors) - _PROBLEMS_SHOWN) > 0:
        screen.print(f"\nAnd {more} more.")


def _details(error: Error, has_secrets: bool) -> Table:
    # Normalising can change a secret just enough for redaction to miss it.
    normalised = "(not shown: the output holds a secret)" if has_secrets else error.normalised
    rows = {
        "Error": error.message,
        "Normalised": normalised,
        "Found": f"on line {error.line}, by the rule for: {error.rules[0]}",
        "Rewritten": ", ".join(error.rules[1:]),
        "Category": error.category,
        "Test": error.test,
        "Files": ", ".join(error.files),
        "Places": str(error.places) if error.places > 1 else "",
    }
    table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for label, value in rows.items():
        if value:
            table.add_row(label, Text(one_line(redact(value), 600)))
    return table
