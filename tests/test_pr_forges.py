"""The GitHub and GitLab adapters against stand-in servers, and the parts of `codemods pr` that are pure."""

import re
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from markdown_it import MarkdownIt

from codemods.forge import api, client
from codemods.forge.address import parse_address
from codemods.forge.gitlab import GitLab
from codemods.forge.login import FORGES
from codemods.forge.markdown import code, prose
from codemods.forge.markers import Marker, marker_in
from tests.support import REPOSITORY, invoke, run
from tests.support.forges import (
    BRANCH,
    CLEAN,
    IDLE,
    TOKEN,
    Fault,
    GitHubStandIn,
    GitLabStandIn,
    bare_remote,
    branches,
    commit,
    git,
    pr,
    program,
    review,
    set_up_user,
)

only_github = pytest.mark.parametrize("forge", [GitHubStandIn], indirect=True)


@pytest.fixture
def waits(monkeypatch):
    """The pauses, which are noted instead of made."""
    seconds = []
    for module in (api, client):
        monkeypatch.setattr(
            module, "time", SimpleNamespace(sleep=seconds.append, time=time.time, monotonic=time.monotonic)
        )
    return seconds


@pytest.fixture
def remote(root, monkeypatch):
    set_up_user(monkeypatch, root.parent)
    return bare_remote(root)


@pytest.fixture(params=[GitHubStandIn, GitLabStandIn])
def forge(request, remote, waits, monkeypatch):
    with request.param() as server:
        monkeypatch.setenv(server.variable, TOKEN)
        yield server


def test_open_rerun_refresh_and_close(forge, root):
    assert "opened" in pr(root, *forge.flags, "--draft", "--label", "tests", "--reviewer", "bob")
    [pull] = forge.pulls
    if forge.name == "github":
        assert (pull["draft"], pull["labels"], pull["reviewers"]) == (True, ["tests"], ["bob"])
    else:
        assert (pull["title"][:7], pull["add_labels"], pull["reviewer_ids"]) == ("Draft: ", "tests", [7])
    writes, title = forge.writes, pull["title"]
    assert "up to date" in pr(root, *forge.flags)
    assert forge.writes == writes
    commit(root, {"test_b.py": IDLE}, "origin", "main")
    assert "refreshed" in pr(root, *forge.flags)
    assert pull["title"] == title and "test_b.py" in pull[forge.body]
    commit(root, {"test_a.py": CLEAN, "test_b.py": CLEAN}, "origin", "main")
    pr(root, *forge.flags)
    assert [pull["state"] for pull in forge.pulls] == ["closed"]
    commit(root, {"test_a.py": IDLE, "test_b.py": IDLE}, "origin", "main")
    assert ": opened" in pr(root, *forge.flags), "it was not a reviewer who closed it"
    assert not [path for path in root.parent.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]


def test_ours_is_found_on_a_later_page_among_strangers(forge, root):
    pr(root, *forge.flags)
    for number in range(210):
        forge.add(BRANCH if number % 2 else f"topic-{number}", "stranger")
    assert "up to date" in pr(root, *forge.flags)
    assert len(forge.writes) == 1


def test_closed_stays_closed_though_a_bot_wrote_below_the_marker(forge, root):
    pr(root, *forge.flags)
    forge.pulls[0].update({"state": "closed", forge.body: forge.pulls[0][forge.body] + "\r\n\r\nSummary by a bot"})
    assert "not opened again" in pr(root, *forge.flags)


def test_a_fork(forge, root, remote):
    fork = root.parent / "ada" / "shop.git"
    git(root, "clone", "-q", "--bare", remote, fork)
    git(root, "remote", "add", "fork", fork)
    pr(root, *forge.flags, "--push-remote", "fork")
    assert "up to date" in pr(root, *forge.flags, "--push-remote", "fork")
    [(_, _, fields)] = forge.writes
    assert fields.get("head") == f"ada:{BRANCH}" or fields["target_project_id"] == 1
    assert (branches(fork), branches(remote)) == ([BRANCH], [])


@pytest.mark.parametrize("trouble", ["502 before", "502 after", "time-out after", "exists already"])
def test_trouble_while_opening_makes_no_duplicate(forge, root, monkeypatch, trouble):
    status = {"5": 502, "t": 0, "e": 422 if forge.name == "github" else 409}[trouble[0]]
    if not status:
        monkeypatch.setattr(client, "_TIMEOUT", 0.5)
    forge.faults.append(Fault("POST", forge.collection, status, works=trouble != "502 before"))
    assert "opened" in pr(root, *forge.flags)
    assert len(forge.pulls) == 1


