"""Loaded into every Python process of a gate's command in a worktree. At the exit it notes which files were imported."""

import atexit
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def installed_from_folders(files):
    """`pip install .` copies a project. For each such copy that was imported, this gives the manifest of its source."""
    places = {file.rpartition("site-packages")[0] + "site-packages" for file in files if "site-packages" in file}
    for place in places:
        for name in os.listdir(place):
            origin = os.path.join(place, name, "direct_url.json")
            if not os.path.isfile(origin):
                continue
            import json
            from urllib.parse import unquote, urlparse

            with open(origin, encoding="utf-8") as text:
                source = json.load(text)
            if "dir_info" not in source or source["dir_info"].get("editable"):
                continue
            with open(os.path.join(place, name, "RECORD"), encoding="utf-8") as record:
                if any(os.path.join(place, line.split(",")[0]) in files for line in record):
                    for manifest in ("pyproject.toml", "setup.py"):
                        yield os.path.join(unquote(urlparse(source["url"]).path), manifest)


def note_modules():
    # The environment may lie in the user's checkout, and its own scripts are no source of the project.
    environment = tuple(os.path.join(sys.prefix, name, "") for name in ("bin", "Scripts", "lib", "Lib"))
    files = set()
    for module in list(sys.modules.values()):
        try:
            # A plain lookup would make a lazy module load.
            files.add(os.path.abspath(object.__getattribute__(module, "__dict__")["__file__"]))
        except Exception:
            pass
    sources = [file for file in files if not file.startswith(environment) and "site-packages" not in file]
    try:
        sources.extend(installed_from_folders(files))
    except Exception:
        pass
    try:
        with open(os.path.join(HERE, "loaded"), "ab") as loaded:
            loaded.write(b"".join(os.fsencode(file) + b"\n" for file in sources))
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
