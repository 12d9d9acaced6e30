"""Putting the gate on a client, taking it off again, and checking that it works.

A client's `install` module says which files it reads and which `parts/` belong in them. A part
adds itself to a file's text or takes itself out, through `editors/`, which keep all other text as
it is. `plan` turns that into changes without writing any; `record` writes them, with backups.
"""


class SetupError(Exception):
    """Setup can't go on. The message names the file and the cause."""
