"""Imports run one way, as docs/architecture.md draws them."""

import ast

from tests.conftest import REPO

# A package may import those in later layers, but none beside or above it.
LAYERS = [
    ["vouch_tui.demo"],
    [f"vouch_tui.{name}" for name in ("review", "knowledge", "recall", "replays", "bounties")],
    ["vouch_tui.shared"],
    ["vouch_tui"],
    ["vouch_core.cli"],
    ["vouch_core.assist"],
    ["vouch_core.replay", "vouch_core.bounty", "vouch_core.agent"],
    ["vouch_core.recall"],
    ["vouch_core.kb"],
    ["vouch_core"],
]
DEPTH = {package: depth for depth, layer in enumerate(LAYERS) for package in layer}


def package_of(module):
    return max((name for name in DEPTH if f"{module}.".startswith(f"{name}.")), key=len)


def imports():
    for root in (REPO / "core", REPO):
        for path in root.glob("vouch_*/**/*.py"):
            module = ".".join(path.relative_to(root).with_suffix("").parts)
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.ImportFrom) and node.module.startswith("vouch_"):
                    yield from ((module, f"{node.module}.{name.name}") for name in node.names)


def test_imports_run_downwards():
    found = [pair for pair in imports() if pair[0] != "vouch_core.__init__"]
    upwards = [
        (module, imported)
        for module, imported in found
        if package_of(module) != package_of(imported)
        and DEPTH[package_of(imported)] <= DEPTH[package_of(module)]
    ]
    assert found
    assert upwards == []
