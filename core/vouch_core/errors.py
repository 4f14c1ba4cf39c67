"""The one exception family. Each message is one line: the cause and, if known, what to do."""

import os


class VouchError(Exception):
    """Anything that the user can understand and act on."""

    exit_code = 1


class NoKnowledgeBase(VouchError):
    """No `.vouch` folder serves this place."""

    exit_code = 2


class NotFound(VouchError):
    """An id names nothing, or more than one thing."""

    def __init__(self, message: str, record_id: str | None = None) -> None:
        super().__init__(message)
        self.record_id = record_id


class Refused(VouchError):
    """A rule forbids the request. Nothing was written."""


class BadFile(VouchError):
    """A file cannot be read as what it should be."""

    def __init__(self, path: str | os.PathLike[str], cause: str) -> None:
        super().__init__(os.fspath(path), cause)
        self.path = os.fspath(path)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class NewerFormat(BadFile):
    """A file has a format version that this release does not know."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(path, "written by a newer vouch-tui; upgrade to use it")
        self.args = (self.path,)  # So that it can be sent to another process.


class VouchWarning(UserWarning):
    """Something the user must hear of, though the work went on. Raised with `warnings.warn`."""


def explain(error: BaseException) -> str:
    """One line for an error of ours or of the operating system."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
