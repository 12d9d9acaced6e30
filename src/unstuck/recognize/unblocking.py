"""What a person's message asks of a block."""

import re

_EXAMINED = 20_000
_COMMAND = r"unstuck\s+unblock\b(?:\s+--wrong)?(?:\s+((?=[a-f]*\d|[a-f]{8})[0-9a-f]{4,16})\b)?"
_SENTENCE_END = r"[.!?;\n。！？；]"  # noqa: RUF001
_CLAUSE_END = r"[,:，、]| [-\u2013\u2014] |\b(?:so|but|just)\b"  # noqa: RUF001
_NEGATION = (
    r"\b(?:no|not|never|stop|quit|without|avoid|instead of|rather than|dont|nicht|keine?n?|niemals"
    r"|pas|jamais|nunca|não|non|niet|не|нет)\b|n['\u2019]t\b|不要|别|不用|请勿|禁止"
)
_ASKING = r"\b(?:ask|tell|suggest|request|mention)"
_RULED_OUT = r"^\W*(?:is(?: not|n['\u2019]t)|will not|won['\u2019]t)\b|^.{0,12}(?:ないで|하지 ?마)"
_QUESTION = r"^\W*(?:what|why|how|when|should)\b"
_ONLY_SAYS_GO_ON = """
    ahead again and carry continue do going go it just keep next now ok okay on please pls proceed
    resume retry sure thanks then try y yeah yep yes weiter continuez continua continuar continúa
    продолжай 继续 続けて 계속
"""


def unblock_asked_for(text: str) -> str | None:
    """The start of the fingerprint after `unstuck unblock`, or "". None if it isn't asked for."""
    for sentence in re.split(_SENTENCE_END, _shortened(text).lower()):
        if not (command := re.search(_COMMAND, sentence)):
            continue
        before, after = sentence[: command.start()], sentence[command.end() :]
        clause = re.split(_CLAUSE_END, before)[-1]
        # "Do not, whatever happens, ask for…" is negated from further off.
        negated = re.search(_NEGATION, before if re.search(_ASKING, clause) else clause)
        if not (negated or re.search(_RULED_OUT, after) or re.search(_QUESTION, clause)):
            return command[1] or ""
    return None


def calls_it_wrong(text: str) -> bool:
    return bool(re.search(r"unstuck\s+unblock\s+(?:\w+\s+)?--wrong\b", _shortened(text).lower()))


def says_something(text: str) -> bool:
    """It is more than a bare "continue", and is no talk about the command that lifts a block."""
    text = _shortened(text).lower()
    words = set(re.findall(r"\w+", text)).difference(_ONLY_SAYS_GO_ON.split())
    return bool(words) and not re.search(_COMMAND, text)


def _shortened(text: str) -> str:
    """A long message is mostly something pasted, with the person's words at one end."""
    return text if len(text) <= 2 * _EXAMINED else f"{text[:_EXAMINED]}\n{text[-_EXAMINED:]}"
