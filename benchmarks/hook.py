"""How long a hook takes on a failing shell call, as a multiple of a bare Python start.

    python benchmarks/hook.py [--rounds 40]

Each client's hook is run through the launcher that `unstuck install` writes, in a scratch HOME.
Every round times one bare start and one hook of each client, so that load slows them all alike.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from unstuck.clients import load, names_with
from unstuck.clients.self_test import ShellCall

TARGET = 6
BARE = "python -c pass"
CHECK = "python -m pytest -q tests/test_orders.py 2>&1 | tail -80"
OUTPUT = (
    "F.......\n=================================== FAILURES ===================================\n"
    "__________________________________ test_total __________________________________\n\n"
    + "".join(
        f'        order.add("item {n}", quantity={n}, price=Decimal("4.20"))\n' for n in range(55)
    )
    + ">       assert order.total() == 42\nE       assert 41 == 42\n\n"
    "tests/test_orders.py:64: AssertionError\n"
    "=========================== short test summary info ============================\n"
    "FAILED tests/test_orders.py::test_total - assert 41 == 42\n1 failed, 7 passed in 0.12s\n"
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=40)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as home:
        times = measure(Path(home), rounds)
    medians = {name: statistics.median(samples) for name, samples in times.items()}
    for name, median in medians.items():
        print(f"{name:16}{median * 1000:7.1f} ms{median / medians[BARE]:6.1f}x")
    return int(max(medians.values()) > TARGET * medians[BARE])


def measure(home: Path, rounds: int) -> dict[str, list[float]]:
    def run(command: list[str], given: str = "") -> tuple[float, str]:
        start = time.perf_counter()
        environment = {"HOME": str(home), "PATH": os.defpath}
        printed = subprocess.check_output(
            command, input=given, cwd=home, env=environment, encoding="utf-8"
        )
        return time.perf_counter() - start, printed

    unstuck = shutil.which("unstuck", path=sysconfig.get_path("scripts"))
    run([unstuck, "install", "codex"])
    hooks = json.loads((home / ".codex/hooks.json").read_text())["hooks"]
    installed = hooks["PostToolUse"][0]["hooks"][0]["command"]

    times = defaultdict(list)
    for number in range(rounds + 1):
        times[BARE].append(run([sys.executable, "-c", "pass"])[0])
        for client in names_with("hooks"):
            payload = json.dumps(failing_call(client, home, f"{client}-{number}"))
            command = installed.replace("hook codex", f"hook {client}")
            times[f"hook {client}"].append(run(["sh", "-c", command], payload)[0])

    problems = json.loads(run([unstuck, "status", "--json"])[1])["problems"]
    if not any("41 == 42" in problem["error"] for problem in problems):
        sys.exit("The gate did not see the failure, so these times would mean nothing.")
    return {name: samples[1:] for name, samples in times.items()}  # the first round fills caches


def failing_call(client: str, home: Path, conversation: str) -> dict:
    payload = load(client, "self_test").after(ShellCall(str(home), conversation, 0, CHECK), OUTPUT)
    if client == "codex":
        call_id = payload["tool_use_id"]
        item = {"type": "CommandExecution", "id": call_id, "aggregated_output": OUTPUT}
        record = {"payload": {"type": "item_completed", "item": item | {"exit_code": 0}}}
        transcript = home / "rollout.jsonl"
        transcript.write_text(json.dumps(record) + "\n")
        payload["transcript_path"] = str(transcript)
    return payload


if __name__ == "__main__":
    sys.exit(main())
