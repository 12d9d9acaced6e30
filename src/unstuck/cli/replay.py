"""`unstuck replay`."""

import contextlib
import gzip
import json
import os
import zlib
from collections.abc import Iterator
from itertools import groupby
from typing import IO, Any, cast

import click
from rich.console import Console
from rich.padding import Padding
from rich.progress import Progress
from rich.text import Text

from unstuck.cli.options import with_locations
from unstuck.cli.screen import console, print_row
from unstuck.cli.timeline import timeline_lines
from unstuck.gate.rules import Rules
from unstuck.recognize.text import one_line
from unstuck.replay.files import read_runs
from unstuck.replay.player import Moment, Playback, play
from unstuck.replay.runs import RecordingError
from unstuck.settings.locations import Locations
from unstuck.settings.policy import check_policy

_LONG_FILE_BYTES = 200_000
_TIMELINE_FIELDS = ("kind", "fingerprint", "detail", "rule", "reason")


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("--json", "as_json", is_flag=True, help="One line of JSON for each run.")
@click.option("--messages", is_flag=True, help="Also show what the model would have read.")
@with_locations
def replay(locations: Locations, file: IO[bytes], as_json: bool, messages: bool) -> None:
    """See what the gate would have done on recorded runs.

    FILE is a Codex or Claude Code transcript, or JSON lines with one run each; it may be
    gzipped. No state is read or written.

    \b
    Examples:
      unstuck replay ~/.claude/projects/my-app/SESSION.jsonl
      unstuck replay --json runs.jsonl.gz
    """
    rules = check_policy(locations).rules_for()
    screen = console()
    runs = stopped = 0
    for playback in _playbacks(file, rules, screen, show_progress=not as_json):
        runs += 1
        stopped += playback.stopped
        if as_json:
            click.echo(json.dumps(_fields(playback, messages)))
        else:
            _show(screen, playback, messages)
    if not as_json:
        screen.print(f"The gate would have stopped {stopped} of {runs} run{'s' * (runs != 1)}.")


def _playbacks(
    file: IO[bytes], rules: Rules, screen: Console, show_progress: bool
) -> Iterator[Playback]:
    name = os.path.basename(str(file.name))
    size = os.fstat(file.fileno()).st_size
    with contextlib.ExitStack() as stack:
        if show_progress and screen.is_terminal and size > _LONG_FILE_BYTES:
            progress = stack.enter_context(Progress(console=screen, transient=True))
            file = progress.wrap_file(cast("Any", file), size, description="Replaying")
        if name.endswith(".gz"):
            file = cast("IO[bytes]", gzip.GzipFile(fileobj=file))
        try:
            for run in read_runs(file, name):
                yield play(run, rules)
        except (RecordingError, OSError, EOFError, zlib.error) as error:
            raise click.ClickException(one_line(f"{name}: {error}", 400)) from None


def _fields(playback: Playback, messages: bool) -> dict[str, Any]:
    fields = {
        "id": playback.id,
        "first_block_step": playback.first_block_step,
        "first_refusal_step": playback.first_refusal_step,
        "spoke_at": list(playback.messages),
        "steps": playback.steps,
        "timeline": [
            {"step": step, **{name: getattr(decision, name) for name in _TIMELINE_FIELDS}}
            for step, decision in playback.timeline
        ],
    }
    return {**fields, "messages": playback.messages} if messages else fields


def _show(screen: Console, playback: Playback, messages: bool) -> None:
    if playback.first_block_step is not None:
        verdict = (f"blocked at step {playback.first_block_step}", "red")
    elif playback.stopped:
        verdict = (f"refused at step {playback.first_refusal_step}", "red")
    else:
        verdict = ("not stopped", "green")
    title = (one_line(playback.id), "bold")
    screen.print(Text.assemble(title, f": {playback.steps} steps, ", verdict))
    for step, moments in groupby(_without_repeated_refusals(playback.timeline), lambda m: m.step):
        for row in timeline_lines((f"{step:>6}", moment.decision) for moment in moments):
            print_row(screen, row)
        for line in playback.messages.get(step, "").strip().splitlines() if messages else ():
            screen.print(Padding.indent(Text(one_line(line, 1500), "italic"), 8))
    screen.print()


def _without_repeated_refusals(timeline: list[Moment]) -> Iterator[Moment]:
    """The recorded agent went on unaware, so only a block's first refusal is news."""
    refusing = False
    for moment in timeline:
        kind = moment.decision.kind
        if kind != "escalated" and not (refusing and kind == "refused"):
            yield moment
        refusing = kind == "refused" or (refusing and kind != "blocked")
