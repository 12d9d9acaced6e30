"""The loop rules. To add one, write its file and list it here."""

from unstuck.gate.loops import identical_retry, rejected_edits, reported, same_error

LOOPS = (
    same_error.LOOP,
    reported.LOOP,
    identical_retry.LOOP,
    rejected_edits.LOOP,
)
