"""Facts about an error in Python."""

import re
from pathlib import Path

from msgspec.structs import replace

from unstuck.facts.failure import Failure, is_installed
from unstuck.facts.nearness import ALIKE, likeness, nearest
from unstuck.facts.python import source
from unstuck.facts.python.environment import Environment
from unstuck.facts.records import Copy, Facts

_FUNCTION = r"\b(?:(?P<type>\w+)\.)?(?P<function>\w+)\(\)"

# The interpreter's wording, then mypy's and pyright's.
_ERRORS = (
    r"cannot import name '(?P<name>\w+)' from '(?P<module>[\w.]+)'",
    r"[Mm]odule ['\"](?P<module>[\w.]+)['\"] has no attribute ['\"](?P<name>\w+)",
    r"No module named '?(?P<path>[\w.]+)",
    r"['\"](?:\w+\.)*(?P<type>\w+)['\"](?: object)? has no attribute ['\"](?P<name>\w+)",
    rf"{_FUNCTION} got an unexpected keyword argument '(?P<keyword>\w+)",
    rf"{_FUNCTION} (?:missing \d|takes |got multiple)",
    r'Unexpected keyword argument "(?P<keyword>\w+)" for "(?P<function>\w+)"'
    r'(?: of "(?P<type>\w+))?',
    r'"(?P<name>\w+)" is not a known attribute of module "(?P<module>[\w.]+)"',
    r'Cannot access attribute "(?P<name>\w+)" for class "(?P<type>\w+)',
)
_FRAME = r'(?m)^[ |]*File "([^"\n]+\.py)", line \d|^((?:[A-Za-z]:)?[^\s:]+\.py):\d+:'
_START = r"(?m)^[ +|]*Traceback \(most recent|^_{3,} .* _{3,}$"
_PYTEST_END = r"(?m)^[_=-]{3,} .* [_=-]{3,}$|^Traceback|^During handling|^The above exception"
_RUNNERS = {"pytest", "_pytest", "pluggy", "pytest_asyncio", "coverage", "pip", "setuptools"}


def facts(failure: Failure) -> Facts:
    error = failure.search(_ERRORS)
    frames = _frames(failure)
    if not (error or frames):
        return Facts()
    environment = Environment(failure, [*frames, *_module_files(failure)])
    files = failure.own_files(reversed(frames), (".py",))
    texts = [failure.disk.text(file) for file in files]
    imported = [
        module
        for module in dict.fromkeys(name for text in texts for name in source.imports(text))
        if module.partition(".")[0] not in _RUNNERS and not environment.is_own(module)
    ]
    if "path" in error:
        return _missing_module(environment, error["path"])
    if "module" in error and (found := _missing_name(environment, error)):
        return found
    owner = error.get("type") or error.get("function")
    if owner and not any(re.search(rf"\b(?:class|def) {owner}\b", text) for text in texts):
        line = _failing_line(failure)
        likeliest = sorted(imported, key=lambda module: module.rpartition(".")[2] not in line)
        if found := _wrong_use(environment, error, likeliest):
            return found
    if dependency := environment.dependency(_called_module(failure, frames, environment)):
        return Facts(dependency)
    library = next(filter(None, map(environment.dependency, imported)), None)
    copy = _installed_copy(failure, environment, texts)
    return Facts(copy=copy, library=library)


def _frames(failure: Failure) -> list[Path]:
    """The files of the error's own traceback, the outermost first."""
    above = re.split(_START, failure.before)[-1]
    # Under its `E` lines, pytest names the file that raised.
    below = re.split(_PYTEST_END, failure.after)[0] if failure.line.startswith("E ") else ""
    text = "\n".join((above, failure.line or failure.message, below))
    return [failure.path(quoted or bare) for quoted, bare in re.findall(_FRAME, text)][-100:]


def _module_files(failure: Failure) -> list[Path]:
    """An `ImportError` ends with the file of the module that it looked in."""
    return [failure.path(path) for path in re.findall(r"\(([^()]+\.py)\)", failure.line)]


