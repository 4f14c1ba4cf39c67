"""The process in which a user's agent runs. It is started by path and needs only the standard
library, so any Python can run it. Each request and each reply is one line of JSON.
"""

import hashlib
import importlib.machinery
import importlib.util
import json
import os
import sys
import traceback
from pathlib import Path
from typing import Any


def load(path: Path) -> Any:
    # In place of this script's folder. Agents keep their own modules beside the entry file.
    sys.path[0] = str(path.parent)
    sys.argv = [str(path)]
    loader = importlib.machinery.SourceFileLoader("replay_agent", str(path))
    spec = importlib.machinery.ModuleSpec(loader.name, loader, origin=str(path))
    module = sys.modules[loader.name] = importlib.util.module_from_spec(spec)
    module.__file__ = str(path)
    loader.exec_module(module)
    if not callable(getattr(module, "solve", None)):
        raise ImportError("it defines no solve(repo_path, request, model, api_base, api_key, n)")
    return module.solve


def digest_of_code(path: Path) -> str:
    """Covers the entry file and the modules that it imported from beside it."""
    files = {getattr(module, "__file__", None) or "" for module in list(sys.modules.values())}
    folder, digest = str(path.parent) + os.sep, hashlib.sha256()
    for file in sorted(files):
        installed = file == __file__ or file.startswith((sys.prefix, sys.base_prefix))
        if file == str(path) or (file.startswith(folder) and not installed):
            digest.update(Path(file).read_bytes() if os.path.isfile(file) else b"")
    return digest.hexdigest()


def main() -> None:
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    # What the agent prints or reads must not be taken for part of this conversation.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    path = Path(sys.argv[1])
    solve = None
    for line in requests:
        try:
            if solve is None:
                solve = load(path)
                reply = json.dumps({"value": digest_of_code(path)})
            else:
                arguments = json.loads(line)
                os.chdir(arguments["repo_path"])
                reply = json.dumps({"value": solve(**arguments)}, default=str, skipkeys=True)
        except BaseException as error:  # Whatever the agent's code raises costs only this task.
            place = traceback.extract_tb(error.__traceback__)[-1]
            ours = place.filename == __file__ or place.filename.startswith("<")
            where = "" if ours else f" ({Path(place.filename).name}:{place.lineno})"
            reply = json.dumps({"error": type(error).__name__ + where, "detail": str(error)})
        sys.stdout.flush()
        replies.write(reply + "\n")
        replies.flush()


if __name__ == "__main__":
    main()
