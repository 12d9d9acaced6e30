"""Facts about an error in JavaScript or TypeScript."""

import re
from pathlib import Path

from unstuck.facts.failure import Failure, is_installed
from unstuck.facts.nearness import ALIKE, likeness, nearest
from unstuck.facts.node import source
from unstuck.facts.node.packages import Package, Packages, package_name
from unstuck.facts.records import Facts

_SUFFIXES = (".js", ".cjs", ".mjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte")
_MODULE = r"['\"]+(?P<module>[\w@][\w@./-]*)['\"]+"
_NAME = r"['\"](?P<name>[\w$]+)['\"]"

# Node's wording, then TypeScript's and the bundlers'.
_ERRORS = (
    rf"requested module {_MODULE} does not provide an export named {_NAME}",
    rf"Named export {_NAME} not found\. The requested module {_MODULE}",
    r"subpath '\./(?P<subpath>[\w./-]+)' is not defined .*node_modules/(?P<module>\S+)/package",
    r"(?:Cannot find (?:module|package)|Can't resolve|[Cc]ould not resolve|resolve import) "
    r"['\"](?:[^'\"]*/node_modules/)?(?P<path>[\w@][\w@./-]*)['\"]",
    r"\(0 ?, _*(?P<object>[\w$]+)\.(?P<name>[\w$]+)\)(?:\(\.\.\.\))? is not a (?:function|constr)",
    r"(?<![\w$.])(?P<object>[\w$]+)(?:\S*\.(?P<name>[\w$]+))? is not a (?:function|constructor)",
    r"Cannot read properties of undefined \(reading '(?P<read>\w+)",
    rf"{_MODULE} has no exported member (?:named )?{_NAME}",
    rf"{_NAME} does not exist on type 'typeof import\(\"\S*node_modules/(?P<module>[^\"]+)",
    rf"{_NAME} does not exist [io]n type '(?:typeof )?(?P<type>[\w$]+)",
    rf"export {_NAME} \(imported as '[\w$]+'\) was not found in {_MODULE}",
    rf"{_NAME} is not exported (?:by|from) ['\"](?:\S*node_modules/)?(?P<module>[\w@][\w@./-]*)",
)
_FILE = r"(?:file://)?(?:/?[A-Za-z]:)?[^\s:()'\"]+\.(?:[cm]?[jt]sx?|vue|svelte)"
_FRAME = rf"(?m)^\s*(?:at |❯ )(?:.*\(|\S+ )?({_FILE}):\d"  # noqa: RUF001
_POSITION = rf"(?<![^\s(])({_FILE})[:(]\d"
_RUNNERS = r"@?(?:jest|vitest|mocha|expect|chai|ts-node|tsx|tinypool|typescript|babel)\b"


def facts(failure: Failure) -> Facts:
    error = failure.search(_ERRORS)
    # A runner may print several errors, each with its stack.
    stack = re.match(r"(?s).*?\n\s*(?:at |❯ ).*?(?:\n\n|$)", failure.after)  # noqa: RUF001
    frames = [failure.path(path) for path in re.findall(_FRAME, stack[0] if stack else "")]
    around = "\n".join((failure.line or failure.message, *failure.before.splitlines()[-6:]))
    named = [*frames, *map(failure.path, re.findall(_POSITION, around))]
    files = failure.own_files(named, _SUFFIXES)
    packages = Packages(failure, files)
    text = "\n".join(map(failure.disk.text, files))
    bindings = source.bindings(text)
    imported = [
        package
        for name in dict.fromkeys(map(package_name, source.imports(text)))
        if not re.match(_RUNNERS, name) and (package := packages.named(name))
    ]
    if "path" in error or "subpath" in error:
        return _missing_module(packages, error.get("path") or "{module}/{subpath}".format(**error))
    if "module" in error:
        return _missing_export(packages, error["module"], error["name"])
    if "read" in error:
        # In `a.b.c`, what is missing is `b`. Often `c` has only moved up a level.
        chain = re.search(rf"(?<![\w$.])([\w$]+)\.([\w$]+)\.{error['read']}\b", around)
        binding = bindings.get(chain[1]) if chain else None
        if chain and binding and (binding.is_module or binding.export == binding.module):
            return _missing_export(packages, binding.module, chain[2], like=error["read"])
    elif found := _wrong_use(packages, error, bindings, imported, frames):
        return found
    if package := _called_package(failure, packages, frames, imported):
        return Facts(package.dependency)
    if not any(file in named for file in files) and (package := _program(failure, packages)):
        return Facts(package.dependency)
    return Facts(library=imported[0].dependency if imported and named else None)


