"""What `unblock --wrong` shows: why a block counted, and what would prevent it."""

import glob
import json

import click

from unstuck.advice.person import SHORT_FINGERPRINT
from unstuck.gate.rules import Rules
from unstuck.guard.admin import WrongBlock
from unstuck.recognize.text import one_line

_FIXES_SHOWN = 7


def explain_wrong_block(block: WrongBlock, rules: Rules) -> None:
    began = block.began
    click.echo(f"\nMarked wrong: {one_line(began.detail)}")
    click.echo(f"It blocked because {began.reason or 'too many fixes had failed'}:")
    for number, fix in list(enumerate(block.fixes, start=1))[-_FIXES_SHOWN:]:
        click.echo(f"  {number}. {one_line(fix.detail, 100)}")
        if fix.reason:
            click.echo(f"     counted by the rule {fix.rule}: {fix.reason}")
    click.echo("To prevent it, any of these:")
    click.echo(f"  Never count this error:  unstuck ignore {began.fingerprint[:SHORT_FINGERPRINT]}")
    if block.check and not block.check.endswith("…"):
        globs = json.dumps([*rules.ignore, glob.escape(block.check)], ensure_ascii=False)
        click.echo(f"  Never count its command: under [gate], ignore = {globs}")
    limit = "ask_user_after" if "ask_user_after" in began.reason else "max_attempts"
    click.echo(f"  Allow more fixes:        under [gate], {limit} = {getattr(rules, limit) + 2}")
