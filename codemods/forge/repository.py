"""Git is driven through its plumbing, so that the user's branch, index and work tree are never involved."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from codemods.forge.address import without_credentials
from codemods.model import CodemodsError

_GENERATED_TRAILER = "Codemods-Tree"
_REVIEWED_TRAILER = "Codemods-Reviewed-Tree"
_NEEDS_LOGIN = re.compile(r"could not read (Username|Password)|Authentication failed|terminal prompts disabled")
_PLAIN_INDEX = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false")
# GitPython then returns the status, the output as bytes, and the errors.
_CAPTURE = {"with_extended_output": True, "with_exceptions": False, "stdout_as_string": False}


class GitError(CodemodsError):
    pass


@dataclass(frozen=True)
class Commit:
    id: str
    tree: str
    parents: tuple[str, ...]
    message: str

    @property
    def is_generated(self) -> bool:
        return self._has_trailer(_GENERATED_TRAILER)

    @property
    def is_reviewed(self) -> bool:
        return self._has_trailer(_REVIEWED_TRAILER)

    def _has_trailer(self, name: str) -> bool:
        """A commit on top of ours lacks the trailer, and an amended one has another tree."""
        return len(self.parents) == 1 and f"\n{name}: {self.tree}" in self.message


class Repository:
    def __init__(self, folder: Path) -> None:
        try:
            import git
        except ImportError:
            raise CodemodsError("this command needs git, which is not on PATH") from None
        self._git = git.Git(folder)
        self._login: dict[str, str] = {}
        try:
            self.top = Path(self.run("rev-parse", "--show-toplevel", failure=f"git cannot work in {folder}")).resolve()
        except GitError as error:
            if "not a git repository (or any" in str(error):
                raise GitError(f"{folder} is not in a git repository") from None
            raise
        self._git = git.Git(self.top)

    def _execute(self, arguments: Sequence[str], environment: Mapping[str, str], **options: Any) -> Any:
        execute: Any = self._git.execute
        return execute(["git", *arguments], env={"GIT_TERMINAL_PROMPT": "0", **environment}, **options)

    def run(
        self,
        *arguments: str,
        failure: str = "",
        environment: Mapping[str, str] | None = None,
        stdin: IO[bytes] | None = None,
    ) -> str:
        status, output, errors = self._execute(arguments, environment or {}, istream=stdin, **_CAPTURE)
        if status and self._login and _NEEDS_LOGIN.search(errors):
            status, output, errors = self._execute(arguments, self._login, istream=stdin, **_CAPTURE)
        if status:
            detail = without_credentials(
                "\n".join(line for line in errors.splitlines() if not line.startswith("hint:"))
            )
            raise GitError(f"{failure or 'git failed'}: {detail}".rstrip(": "))
        return os.fsdecode(output)

    def ask(self, *arguments: str) -> str | None:
        """Return None where the command fails."""
        try:
            return self.run(*arguments)
        except GitError:
            return None

    def offer_token(self, origin: str, token: str) -> None:
        """Git gets the token only if it has no login of its own. Other helpers are off then, so none stores it."""
        helper = '!f() { echo username=oauth2; echo "password=$CODEMODS_GIT_TOKEN"; }; f'
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        settings = [("credential.helper", ""), (f"credential.{origin}.helper", helper)]
        self._login = {"CODEMODS_GIT_TOKEN": token, "GIT_CONFIG_COUNT": str(first + len(settings))}
        for index, (key, value) in enumerate(settings, first):
            self._login |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}

    @property
    def remotes(self) -> list[str]:
        return self.run("remote").split()

    def commit_at(self, name: str) -> Commit:
        head, _, message = self.run("cat-file", "commit", name).partition("\n\n")
        fields = re.findall(r"^(tree|parent) (\w+)$", head, re.MULTILINE)
        return Commit(name, fields[0][1], tuple(value for _, value in fields[1:]), message.strip())

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", ancestor, commit) is not None

    def files_changed_by(self, commit: str) -> set[str]:
        listing = self.ask("diff-tree", "-r", "-z", "--name-only", "--no-commit-id", commit) or ""
        return set(listing.split("\0")) - {""}

    def _entries(self, commit: str) -> dict[str, tuple[str, str]]:
        """Return the mode and the blob's id for each file of the commit."""
        entries = {}
        for row in filter(None, self.run("ls-tree", "-r", "-z", "--full-tree", commit).split("\0")):
            facts, _, path = row.partition("\t")
            mode, kind, blob = facts.split()
            if kind == "blob":
                entries[path] = mode, blob
        return entries

    def blobs(self, commit: str) -> Iterator[tuple[str, str, bytes]]:
        """Yield each file's path, mode and content as it is stored, with no filter or line-end conversion."""
        entries = self._entries(commit)
        with tempfile.TemporaryFile() as wanted:
            wanted.write("".join(f"{blob}\n" for _, blob in entries.values()).encode())
            wanted.seek(0)
            process = self._execute(["cat-file", "--batch"], {}, istream=wanted, as_process=True)
            for path, (mode, _) in entries.items():
                header = process.stdout.readline().split()
                if len(header) >= 3:
                    yield path, mode, process.stdout.read(int(header[2]) + 1)[:-1]
                elif path.endswith(".py"):
                    raise GitError(f"the repository lacks the content of {path}")
            process.wait()

    def checked_out(self, commit: str, path: Path) -> bytes:
        """The file's content goes through the filters and the line-end conversion of a checkout."""
        arguments = ["cat-file", "--filters", f"{commit}:{path.as_posix()}"]
        status, output, errors = self._execute(arguments, {}, strip_newline_in_stdout=False, **_CAPTURE)
        if status:
            raise GitError(f"cannot read {path} at {commit[:10]}: {without_credentials(errors)}")
        return bytes(output)

    def require_identity(self) -> str:
        """Return the committer as `Name <address>`."""
        advice = "git does not know who you are. Set user.name and user.email with `git config`"
        if not self.ask("var", "GIT_AUTHOR_IDENT") or not (committer := self.ask("var", "GIT_COMMITTER_IDENT")):
            raise CodemodsError(advice)
        return committer.rpartition(">")[0] + ">"

    def write_tree(self, base: str, files: Mapping[str, bytes]) -> str:
        entries = self._entries(base)
        with tempfile.TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
            self.run(*_PLAIN_INDEX, "read-tree", base, environment=index)
            rows = []
            for path, data in files.items():
                Path(scratch, "blob").write_bytes(data)
                blob = self.run("hash-object", "-w", "--no-filters", str(Path(scratch, "blob")))
                mode = entries[path][0] if path in entries else "100644"
                rows.append(os.fsencode(f"{mode} {blob}\t{path}\0"))
            Path(scratch, "rows").write_bytes(b"".join(rows))
            with open(Path(scratch, "rows"), "rb") as stdin:
                self.run(*_PLAIN_INDEX, "update-index", "-z", "--index-info", environment=index, stdin=stdin)
            return self.run(*_PLAIN_INDEX, "write-tree", "--missing-ok", environment=index)

    def message_for(self, text: str, tree: str, *, is_reviewed: bool, sign_off: bool) -> str:
        message = f"{text}\n\n{_REVIEWED_TRAILER if is_reviewed else _GENERATED_TRAILER}: {tree}"
        return f"{message}\nSigned-off-by: {self.require_identity()}" if sign_off else message

    def write_commit(self, base: str, tree: str, message: str) -> str:
        sign = ["-S"] if self.ask("config", "--type=bool", "commit.gpgsign") == "true" else []
        return self.run("commit-tree", *sign, "-p", base, "-m", message, tree, failure="cannot make the commit")

    def local_branches(self) -> dict[str, str]:
        listing = self.run("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
        return dict(line.split(" ") for line in listing.splitlines())

    def set_branch(self, branch: str, commit: str, expected: str | None) -> None:
        """Unlike `update-ref`, `git branch` refuses a branch that any work tree has checked out, rebases or bisects."""
        if self.local_branches().get(branch) != expected:
            raise GitError(f"{branch} has moved meanwhile, so it is left alone")
        try:
            self.run("branch", "--force", "--no-track", "--", branch, commit, failure=f"cannot set the branch {branch}")
        except GitError as error:
            if "cannot force update" in str(error).lower():
                raise GitError(f"{branch} is checked out, or in a rebase or bisection, so it is left alone") from None
            raise
