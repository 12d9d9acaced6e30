"""`unstuck replay`."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import click
from rich.console import Console
from rich.progress import Progress

from unstuck.cli.options import with_locations
from unstuck.cli.page import html_option, write_page
from unstuck.cli.replay_screen import show_history, show_run
from unstuck.cli.screen import console
from unstuck.clients import names_with
from unstuck.replay.batch import Skipped, play_files, play_stream, usable_cores
from unstuck.replay.files import find_transcripts, recordings_in
from unstuck.replay.player import Playback
from unstuck.reports.history import Findings, History, findings_in
from unstuck.reports.words import folder
from unstuck.settings.locations import Locations
from unstuck.settings.policy import Policy, check_policy

_BYTES_FOR_A_PROGRESS_BAR = 200_000
_BYTES_FOR_MORE_CORES = 2_000_000
"""Less is done before the workers would have started."""
_TIMELINE_FIELDS = ("kind", "fingerprint", "detail", "rule", "reason")


class _Played(NamedTuple):
    findings: Findings
    playback: Playback | None
    """Only if it is to be printed."""


@click.command()
@click.argument(
    "paths", metavar="[PATH]...", nargs=-1, type=click.Path(True, readable=False, allow_dash=True)
)
@click.option("--all", "everything", is_flag=True, help="Every transcript of every client.")
@click.option("--json", "as_json", is_flag=True, help="One line of JSON for each run.")
@click.option("--messages", is_flag=True, help="Also show what the model would have read.")
@html_option
@with_locations
def replay(
    locations: Locations,
    paths: tuple[str, ...],
    everything: bool,
    as_json: bool,
    messages: bool,
    html: str | None,
) -> None:
    """See what the gate would have done on recorded runs.

    A PATH is a client's transcript, JSON lines with one run each, or a folder of those. It needs
    no install, and no state is read or written.

    \b
    Examples:
      unstuck replay --all
      unstuck replay --all --html loops.html
      unstuck replay ~/.claude/projects/my-app/SESSION.jsonl
      unstuck replay --json runs.jsonl.gz
    """
    if not (paths or everything):
        raise click.UsageError("Give a file or a folder, or --all for every client's transcripts.")
    policy = check_policy(locations)
    screen, errors = console(), console(stderr=True)
    files = _files_meant(paths, everything)
    if not files:
        (errors if as_json else screen).print(_nothing_found(everything))
        raise SystemExit(0 if everything else 1)
    were_named = not everything and not any(map(os.path.isdir, paths))
    keep = partial(_kept, in_full=as_json or messages or were_named)
    a_named_file_failed = False
    with contextlib.closing(History()) as history:
        for each in _play(files, policy, keep, None if as_json else screen):
            if isinstance(each, Skipped):
                history.skipped += 1
                a_named_file_failed |= each.file in paths
                errors.print(f"unstuck: skipped {folder(each.file)}: {each.cause}", soft_wrap=True)
                continue
            history.add(each.findings)
            if each.playback and as_json:
                click.echo(json.dumps(_fields(each.playback, messages)))
            elif each.playback and (were_named or each.playback.messages):
                show_run(screen, each.playback, messages)
        if history.skipped and not history.runs:
            raise SystemExit(1)
        if not as_json:
            show_history(screen, history, suggest_more=everything and not html)
        if html:
            from unstuck.reports.page import history_page

            write_page(html, history_page(history), errors if as_json else screen)
    if a_named_file_failed:
        raise SystemExit(1)


def _files_meant(paths: tuple[str, ...], everything: bool) -> list[str]:
    """A file that is reached in two ways is played once."""
    files = [*map(str, find_transcripts())] if everything else []
    for path in paths:
        files += map(str, recordings_in(Path(path))) if os.path.isdir(path) else [path]
    return list({os.path.realpath(file): file for file in files}.values())


def _nothing_found(everything: bool) -> str:
    if not everything:
        return "No .jsonl, .json or .db file is there. `unstuck replay --all` finds transcripts."
    return (
        f"No transcript of {', '.join(names_with('transcripts'))} was found. If yours are "
        "elsewhere, give their folder: `unstuck replay FOLDER`. `unstuck demo` shows the gate at "
        "work, and `unstuck install` puts it on your agent."
    )


def _kept(playback: Playback, in_full: bool) -> _Played:
    return _Played(findings_in(playback), playback if in_full else None)


def _play(
    files: list[str], policy: Policy, keep: Callable[[Playback], _Played], screen: Console | None
) -> Iterator[_Played | Skipped]:
    size = sum(map(_size_of, files))
    is_shown = bool(screen and screen.is_terminal and size > _BYTES_FOR_A_PROGRESS_BAR)
    cores = min(usable_cores(), len(files))
    has_a_pipe = any(file == "-" or Path(file).is_fifo() for file in files)
    with contextlib.ExitStack() as stack:
        progress = Progress(console=screen, transient=True)
        task = progress.add_task("Replaying", total=size)
        if is_shown:
            stack.enter_context(progress)
        if cores > 1 and size > _BYTES_FOR_MORE_CORES and not has_a_pipe:
            try:
                for file, played in zip(files, play_files(files, policy, keep, cores), strict=True):
                    progress.advance(task, _size_of(file))
                    yield from played
            except BrokenExecutor:
                raise click.ClickException("A worker was killed. Is memory short?") from None
            return
        for file in files:
            try:
                with click.open_file(file, "rb") as stream:
                    watched = progress.wrap_file(cast("Any", stream), task_id=task)
                    yield from play_stream(watched, file, policy, keep)
            except OSError as error:
                yield Skipped(file, error.strerror or "unreadable")


def _size_of(file: str) -> int:
    with contextlib.suppress(OSError):
        return os.path.getsize(file)
    return 0


def _fields(playback: Playback, messages: bool) -> dict[str, Any]:
    fields = {
        "id": playback.id,
        "first_block_step": playback.first_block_step,
        "first_refusal_step": playback.first_refusal_step,
        "spoke_at": list(playback.messages),
        "steps": playback.steps,
        "file": playback.file,
        "client": playback.run.client or None,
        "project": playback.run.project or None,
        "timeline": [
            {"step": step, **{name: getattr(decision, name) for name in _TIMELINE_FIELDS}}
            for step, decision in playback.timeline
        ],
    }
    return {**fields, "messages": playback.messages} if messages else fields
