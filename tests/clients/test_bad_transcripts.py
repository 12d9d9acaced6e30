"""A damaged transcript is played, or refused with a cause. No reader crashes on it."""

import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.clients.payloads import DATA
from tests.support.damage import damaged
from unstuck.gate.rules import Rules
from unstuck.replay.files import read_runs
from unstuck.replay.player import play
from unstuck.replay.runs import RecordingError


@pytest.mark.parametrize("file", sorted(DATA.glob("transcripts/*.json*")), ids=lambda f: f.name)
def test_no_damaged_record_crashes_a_reader_or_the_gate(file):
    text = file.read_text("utf-8")
    records = [json.loads(it) for it in (text.splitlines() if file.suffix == ".jsonl" else [text])]
    steps_played = []

    @settings(max_examples=100)
    @given(st.integers(0, len(records) - 1), st.data())
    def replay(index, data):
        changed = [*records[:index], damaged(records[index], data), *records[index + 1 :]]
        content = io.BytesIO("\n".join(map(json.dumps, changed)).encode())
        try:
            steps_played.extend(play(run, Rules()).steps for run in read_runs(content, file.name))
        except RecordingError as error:
            assert str(error)

    replay()
    assert any(steps_played)
