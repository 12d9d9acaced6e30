"""Made-up histories: a month of the gate's work, and transcripts in a client's format."""

import contextlib
import itertools
import json
import random
from datetime import UTC, datetime

from tests.support.agent import Agent, Clock, missing_module

ERRORS = (
    ("python app.py", missing_module("yaml_loader"), "python yaml_loader module"),
    (
        "npm run build",
        "src/cart.ts(41,18): error TS2339: Property 'totalPrice' does not exist on type 'Cart'.\n",
        "TS2339 Property totalPrice does not exist",
    ),
    (
        "cargo build",
        "error[E0599]: no method named `gen_range` found for struct `ThreadRng`\n"
        " --> src/main.rs:9:17\n",
        "rust E0599 gen_range ThreadRng",
    ),
    (
        "python export.py",
        'Traceback (most recent call last):\n  File "export.py", line 12, in <module>\n'
        "AttributeError: 'DataFrame' object has no attribute 'append'\n",
        "pandas DataFrame has no attribute append",
    ),
)
FILES = ("app.py", "src/cart.ts", "src/main.rs", "export.py")
GUESSES = (
    ("import sys", "sys.path.append('.')", "sys.path.append('lib')", "sys.path.insert(0, '..')"),
    ("const c = cart;", "const c: Cart = cart;", "const c = cart!;", "const c = { ...cart };"),
    ("let r = rng();", "let mut r = rng();", "let r = &mut rng();", "let mut r = rng().clone();"),
    ("rows = load()", "rows = load().copy()", "rows = DataFrame(load())", "rows = load()[:]"),
)
CURES = ("import yaml", "const c = priced(cart);", "use rand::Rng;", "rows = concat(parts)")
CLIENTS = ("codex", "claude", "copilot")


def a_month_of_work(folder, state_dir):
    """Scripted agents take the real gate through loops in three projects, on scattered days."""
    chance = random.Random(3)
    for number, days_ago in enumerate(sorted(chance.choices(range(1, 29), k=19), reverse=True)):
        project = folder / chance.choice(("shop", "billing", "importer"))
        (project / ".git").mkdir(parents=True, exist_ok=True)
        clock = Clock()
        clock.wait(-days_ago * 24 * 60)
        agent = Agent(project, state_dir, f"chat-{number}", chance.choice(CLIENTS), clock)
        with contextlib.closing(agent.serve().guard):
            _one_loop(agent, number % len(ERRORS), chance.random())


def _one_loop(agent, which, luck):
    command, output, query = ERRORS[which]
    if luck < 0.4:
        for _ in range(2):
            agent.fail(output, command)
        return
    agent.fail(output, command)
    for old, new in itertools.pairwise(GUESSES[which]):
        _try_a_fix(agent, which, old, new)
    agent.edit(FILES[which])
    if luck < 0.5:
        return
    if luck < 0.65:
        agent.hears("unstuck unblock")
    else:
        agent.search(query)
        agent.confirm(agent.problems[0]["fingerprint"], "The upgrade guide covers this error.")
    if luck > 0.9:
        _try_a_fix(agent, which, new, old)
    agent.clock.wait(3)
    agent.edit(FILES[which], new, CURES[which])
    agent.run(command, "ok")


def _try_a_fix(agent, which, old, new):
    agent.clock.wait(2)
    agent.edit(FILES[which], old, new)
    agent.fail(ERRORS[which][1], ERRORS[which][0])


def claude_transcript(calls, session="chat", project="/home/dev/shop", start=1_780_000_000):
    """A call is (tool, input, output, failed), and takes a minute. A number is a wait in hours."""
    lines, now = [], start
    for number, call in enumerate(calls):
        if isinstance(call, int):
            now += call * 3600
            continue
        tool, arguments, output, failed = call
        now += 60
        use = {"type": "tool_use", "id": f"t{number}", "name": tool, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output}
        for role, block in (("assistant", use), ("user", {**result, "is_error": failed})):
            record = {"type": role, "sessionId": session, "cwd": project}
            record["timestamp"] = datetime.fromtimestamp(now, UTC).isoformat()
            lines.append(json.dumps({**record, "message": {"content": [block]}}) + "\n")
    return "".join(lines)


def looping_calls(fixes, output=None):
    """A failure, and then fixes that leave it in place."""
    failure = (
        "Bash",
        {"command": "python app.py"},
        f"Exit code 1\n{output or missing_module()}",
        True,
    )
    calls = [failure]
    for number in range(fixes):
        edit = {"file_path": "app.py", "old_string": "x = 0", "new_string": f"guess_{number} = 1"}
        calls += [("Edit", edit, "ok", False), failure]
    return calls
