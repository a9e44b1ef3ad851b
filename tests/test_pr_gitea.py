"""`codemods pr` from end to end, against a real Gitea on the loopback address."""

import httpx
import pytest

from tests.support import invoke
from tests.support.forges import (
    BRANCH,
    CLEAN,
    IDLE,
    commit,
    eventually,
    git,
    pr,
    real_gitea,
    set_up_user,
    start_repository,
)


@pytest.fixture(scope="module")
def gitea():
    with real_gitea("ada", "bob") as server:
        yield server


class Hosted:
    """A private repository of Ada's. Git has no login, so `codemods pr` must offer it the token."""

    def __init__(self, root, url, tokens):
        self.root, self.url, self.tokens, self.name = root, url, tokens, root.parent.name
        self.api("POST", "/user/repos", name=self.name, private=True, default_branch="main")
        self.writable = f"{url}/ada/{self.name}.git".replace("://", f"://ada:{tokens['ada']}@")
        start_repository(root, f"{url}/ada/{self.name}.git")
        git(root, "push", "-q", self.writable, "main")
        eventually(lambda: not self.api("GET", "").json()["empty"])

    def api(self, method, path, user="ada", check=True, **fields):
        path = path if path.startswith("/") else f"/repos/ada/{self.name}/{path}".rstrip("/")
        headers = {"Authorization": f"token {self.tokens[user]}"}
        response = httpx.request(method, f"{self.url}/api/v1{path}", json=fields or None, headers=headers, timeout=60)
        assert response.is_success or not check, response.text
        return response

    def pr(self, *args, **options):
        return pr(self.root, "--forge", "gitea", *args, **options)

    def pulls(self):
        return sorted(self.api("GET", "pulls?state=all").json(), key=lambda pull: pull["number"])

    def tip(self):
        return git(self.root, "ls-remote", self.writable, f"refs/heads/{BRANCH}")[:40]

    def move_base(self, files):
        commit(self.root, files, self.writable, "main")


@pytest.fixture
def hosted(gitea, root, monkeypatch):
    set_up_user(monkeypatch, root.parent)
    monkeypatch.setenv("GITEA_TOKEN", gitea[1]["ada"])
    return Hosted(root, *gitea)


def test_open_rerun_refresh_and_close(hosted, root):
    for name in ("a", "b", "c", "tests"):  # The last is on the second page, to which Gitea sends no link.
        hosted.api("POST", "labels", name=name, color="#00aabb")
    hosted.api("PUT", "collaborators/bob", permission="write")
    git(root, "config", "credential.helper", f"store --file={root}/.git/stored")
    output = hosted.pr("--draft", "--label", "tests", "--label", "absent", "--reviewer", "@bob")
    assert "opened" in output and "no label 'absent'" in output
    [pull] = hosted.pulls()
    assert pull["draft"] and [label["name"] for label in pull["labels"]] == ["tests"]
    assert [user["login"] for user in pull["requested_reviewers"]] == ["bob"]
    token = hosted.tokens["ada"].encode()
    assert not [path for path in root.rglob("*") if path.is_file() and token in path.read_bytes()]
    git(root, "config", "--unset", "credential.helper")

    first = hosted.tip()
    assert "up to date" in hosted.pr()
    assert hosted.tip() == first

    hosted.move_base({"test_b.py": IDLE})
    assert "refreshed" in hosted.pr()
    [pull] = hosted.pulls()
    assert pull["draft"] and "2 changes in 2 files" in pull["body"]
    assert git(root, "rev-parse", f"{hosted.tip()}^") == git(root, "rev-parse", "main")

    hosted.move_base({"test_a.py": CLEAN, "test_b.py": CLEAN})
    assert "closed, since nothing is left" in hosted.pr()
    assert [pull["state"] for pull in hosted.pulls()] == ["closed"]


@pytest.mark.slow
def test_a_reviewers_commit_is_kept(hosted):
    hosted.pr()
    hosted.api("POST", "contents/note.txt", branch=BRANCH, content="aGk=")
    theirs = hosted.tip()
    hosted.move_base({"test_b.py": IDLE})
    assert "left alone" in hosted.pr()
    hosted.move_base({"test_a.py": CLEAN, "test_b.py": CLEAN})
    assert "left open" in hosted.pr()
    assert hosted.tip() == theirs


