"""A hook hands its payload to a process that has the gate loaded, and so skips the imports.

    hook (sender.py) ──socket──▶ worker.py ◀──starts── host.py, in `unstuck serve`

The worker runs the code that the hook would have run, in the hook's folder and environment. It is
a process of its own, so it never holds up the relay. Whatever goes wrong, the hook does the work.

Nothing may count twice, so the worker asks the hook before it first saves anything. A hook that has
stopped waiting never agrees, and one that has agreed never does the work itself.
"""
