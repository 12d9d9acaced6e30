"""Reads a call or a message once, into an immutable observation for the gate.

All parsing and redacting happens here, before the state file's write lock is taken.
"""
