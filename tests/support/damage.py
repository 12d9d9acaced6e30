"""Damaging what a client wrote, for property tests."""

from hypothesis import strategies as st

texts = st.text(st.characters(), max_size=20)  # lone surrogates and NUL included
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=4,
)


def damaged(value, data):
    """`value` with one part, at any depth, dropped or replaced."""
    if isinstance(value, list) and value and data.draw(st.integers(0, 5)):
        return list(damaged_part(dict(enumerate(value)), data).values())
    if not (isinstance(value, dict) and value) or data.draw(st.integers(0, 5)) == 0:
        return data.draw(json_values)
    return damaged_part(value, data)


def damaged_part(value, data):
    key = data.draw(st.sampled_from(sorted(value)))
    if data.draw(st.integers(0, 3)) == 0:
        return {name: part for name, part in value.items() if name != key}
    return value | {key: damaged(value[key], data)}
