"""Git, through its plumbing, so that the user's branch, index and work tree are never involved."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from codemods.forge.address import Address, parse_address, without_credentials
from codemods.model import CodemodsError
from codemods.workspace.discovery import is_environment

_TRAILER = "Codemods-Tree"
_NEEDS_LOGIN = re.compile(r"could not read (Username|Password)|Authentication failed|terminal prompts disabled")
_PLAIN_INDEX = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false")


class GitError(CodemodsError):
    pass


@dataclass(frozen=True)
class Commit:
    id: str
    tree: str
    parents: tuple[str, ...]
    message: str

    @property
    def is_ours(self) -> bool:
        """A commit on top of ours lacks the trailer, and an amended one has another tree."""
        return len(self.parents) == 1 and f"\n{_TRAILER}: {self.tree}" in self.message


class Repository:
    def __init__(self, folder: Path) -> None:
        try:
            import git
        except ImportError:
            raise CodemodsError("`codemods pr` needs git, which is not on PATH") from None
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
        options = {"with_extended_output": True, "with_exceptions": False, "stdout_as_string": False, "istream": stdin}
        status, output, errors = self._execute(arguments, environment or {}, **options)
        if status and self._login and _NEEDS_LOGIN.search(errors):
            status, output, errors = self._execute(arguments, self._login, **options)
        if status:
            detail = without_credentials(
                "\n".join(line for line in errors.splitlines() if not line.startswith("hint:"))
            )
            raise GitError(f"{failure or 'git failed'}: {detail}".rstrip(": "))
        return os.fsdecode(output)

    def ask(self, *arguments: str) -> str | None:
        try:
            return self.run(*arguments)
        except GitError:
            return None

    def offer_token(self, origin: str, token: str) -> None:
        """For when git has no login of its own. Other helpers are off then, so none stores it."""
        helper = '!f() { echo username=oauth2; echo "password=$CODEMODS_GIT_TOKEN"; }; f'
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        self._login = {"CODEMODS_GIT_TOKEN": token, "GIT_CONFIG_COUNT": str(first + 2)}
        for index, (key, value) in enumerate(
            [("credential.helper", ""), (f"credential.{origin}.helper", helper)], first
        ):
            self._login |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}

    @property
    def remotes(self) -> list[str]:
        return self.run("remote").split()

    def address(self, remote: str) -> Address:
        """As it is configured, or else after `insteadOf`, which may turn an alias into an address."""
        if remote not in self.remotes:
            raise CodemodsError(f"there is no remote {remote!r}. Add it, name another with --remote, or use --no-push.")
        written = parse_address(self.ask("config", "--get", f"remote.{remote}.url") or "")
        expanded = parse_address(self.run("remote", "get-url", remote))
        return written if "." in written.host or not expanded.host else expanded

    def remote_branches(self, remote: str) -> tuple[dict[str, str], str | None]:
        """Each branch's commit, and the default branch."""
        listing = self.run(
            "ls-remote", "--symref", remote, "HEAD", "refs/heads/*", failure=f"cannot read the remote {remote}"
        )
        default = re.search(r"^ref: refs/heads/(\S+)\tHEAD", listing, re.MULTILINE)
        pairs = re.findall(r"^([0-9a-f]+)\trefs/heads/(\S+)$", listing, re.MULTILINE)
        return {name: commit for commit, name in pairs}, default[1] if default else None

    def fetch(self, remote: str, branch: str) -> None:
        """Objects only: no reference of the user's moves."""
        flags = (
            "--quiet",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--no-auto-gc",
            "--refmap=",
        )
        self.run("fetch", *flags, remote, f"refs/heads/{branch}", failure=f"cannot fetch {branch} from {remote}")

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
        rows = (
            row.partition("\t") for row in self.run("ls-tree", "-r", "-z", "--full-tree", commit).split("\0") if row
        )
        return {path: (facts.split()[0], facts.split()[2]) for facts, _, path in rows if facts.split()[1] == "blob"}

    def export(self, commit: str, folder: Path, *, for_running: bool) -> None:
        """The blobs as they are stored, with no filter or line-end conversion."""
        entries = {
            p: e
            for p, e in self._entries(commit).items()
            if not {"..", ".git"} & set(p.lower().replace("\\", "/").split("/"))
        }
        (folder / ".git").mkdir(parents=True)  # marks the top level
        links = []
        with tempfile.TemporaryFile() as wanted:
            wanted.write("".join(f"{blob}\n" for _, blob in entries.values()).encode())
            wanted.seek(0)
            process = self._execute(["cat-file", "--batch"], {}, istream=wanted, as_process=True)
            for path, (mode, _) in entries.items():
                header = process.stdout.readline().split()
                if len(header) < 3:
                    if path.endswith(".py"):
                        raise GitError(f"the repository lacks the content of {path}")
                    continue
                data, target = process.stdout.read(int(header[2]) + 1)[:-1], folder / path
                target.parent.mkdir(parents=True, exist_ok=True)
                if mode == "120000":
                    links.append((target, os.fsdecode(data)))
                else:
                    target.write_bytes(data)
                    target.chmod(int(mode[-3:], 8))
            process.wait()
        if for_running:
            self._copy_ignored(folder)
            for target, destination in links:  # last, so that nothing is written through one
                if not os.path.lexists(target):
                    target.symlink_to(destination)

    def _copy_ignored(self, folder: Path) -> None:
        """Tests may need compiled extensions and generated files, which no commit has."""
        for path in filter(
            None, self.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").split("\0")
        ):
            source, target = self.top / path, folder / path
            if (
                not is_environment(source)
                and source.name not in ("__pycache__", ".tox", ".nox")
                and target.parent.is_dir()
                and not target.exists()
            ):
                if source.is_dir():
                    shutil.copytree(source, target, symlinks=True)
                elif source.is_file():
                    shutil.copy2(source, target)

    def require_identity(self) -> str:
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
                rows.append(os.fsencode(f"{entries.get(path, ('100644',))[0]} {blob}\t{path}\0"))
            Path(scratch, "rows").write_bytes(b"".join(rows))
            with open(Path(scratch, "rows"), "rb") as stdin:
                self.run(*_PLAIN_INDEX, "update-index", "-z", "--index-info", environment=index, stdin=stdin)
            return self.run(*_PLAIN_INDEX, "write-tree", "--missing-ok", environment=index)

    def message_for(self, text: str, tree: str, *, sign_off: bool) -> str:
        return f"{text}\n\n{_TRAILER}: {tree}" + (f"\nSigned-off-by: {self.require_identity()}" if sign_off else "")

    def write_commit(self, base: str, tree: str, message: str) -> str:
        sign = ["-S"] if self.ask("config", "--type=bool", "commit.gpgsign") == "true" else []
        return self.run("commit-tree", *sign, "-p", base, "-m", message, tree, failure="cannot make the commit")

    def push(self, remote: str, commit: str, branch: str, expected: str | None) -> None:
        """The lease fails if the branch is no longer where we saw it."""
        lease = f"--force-with-lease=refs/heads/{branch}:{expected or ''}"
        flags = ("--quiet", "--no-follow-tags", "--recurse-submodules=no", lease)
        self.run(
            "push", *flags, remote, f"{commit}:refs/heads/{branch}", failure=f"{remote} refused the push of {branch}"
        )

    def local_branches(self) -> dict[str, str]:
        return dict(
            line.split(" ")
            for line in self.run(
                "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads"
            ).splitlines()
        )

    def set_branch(self, branch: str, commit: str, expected: str | None) -> None:
        if f"branch refs/heads/{branch}" in self.run("worktree", "list", "--porcelain").splitlines():
            raise GitError(f"{branch} is checked out, so it is left alone")
        self.run(
            "update-ref", f"refs/heads/{branch}", commit, expected or "", failure=f"cannot set the branch {branch}"
        )
