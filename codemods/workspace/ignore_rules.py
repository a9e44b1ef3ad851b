"""This module says which paths git ignores."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

_END = "\x01"  # No file's name holds this.
Matcher = Callable[[str], bool | None]


def git_top_level(folder: Path) -> Path | None:
    return next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)


def compile_patterns(patterns: Iterable[str]) -> Matcher:
    """This matches as `.gitignore` does. The answer is None where no pattern speaks of the path."""
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(patterns)
    return lambda path: spec.check_file(path).include


def _is_pattern(line: str) -> bool:
    try:
        _compile_for_walk([line])
    except ValueError:
        return False
    return True


def _compile_for_walk(lines: list[str]) -> Matcher:
    """A folder's path ends in a slash.

    Git matches a pattern against the path itself, whereas pathspec also matches all that is below. So `/*` would
    hide the files of a folder that `!/tests/` brings back. A mark at the end of both pattern and path prevents that.
    """
    patterns = [pattern for line in lines if (pattern := re.sub(r"(?<!\\)\s+$", "", line))]
    folders = compile_patterns(_marked(pattern.removesuffix("/")) for pattern in patterns)
    files = compile_patterns(_marked(pattern) for pattern in patterns if not pattern.endswith("/"))
    return lambda path: folders(path[:-1] + _END) if path.endswith("/") else files(path + _END)


def _marked(pattern: str) -> str:
    return pattern + ("/*" if pattern.endswith("/**") else "") + _END


class IgnoreRules:
    """This holds the ignore files that are in force in one folder, innermost first."""

    def __init__(self, rules: tuple[tuple[int, Matcher], ...] = ()) -> None:
        self._rules = rules

    def adding(self, file: Path, folder: Path) -> "IgnoreRules":
        try:
            lines = file.read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines()
        except OSError:
            return self
        try:
            matcher = _compile_for_walk(lines)
        except ValueError:  # Git passes over a pattern that it cannot read.
            matcher = _compile_for_walk([line for line in lines if _is_pattern(line)])
        return IgnoreRules(((len(folder.as_posix().rstrip("/")) + 1, matcher), *self._rules))

    def ignores(self, path: str) -> bool:
        """The folders above the path are not asked about."""
        verdicts = (matcher(path[prefix:]) for prefix, matcher in self._rules if path[prefix:])
        return next((verdict for verdict in verdicts if verdict is not None), False)


def _ignore_files_above(root: Path) -> list[tuple[Path, Path]]:
    """Each file comes with the folder at which its patterns start. The outermost comes first."""
    if not (top := git_top_level(root)):
        return []
    parents = reversed([parent for parent in root.parents if parent.is_relative_to(top)])
    return [(top / ".git" / "info" / "exclude", top), *((parent / ".gitignore", parent) for parent in parents)]


def ignore_files(root: Path, folders: Iterable[str]) -> list[Path]:
    """The result holds the places of the ignore files above the root, and in these folders."""
    return [*(file for file, _ in _ignore_files_above(root)), *(root / folder / ".gitignore" for folder in folders)]


def rules_above(root: Path) -> IgnoreRules:
    rules = IgnoreRules()
    for file, folder in _ignore_files_above(root):
        rules = rules.adding(file, folder)
    # If the root itself is ignored, the user asked for it all the same.
    is_in_ignored_folder = any(rules.ignores(f"{folder.as_posix()}/") for folder in (root, *root.parents))
    return IgnoreRules() if is_in_ignored_folder else rules


def is_ignored(root: Path, path: str) -> bool:
    rules = rules_above(root)
    for folder in (root / parent for parent in reversed(Path(path).parents)):
        if rules.ignores(f"{folder.as_posix()}/"):
            return True
        rules = rules.adding(folder / ".gitignore", folder)
    return rules.ignores((root / path).as_posix())
