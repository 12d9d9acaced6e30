"""Telling the person something once, though every hook is a new process."""

import os
import time

from unstuck.recognize.digests import digest

_REPEAT_AFTER_SECONDS = 3600


def first_time(state_dir: str, key: str) -> bool:
    """Whether `key` has not been told within the hour.

    The mark is an empty file in the temporary folder, which usually can be made even when the
    state folder is the thing that is broken.
    """
    import tempfile

    name = digest(f"{state_dir} {key}", 16)
    try:
        mark = os.path.join(tempfile.gettempdir(), f"unstuck-told-{name}")
        if (
            os.path.lexists(mark)
            and abs(time.time() - os.lstat(mark).st_mtime) > _REPEAT_AFTER_SECONDS
        ):
            os.unlink(mark)
        os.close(os.open(mark, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except FileExistsError:
        return False
    except OSError:
        pass
    return True