def test_retries_are_bounded_and_a_rerun_finishes(forge, root):
    forge.faults.append(Fault("POST", forge.collection, 500, message=f"echo {TOKEN}", times=99))
    assert "gave 500" in pr(root, *forge.flags, "--label", "tests", status=2)
    assert len(forge.writes) == 3
    forge.faults[:] = [Fault("POST", "/labels", 503, times=99), Fault("PUT", "/1", 503, times=99)]
    assert "Run again to finish" in pr(root, *forge.flags, "--label", "tests", status=2)
    forge.faults.clear()
    pr(root, *forge.flags, "--label", "tests")
    [pull] = forge.pulls
    assert "tests" in (pull.get("labels") or pull["add_labels"])
    assert not marker_in(pull[forge.body]).is_pending


def test_rate_limits(forge, root, waits):
    def spent(seconds):
        prefix, status = ("X-", 403) if forge.name == "github" else ("", 429)
        headers = {f"{prefix}RateLimit-Remaining": 0, f"{prefix}RateLimit-Reset": int(time.time()) + seconds}
        return Fault("POST", forge.collection, status, headers)

    forge.faults.append(spent(3000))
    assert "Run again later" in pr(root, *forge.flags, status=2)
    forge.faults += [
        Fault("POST", forge.collection, 429, {"Retry-After": 7}),
        Fault("POST", forge.collection, 403, message="You have exceeded a secondary rate limit"),
        spent(500),
    ]
    assert "waiting 7 s" in pr(root, *forge.flags)
    assert [wait for wait in waits if wait > 1] == [7, 60, pytest.approx(470, abs=30)]
    assert len(forge.pulls) == 1


def test_a_redirect_to_another_origin_is_not_followed(forge, root, remote):
    with type(forge)() as other:
        forge.faults.append(Fault("GET", "shop", 301, {"Location": f"{other.origin}/api"}))
        assert "the token is not sent" in pr(root, *forge.flags, status=2)
    assert not other.requests and not branches(remote)


@only_github
def test_a_redirect_within_the_origin_is_followed(forge, root):
    forge.faults.append(Fault("GET", "shop", 301, {"Location": f"{forge.origin}/api/v3/repos/acme/shop"}))
    assert "opened" in pr(root, *forge.flags)


@pytest.mark.parametrize("token", ["", "refused-secret", "two\nsecret lines"])
def test_a_bad_token_is_found_before_any_push(forge, root, remote, monkeypatch, token):
    monkeypatch.setenv(forge.variable, token)
    output = pr(root, *forge.flags, status=2)
    assert forge.variable in output and "secret" not in output
    assert not branches(remote)


def test_a_token_that_may_not_open_is_found_before_any_push(forge, root, remote):
    forge.scopes = ["public_repo", "read_api"]
    assert "lacks the scope" in pr(root, *forge.flags, status=2)
    forge.scopes, forge.repository = ["repo", "api"], {"archived": True}
    assert "cannot open pull requests in acme/shop" in pr(root, *forge.flags, status=2)
    assert not branches(remote) and not forge.writes


@only_github
def test_a_token_without_scopes_is_tried_with_an_empty_request(forge, root, remote, monkeypatch):
    forge.token = f"github_pat_{TOKEN}"
    monkeypatch.setenv(forge.variable, forge.token)
    forge.faults.append(Fault("POST", "/pulls", 403, message="Resource not accessible by personal access token"))
    assert "Resource not accessible" in pr(root, *forge.flags, status=2)
    assert not branches(remote)
    assert "opened" in pr(root, *forge.flags)
    assert len(forge.pulls) == 1


def test_a_pushurl_may_lead_to_a_fork(forge, root, remote):
    fork = root.parent / "ada" / "shop.git"
    git(root, "clone", "-q", "--bare", remote, fork)
    git(root, "remote", "set-url", "--push", "origin", fork)
    pr(root, *forge.flags)
    assert "up to date" in pr(root, *forge.flags)
    [(_, _, fields)] = forge.writes
    assert fields.get("head") == f"ada:{BRANCH}" or fields["target_project_id"] == 1
    assert (branches(fork), branches(remote)) == ([BRANCH], [])


