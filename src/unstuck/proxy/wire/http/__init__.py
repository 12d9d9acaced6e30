"""Servers with a `url`. Importing `session` takes a second, so it waits until there is one."""
