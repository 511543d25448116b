"""Local `$ref` targets."""

import re
from typing import Any
from urllib.parse import unquote


def is_local(reference: str) -> bool:
    return reference == "#" or reference.startswith("#/")


def resolve(root: Any, reference: str) -> Any:
    """The schema that a JSON pointer such as `#/$defs/Line` names, or None."""
    if not is_local(reference):
        return None
    target = root
    for escaped in unquote(reference).split("/")[1:]:
        key = escaped.replace("~1", "/").replace("~0", "~")
        if isinstance(target, dict):
            target = target.get(key)
        elif isinstance(target, list) and re.fullmatch("0|[1-9][0-9]{0,8}", key):
            target = target[int(key)] if int(key) < len(target) else None
        else:
            return None
    return target if isinstance(target, dict | bool) else None
