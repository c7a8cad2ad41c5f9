"""Forgiving access to decoded JSON, whose shape no recording guarantees."""

import json
from functools import lru_cache
from typing import Any

_SEPARATORS = str.maketrans("", "", "_- ")
_MOST_ENCODINGS = 4
DEEPEST_EMBEDDED = 64


@lru_cache(maxsize=4096)
def _fold_name(key: str) -> str:
    return key.lower().translate(_SEPARATORS)


def fold(key: str) -> str:
    """One spelling for `tool_calls`, `toolCalls`, `Tool Calls` and `TOOL-CALLS`."""
    return _fold_name(key) if len(key) < 80 else key


class Node:
    """An object whose keys match in any letter case. Anything that is not an object acts as an empty one.

    Values are handed out untouched, so the keys inside a tool's output keep their spelling.
    """

    __slots__ = ("_folded", "data")

    def __init__(self, value: Any) -> None:
        self.data: dict[str, Any] = value if isinstance(value, dict) else {}
        self._folded = {fold(key): item for key, item in self.data.items()}

    def __bool__(self) -> bool:
        return bool(self.data)

    def __contains__(self, key: str) -> bool:
        return fold(key) in self._folded

    def has(self, *keys: str) -> bool:
        """Whether any of the keys is there."""
        return any(fold(key) in self._folded for key in keys)

    def get(self, *keys: str) -> Any:
        """The value of the first key that has one."""
        for key in keys:
            value = self.data.get(key)
            if value is not None or (value := self._folded.get(fold(key))) is not None:
                return value
        return None

    def text(self, *keys: str) -> str:
        """The first value that is a number or text with something in it."""
        for key in keys:
            value = self.get(key)
            if isinstance(value, str | int | float) and not isinstance(value, bool) and value != "":
                return str(value)
        return ""

    def word(self, *keys: str) -> str:
        """A value from a fixed set, such as a role or a type, in lower case."""
        return self.text(*keys).strip().lower()

    def flag(self, *keys: str) -> bool:
        return any(self.get(key) is True or self.word(key) == "true" for key in keys)

    def without(self, *keys: str) -> dict[str, Any]:
        dropped = set(map(fold, keys))
        return {key: value for key, value in self.data.items() if fold(key) not in dropped}

    def child(self, *keys: str) -> "Node":
        return Node(decoded(self.get(*keys)))

    def items(self, *keys: str) -> list[Any]:
        value = decoded(self.get(*keys))
        return value if isinstance(value, list) else []

    def children(self, *keys: str) -> list["Node"]:
        return [Node(item) for item in self.items(*keys) if isinstance(item, dict)]


def decoded(value: Any) -> Any:
    """The object or list that a string holds as JSON, however often it was encoded; else the value itself."""
    inner = value
    for _ in range(_MOST_ENCODINGS):
        if not isinstance(inner, str) or not inner[:64].lstrip().startswith(("{", "[", '"')):
            break
        try:
            inner = json.loads(inner, strict=False)
        except (ValueError, RecursionError):
            break
    if inner is value or not isinstance(inner, dict | list) or nests_deeper(inner, DEEPEST_EMBEDDED):
        return value
    return inner


def nests_deeper(value: Any, most: int) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(most):
        if not level:
            return False
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
    return bool(level)


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def without_empty(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None and value != ""}


def unquoted(value: Any) -> Any:
    """The text in a JSON string literal; anything else as it is."""
    if isinstance(value, str) and len(value) > 1 and value[0] == value[-1] == '"':
        try:
            return json.loads(value)
        except ValueError:
            pass
    return value