def _missing_module(packages: Packages, path: str) -> Facts:
    name = package_name(path)
    package = packages.named(name)
    if package is None or path == name:
        return Facts(package.dependency if package else None)
    subpaths = source.subpaths(package)
    wanted = path.removeprefix(f"{name}/")
    if wanted in subpaths or not subpaths:
        return Facts(package.dependency)
    # What was a file of its own is often an export of the package now.
    stem = Path(wanted).stem
    exported = [each for each in source.exports(package) if likeness(stem, each) >= ALIKE]
    near = (*exported[:1], *(f"{name}/{each}" for each in nearest(wanted, subpaths)))
    return Facts(package.dependency, path, "", near)


def _missing_export(packages: Packages, module: str, name: str, like: str = "") -> Facts:
    package = packages.named(package_name(module))
    if package is None:
        return Facts()
    exports = source.exports(package, module.removeprefix(package_name(module)))
    if module == package.dependency.name:
        origins = filter(None, map(packages.named, dict.fromkeys(source.passed_on_from(package))))
        exports += [each for origin in origins for each in source.exports(origin)]
    like = like or (package.dependency.name if name == "default" else name)
    near = nearest(like, (each for each in exports if each != "default"))
    if name in exports and name != "default":
        return Facts(package.dependency)
    is_at_hand = name == "default" or (near and likeness(name, near[0]) >= ALIKE)
    moved = [] if is_at_hand else _moved(package, name, exports)
    return Facts(package.dependency, name if exports else "", "", (*moved, *near))


def _moved(package: Package, name: str, at_hand: list[str]) -> list[str]:
    """Where else in the package something is named like it."""
    for path, exports in source.exports_of_subpaths(package):
        for each in nearest(name, exports)[:1]:
            if likeness(name, each) >= ALIKE and each not in at_hand:
                return [f"{each} in {package.dependency.name}/{path}"]
    return []


def _wrong_use(
    packages: Packages,
    error: dict[str, str],
    bindings: dict[str, source.Binding],
    imported: list[Package],
    frames: list[Path],
) -> Facts:
    """The error names a variable or a type, and not its package."""
    if not error:
        return Facts()
    variable, name = error.get("object", ""), error.get("name", "")
    binding = bindings.get(variable) or _compiled_binding(variable, imported)
    if binding and not name:
        return _missing_export(packages, binding.module, binding.export or "default", variable)
    if binding and binding.is_module:
        found = _missing_export(packages, binding.module, name)
        if found.near or not found.dependency:
            return found
    if binding:
        suspects = [package] if (package := packages.named(package_name(binding.module))) else []
    elif "type" in error:
        suspects = [package for package in imported if source.declares(package, error["type"])]
    else:
        # An argument of a callback comes from the package that called it.
        callers = set(map(packages.name_at, frames))
        suspects = [package for package in imported if callers & package.with_its_dependencies()]
    for package in suspects if name else ():
        members = source.members(package, error.get("type", ""))
        near = () if name in members else nearest(name, members)
        if binding or "type" in error or (near and likeness(name, near[0]) >= ALIKE):
            return Facts(package.dependency, name if near else "", error.get("type", ""), near)
    return Facts()


def _compiled_binding(variable: str, imported: list[Package]) -> source.Binding | None:
    """A compiler names the variable after the module: `js_yaml_1`, `import_js_yaml`, `jsYaml`."""
    letters = re.sub(r"^import_|_\d+$|[\W_]", "", variable).lower()
    for name in (package.dependency.name for package in imported):
        if letters == re.sub(r".*/|[\W_]", "", name).lower():
            return source.Binding(name, "", is_module=True)
    return None


def _called_package(
    failure: Failure, packages: Packages, frames: list[Path], imported: list[Package]
) -> Package | None:
    """The dependency that the project's code called last, whoever threw further down."""
    called = packages.name_at(Path(failure.search([r"(?P<at>node_modules/\S+)"]).get("at", "")))
    for frame in frames:
        if not is_installed(frame):
            break
        if not re.match(_RUNNERS, name := packages.name_at(frame)):
            called = name
    if not called:
        return None
    # Node prints ten frames, which may all belong to a dependency's own dependencies.
    through = sorted(imported, key=lambda package: package.dependency.name != called)
    direct = (package for package in through if called in package.with_its_dependencies())
    return next(direct, None) or packages.named(called, beside=frames)


def _program(failure: Failure, packages: Packages) -> Package | None:
    """A tool that complains of no file of the project's complains of how it is run or set up."""
    words = [word for word in failure.words if word not in ("npx", "pnpm", "yarn", "exec", "bunx")]
    script = re.findall(r"(?m)^> (\w[\w-]*)(?: |$)", failure.before)[-1:]
    names = [word.rpartition("/")[2] for word in (*script, *words[:1])]
    tools = (packages.named(name) for name in names if not re.match(_RUNNERS, name))
    return next((tool for tool in tools if tool and "bin" in tool.manifest), None)