@pytest.mark.slow
def test_closed_stays_closed_until_the_changes_differ(hosted):
    hosted.pr()
    hosted.api("PATCH", "pulls/1", state="closed")
    hosted.api("DELETE", f"branches/{BRANCH}")
    hosted.move_base({"test_a.py": "# Lines have moved.\n" + IDLE})
    assert "not opened again" in hosted.pr()
    assert not hosted.tip()
    hosted.move_base({"test_b.py": IDLE})
    hosted.pr()
    assert [pull["state"] for pull in hosted.pulls()] == ["closed", "open"]


@pytest.mark.slow
def test_merged(hosted, root):
    hosted.pr()
    eventually(lambda: hosted.api("POST", "pulls/1/merge", check=False, Do="squash").is_success)
    assert "Nothing to change" in hosted.pr()
    git(root, "pull", "-q", "--ff-only", hosted.writable, "main")
    assert invoke(root, "check", "-t", "explicit-skips").exit_code == 0
    hosted.move_base({"test_b.py": IDLE})
    hosted.pr()
    assert [(pull["merged"], pull["state"]) for pull in hosted.pulls()] == [(True, "closed"), (False, "open")]


def test_an_empty_repository_with_a_remote_will_do(hosted, root):
    """The documented GitLab job starts from one."""
    empty = root.parent / "empty"
    git(root, "init", "-q", empty)
    git(empty, "remote", "add", "origin", git(root, "remote", "get-url", "origin"))
    assert "opened" in pr(empty, "--forge", "gitea", "--api-url", f"{hosted.url}/api/v1")


def test_an_unknown_forge_is_only_pushed_to(hosted, root):
    git(root, "remote", "set-url", "origin", hosted.writable)
    output = pr(root)
    assert "--forge" in output and "open a pull request" in output and hosted.tokens["ada"] not in output
    assert hosted.tip() and not hosted.pulls()


def test_a_token_that_only_reads_is_found_before_any_push(hosted, root, monkeypatch):
    git(root, "remote", "set-url", "origin", hosted.writable)
    monkeypatch.setenv("GITEA_TOKEN", hosted.tokens["ada, to read"])
    assert "cannot open pull requests" in hosted.pr(status=2)
    assert not hosted.tip()


def test_a_pull_request_of_the_first_release_is_updated(hosted, root):
    git(root, "checkout", "-qb", BRANCH)
    commit(root, {"test_a.py": f"# An earlier rewrite.\n{IDLE}"})
    git(root, "commit", "-q", "--amend", "-m", f"Title\n\nCodemods-Tree: {git(root, 'rev-parse', 'HEAD^{tree}')}")
    git(root, "push", "-q", hosted.writable, BRANCH)
    body = "Text\n\n<!-- codemods explicit-skips scope=d493c4f8 content=fefebf8d93e0e2fb -->"
    eventually(
        lambda: hosted.api("POST", "pulls", check=False, head=BRANCH, base="main", title="T", body=body).is_success
    )
    assert "refreshed" in hosted.pr()
    [pull] = hosted.pulls()
    assert "1 change in 1 file" in pull["body"] and "scope=d493c4f8" in pull["body"]


def test_a_fork(hosted, root, monkeypatch):
    hosted.api("PUT", "collaborators/bob", permission="read")
    hosted.api("POST", "forks", user="bob", name=hosted.name)
    git(root, "remote", "add", "fork", f"{hosted.url}/bob/{hosted.name}.git")
    monkeypatch.setenv("GITEA_TOKEN", "0" * 40)
    assert "refused the token in GITEA_TOKEN" in hosted.pr("--push-remote", "fork", status=2)
    monkeypatch.setenv("GITEA_TOKEN", hosted.tokens["bob"])
    assert "opened" in hosted.pr("--push-remote", "fork")
    assert "up to date" in hosted.pr("--push-remote", "fork")
    [pull] = hosted.pulls()
    assert pull["head"]["repo"]["owner"]["login"] == "bob" and not hosted.tip()
