"""Command lines from a seed: well-formed ones with a write hidden somewhere, then damaged.

They name only files in the working directory, and hold no loop without an end.
"""

import random

# In each template, `§` is a command and `¤` a word.
BASH = {
    "§": [
        *("cat ¤", "echo ¤ ¤", "ls", "sed -n p ¤", "sort ¤", "find . -name ¤", "uniq ¤", "touch ¤"),
        *("§; §", "§ && §", "§ || §", "§ | §", "§\n§", "( § )", "{ §; }", "! §", "§ # §", "§ > ¤"),
        *("if §; then §; fi", "for f in ¤ ¤; do §; done", "case a in ¤) §;; esac", "[[ -n ¤ ]]"),
        *("f=¤; §", "bash -c '§'", "cat <<E\n¤\nE\n§", "cat <<< ¤", "§ 2>&1", "env §", "time §"),
        *("[ ¤ ]", "export f=¤", "echo ¤ | xargs §"),
    ],
    "¤": [
        *("a", "a", "a", "b", "$f", "-i", "-ob", "-delete", "'¤'", '"¤"', "¤¤", "{¤,¤}", "$'¤'"),
        *("$(§)", "`§`", "<(§)", "${f:-¤}", "$((¤))"),
    ],
}
POWERSHELL = {
    "§": [
        *("Get-Content ¤", "echo ¤ ¤", "ls", "rg ¤", "Get-Item -Path:¤", "¤", "Remove-Item ¤"),
        *("§; §", "§ && §", "§ | §", "§\n§", "& { § }", "§ # §", "<# § #> §", "§ > ¤", "§ 2>&1"),
        *("if (§) { § }", "foreach ($f in ¤) { § }", "try { § } catch { § }", "ls | % { § }"),
        *("$f = §", "(§)[¤]", "§ `\n ¤"),
    ],
    "¤": [
        *("a", "a", ".\\a\\", "$f", "--a=¤", "1", "'¤'", '"¤"', "¤¤", "¤,¤", "@{a=¤}", "(§)"),
        *("$(§)", "@(§)", "@'\n¤\n'@", '@"\n¤\n"@', "$f.Trim(¤)"),
    ],
}
_DAMAGE = "'\"`\\$#;|&(){}<>@-= \n\r\t\x0c\xa0é\u2018\u201c\u2013"


def command_lines(grammar, seed, count):
    choices = random.Random(seed)

    def filled(symbol, depth):
        templates = [
            template
            for template in grammar[symbol]
            if depth > 0 or not ("§" in template or (symbol == "¤" and "¤" in template))
        ]
        template = choices.choice(templates)
        return "".join(filled(each, depth - 1) if each in grammar else each for each in template)

    for _ in range(count):
        line = filled("§", choices.randint(1, 3))
        for _ in range(choices.choice((0, 0, 1, 2))):
            at = choices.randrange(len(line) + 1)
            line = line[:at] + choices.choice(_DAMAGE) + line[at + choices.randint(0, 1) :]
        yield line
