"""The code that is there only to serve debug output: its guards, locals, imports and `try`."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from unstuck.recognize.statements import Statement

# Go's `if err := save(); err != nil` does work of its own.
_GUARD = (
    r"(?:} ?)?(?:if(?!.*:=)|elif|elsif|else|unless|for|foreach)\b|.*\.(?:forEach\(|each\w* do\b)"
)
_TRY = r"try ?[:{]$|begin$"
_HANDLER = r"(?:} ?)?(?:except|catch|rescue)\b"
_CLOSER = r"(?:}\)?;?|end|fi|done)$"
_RERAISE = r"(?:raise|throw)(?: \w{1,9})?;?$"
_LOCAL = r"(?:[\w<>\[\]:&*]+ ){0,3}\$?(\w+)(?:, (?:_|ok|err))?(?:: [^=]{1,60})? :?= (?!=)(.+)"
# Nobody names a constant just to print it.
_CONSTANT = r"(?:[-\d._]+|\"[^\"]*\"|'[^']*'|(?i:true|false|none|null|nil)|\[]|{});?$"
_IMPORT = r"(?:import|use|using|require|from \S+ import)\b.*?(\w+)\W*$|\"(?:[\w./-]*/)?(\w+)\"$"
_SETS_UP_OUTPUT = (
    r"#include <(?:stdio\.h|cstdio|iostream)>|require .pp.$|using System(?:\.Diagnostics)?;"
    r"|import (?:sys|i?pdb|traceback|pprint|logging)$|logging\.basicConfig\(.*DEBUG"
    r"|\w+ = logging\.getLogger\("
)
_DEEPEST_BLOCK = 60
"""Statements. A longer block is taken for code, which keeps the search linear."""


def without_scaffolding(
    statements: Sequence[Statement], other: Sequence[Statement] = (), kept: Collection[str] = ()
) -> list[Statement]:
    """The code that is left. `other` is the edit's other side. Lines in `kept` open no guard."""
    rest = [statement for statement in statements if statement.kind != "comment"]
    if any(statement.kind == "debug" for statement in rest):
        # A guard may hold a local, and a local or an import may serve a guard.
        for _ in range(2):
            _mark_names(rest, other)
            _mark_blocks(rest, kept)
        _mark_names(rest, other)
    return [statement for statement in rest if statement.kind == "code"]


def _mark(statements: list[Statement], *indexes: int) -> None:
    for index in indexes:
        statements[index] = replace(statements[index], kind="debug")


def _mark_names(statements: list[Statement], other: Sequence[Statement]) -> None:
    """Locals and imports that only debug output uses. The last first: it may use an earlier one."""
    printed = {word for each in statements if each.kind == "debug" for word in _words(each)}
    uses = Counter(word for each in statements if each.kind == "code" for word in _words(each))
    elsewhere = {word for each in other if each.kind == "code" for word in _words(each)}
    lines_elsewhere = {each.text for each in other}
    following: int | None = None
    for index, statement in reversed([*enumerate(statements)]):
        if statement.kind != "code":
            continue
        name, value = _binding(statement.text)
        is_new = name in printed and name not in elsewhere
        returns = following and statements[following].text.rstrip(";") == f"return {name}"
        if following and is_new and returns and uses[name] == 2:
            # `return f()`, taken apart to print the result.
            statements[following] = replace(statements[following], text=f"return {value}")
        elif not (is_new and uses[name] == 1) and (
            statement.text in lines_elsewhere or not re.match(_SETS_UP_OUTPUT, statement.text)
        ):
            following = index
            continue
        _mark(statements, index)
        printed.update(_words(statement))
        uses.subtract(_words(statement))


def _binding(text: str) -> tuple[str, str]:
    """The name that a statement introduces, and its value."""
    text = text[:300]
    if imported := re.match(r"import \W*(?:as )?(\w+)\W* from ", text) or re.match(_IMPORT, text):
        return imported[imported.lastindex or 0], ""
    local = re.match(_LOCAL, text)
    if not local or re.match(_CONSTANT, local[2]) or re.match(_GUARD, text):
        return "", ""
    return local[1], local[2]


def _words(statement: Statement) -> list[str]:
    """Its names. An attribute or a quoted word in code is no use of a local."""
    before = r"(?<![\w.])" if statement.kind == "debug" else r"(?<![\w.\"'])"
    return re.findall(rf"{before}\w+", statement.text)


def _mark_blocks(statements: list[Statement], kept: Collection[str]) -> None:
    for index in reversed(range(len(statements))):
        head = statements[index]
        if head.kind != "code" or head.text in kept:
            continue
        if re.match(_TRY, head.text):
            _mark(statements, *_try_scaffolding(statements, index))
        elif re.match(_GUARD, head.text[:300]) and _only_prints(statements, index):
            after = _body(statements, index).stop
            goes_on = _continues(statements, after, r"(?:} ?)?el(?:se|s?if)\b")
            if not goes_on:
                # After `} else {`, the closing brace still closes the `if`.
                closes = head.text[0] != "}" and not head.text.startswith("el")
                _mark(statements, index, *(_closer(statements, index) if closes else ()))


def _try_scaffolding(statements: list[Statement], index: int) -> list[int]:
    """A `try` that guards only debug output, or whose handler prints and raises again."""
    handler = _body(statements, index).stop
    if not _continues(statements, handler, _HANDLER):
        return []
    body = _body(statements, handler)
    code = [statements[each].text for each in body if statements[each].kind == "code"]
    raises_again = len(body) > len(code) == 1 and re.match(_RERAISE, code[0])
    if raises_again or (_only_prints(statements, index) and code in ([], ["pass"])):
        return [index, handler, *body, *_closer(statements, handler)]
    return []


def _body(statements: list[Statement], head: int) -> range:
    limit, depth = min(len(statements), head + _DEEPEST_BLOCK), statements[head].indent
    end = next((i for i in range(head + 1, limit) if statements[i].indent <= depth), limit)
    return range(head + 1, end)


def _only_prints(statements: list[Statement], head: int) -> bool:
    body = _body(statements, head)
    complete = 0 < len(body) < _DEEPEST_BLOCK - 1
    return complete and all(statements[each].kind == "debug" for each in body)


def _continues(statements: list[Statement], index: int, pattern: str) -> bool:
    """Whether the statement there, if there is one, is code that opens such a block."""
    return any(
        each.kind == "code" and re.match(pattern, each.text)
        for each in statements[index : index + 1]
    )


def _closer(statements: list[Statement], head: int) -> list[int]:
    depth = statements[head].indent
    for index in range(head + 1, min(len(statements), head + _DEEPEST_BLOCK)):
        each = statements[index]
        if each.kind == "code" and each.indent <= depth:
            return [index] if each.indent == depth and re.match(_CLOSER, each.text) else []
    return []
