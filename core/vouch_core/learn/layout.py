"""Say where the code, tests and documentation are, and who owns them."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from vouch_core import codeowners
from vouch_core.learn.checkout import Checkout
from vouch_core.learn.facts import Fact, Passage, code, listed
from vouch_core.text import plural

_LANGUAGES = {
    "Python": "py", "Rust": "rs", "Go": "go", "JavaScript": "js mjs cjs jsx", "Ruby": "rb",
    "TypeScript": "ts tsx mts", "Java": "java", "Kotlin": "kt", "C": "c", "C++": "cc cpp cxx hpp",
    "C#": "cs", "PHP": "php", "Swift": "swift", "Elixir": "ex exs", "Scala": "scala", "Zig": "zig",
    "Dart": "dart", "Haskell": "hs", "Lua": "lua",
}  # fmt: skip
_LANGUAGE_OF = {end: name for name, endings in _LANGUAGES.items() for end in endings.split()}
_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|[\w-]+[-_]tests|[a-z]+Test)/|^testing/"
)
_TEST_NAME = re.compile(r"(_test|_spec|\.test|\.spec)\.\w+$")
_ASIDE = re.compile(
    r"(^|/)(\.|_?(examples?|samples?|docs?|bench\w*|vendor|third.party|scripts|fixtures|testdata"
    r"|playground|tutorials?|website)/)"
)
_MANIFEST = (
    r"([\w.-]+/){1,2}"
    r"(Cargo\.toml|package\.json|go\.mod|pom\.xml|pyproject\.toml|build\.gradle(\.kts)?)"
)


def language_of(path: str) -> str | None:
    return _LANGUAGE_OF.get(path.rpartition(".")[2])


def is_test(path: str) -> bool:
    return bool(_TEST_FOLDER.search(path) or _TEST_NAME.search(path))


def is_source(path: str) -> bool:
    """Say whether a file is the product's own code."""
    return bool(language_of(path)) and not is_test(path) and not _ASIDE.search(path)


def facts(checkout: Checkout) -> Iterator[Fact]:
    yield from _places(checkout.files)
    manifests = [
        one for one in checkout.named(_MANIFEST) if not _ASIDE.search(one) and not is_test(one)
    ]
    packages = list(dict.fromkeys(f"{PurePosixPath(one).parent}/" for one in manifests))
    if len(packages) > 1:
        text = f"These folders are packages with their own manifest: {listed(map(code, packages))}."
        yield Fact(text, Passage("\n".join(manifests), "git:ls-files"), "packages", 60, "fact")
    for name in checkout.named(r"(\.github/|docs/)?CODEOWNERS")[:1]:
        yield from _owners(checkout, name)


def _places(files: list[str]) -> Iterator[Fact]:
    sources = list(filter(is_source, files))
    if not sources:
        return
    language = Counter(map(language_of, sources)).most_common(1)[0][0]
    sources = [one for one in sources if language_of(one) == language]
    tests = [one for one in files if language_of(one) and is_test(one) and not _ASIDE.search(one)]
    homes = _main_folders(sources)
    parts = [f"The {language} code is mostly in {listed(map(_spelled, homes))}"]
    beside = Counter(
        m[0] for one in tests if not _TEST_FOLDER.search(one) and (m := _TEST_NAME.search(one))
    )
    folders = Counter(one[: m.end()] for one in tests if (m := _TEST_FOLDER.search(one)))
    if beside.total() > folders.total():
        parts.append(f"tests are beside the code, named `*{beside.most_common(1)[0][0]}`")
        folders.clear()
    elif folders:
        most = [name for name, count in folders.most_common(3) if count * 8 >= folders.total()]
        # Where only a minor package has a folder of tests, the others test inside their code.
        tops = {home.partition("/")[0] for home in homes}
        most = [one for one in most if is_test(top := one.split("/")[0] + "/") or top[:-1] in tops]
        parts += [f"tests are in {listed(map(code, most))}"] if most else []
    pages = Counter(
        m[0] for one in files if (m := re.match(r"docs?/(?=.*\.(mdx?|rst|adoc)$)", one))
    )
    parts += [f"documentation is in {code(name)}" for name, _ in pages.most_common(1)]
    counts = [
        (homes, f"{language} file"),
        (pages, "page"),
        (dict(folders.most_common(30)), "test file"),
    ]
    listing = [
        f"{name or './'}: {plural(n, noun)}" for some, noun in counts for name, n in some.items()
    ]
    listing += [f"*{name}: {plural(n, 'test file')}" for name, n in beside.items()]
    passage = Passage("\n".join(listing), "git:ls-files")
    yield Fact("; ".join(parts) + ".", passage, "layout", 82, "fact")


def _main_folders(paths: list[str]) -> dict[str, int]:
    """Count the files of the largest top folders, each named as deeply as all its files allow."""
    groups: dict[str, list[str]] = {}
    for path in paths:
        groups.setdefault(path.partition("/")[0] if "/" in path else "", []).append(path)
    found, covered = {}, 0
    for group in sorted(groups.values(), key=len, reverse=True)[:4]:
        shared = os.path.commonpath([os.path.dirname(one) for one in group])
        found[shared and f"{shared}/"] = len(group)
        if (covered := covered + len(group)) >= 0.75 * len(paths):
            break
    return dict(sorted(found.items()))


def _spelled(folder: str) -> str:
    return code(folder) if folder else "the top folder"


def _owners(checkout: Checkout, name: str) -> Iterator[Fact]:
    rules = codeowners.rules(checkout.text(name))
    # In GitLab's files, a bracket opens the name of a section.
    entries = [rule for rule in rules if rule.owners and not rule.pattern.startswith(("[", "^["))]
    shown = sorted(entries, key=lambda entry: entry.pattern != "*")[:5]
    if shown:
        default = "everything" if len(entries) == 1 else "the rest"
        parts = [
            f"{listed(entry.owners, 4)} for "
            + (default if entry.pattern == "*" else code(entry.pattern))
            for entry in sorted(shown, key=lambda entry: entry.pattern == "*")
        ]
        others = f" ({len(entries) - 5} more paths have their own)" if len(entries) > 5 else ""
        first, *more = (checkout.span(name, *entry.span) for entry in shown)
        text = f"The code owners, who are asked to review changes, are {'; '.join(parts)}{others}."
        yield Fact(text, first, "owners", 68, "fact", more=tuple(more))
