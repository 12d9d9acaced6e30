"""Decides, and does nothing else: no I/O, no clock and no wording. `engine` is the way in."""
