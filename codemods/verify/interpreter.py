"""This module finds the user's Python, and asks it what it has and how it finds the project."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from codemods.model import CodemodsError

# This is valid on any Python, so that one which is too old can say so.
_PROBE = """
import json, sys
facts = dict(version=sys.version_info[:2], executable=sys.executable, path=sys.path[1:], found={})
if sys.version_info >= (3, 8):
    from importlib.util import find_spec
    for name in sys.argv[1:]:
        try:
            spec = find_spec(name)
        except Exception:
            spec = None
        if spec:
            facts["found"][name] = list(spec.submodule_search_locations or [spec.origin or ""])
print("\\n" + json.dumps(facts))
"""


@dataclass(frozen=True)
class Interpreter:
    executable: str
    has_pytest: bool
    project_path: tuple[Path, ...]  # It imports from these folders of the user's tree.


def _in_environment(folder: Path) -> str | None:
    candidates = (folder / "bin" / "python", folder / "Scripts" / "python.exe", folder / "python.exe")
    return next((str(path) for path in candidates if path.exists()), None)


def find_python(given: str | None, root: Path) -> str:
    if given:
        found = _in_environment(Path(given)) or shutil.which(given)
        if not found:
            raise CodemodsError(f"--python: there is no program {given!r}")
        return os.path.abspath(found)
    if active := os.environ.get("VIRTUAL_ENV"):
        if not (found := _in_environment(Path(active))):
            raise CodemodsError(f"the active environment, {active}, has no Python. Name one with --python.")
        return found
    if not (found := _in_environment(root / ".venv") or shutil.which("python") or shutil.which("python3")):
        raise CodemodsError("there is no Python on PATH to run the tests with. Name one with --python.")
    return found


def probe(python: str, root: Path, packages: Iterable[str], scratch: Path) -> Interpreter:
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    if "PYTHONPATH" in environment:
        entries = environment["PYTHONPATH"].split(os.pathsep)
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, entries))
    names = sorted(set(packages) - {"pytest"})
    try:
        command = [python, "-c", _PROBE, "pytest", *names]
        done = subprocess.run(
            command,
            cwd=scratch,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
            check=False,
        )
        facts = json.loads(done.stdout.splitlines()[-1])
        version, found = tuple(facts["version"]), facts["found"]
    except (OSError, subprocess.TimeoutExpired) as error:
        raise CodemodsError(f"cannot run {python}: {error}") from None
    except (ValueError, LookupError, TypeError):
        raise CodemodsError(
            f"{python} is not a working Python. {done.stderr.decode(errors='replace').strip()[-300:]}".rstrip()
        ) from None
    if version < (3, 8):
        raise CodemodsError(f"{python} is Python {version[0]}.{version[1]}; verify needs 3.8 or later")
    folders = [Path(entry) for entry in facts["path"] if entry]
    folders += [Path(place).parent for name in names for place in found.get(name, ()) if Path(place).stem == name]
    in_tree = (folder.resolve() for folder in folders if folder.resolve().is_relative_to(root))
    return Interpreter(facts["executable"], "pytest" in found, tuple(dict.fromkeys(in_tree)))
