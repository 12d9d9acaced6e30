"""Programs that only look, and the proof that one call of such a program alters nothing.

A proof lets a command run during a block, so whatever isn't understood here is unproven.
To add a program with no option that writes or runs anything, add it to `_ALWAYS`.
"""

import re
from collections.abc import Callable

from unstuck.recognize.names import table
from unstuck.recognize.shell.options import has_option, may_have_option, operands, values_of
from unstuck.recognize.shell.syntax import Expanded

_ALWAYS = table("""
    cat tac nl head tail wc ls dir pwd echo grep egrep fgrep zgrep zcat cut tr paste join comm cmp
    diff column fold rev expand od hexdump strings stat du df realpath readlink basename dirname
    which whereis type whoami id uname arch nproc printenv jq seq md5sum sha1sum sha256sum shasum
    cksum ps pgrep lsof uptime free test [ [[ findstr where xzcat bzcat eza readelf netstat
    tasklist
""")
_UNPROVEN = table("""
    less more man bat ag ack history top ping dig nslookup hostname dmesg
    nm cloc javap pkg-config objdump ldd otool pydoc json.tool
""")

_FIND_ACTIONS = table("-exec -execdir -ok -okdir -delete -fprint -fprint0 -fprintf -fls")
_JOURNAL_ACTIONS = table("""
    --vacuum-size --vacuum-time --vacuum-files --rotate --flush --sync --relinquish-var
    --smart-relinquish-var --setup-keys --update-catalog --cursor-file
""")
_SAFE_VARIABLES = table("LANG LANGUAGE TZ NO_COLOR FORCE_COLOR CLICOLOR COLUMNS LINES TERM CI")
_SYSTEM_FOLDERS = ("", "/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
_INSTALLED = (
    r"(?i)^[a-z]:/(?:windows|program files)/|\w/(?:bin|scripts)/(?:python|pip)[\d.]*+(?:exe)?$"
)
_FOLDER = (
    r"\$(?:HOME|PWD|\{(?:HOME|PWD)}"
    r"|\((?:pwd|go env GO(?:PATH|ROOT|MODCACHE)|npm root(?: -g)?|git rev-parse --show-toplevel)\))"
)


def _harmless_sed(arguments: list[str]) -> bool:
    from unstuck.recognize.shell.sed import is_harmless_sed

    return is_harmless_sed(arguments)


def _harmless_awk(arguments: list[str]) -> bool:
    if any(word[:1] == "-" and word[:2] not in ("-F", "-v") for word in arguments):
        return False
    program = "".join(operands(arguments, ("-F", "-v"))[:1])
    if "system" in program or "@" in program or "getline" in program:
        return False
    # Without `getline`, `>` and `|` redirect only after `print`. `>=` and `||` never do.
    printing = program.partition("print")[2].replace(">=", "").replace("||", "")
    return ">" not in printing and "|" not in printing


def _without(letters: str, *names: str) -> Callable[[list[str]], bool]:
    return lambda arguments: not may_have_option(arguments, letters, *names)


_IF: dict[str, Callable[[list[str]], bool]] = {
    "sed": _harmless_sed,
    "awk": _harmless_awk,
    "find": _FIND_ACTIONS.isdisjoint,
    "rg": lambda arguments: not has_option(arguments, "", "--pre", "--hostname-bin"),
    "fd": _without("xX", "--exec", "--exec-batch"),
    "sort": _without("o", "--output", "--compress-program"),
    "uniq": lambda arguments: len(operands(arguments, ("-f", "-s", "-w"))) < 2,
    "xxd": lambda arguments: len(operands(arguments, ("-l", "-s", "-c", "-g"))) < 2,
    "ss": _without("KD", "--kill", "--diag"),
    "journalctl": _without("", *_JOURNAL_ACTIONS),
    "tree": _without("oR"),
    "file": _without("C", "--compile"),
    "base64": _without("o", "--output"),
    "yq": _without("is", "--inplace", "--in-place", "--split-exp"),
    "date": lambda arguments: all(word[:1] == "+" or word in ("-u", "-I") for word in arguments),
    "printf": lambda arguments: not values_of(arguments[:2], "-v"),
    "command": lambda arguments: has_option(arguments[:1], "vV"),
    "env": lambda arguments: not arguments,
}


def is_reader(program: str) -> bool:
    return program in _ALWAYS or program in _IF or program in _UNPROVEN


def always_reads(program: str) -> bool:
    """No argument can make it write or run anything."""
    return program in _ALWAYS and not isinstance(program, Expanded)


def only_reads(program: str, arguments: list[str]) -> bool:
    """Whether this call of a reader is proven harmless."""
    if program in _IF:
        return (program == "printf" or are_known(arguments)) and _IF[program](arguments)
    return program in _ALWAYS


def are_known(arguments: list[str]) -> bool:
    """No argument could turn out to be an option once the shell has expanded it."""
    given = arguments[: arguments.index("--")] if "--" in arguments else arguments
    return not any(isinstance(word, Expanded) and not _is_under_folder(word) for word in given)


def _is_under_folder(word: str) -> bool:
    """`$HOME/.cargo` is a path, whatever the folder is called."""
    return bool(re.fullmatch(rf"{_FOLDER}(?:/[\w./@*!+-]*)?", word))


def is_system_program(path: str) -> bool:
    """`./cat` is the project's program, whatever its name. `.venv/bin/pip` is pip."""
    folder = (spelt := path.replace("\\", "/")).rpartition("/")[0]
    installed = folder in _SYSTEM_FOLDERS or re.search(_INSTALLED, spelt)
    return bool(installed) and not isinstance(path, Expanded)


def is_safe_to_export(assignment: str) -> bool:
    name, _, value = assignment.partition("=")
    is_pager = name in ("PAGER", "GIT_PAGER") and value in ("", "cat")
    return is_pager or name in _SAFE_VARIABLES or name.startswith("LC_")


def is_safe_to_set(assignment: str) -> bool:
    """A shell variable reaches programs only if it was exported before, as these usually are."""
    exported = (
        r"(?:PATH|path|HOME|PWD|IFS|ENV|SHELL|PS4)\b|LD_|DYLD_|GIT_|BASH|XDG_|\w*(?:PAGER|CONFIG)"
    )
    return not re.match(exported, assignment)