def _failing_line(failure: Failure) -> str:
    return " ".join(failure.before.splitlines()[-3:])


def _called_module(failure: Failure, frames: list[Path], environment: Environment) -> str:
    """The dependency that the project's code called last, whoever raised further down."""
    called = ""
    for frame in reversed(frames):
        module = environment.module_at(frame)
        if module and module.partition(".")[0] not in _RUNNERS:
            called = module
        elif not is_installed(frame) and frame.is_relative_to(failure.disk.root):
            break
    # Compiled code leaves no frame, but its exception has the module's name.
    return called or failure.search([r"(?:^|: |E +)(?P<of>[a-z]\w*)\.[\w.]*[A-Z]\w+: "]).get(
        "of", ""
    )


def _missing_module(environment: Environment, path: str) -> Facts:
    top = path.partition(".")[0]
    if environment.is_own(top):
        return Facts()
    if environment.file_of(path):
        dependency = environment.dependency(path)
        # A module whose parent was found is there only to say that it has moved.
        return Facts(dependency, out_of_reach=bool(dependency) and path == top)
    parent, _, name = path.rpartition(".")
    while parent and not environment.file_of(parent):
        parent, _, name = parent.rpartition(".")
    if parent:
        dependency = environment.dependency(parent)
        near = [f"{parent}.{each}" for each in nearest(name, environment.submodules(parent))]
        moved = environment.modules_named(top, name)
        return Facts(dependency, path, "", (*moved, *near)) if dependency else Facts()
    # The name to install by is often not the name to import.
    near = environment.modules_of(top) or [
        module
        for module in nearest(top, environment.submodules(""))
        if likeness(top, module) > ALIKE
    ]
    if near and (dependency := environment.dependency(near[0])):
        return Facts(dependency, top, "", tuple(near[:1]))
    return Facts(environment.dependency(top))


def _missing_name(environment: Environment, error: dict[str, str]) -> Facts:
    module, name = error["module"], error["name"]
    dependency = None if environment.is_own(module) else environment.dependency(module)
    if dependency is None:
        return Facts()
    names = source.module_names(environment, module)
    if name in names or not names:
        return Facts(dependency)
    near = nearest(name, names)
    if not (near and likeness(name, near[0]) == 1):
        homes = source.modules_with(environment, module.partition(".")[0], name)
        near = (*(f"{home}.{name}" for home in homes if home != module), *near)
    return Facts(dependency, name, module, near)


def _wrong_use(environment: Environment, error: dict[str, str], imported: list[str]) -> Facts:
    """The error names a class or a function, and not its package."""
    owner = error.get("type") or error["function"]
    module, found = source.definition(environment, imported, owner) or ("", None)
    if not (found and (dependency := environment.dependency(module))):
        return Facts()
    if "name" in error:
        missing, names = error["name"], source.members(environment, found)
    elif "keyword" in error:
        function = error["function"] if "type" in error else "__init__"
        missing, names = error["keyword"], source.keywords(environment, found, function)
        owner = f"{owner}()" if function == "__init__" else f"{owner}.{function}()"
    else:
        missing, names = "", []
    dependency = replace(dependency, source=environment.disk.shown(found.file))
    if missing in names or not names:
        return Facts(dependency)
    return Facts(dependency, missing, owner, nearest(missing, names))


def _installed_copy(failure: Failure, environment: Environment, texts: list[str]) -> Copy | None:
    """Under `src/`, a package is imported from where it was installed, not from where it is."""
    disk = failure.disk
    imported = {name.partition(".")[0] for text in texts for name in source.imports(text)}
    for edited in failure.edited:
        inside = edited.as_posix().rpartition("/src/")[2]
        if inside.partition("/")[0] in imported and disk.text(edited):
            for site in environment.sites:
                if disk.text(site / inside) not in ("", disk.text(edited)):
                    return Copy(disk.shown(site / inside), disk.shown(edited), ran=False)
    return None
