"""Read what the user named: a document, a transcript, a folder of those, or a URL."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vouch_core.agent.lessons.choose import lessons_in
from vouch_core.errors import BadFile
from vouch_core.learn import memory, repository, rules
from vouch_core.learn.checkout import Checkout, files_under, is_instruction_file, read_lines
from vouch_core.learn.facts import LESSON_WORTH, Fact, Passage
from vouch_core.learn.prose import Document
from vouch_core.text import is_url

MAX_FILES = 2000
_READ_IN_FOLDERS = (".md", ".mdc", ".markdown", ".rst", ".txt", ".jsonl")


class Content(NamedTuple):
    text: str
    name: str
    in_project: bool = False
    """Whether `name` is a file of the project, with these very lines."""


def facts(origin: str, project: Path, notes: list[str]) -> Iterator[Fact]:
    """Raises `VouchError` if `origin` cannot be read. A bad file in a folder is only noted."""
    if is_url(origin):
        yield from _of_text(read_url(origin))
        return
    path = Path(origin).expanduser().resolve()
    if path == project:
        yield from repository.facts(Checkout(project, notes))
    elif path.is_dir():
        yield from _of_folder(path, project, notes)
    else:
        yield from _of_file(path, project)


def _of_folder(folder: Path, project: Path, notes: list[str]) -> Iterator[Fact]:
    paths = [
        folder / name for name in files_under(folder) if name.lower().endswith(_READ_IN_FOLDERS)
    ]
    if len(paths) > MAX_FILES:
        raise BadFile(folder, f"holds over {MAX_FILES:,} documents; name a folder inside it")
    memory_folders = {path.parent for path in paths if path.name.lower() == memory.INDEX}
    for path in paths:
        if is_instruction_file(path):
            notes.append(f"skipped {path}: agents load it anyway; name it to learn from it")
        elif not path.resolve().is_relative_to(folder):
            notes.append(f"skipped {path}: it leads outside {folder}")
        else:
            try:
                yield from _of_file(path, project, in_memory=path.parent in memory_folders)
            except BadFile as error:
                notes.append(f"skipped {error}")


def read_url(url: str) -> Content:
    from vouch_core.learn import web

    return Content(*web.document(url))


def read_file(path: Path, project: Path) -> Content:
    """Read a document, with HTML reduced to its prose."""
    in_project = path.is_relative_to(project)
    # Claims are committed, so a file elsewhere is named without the user's own folders.
    name = str(path.relative_to(project)) if in_project else f"{path.parent.name}/{path.name}"
    if path.suffix.lower() in (".html", ".htm"):
        from vouch_core.learn import web

        return Content(web.as_markdown(read_lines(path)), name)
    return Content(read_lines(path), name, in_project)


def _of_file(path: Path, project: Path, *, in_memory: bool = False) -> Iterator[Fact]:
    if path.suffix.lower() == ".jsonl":
        return _of_transcript(path)
    return _of_text(read_file(path, project), in_memory=in_memory)


def _of_transcript(path: Path) -> Iterator[Fact]:
    for lesson in lessons_in(path):
        passage = Passage(lesson.passage, f"session:{path.stem}", lesson.quote)
        topic = f"session/{path.stem}"
        yield Fact(lesson.text, passage, topic, LESSON_WORTH, lesson.type, shares_topic=True)


def _of_text(content: Content, *, in_memory: bool = False) -> Iterator[Fact]:
    text, name, in_project = content
    role = repository.role_of(name)
    document = Document(text, name, in_project=in_project, comments=role == "template")
    return memory.facts(text, document) if in_memory else rules.facts(document, role)
