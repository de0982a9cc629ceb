"""Loaded into every Python process of a gate's command in a worktree. At the exit it notes which files were imported."""

import atexit
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def note_modules():
    # The environment may lie in the user's checkout, and its own scripts are no source of the project.
    environment = tuple(os.path.join(sys.prefix, name, "") for name in ("bin", "Scripts", "lib", "Lib"))
    lines = []
    for module in list(sys.modules.values()):
        try:
            # A plain lookup would make a lazy module load.
            file = object.__getattribute__(module, "__dict__")["__file__"]
            if not file.startswith(environment) and "site-packages" not in file:
                lines.append(os.fsencode(os.path.abspath(file)) + b"\n")
        except Exception:
            pass
    try:
        with open(os.path.join(HERE, "loaded"), "ab") as loaded:
            loaded.write(b"".join(lines))
    except OSError:
        pass


def run_hidden_sitecustomize():
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    later = sys.path[sys.path.index(HERE) + 1 :] if HERE in sys.path else []
    spec = PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader:
        sys.modules["sitecustomize"] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules["sitecustomize"])


atexit.register(note_modules)
if __name__ == "sitecustomize":
    run_hidden_sitecustomize()