@only_github
def test_a_reviewed_pull_request_is_neither_replaced_nor_closed(forge, root, remote):
    assert review(root, *forge.flags).exit_code == 0
    reviewed, writes = git(remote, "rev-parse", BRANCH), forge.writes
    for files in ({"test_b.py": IDLE}, {"test_a.py": CLEAN, "test_b.py": CLEAN}):
        commit(root, files, "origin", "main")
        assert "left alone: it holds changes that were reviewed" in pr(root, *forge.flags)
    assert (git(remote, "rev-parse", BRANCH), forge.writes) == (reviewed, writes)


@only_github
def test_a_split_does_not_propose_reviewed_changes_again(forge, root):
    commit(root, {"test_b.py": IDLE}, "origin", "main")
    assert review(root, *forge.flags).exit_code == 0
    assert pr(root, *forge.flags, "--max-files", 1).count("not opened: reviewed changes of explicit-skips") == 2
    assert len(forge.pulls) == 1


@only_github
@pytest.mark.parametrize("fault", ["1 / 0", "'undefined()'"])
def test_a_rule_that_fails_keeps_its_pull_request(forge, root, fault):
    code = (
        "from codemods.api import rule\n@rule('mine')\ndef mine(file):\n    for m in file.find('return'):\n"
        "        yield file.change(m.node, 'Title', m.replace({}))\n"
    )
    plugin = root.parent / "rules.py"
    flags = ["pr", "-t", "mine", "--plugin", str(plugin), *forge.flags]
    plugin.write_text(code.format("'return None'"))
    assert "opened" in invoke(root, *flags).output
    writes = forge.writes
    plugin.write_text(code.format(fault))
    assert "mine failed. The warnings say why." in invoke(root, *flags).output
    assert forge.writes == writes


@only_github
def test_a_traceback_shows_no_token(forge, root, monkeypatch):
    monkeypatch.setenv("CODEMODS_DEBUG", "1")
    forge.faults.append(Fault("GET", "shop", 401, message=f"echo {TOKEN}"))
    done = run(root, "pr", *forge.flags, text=True)
    assert "Traceback" in done.stderr and TOKEN not in done.stdout + done.stderr


@only_github
def test_a_refused_draft_or_label_is_a_warning(forge, root):
    forge.faults.append(Fault("POST", "/pulls", 422, message="Draft pull requests are not supported"))
    forge.faults.append(Fault("POST", "/labels", 403, times=99))
    assert pr(root, *forge.flags, "--draft", "--label", "tests").count("warning") == 2
    assert [pull["draft"] for pull in forge.pulls] == [False]


def test_a_title_may_hold_the_draft_prefix(forge, root):
    for _ in range(2):
        pr(root, *forge.flags, "--title", "Draft: {count} of {transform}")
    assert forge.pulls[0]["title"] == "Draft: 1 of explicit-skips"


@only_github
def test_a_long_body_is_cut(forge, root):
    tests = (IDLE.partition("\n\n\n")[2].replace("test_path", f"test_{'é' * 1500}_{number}") for number in range(50))
    commit(root, {"test_a.py": "import sys\n\n\n" + "\n\n".join(tests)}, "origin", "main")
    pr(root, *forge.flags)
    body = forge.pulls[0]["body"]
    assert "50 changes" in body and re.search(r"and \d+ more", body) and "codemods apply" in body and marker_in(body)


@only_github
def test_a_narrower_run_keeps_siblings_and_closes_nothing(forge, root):
    copies = "".join(f"\n\ndef test_len_{n}():\n    assert len({'x' * n!r}) == {n}\n" for n in (1, 2, 3, 4))
    commit(root, {"test_a.py": IDLE + copies, "test_b.py": CLEAN}, "origin", "main")
    pr(root, *forge.flags, "-t", "parametrize")
    assert "#2" in forge.pulls[0]["body"] and "#1" in forge.pulls[1]["body"]
    writes = forge.writes
    pr(root, *forge.flags)
    pr(root, *forge.flags, "test_b.py")
    assert forge.writes == writes


@only_github
def test_a_run_without_unsafe_does_not_close_an_unsafe_one(forge, root):
    commit(root, {"test_a.py": "def test_nothing():\n    pass\n"}, "origin", "main")
    pr(root, *forge.flags, "--unsafe")
    assert "### Unsafe" in forge.pulls[0]["body"]
    pr(root, *forge.flags)
    assert forge.pulls[0]["state"] == "open"


@only_github
def test_tests_that_cannot_run_close_nothing(forge, root):
    commit(root, {"test_a.py": "import not_installed\n" + IDLE}, "origin", "main")
    pr(root, *forge.flags)
    pr(root, *forge.flags, "--verify", "--python", sys.executable, status=1)
    assert forge.pulls[0]["state"] == "open"


