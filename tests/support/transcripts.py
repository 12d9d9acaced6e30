"""Reading a client's transcript as replay does."""

from unstuck.replay.files import read_runs


def read_path(path):
    with open(path, "rb") as file:
        yield from read_runs(file, path.name, path)
