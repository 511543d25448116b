"""Typed access to a request, refusing what a provider refuses or, if lenient, passing over it."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, TypeVar

from arena.wire.conversation import Rejected
from arena.wire.payload import Json, as_arguments

T = TypeVar("T")

# Both providers have allowed 64 characters at some times and 128 at others.
_NAME = re.compile(r"[a-zA-Z0-9_-]{1,128}")
_KINDS: dict[type, str] = {
    str: "a string",
    int: "an integer",
    float: "a number",
    bool: "a boolean",
    list: "an array",
    dict: "an object",
    type(None): "null",
}


class Reader:
    """`where` is the path of the object being read, ending in a dot unless it is the body.

    Only `refuse` looks at `strict`, so a body that a strict reader accepts reads alike in both.
    """

    def __init__(self, strict: bool) -> None:
        self.strict = strict

    def refuse(self, message: str, param: str | None = None, code: str | None = None) -> None:
        if self.strict:
            raise Rejected(message, param, code)

    def missing(self, param: str) -> None:
        self.refuse(f"Missing required parameter: '{param}'.", param, "missing_required_parameter")

    def mistyped(self, param: str, expected: str, value: Any) -> None:
        got = _KINDS.get(type(value), "something else")
        message = f"Invalid type for '{param}': expected {expected}, but got {got}."
        self.refuse(message, param, "invalid_type")

    def invalid(self, param: str, reason: str, code: str = "invalid_value") -> None:
        self.refuse(f"Invalid '{param}': {reason}.", param, code)

    def body(self, body: Any) -> Json:
        if isinstance(body, dict):
            return body
        self.refuse("The request body must be a JSON object.")
        return {}

    def optional(self, source: Json, key: str, kind: type[T], where: str = "") -> T | None:
        value = source.get(key)
        if type(value) is kind:
            return value
        if value is not None:
            self.mistyped(where + key, _KINDS[kind], value)
        return None

    def required(self, source: Json, key: str, kind: type[T], where: str = "") -> T:
        """The field, or when lenient and it is unusable, the empty value of its kind."""
        value = source.get(key)
        if type(value) is kind:
            return value
        if key in source:
            self.mistyped(where + key, _KINDS[kind], value)
        else:
            self.missing(where + key)
        return kind()

    def model(self, body: Json) -> str:
        model = self.required(body, "model", str)
        if not model:
            self.missing("model")
        return model

    def name(
        self, source: Json, where: str, key: str = "name", form: re.Pattern[str] = _NAME
    ) -> str:
        name = self.required(source, key, str, where)
        if not form.fullmatch(name):
            self.invalid(where + key, f"string does not match pattern '^{form.pattern}$'")
        return name

    def word(self, source: Json, key: str, words: Collection[str], where: str) -> str:
        word = self.required(source, key, str, where)
        if word not in words:
            self.invalid(where + key, f"expected one of {', '.join(words)}")
        return word

    def number(self, body: Json, key: str, low: float, high: float) -> float | None:
        value = body.get(key)
        if value is None:
            return None
        if type(value) not in (int, float):
            self.mistyped(key, "a number", value)
        elif not low <= value <= high:
            self.invalid(key, f"expected a value from {low} to {high}")
        else:
            return float(value)
        return None

    def token_limit(self, body: Json, key: str, least: int = 1) -> None:
        self.number(body, key, least, 2**63)

    def each(self, items: list[Any] | None, param: str) -> Iterator[tuple[Json, str]]:
        """The objects of an array, each with its own `where`."""
        for index, item in enumerate(items or ()):
            if isinstance(item, dict):
                yield item, f"{param}[{index}]."
            else:
                self.mistyped(f"{param}[{index}]", "an object", item)

    def text(
        self, content: Any, param: str, keys: Mapping[str, str], wrong: Mapping[str, str] = {}
    ) -> str:
        """A string, or parts. By a part's type: the key of its text, or why it is `wrong`."""
        if isinstance(content, str):
            return content
        if not isinstance(content, list):
            self.mistyped(param, "a string or an array", content)
            return as_arguments(content)
        texts = []
        for part, where in self.each(content, param):
            kind = self.required(part, "type", str, where)
            if kind in wrong:
                self.invalid(where + "type", wrong[kind])
            if kind in keys:
                texts.append(self.required(part, keys[kind], str, where))
        return "\n".join(texts)