@only_github
def test_a_pull_request_whose_changes_are_all_exposed_is_closed_with_the_failures(forge, root):
    commit(root, {"test_sum.py": "def test_sum():\n    1 + 1 == 3\n"}, "origin", "main")
    flags = (*forge.flags, "-t", "dead-checks", "--unsafe")
    pr(root, *flags)
    said = pr(root, *flags, "--verify", "--python", sys.executable, status=1)
    [pull] = [pull for pull in forge.pulls if pull["state"] == "closed"]
    for text in (said, pull["body"]):
        assert "since verification left no change to propose (1 exposed)" in text
        assert "test_sum passed, and now fails" in text
        assert "nothing is left" not in text


def live_text(markdown):
    """What a forge would look through for mentions and links."""
    tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} <= {"text", "code_inline", "strong_open", "strong_close", "softbreak"}
    return " ".join(token.content for token in [*tokens, *inline] if token.type in ("text", "html_block"))


LIVELY = [
    "@all", "fixes #12", "GH-12", "!3 ~bug %v1 &4 $5", "a\n/close", "<img src=x>", "[a](b)", "www.example.test",
    "` @all `` #1", "`a`@all`b`", "a | @all", "\\` @all", ":tada:", "deadbeef1", "f(a, b)`@all", "`\n\n@all`",
    f"\n{Marker('x', '0', '0')}\n",
]  # fmt: skip


@pytest.mark.parametrize("text", LIVELY)
@pytest.mark.parametrize("quote", [prose, code])
def test_users_text_stays_text(quote, text):
    for markdown in (f"- {quote(text)}", f"| a | b |\n| - | - |\n| {quote(text)} | c |"):
        assert re.fullmatch(r"[a-z :]*", live_text(markdown))
        assert not marker_in(markdown)


def test_a_file_name_stays_text_in_the_body(root, remote):
    commit(root, {"test_@all #7 <b>[red]|`.py": IDLE}, "origin", "main")
    output = invoke(root, "pr", "--dry-run", "-t", "explicit-skips").stdout
    assert "test_@all #7 <b>[red]" in output
    assert not re.search("@all|#7|<b>", live_text(output))


def test_markers_of_earlier_releases_are_read():
    marker = marker_in("Text\n\n<!-- codemods parametrize scope=1db0996e content=fefebf8d93e0e2fb pending -->")
    assert marker == Marker("parametrize", "1db0996e", "fefebf8d93e0e2fb", is_pending=True)


@pytest.mark.parametrize(
    ("url", "path", "api_url"),
    [
        ("https://me:secret@github.com/a/b.git", "a/b", "https://api.github.com"),
        ("git@github.com:a/b.git", "a/b", "https://api.github.com"),
        ("ssh://git@ssh.github.com:443/a/b", "a/b", "https://api.github.com"),
        ("acme@acme.ghe.com:a/b.git", "a/b", "https://api.acme.ghe.com"),
        ("https://github.example.test/a/b/", "a/b", "https://github.example.test/api/v3"),
        ("git@ssh.gitlab.example.test:a/b", "a/b", "https://ssh.gitlab.example.test/api/v4"),
        ("ssh://git@gitlab.com:2222/a/sub/b.git", "a/sub/b", "https://gitlab.com/api/v4"),
        ("http://gitea.example.test:3000/git/a/b", "git/a/b", "http://gitea.example.test:3000/git/api/v1"),
        ("git@codeberg.org:a/b.git", "a/b", "https://codeberg.org/api/v1"),
        ("https://example.test/github.com/b", "github.com/b", None),
        ("/srv/github/a/b.git", "a/b", None),
        ("https://[broken/a/b", "", None),
    ],
)
def test_addresses(url, path, api_url):
    address = parse_address(url)
    assert (address.path, address.forge and FORGES[address.forge].api_url(address)) == (path, api_url)


def test_gitlab_under_a_mount():
    address = parse_address("http://127.0.0.1/git/a/sub/b.git")
    forge = GitLab("http://127.0.0.1/git/api/v4/", TOKEN, address, address)
    assert forge._project(address) == "projects/a%2Fsub%2Fb"


def test_the_documented_workflow_passes_actionlint():
    page = (REPOSITORY / "docs/pull-requests.md").read_text(encoding="utf-8")
    [workflow] = [text for text in re.findall(r"```yaml\n(.*?)```", page, re.DOTALL) if "runs-on" in text]
    done = subprocess.run([program("actionlint"), "-"], input=workflow, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
