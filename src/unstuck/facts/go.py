"""Facts about an error in Go, from `go.mod` and the module cache."""

import os
import re
from pathlib import Path

from unstuck.facts.failure import Failure
from unstuck.facts.nearness import nearest
from unstuck.facts.records import Dependency, Facts

_TYPE = r'\*?"?(?P<package>[\w./-]+)"?\.(?P<type>\w+)'
_ERRORS = (
    r"undefined: (?P<package>\w+)\.(?P<name>\w+)",
    rf"undefined \(type {_TYPE}\S* has no field or method (?P<name>\w+)",
    rf"unknown field (?P<name>\w+) in struct literal of type {_TYPE}",
    r"(?:in call to|in argument to|but) (?P<package>\w+)\.[A-Z]",
)
_EXPORTED = r"\n(?:func|type|var|const) ([A-Z]\w*)"
_GROUP = r"\n(?:var|const|type) \(((?s:.*?))\n\)"


class _Modules:
    """The modules that the project requires."""

    def __init__(self, failure: Failure, files: list[Path]) -> None:
        self._disk = disk = failure.disk
        folders = [*(folder for file in files[:1] for folder in file.parents), *failure.folders()]
        self._home = next((f for f in folders if disk.is_file(f / "go.mod")), disk.root)
        text = disk.text(self._home / "go.mod")
        required = re.findall(
            r"(?m)^(?:require|\t| +) ?([\w.~/-]+) (v\d[\w.+-]*) *(?://.*)?$", text
        )
        # A replaced module is no longer the version that is required.
        replaced = re.findall(r"(?m)^(?:replace|\t| +) ?(\S+)(?: \S+)? =>", text)
        self.versions = {module: version for module, version in required if module not in replaced}

    def module_of(self, package: str) -> str:
        owners = (module for module in self.versions if f"{package}/".startswith(f"{module}/"))
        return max(owners, key=len, default="")

    def folder(self, package: str) -> Path | None:
        module = self.module_of(package)
        gopath = os.environ.get("GOPATH", "").split(os.pathsep)[0] or Path.home() / "go"
        cache = Path(os.environ.get("GOMODCACHE") or Path(gopath) / "pkg/mod")
        self._disk.allow(cache)
        # The cache spells a capital as `!` and its small letter.
        cached = re.sub(r"[A-Z]", lambda c: f"!{c[0].lower()}", f"{module}@{self.versions[module]}")
        folders = (self._home / "vendor" / package, cache / (cached + package[len(module) :]))
        return next(filter(self._disk.is_folder, folders), None)

    def dependency(self, package: str) -> Dependency:
        module, folder = self.module_of(package), self.folder(package)
        return Dependency(module, self.versions[module], self._disk.shown(folder) if folder else "")

    def source(self, package: str) -> str:
        folder = self.folder(package)
        if folder is None:
            return ""
        names = self._disk.names_in(folder)
        code = (name for name in names if name.endswith(".go") and not name.endswith("_test.go"))
        return "\n".join(self._disk.text(folder / name) for name in code)


def facts(failure: Failure) -> Facts:
    positions = r"(?m)^\s*(?:vet: )?((?:[A-Za-z]:)?[^\s:]+\.go):\d"
    named = re.findall(positions, failure.line or failure.message)
    frames = [] if named else re.findall(positions, failure.after)
    error = failure.search(_ERRORS)
    if not (named or frames or error):
        return Facts()
    files = failure.own_files(map(failure.path, (*named, *frames)), (".go",))
    modules = _Modules(failure, files)
    text = "\n".join(map(failure.disk.text, files))
    listed = re.findall(r'(?m)^(?:import|\t| +) ?(?:(\w+) )?"([\w.~/-]+)"', text)
    imported = [(alias, package) for alias, package in listed if modules.module_of(package)]
    for alias, package in imported if error else ():
        source = modules.source(package)
        declared = re.search(r"(?m)^package (\w+)", source)
        last = re.sub(r"[./]v\d+$", "", package).rpartition("/")[2]
        if error["package"] in (alias, package, declared[1] if declared else last):
            return _missing_name(modules.dependency(package), error, source)
    called = ""
    for frame in frames:
        if failure.path(frame) in files:
            break
        spelt = re.sub(r"!(\w)", lambda letter: letter[1].upper(), frame)
        inside = re.sub(r"@[^/]+", "", re.split(r"/pkg/mod/|/vendor/", spelt)[-1])
        called = modules.module_of(inside) or called
    if called:
        return Facts(modules.dependency(called))
    return Facts(library=modules.dependency(imported[0][1]) if imported else None)


def _missing_name(dependency: Dependency, error: dict[str, str], source: str) -> Facts:
    name, owner = error.get("name", ""), error.get("type", "")
    if owner:
        body = "".join(re.findall(rf"\ntype {owner}\b.* \{{((?s:.*?))\n\}}", source))
        methods = re.findall(rf"\nfunc \(\w* ?\*?{owner}\b[^)]*\) ([A-Z]\w*)", source)
        names = [*methods, *re.findall(r"\n\t([A-Z]\w*)", body)]
    else:
        grouped = re.findall(r"\n\t([A-Z]\w*)", "".join(re.findall(_GROUP, source)))
        names = [*re.findall(_EXPORTED, source), *grouped]
    near = nearest(name, names) if name and name not in names else ()
    return Facts(dependency, name if near else "", owner, near)
