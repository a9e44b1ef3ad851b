"""The cases under `fixtures/`. Run this module to write a case's `after/` from today's output.

python -m tests.support.cases fixtures/explicit-skips/NAME ...
"""

import shutil
import sys
import tempfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from tests.support import FIXTURES, invoke, read, write


@dataclass
class Case:
    folder: Path
    title: str
    example: int = 0  # its place among the examples that `explain` shows
    runners: list = field(default_factory=lambda: ["pytest"])
    unsafe: bool = False
    args: list | None = None  # in place of `apply -t TRANSFORM`
    declined: list = field(default_factory=list)  # the reason of each decline, in order
    needs_unsafe: int = 0  # how many changes are held back
    outcomes: dict | None = None  # counted afterwards, where they differ from before
    traces_differ: bool = False  # code runs that did not before, or the reverse

    @property
    def transform(self):
        return self.folder.parent.name

    @property
    def selection(self):
        return ["-t", self.transform, *["--unsafe"] * self.unsafe]

    @property
    def command(self):
        return self.args or ["apply", *self.selection]

    def copy_to(self, root):
        shutil.copytree(self.folder / "before", root)
        if not (root / "pyproject.toml").exists():
            write(root, {"pyproject.toml": "[tool.codemods]\nmin-lines = 1\n"})
        return root

    @property
    def expected(self):
        """`after/` holds only the files that change."""
        return read(self.folder / "before") | read(self.folder / "after")


def load(folder):
    return Case(folder.resolve(), **tomllib.loads((folder / "case.toml").read_text(encoding="utf-8")))


def all_cases():
    return [load(path.parent) for path in sorted(FIXTURES.glob("*/*/case.toml"))]


def record(case):
    with tempfile.TemporaryDirectory() as scratch:
        root = case.copy_to(Path(scratch, "suite"))
        before = read(root)
        invoke(root, *case.command)
        shutil.rmtree(case.folder / "after", ignore_errors=True)
        write(
            case.folder / "after",
            {path: data for path, data in read(root).items() if data != before.get(path)},
        )


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        record(load(Path(argument)))
