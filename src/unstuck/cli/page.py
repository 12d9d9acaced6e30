"""The `--html FILE` option of `report` and `replay`."""

import os
from pathlib import Path

import click
from rich.console import Console

from unstuck.recognize.text import one_line

_OPENING = b"<!doctype html"


def _checked(context: click.Context, option: click.Parameter, file: str | None) -> str | None:
    """Before any work is done. `replay --html a.jsonl b.jsonl` must not cost a transcript."""
    if file is None:
        return None
    if not file or file.startswith("-"):  # the name was left out, and the next flag taken for it
        raise click.BadParameter("needs a file's name, such as report.html.")
    if not os.path.isdir(os.path.dirname(file) or "."):
        raise click.BadParameter(f"the folder of {file!r} doesn't exist.")
    if os.path.isfile(file) and not file.lower().endswith((".html", ".htm")):
        with open(file, "rb") as existing:
            if existing.read(len(_OPENING)).lower() not in (b"", _OPENING):
                raise click.BadParameter(f"{file!r} exists, and is no HTML page.")
    return file


html_option = click.option(
    "--html",
    type=click.Path(dir_okay=False, writable=True),
    callback=_checked,
    help="Also write it as one page, with a timeline of each loop.",
)


def write_page(file: str, page: str, screen: Console) -> None:
    name = one_line(file, 500)
    try:
        Path(file).write_text(page, encoding="utf-8")
    except OSError as error:
        raise click.ClickException(f"can't write {name}: {error.strerror}") from None
    screen.print(f"Wrote {name}", soft_wrap=True)
