"""How often a notice names the right package and the right name, and how long it takes.

    python -m benchmarks.facts FOLDER [SET...]

The first run installs real packages in FOLDER, which takes about 1.3 GB.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import textwrap
import time
import tomllib
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from unstuck.calls import Call, Caller, Outcome
from unstuck.guard import Guard
from unstuck.settings.policy import Policy

HERE = Path(__file__).parent
SETS = ("tuned", "held_out")


class Result(NamedTuple):
    case: dict[str, Any]
    notice: str
    version: str
    seconds: float

    @property
    def names_the_package(self) -> bool:
        return f"{self.case['package']} {self.version}" in self.notice

    @property
    def offers_the_name(self) -> bool:
        """In the gate's own words, so not just in its quote of the error."""
        offered = re.findall(r"(?:Nearest names there:|points to) (.*?`)\.(?: |$)", self.notice)
        names = re.findall(r"([\w$]+)`", " ".join(offered))
        return not set(names).isdisjoint(self.case["right"])


def install(folder: Path) -> None:
    python, node = folder / "python", folder / "node"
    if not (python / ".venv").exists():
        subprocess.run([sys.executable, "-m", "venv", python / ".venv"], check=True)
        pip = [python / ".venv/bin/pip", "install", "--quiet", "-r", HERE / "requirements.txt"]
        subprocess.run(pip, check=True)
    if not (node / "node_modules").exists():
        node.mkdir(exist_ok=True)
        (node / "package.json").write_bytes((HERE / "package.json").read_bytes())
        subprocess.run(["npm", "install", "--ignore-scripts", "--no-audit"], cwd=node, check=True)


def installed_version(project: Path, package: str) -> str:
    """As the package manager tells it."""
    if project.name == "python":
        ask = f"import importlib.metadata as m; print(m.version({package!r}))"
        return subprocess.check_output([project / ".venv/bin/python", "-c", ask], text=True).strip()
    listed = subprocess.check_output(["npm", "ls", "--json", "--depth=0", package], cwd=project)
    return str(json.loads(listed)["dependencies"][package]["version"])


def run(case: dict[str, Any], folder: Path) -> Result:
    is_python = case["file"].endswith(".py")
    project = folder / ("python" if is_python else "node")
    command = case.get("command", f"{'python' if is_python else 'node'} {case['file']}")
    file = project / case["file"]
    file.write_text(case["code"] + "\n")
    try:
        ran = subprocess.run(
            command.split(),
            cwd=project,
            env=os.environ | {"PATH": f"{project}/.venv/bin{os.pathsep}{os.environ['PATH']}"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        notice, seconds = second_failed_fix(file, command, Outcome(ran.stdout, ran.returncode))
    finally:
        file.unlink()
    return Result(case, notice, installed_version(project, case["package"]), seconds)


def second_failed_fix(file: Path, command: str, outcome: Outcome) -> tuple[str, float]:
    """What the gate then says, and how long that whole call takes it."""
    policy, caller = Policy({}), Caller(str(file.parent))
    check = Call("bash", "shell", {"command": command})
    with TemporaryDirectory() as state, closing(Guard(state, lambda: policy)) as guard:
        guard.after(caller, check, outcome)
        for fix in (1, 2):
            edit = {"path": str(file), "old_string": f"x = {fix}", "new_string": f"x = {fix + 1}"}
            guard.after(caller, Call("edit", "edit", edit), Outcome("ok"))
            start = time.perf_counter()
            notice = guard.after(caller, check, outcome).notice
        return notice.strip(), time.perf_counter() - start


def show(name: str, results: list[Result]) -> None:
    mendable = [result for result in results if "right" in result.case]
    packages = sum(result.names_the_package for result in results)
    names = sum(result.offers_the_name for result in mendable)
    times = [1000 * result.seconds for result in results]
    print(name)
    print(f"  right package and version  {packages} of {len(results)}")
    print(f"  right name offered         {names} of {len(mendable)}")
    print(
        f"  milliseconds               median {statistics.median(times):.0f}, most {max(times):.0f}"
    )
    # Whoever reads the mistakes on held-out cases will soon be tuning on them.
    for result in [] if name == "held_out" else results:
        if not result.names_the_package or (result in mendable and not result.offers_the_name):
            print(textwrap.indent(result.notice or result.case["code"], "    "))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", default=SETS)
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    install(folder)
    for name in arguments.sets:
        cases = tomllib.loads((HERE / f"{name}.toml").read_text())["case"]
        show(name, [run(case, folder) for case in cases])


if __name__ == "__main__":
    main()
