"""The PowerShell reader's proofs, against PowerShell's own parser. No line is executed."""

import json

import pytest

from tests.recognize.shell.fuzzing import POWERSHELL as LINES
from tests.recognize.shell.fuzzing import command_lines
from tests.windows.shells import POWERSHELL, run_program
from unstuck.recognize.shell import read_command

pytestmark = pytest.mark.windows

# A line with a syntax error runs nothing.
COUNT_WRITES = """
    using namespace System.Management.Automation.Language
    $writes = {
        param($node)
        $node -is [FileRedirectionAst] -or
            ($node -is [CommandAst] -and $node.GetCommandName() -eq 'Remove-Item')
    }
    foreach ($line in $input | ConvertFrom-Json) {
        $errors = $null
        $tree = [Parser]::ParseInput($line, [ref]$null, [ref]$errors)
        if ($errors) { 0 } else { $tree.FindAll($writes, $true).Count }
    }
"""


def test_powershell_finds_no_write_in_a_line_that_is_proven_read_only():
    lines = sorted(set(command_lines(LINES, seed=3, count=2000)))
    proven = [line for line in lines if read_command(line, dialect="powershell").read_only]
    assert len(proven) > 300
    control = "ls | % { Remove-Item $_ }"

    result = run_program([*POWERSHELL, COUNT_WRITES], json.dumps([*proven, control]))

    counts = zip([*proven, control], result.stdout.split(), strict=True)
    assert [line for line, count in counts if count != "0"] == [control]
