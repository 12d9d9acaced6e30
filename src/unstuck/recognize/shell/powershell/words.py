"""PowerShell's words: their values, and the ones that its grammar stumbles over."""

import re
from collections.abc import Mapping

from unstuck.recognize.shell.syntax import Expanded

_STRING = r"""'(?:[^']|'')*+'|"(?:[^"`]|""|`.)*+\""""
# One that is never closed runs to the end, so that no search goes over it twice.
_HERE_STRING = "|".join(
    rf"@{quote}[ \t]*+\n(?:(?!{quote}@)[^\n]*+\n)*+(?:{quote}@|[^\n]*+\Z)" for quote in "'\""
)
_TOKEN = rf"""(?sx)
    {_HERE_STRING} | <\#.*?(?:\#>|$) | \#[^\n]*+
    | [)}}]?(?: {_STRING} | `\S | \$\{{[\w:]++\}} | [^\s'"`(){{}};|&] )++
"""
# The grammar knows statements and expressions, but takes many plain arguments for expressions.
_PLAIN_ARGUMENT = r"""(?sx)
    --(?![$]).* | -[A-Za-z]++[^A-Za-z].*          # --tb=short, -n5, -Path:a
    | (?!\w++=(?:['"$]|$)) [A-Za-z_~\\][\w-]*+[^\w-].*  # a,b and a"b c", but no key of a hash table
    | [./*]++[^\d>].* | \.\.?/                      # ./gradlew, *.py
    | [$@][\w:{}]++[\\/].*                         # $env:TEMP\a, @scope/package
"""
_STDIN_DASH = r"(?<=[\w.] )-(?=[ \t]*+[\n;|)}]|[ \t]++(?:[A-Za-z.]|2>))"
_SIZE = r"(?<=\d)[KMGT][Bb]"
_KEYWORD_AS_METHOD = r"(?i)(?<=\.)foreach(?=\()"
_BRACKETS = ("(", "@(", "{", "@{")
_USE = r"(?s)`(.)|\$(?:\{([\w:]++)\}|([\w:]++))"
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\n": ""}
_LONGEST_WITH_VARIABLES = 2000


def for_grammar(text: str) -> str:
    """The text less what the grammar stumbles over. Offsets into it fit the original."""
    text = re.sub(_STDIN_DASH, "x", re.sub(_TOKEN, _blanked, text + "\n"))
    text = re.sub(_KEYWORD_AS_METHOD, "xxxxxxx", text)
    return re.sub(_SIZE, "kb", text)  # The grammar knows `1kb`, and not `1KB`.


def _blanked(token: re.Match[str]) -> str:
    word = token[0]
    if "$(" in word or not re.fullmatch(_PLAIN_ARGUMENT, word):
        return word
    if word.endswith((",@", ",$")):  # `Name,@{...}`
        return "x" * (len(word) - 2) + " " + word[-1]
    return "x" * len(word)


def members(source: str) -> list[str]:
    """`a` and `'b c'` for `a, 'b c'`."""
    if source.startswith(_BRACKETS):
        return [source]
    found = re.findall(rf"(?s)(?:{_HERE_STRING}|{_STRING}|[^,])++", source)
    return [member.strip() for member in found if member.strip()]


def value_of(source: str, variables: Mapping[str, str]) -> str:
    """A word without its quotes, `Expanded` if it is computed. A path gets forward slashes."""
    if re.fullmatch(_HERE_STRING, source):
        body = source.partition("\n")[2][:-3]
        return body if source[1] == "'" else _filled(body, variables)
    if source.startswith(_BRACKETS):
        return Expanded(source)
    pieces = [_piece(piece, variables) for piece in re.findall(f"(?s){_STRING}|.[^'\"]*+", source)]
    value = "".join(pieces)
    is_bare = source[:1] not in "'\"$"
    if is_bare or re.fullmatch(r"[\w$.:~ ()-]++(?:\\[\w .*()-]*+)++", value):
        value = value.replace("\\", "/")
    return Expanded(value) if any(isinstance(piece, Expanded) for piece in pieces) else value


def _piece(source: str, variables: Mapping[str, str]) -> str:
    if source[0] == "'":
        return source[1:-1].replace("''", "'")
    return _filled(source[1:-1].replace('""', '"') if source[0] == '"' else source, variables)


def _filled(text: str, variables: Mapping[str, str]) -> str:
    """With escapes, and the variables that the same command line set."""
    if text[:1] == "$" and text[1:].lower() in variables:
        return Expanded(variables[text[1:].lower()])

    def replacement(use: re.Match[str]) -> str:
        if use[1]:
            return _ESCAPES.get(use[1], use[1])
        value = variables.get((use[2] or use[3]).lower(), use[0])
        return value if len(text) + len(value) < _LONGEST_WITH_VARIABLES else use[0]

    filled = re.sub(_USE, replacement, text)
    return Expanded(filled) if re.search(r"(?<!`)\$[\w{(]", text) else filled
