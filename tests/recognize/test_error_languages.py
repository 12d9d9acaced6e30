"""Errors in other human languages, and PowerShell's blocks, are found and told apart."""

import pytest

from unstuck.calls import Outcome
from unstuck.recognize.shell import read_command
from unstuck.recognize.verdict import judge

# Each has a missing NAME, and perhaps a LINE.
FOUND_BY_THEIR_SHAPE = {
    "javac, German": "A.java:LINE: Fehler: Symbol nicht gefunden\n  Symbol: Variable NAME",
    "javac, Chinese": "A.java:LINE: 错误: 找不到符号\n  符号:   变量 NAME\n  位置: 类 A\n1 个错误",
    "javac, Japanese": "A.java:LINE: エラー: シンボルを見つけられません\n  シンボル:   変数 NAME",
    "Maven, German": (
        "[INFO] BUILD FAILURE\n[ERROR] /src/A.java:[LINE,9] Symbol nicht gefunden\n"
        "[ERROR]   Symbol: Variable NAME\n[ERROR]   Ort: Klasse A\n[ERROR] -> [Help 1]"
    ),
    "gcc, German": "a.c:LINE:5: Fehler: »NAME« nicht deklariert\nmake: *** [a] Fehler 1",
    "bash, German": "./run.sh: Zeile LINE: NAME: Kommando nicht gefunden.",
    "bash, Russian": "./run.sh: строка LINE: NAME: команда не найдена",
    "bash, Chinese": "run.sh: 行 LINE: NAME: 未找到命令",
    "bash, Hungarian": "./run.sh: LINE. sor: NAME: parancs nem található",
    "cmd, German": (
        'Der Befehl "NAME" ist entweder falsch geschrieben oder\r\nkonnte nicht gefunden werden.'
    ),
    "Windows PowerShell": (
        "Get-Content : Cannot find path 'C:\\shop\\NAME' because it does not exist.\r\n"
        "At C:\\shop\\run.ps1:LINE char:1\r\n+ Get-Content $path\r\n+ ~~~~~~~~~~~~~~~~~\r\n"
        "    + CategoryInfo          : ObjectNotFound: (:String) [], ItemNotFoundException\r\n"
        "    + FullyQualifiedErrorId : PathNotFound\r\n"
    ),
    "Windows PowerShell, German and wrapped": (
        "Import-Module : Das angegebene Modul wurde nicht geladen, da keine Datei namens\r\n"
        '"NAME" gefunden wurde.\r\nIn C:\\shop\\run.ps1:LINE Zeichen:1\r\n+ Import-Module $m\r\n'
        "+ ~~~~~~~~~~~~~~~~\r\n    + CategoryInfo          : ResourceUnavailable: (:) []\r\n"
    ),
    "PowerShell 7": (
        "InvalidOperation: /shop/run.ps1:LINE\nLine |\n  LINE |  $cart.$call()\n"
        "     |  ~~~~~~~~~~~~~\n     | Method invocation failed because [Cart] has no method\n"
        "     | named 'NAME'.\n"
    ),
}
FOUND_BY_THE_EXIT_CODE = {
    "cmd, Japanese": (
        "'NAME' は、内部コマンドまたは外部コマンド、\r\n"
        "操作可能なプログラムまたはバッチ ファイルとして認識されていません。"
    ),
    "cmd, Polish": (
        "Nazwa 'NAME' nie jest rozpoznawana jako polecenie wewnętrzne lub zewnętrzne,\r\n"
        "program wykonywalny lub plik wsadowy."
    ),
}
OUTPUTS = FOUND_BY_THEIR_SHAPE | FOUND_BY_THE_EXIT_CODE


def fingerprint(template, name, line, exit_code=1):
    output = template.replace("NAME", name).replace("LINE", str(line))
    (error,) = judge(read_command("./run"), Outcome(output, exit_code)).report.errors
    return error.fingerprint


@pytest.mark.parametrize("template", OUTPUTS.values(), ids=OUTPUTS)
def test_the_name_counts_and_the_line_does_not(template):
    assert fingerprint(template, "total", 3) == fingerprint(template, "total", 41)
    assert fingerprint(template, "total", 3) != fingerprint(template, "price", 3)


@pytest.mark.parametrize("template", FOUND_BY_THEIR_SHAPE.values(), ids=FOUND_BY_THEIR_SHAPE)
def test_it_is_found_where_no_exit_code_is_reported(template):
    assert fingerprint(template, "total", 3, exit_code=None) == fingerprint(template, "total", 3)
