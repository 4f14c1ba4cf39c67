"""JSON in and out, with errors that name the file."""

import json
from pathlib import Path
from typing import Any

from vouch_core.errors import BadFile
from vouch_core.storage.files import read_bytes

MAX_DEPTH = 64


def load(data: bytes | str, path: str | Path) -> Any:
    """Parse JSON that is nested at most `MAX_DEPTH` deep. Raises `BadFile`."""
    try:
        value = json.loads(data)
    except RecursionError as error:
        raise BadFile(path, f"nested more than {MAX_DEPTH} deep") from error
    except ValueError as error:
        raise BadFile(path, f"not valid JSON: {error}") from error
    if is_too_deep(value):
        raise BadFile(path, f"nested more than {MAX_DEPTH} deep")
    return value


def is_too_deep(value: object) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True


def read(path: str | Path, limit: int) -> Any:
    return load(read_bytes(path, limit), path)


def canonical(value: object, *, ascii_only: bool = True) -> str:
    """Sorted keys and no spaces: the form that gets hashed."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=ascii_only)


def digest(value: object) -> str:
    """SHA-256, in hex, of the canonical ASCII form."""
    import hashlib

    return hashlib.sha256(canonical(value).encode()).hexdigest()
