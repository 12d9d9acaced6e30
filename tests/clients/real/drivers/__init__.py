"""How each real client is pointed at the scripted model, and how it spells its tools.

A client's module lists its `DRIVERS`, which then take the checks that every client must pass.
"""

import importlib
from importlib.util import find_spec

from unstuck.clients import NAMES

EVERY_CLIENT = [
    driver
    for name in NAMES
    if find_spec(f"{__name__}.{name}")
    for driver in importlib.import_module(f"{__name__}.{name}").DRIVERS
]
