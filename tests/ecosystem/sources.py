"""Write a pinned version of a project into a folder, as a new git repository."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import tomllib
from pathlib import Path

PROJECTS = Path(__file__).with_name("projects.toml")
# A mirror may lack large files, and the transforms need none.
EXPORTED = ["*.py", "*.toml", "*.cfg", "*.ini", "*requirements*.txt", "requirements/*"]


class EcosystemError(Exception):
    """A measurement cannot be made."""


def output_of(command, folder, **options):
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace", **options)
    if done.returncode:
        raise EcosystemError(f"{' '.join(map(str, command))} failed: {(done.stderr or done.stdout).strip()[-2000:]}")
    return done.stdout


def git(folder, *args, **options):
    return output_of(["git", "-c", "core.autocrlf=false", "-c", "gc.auto=0", *args], folder, **options)


def read_projects(path, names=()):
    projects = tomllib.loads(path.read_text(encoding="utf-8"))
    if unknown := [name for name in names if name not in projects]:
        raise EcosystemError(f"no project {unknown[0]}; there are {', '.join(projects)}")
    return {name: projects[name] for name in names or projects}


def export(project, tree, mirrors=None):
    if tree.exists():
        raise EcosystemError(f"{tree} exists already")
    tree.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        if "repo" in project:
            _from_git(project, tree, mirrors, Path(scratch))
        elif "sdist" in project:
            _from_sdist(project["sdist"], project["sha256"], tree, Path(scratch))
        else:
            _from_python(project["python"], tree)
    git(tree, "init", "-q")
    git(tree, "add", "-Af")
    author = ["-c", "user.name=ecosystem", "-c", "user.email=ecosystem@example.test"]
    git(tree, *author, "commit", "-q", "--no-gpg-sign", "--no-verify", "-m", "Export")


def _from_git(project, tree, mirrors, scratch):
    repo, commit = project["repo"], project["commit"]
    if mirrors:
        source = mirrors.resolve() / repo.replace("/", "+")
        source = next((path for path in (source / "repo", source / ".git") if path.exists()), source)
        if not source.exists():
            raise EcosystemError(f"no copy of {repo} in {mirrors}")
    else:
        source = scratch / "clone"
        git(scratch, "init", "-q", "--bare", source)
        git(source, "fetch", "-q", "--depth=1", f"https://github.com/{repo}", commit)
    place = ["--git-dir", source, "--work-tree", "."]
    env = os.environ | {"GIT_INDEX_FILE": str(scratch / "index")}
    git(tree, *place, "read-tree", commit, env=env)
    names = git(tree, *place, "ls-files", "-z", *project.get("files", EXPORTED), env=env)
    git(tree, *place, "checkout-index", "-z", "--stdin", input=names, env=env)


def _from_sdist(requirement, sha256, tree, scratch):
    name = requirement.partition("==")[0]
    output_of([sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", name, requirement], scratch)
    [archive] = scratch.iterdir()
    if hashlib.sha256(archive.read_bytes()).hexdigest() != sha256:
        raise EcosystemError(f"{archive.name} does not have the pinned hash")
    with tarfile.open(archive) as opened:
        opened.extractall(scratch / "unpacked", filter="data")
    [top] = (scratch / "unpacked").iterdir()
    for entry in top.iterdir():
        shutil.move(entry, tree)


def _from_python(version, tree):
    tests = Path(sysconfig.get_path("stdlib"), "test")
    if platform.python_version() != version or not (tests / "test_os.py").exists():
        raise EcosystemError(f"run this with a Python {version} that was installed with its tests")
    shutil.copytree(tests, tree / "test", ignore=shutil.ignore_patterns("__pycache__"))
