"""JSON Schema validation, in a child process, because a schema can take for ever to apply.

Run as a program, this file answers one request a line and is killed by its own alarm.
"""

import atexit
import json
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

CPU_SECONDS = 5
MAX_FAULTS = 50


class Validation(NamedTuple):
    """`faults` are `(path, message)`. `trouble` says why nothing could be validated."""

    faults: list[tuple[str, str]]
    trouble: str | None = None


class _Child:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)

    def ask(self, request: bytes) -> bytes:
        with self._lock:
            if self._process is None:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", __file__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                )
            answer = b""
            if self._process.stdin and self._process.stdout:
                with suppress(BrokenPipeError):
                    self._process.stdin.write(request + b"\n")
                    self._process.stdin.flush()
                    answer = self._process.stdout.readline()
            if not answer:
                self._stop()
            return answer

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.communicate()


_child = _Child()


def validate(instance: object, schema: object) -> Validation:
    """The ways in which `instance` breaks `schema`. A remote reference is never fetched."""
    return _ask(json.dumps([instance, json.dumps(schema), CPU_SECONDS]).encode())


@lru_cache(maxsize=32)
def _ask(request: bytes) -> Validation:
    answer = _child.ask(request)
    if not answer:
        return Validation([], f"validation did not finish within {CPU_SECONDS} s")
    faults, trouble = json.loads(answer)
    return Validation([(path, message) for path, message in faults], trouble)


@lru_cache(maxsize=256)
def _validator(schema_text: str) -> Any:
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    schema = json.loads(schema_text)
    named = isinstance(schema, dict) and isinstance(schema.get("$schema"), str)
    draft = validators.validator_for(schema if named else {}, default=Draft202012Validator)
    draft.check_schema(schema)
    # An empty registry retrieves nothing; jsonschema's default would open URLs.
    return draft(schema, registry=Registry())


def _answer(instance: object, schema_text: str) -> Validation:
    from jsonschema import SchemaError
    from referencing.exceptions import Unresolvable

    try:
        errors = islice(_validator(schema_text).iter_errors(instance), MAX_FAULTS)
        return Validation([(error.json_path, _brief(error.message)) for error in errors])
    except SchemaError as error:
        return Validation([], f"the schema is not valid: {_brief(error.message)}")
    except Unresolvable as error:
        return Validation([], f"the schema refers to {error.ref}, which is never fetched")
    except Exception as error:  # A reference can lead to what is no schema, and fail any way.
        return Validation([], f"the schema cannot be applied: {_brief(str(error))}")


def _brief(message: str) -> str:
    return message if len(message) <= 200 else f"{message[:80]} … {message[-110:]}"


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        given, text, seconds = json.loads(line)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        print(json.dumps(_answer(given, text)), flush=True)
