"""`codemods pr` in all kinds of repositories, with a bare one as the remote."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from codemods.cli import pull_requests
from codemods.forge.remotes import Remote
from codemods.forge.repository import GitError, Repository
from codemods.forge.splitting import Splitter
from codemods.transforms.catalog import TRANSFORMS
from tests.support import invoke, read, run, write
from tests.support.forges import BRANCH, IDLE, TOKEN, bare_remote, branches, commit, git, pr, review, set_up_user


@pytest.fixture(autouse=True)
def remote(root, monkeypatch, plain_environment):
    set_up_user(monkeypatch, root.parent)
    return bare_remote(root)


def changed(remote, branch=BRANCH):
    assert git(remote, "rev-parse", f"{branch}^") == git(remote, "rev-parse", "main")
    return git(remote, "diff", "--name-only", "main", branch).split()


def files(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_the_users_branch_index_and_work_tree_are_untouched(root, remote):
    git(root, "checkout", "-qb", "topic")
    commit(root, {"test_committed.py": IDLE})
    write(root, {"test_staged.py": IDLE})
    git(root, "add", ".")
    write(root, {"test_a.py": "half an edit (", "test_untracked.py": IDLE})
    before = files(root)
    assert f"open a pull request from {BRANCH} into main" in pr(root)
    assert before.items() <= files(root).items()
    assert read(root).keys() == {path.name for path in before if path.suffix == ".py"}
    assert changed(remote) == ["test_a.py"] and not branches(root)
    assert "up to date" in pr(root)


def test_a_dry_run_writes_nothing(root):
    before = files(root.parent)
    output = pr(root, "--dry-run")
    assert BRANCH in output and "1 change in 1 file" in output
    assert files(root.parent) == before


def test_no_push(root, remote):
    pr(root, "--no-push", "--signoff")
    assert (branches(root), branches(remote)) == ([BRANCH], [])
    tree = git(root, "rev-parse", f"{BRANCH}^{{tree}}")
    trailers = git(root, "log", "-1", "--format=%(trailers)", BRANCH)
    assert trailers == f"Codemods-Tree: {tree}\nSigned-off-by: Ada <ada@example.test>\n"
    git(root, "checkout", "-q", BRANCH)
    assert "checked out" in pr(root, "--no-push", status=2)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_autocrlf_changes_no_line_ending_or_mode(root, remote, ending):
    (root / "test_a.py").chmod(0o755)
    commit(root, {"test_a.py": IDLE.replace("\n", ending).encode()}, "origin", "main")
    git(root, "config", "core.autocrlf", "true")
    write(root, {"test_a.py": IDLE.replace("\n", "\r\n").encode()})
    pr(root)
    text = git(remote, "show", f"{BRANCH}:test_a.py")
    assert "skipif" in text and set(re.findall("\r?\n", text)) == {ending}
    assert git(remote, "ls-tree", BRANCH, "test_a.py").startswith("100755")


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_signed_commits(root, remote):
    key = root.parent / "key"
    for name, value in {"commit.gpgsign": "true", "gpg.format": "ssh", "user.signingkey": key}.items():
        git(root, "config", name, value)
    assert "cannot make the commit" in pr(root, status=2)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    pr(root)
    assert "BEGIN SSH SIGNATURE" in git(remote, "cat-file", "commit", BRANCH)
    assert "up to date" in pr(root)


@pytest.mark.parametrize("kind", ["linked", "shallow", "detached"])
def test_other_checkouts_use_the_fresh_base(root, remote, kind):
    commit(root, {"note.txt": "history"}, "origin", "main")
    other = root.parent / "other"
    if kind == "linked":
        git(root, "worktree", "add", "-q", other)
    else:
        git(root, "clone", "-q", *["--depth=1"] * (kind == "shallow"), remote.as_uri(), other)
    if kind == "detached":
        git(other, "checkout", "-q", "--detach")
    commit(root, {"test_b.py": IDLE}, "origin", "main")
    pr(other)
    assert changed(remote) == ["test_a.py", "test_b.py"]


def test_a_root_below_the_top_level(root, remote):
    commit(root, {"lib/pyproject.toml": "[tool.codemods]\n", "lib/test_b.py": IDLE}, "origin", "main")
    pr(root / "lib")
    assert changed(remote) == ["lib/test_b.py"]


def test_no_repository(root):
    shutil.rmtree(root / ".git")
    done = run(root, "pr", text=True)
    assert (done.returncode, done.stderr) == (2, f"error: {root} is not in a git repository\n")


def test_no_remote(root):
    git(root, "remote", "remove", "origin")
    assert "--no-push" in pr(root, status=2)
    pr(root, "--no-push")
    assert changed(root) == ["test_a.py"]


def test_no_identity(root, remote):
    (root.parent / "gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    assert "user.email" in pr(root, status=2)
    pr(root, "--dry-run")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("--base nowhere", "no branch nowhere"),
        ("--push-remote nowhere", "no remote 'nowhere'"),
        ("--title {nothing}", "no field {nothing}"),
        ("--split-by-owner", "CODEOWNERS"),
        ("--forge gitea", "needs --api-url"),
        ("--api-url http://127.0.0.1", "needs --forge"),
        ("--forge gitea --api-url http://127.0.0.1:port", "http or https address"),
        ("--forge gitea --api-url http://me:secret@127.0.0.1", "without a user"),
        ("absent.py", "not in the base commit"),
    ],
)
def test_bad_arguments(root, remote, args, message):
    assert message in pr(root, *args.split(), status=2)
    assert not branches(remote)


def test_a_rejected_push(root, remote):
    write(remote, {"hooks/pre-receive": "#!/bin/sh\necho against the rules >&2\nexit 1\n"})
    (remote / "hooks/pre-receive").chmod(0o755)
    assert "against the rules" in pr(root, status=2)


def test_an_amended_commit_is_left_alone_and_the_push_has_a_lease(root, remote):
    pr(root)
    ours = git(remote, "rev-parse", BRANCH)
    git(root, "checkout", "-q", ours)
    write(root, {"test_a.py": "# mended\n"})
    git(root, "commit", "-qa", "--amend", "--no-edit")
    git(root, "push", "-qf", "origin", f"HEAD:{BRANCH}")
    assert "left alone" in pr(root)
    with pytest.raises(GitError, match="stale info"):
        Remote(Repository(root), "origin").push(ours, BRANCH, ours)


def test_splitting(root, remote):
    owners = "/web/ @acme/web  # the front\n"
    commit(root, {".github/CODEOWNERS": owners} | {f"web/test_{name}.py": IDLE for name in "xyz"}, "origin", "main")
    pr(root, "--split-by-owner", "--max-files", 2)
    assert {branch.removeprefix(BRANCH): changed(remote, branch) for branch in branches(remote)} == {
        "-acme-web-1": ["web/test_x.py", "web/test_y.py"],
        "-acme-web-2": ["web/test_z.py"],
        "-unowned": ["test_a.py"],
    }


def test_a_change_is_never_split():
    parts = Splitter(max_files=1).parts(["ab", "cd", "e", "bc"])
    assert list(parts) == [("1", set("abcd")), ("2", {"e"})]


def test_the_command_in_the_body_reproduces_the_branch(root, remote, monkeypatch):
    commit(root, {"test_b.py": IDLE}, "origin", "main")
    pr(root, "--max-files", 1)
    command = re.search("^codemods (apply .*)", pr(root, "--max-files", 1, "--dry-run"), re.MULTILINE)[1]
    invoke(root, *shlex.split(command))
    assert git(root, "diff", f"origin/{BRANCH}-1") == ""
    monkeypatch.setattr(pull_requests, "_LONGEST_COMMAND", 10)
    assert "codemods pr -t explicit-skips --max-files=1 --no-push" in pr(root, "--max-files", 1, "--dry-run")


def test_verify_takes_only_kept_changes_and_hides_the_token(root, remote, monkeypatch):
    monkeypatch.setenv("GITEA_TOKEN", TOKEN)
    seen = root.parent / "seen"
    spy = f"import os\n\nopen({str(seen)!r}, 'a').write(os.environ.get('GITEA_TOKEN', '-'))\n"
    commit(root, {"conftest.py": spy, "test_b.py": "import not_installed\n" + IDLE}, "origin", "main")
    assert "left out, unverified" in pr(root, "--verify", "--python", sys.executable, status=1)
    assert changed(remote) == ["test_a.py"]
    assert set(seen.read_text()) == {"-"}


def test_the_base_is_never_committed_on(root, remote):
    git(root, "push", "-q", "origin", f"main:{BRANCH}")
    git(root, "branch", BRANCH)
    assert "the base itself" in pr(root, "--base", BRANCH, status=2)
    git(root, "remote", "remove", "origin")
    assert "the base itself" in pr(root, "--base", f"heads/{BRANCH}", "--no-push", status=2)
    assert git(remote, "rev-parse", BRANCH) == git(root, "rev-parse", BRANCH) == git(root, "rev-parse", "main")


def test_a_branch_is_not_moved_under_a_rebase(root):
    pr(root, "--no-push")
    ours, other = git(root, "rev-parse", BRANCH), root.parent / "other"
    git(root, "worktree", "add", "-q", other, BRANCH)
    git(other, "-c", "sequence.editor=echo break >>", "rebase", "-i", "HEAD~")
    commit(root, {"test_b.py": IDLE}, "origin", "main")
    assert "in a rebase" in pr(root, "--no-push", status=2)
    assert git(root, "rev-parse", BRANCH) == ours


def test_of_several_push_addresses_only_the_remotes_own_is_used(root, remote):
    mirror = root.parent / "mirror.git"
    git(root, "clone", "-q", "--bare", remote, mirror)
    for url in (mirror, remote):
        git(root, "remote", "set-url", "--add", "--push", "origin", url)
    pr(root)
    assert "up to date" in pr(root)
    assert (branches(remote), branches(mirror)) == ([BRANCH], [])


def test_a_shallow_clone_pushes_to_a_fork_that_is_behind(root, remote):
    fork, shallow = root.parent / "fork.git", root.parent / "shallow"
    git(root, "clone", "-q", "--bare", remote, fork)
    for text in "ab":
        commit(root, {"note.txt": text}, "origin", "main")
    git(root, "clone", "-q", "--depth=1", remote.as_uri(), shallow)
    git(shallow, "remote", "add", "fork", fork.as_uri())
    assert "history was fetched" in pr(shallow, "--push-remote", "fork")
    assert git(fork, "rev-parse", f"{BRANCH}^") == git(remote, "rev-parse", "main")


def test_only_a_review_replaces_a_reviewed_branch(root):
    review(root, "--no-push")
    reviewed = git(root, "rev-parse", BRANCH)
    commit(root, {"test_b.py": IDLE}, "origin", "main")
    assert "were reviewed" in pr(root, "--no-push")
    assert git(root, "rev-parse", BRANCH) == reviewed
    assert reviewed[:12] in review(root, "--no-push").output
    assert changed(root) == ["test_a.py", "test_b.py"]


def test_a_review_that_cannot_be_published_fails(root, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(root.parent))
    git(root, "checkout", "-qb", BRANCH)
    commit(root, {"note.txt": "mine"})
    git(root, "checkout", "-q", "main")
    assert review(root, "--no-push").exit_code == 2
    assert list(root.parent.glob("codemods-*.patch"))


@pytest.mark.parametrize("publish", [pr, lambda *args: review(*args).output], ids=["pr", "review"])
def test_a_rule_waits_until_the_one_that_it_needs_is_merged(root, remote, monkeypatch, publish):
    [second] = [rule for rule in TRANSFORMS if rule.name == "parametrize"]
    monkeypatch.setitem(vars(second), "needs", ("explicit-skips",))
    copies = "\n\n".join(
        f"def test_len_{n}():\n    text = {'x' * n!r}\n    assert len(text) == {n}\n" for n in range(1, 7)
    )
    commit(root, {"test_b.py": copies}, "origin", "main")
    assert "parametrize: waits for the changes of explicit-skips" in publish(root, "-t", "parametrize")
    assert branches(remote) == [BRANCH]
    git(remote, "update-ref", "refs/heads/main", BRANCH)
    assert "waits" not in publish(root, "-t", "parametrize")
    assert changed(remote, "codemods/parametrize") == ["test_b.py"]


def test_a_change_that_exposes_a_failure_is_listed_and_left_out(root, monkeypatch):
    test = """\
        import pytest
        from hypothesis import given, settings, strategies as st


        @settings(max_examples=20, database=None, deadline=None)
        @given(st.integers(0, 3))
        def test_positive(n):
            if n == 0:
                pytest.skip("zero")
            assert n > {}, "too small"
        """
    commit(root, {"test_good.py": test.format(0), "test_bad.py": test.format(1)}, "origin", "main")
    flags = ("--unsafe", "--verify", "--python", sys.executable, "--dry-run")
    result = invoke(root, "pr", "-t", "hypothesis-assume", *flags)
    bugs = result.stdout.partition("### Probable bugs")[2].partition("###")[0]
    assert result.exit_code == 1 and "1 change in 1 file" in result.stdout
    assert "test_bad.py" in bugs and "too small" in bugs and "test_good.py" not in bugs
