"""Values and counts, as a finding's sentence gives them."""

import json
from typing import Any


def brief(value: Any, limit: int = 160) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= limit else text[: limit - 3] + "..."


def count(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number} times")
