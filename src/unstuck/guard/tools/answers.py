"""What a tool's handler gives back."""

from typing import Any, NamedTuple


class Answer(NamedTuple):
    fields: dict[str, Any]
    is_error: bool = False
