"""What the tests of `codemods pr` share: a tiny repository, a real Gitea, and stand-ins for GitHub and GitLab."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import ClassVar
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
import pytest
from typer.testing import CliRunner

from codemods.cli.commands import app
from codemods.model import CodemodsError
from tests.support import invoke, write

BRANCH = "codemods/explicit-skips"
TOKEN = "t0ken-that-must-not-leak"
IDLE = """\
import sys


def test_path():
    if sys.platform != "plan9":
        return
    assert sys.path
"""
CLEAN = "def test_sum():\n    assert 1 + 1 == 2\n"


def program(name):
    variable = f"CODEMODS_TEST_{name.upper()}"
    return os.environ.get(variable) or shutil.which(name) or pytest.skip(f"needs {name} on PATH or in ${variable}")


def git(folder, *args):
    done = subprocess.run(["git", *map(str, args)], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().removesuffix("\n")


def commit(folder, files, *push):
    write(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Edit")
    if push:
        git(folder, "push", "-q", *push)


def set_up_user(monkeypatch, folder):
    """An identity, and none of the real user's tokens."""
    config = folder / "gitconfig"
    config.write_text("[user]\nname = Ada\nemail = ada@example.test\n[init]\ndefaultBranch = main\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(folder))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in list(os.environ):
        if name.startswith(("GH_", "GITHUB_", "GITLAB_", "GITEA_", "FORGEJO_")) or name == "SSH_ASKPASS":
            monkeypatch.delenv(name)


def start_repository(root, remote):
    git(root, "init", "-q")
    git(root, "remote", "add", "origin", remote)
    commit(root, {"test_a.py": IDLE})


def bare_remote(root):
    remote = root.parent / "acme" / "shop.git"
    git(root, "init", "-q", "--bare", remote)
    start_repository(root, remote)
    git(root, "push", "-q", "origin", "main")
    return remote


def branches(repository):
    return git(repository, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/codemods").split()


def pr(folder, *args, status=0):
    """The output. `main` turns a CodemodsError into status 2."""
    try:
        result = invoke(folder, "pr", "-t", "explicit-skips", *map(str, args))
        found, output = result.exit_code, result.output
    except CodemodsError as error:
        found, output = 2, str(error)
    assert found == status, output
    assert TOKEN not in output
    return output


def review(folder, *args):
    """Accept every change, and publish it as reviewed."""
    with contextlib.chdir(folder):
        words = ["review", "--pr", "-t", "explicit-skips", *args]
        return CliRunner().invoke(app, words, input="a\na\n", catch_exceptions=False)


_GITEA_SETTINGS = """\
RUN_MODE = prod
WORK_PATH = {home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {home}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[api]
MAX_RESPONSE_ITEMS = 3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Error
"""


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@contextlib.contextmanager
def real_gitea(*users):
    """Yield its address and each user's token."""
    executable = program("gitea")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        Path(home, "app.ini").write_text(_GITEA_SETTINGS.format(home=home, port=port))
        options = {"cwd": home, "env": {"HOME": home, "PATH": os.environ["PATH"], "USER": "gitea"}}
        if os.getuid() == 0:  # it refuses to run as root
            for path in (home, Path(home, "app.ini")):
                shutil.chown(path, "nobody")
            options |= {"user": "nobody", "group": 65534, "extra_groups": []}
        command = [executable, "--config", f"{home}/app.ini", "--work-path", home]

        def manage(words):
            done = subprocess.run([*command, *words.split()], capture_output=True, text=True, **options)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        manage("migrate")
        flags = "--random-password --must-change-password=false --access-token"
        tokens = {
            user: manage(f"admin user create --username {user} --email {user}@example.test {flags}")
            .partition("created... ")[2]
            .split()[0]
            for user in users
        }
        scoped = f"admin user generate-access-token --username {users[0]} --token-name reader --scopes read:repository"
        tokens[f"{users[0]}, to read"] = manage(f"{scoped} --raw").split()[-1]
        url, log = f"http://127.0.0.1:{port}", Path(home, "web.log")

        def is_up():
            assert server.poll() is None, log.read_text()
            with contextlib.suppress(httpx.TransportError):
                return httpx.get(f"{url}/api/v1/version", trust_env=False).is_success

        with log.open("w") as out, subprocess.Popen([*command, "web"], stdout=out, stderr=out, **options) as server:
            try:
                eventually(is_up)
                yield url, tokens
            finally:
                server.kill()


@dataclass
class Fault:
    """Another reply to the next requests that match."""

    method: str
    ending: str  # of the path
    status: int  # 0 for no reply
    headers: dict = field(default_factory=dict)
    message: str = "trouble"
    times: int = 1
    works: bool = False  # the request has its effect all the same


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        forge, url = self.server, urlsplit(self.path)
        fields = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        forge.requests.append((self.command, url.path, fields))
        fault = next(
            (f for f in forge.faults if f.times and f.method == self.command and url.path.endswith(f.ending)), None
        )
        if self.headers.get(forge.login[0]) != forge.login[1].format(forge.token):
            reply = 401, {"message": "Bad credentials"}, {}
        elif not fault or fault.works:
            query = dict(parse_qsl(url.query))
            reply = forge.answer(self.command, url.path.split("/")[3:], query, fields)
            known = forge.published.get((self.command, url.path.rstrip("0123456789").rpartition("/")[2]), "")
            forge.unpublished += {*query, *fields} - {*known.split(), "page", "per_page"}
        if fault:
            fault.times -= 1
            reply = fault.status, {"message": fault.message}, fault.headers
        status, content, headers = reply
        if not status:
            self.rfile.read()  # until the client gives up
            return
        data = json.dumps(content).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Type": "application/json", "Content-Length": len(data)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PATCH = do_PUT = do_GET

    def log_message(self, *args):
        pass


class StandIn(ThreadingHTTPServer):
    """Serves acme/shop and its fork ada/shop. `pulls` has each pull request as the API shows it."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.pulls, self.requests, self.faults, self.unpublished = [], [], [], []
        self.token, self.scopes, self.repository = TOKEN, ["repo", "api"], {"archived": False}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *args):
        self.shutdown()
        self.server_close()
        assert not self.unpublished, "the forge's API description has no such parameters"

    @property
    def flags(self):
        return "--forge", self.name, "--api-url", self.origin + self.api

    @property
    def writes(self):
        return [request for request in self.requests if request[0] != "GET"]

    def page(self, items, query):
        size, page = min(int(query.get("per_page", 20)), 100), int(query.get("page", 1))
        link = {"Link": f'<{self.origin}/next?{urlencode(query | {"page": page + 1})}>; rel="next"'}
        return 200, items[::-1][(page - 1) * size : page * size], link if len(items) > page * size else {}


class GitHubStandIn(StandIn):
    name, api, variable, body, collection = "github", "/api/v3", "GH_ENTERPRISE_TOKEN", "body", "/pulls"
    login = "Authorization", "Bearer {}"
    # GitHub's OpenAPI description gives each call these parameters. A path that ends in a number has the key "".
    published: ClassVar = {
        ("GET", "pulls"): "state head base sort direction",
        ("POST", "pulls"): "title head head_repo base body maintainer_can_modify draft issue",
        ("PATCH", ""): "title body state base maintainer_can_modify",
        ("POST", "labels"): "labels",
        ("POST", "requested_reviewers"): "reviewers team_reviewers",
    }

    def add(self, branch, owner="acme", **fields):
        number = len(self.pulls) + 1
        head = {"ref": branch, "label": f"{owner}:{branch}", "sha": "0" * 40, "repo": {"full_name": f"{owner}/shop"}}
        pull = {"number": number, "html_url": f"{self.origin}/pull/{number}", "state": "open", "merged_at": None}
        self.pulls.append(pull | {"title": "Other", "body": None} | fields | {"head": head})
        return self.pulls[-1]

    def answer(self, method, path, query, fields):
        def invalid(message):
            return 422, {"message": "Validation Failed", "errors": [{"code": "custom", "message": message}]}, {}

        def having(state, label):
            return [p for p in self.pulls if state in ("all", p["state"]) and label in (None, p["head"]["label"])]

        if len(fields.get("body", "")) > 65_536 or len(fields.get("title", "")) > 256:
            return invalid("body is too long (maximum is 65536 characters)")
        match method, path:
            case "GET", ["repos", "acme" | "ada" as owner, "shop"]:
                repository = {"full_name": f"{owner}/shop", "private": True} | self.repository
                return 200, repository, {"X-OAuth-Scopes": ", ".join(self.scopes)} if self.token == TOKEN else {}
            case "GET", ["repos", "acme", "shop", "pulls"]:
                return self.page(having(query.get("state", "open"), query.get("head")), query)
            case "POST", ["repos", "acme", "shop", "pulls"]:
                if not {"head", "base"} <= fields.keys():
                    return invalid("head and base are required")
                owner, _, branch = fields["head"].rpartition(":")
                if having("open", label := f"{owner or 'acme'}:{branch}"):
                    return invalid(f"A pull request already exists for {label}.")
                return 201, self.add(branch, owner or "acme", **fields), {}
            case "PATCH", ["repos", "acme", "shop", "pulls", number]:
                self.pulls[int(number) - 1].update(fields)
                return 200, self.pulls[int(number) - 1], {}
            case "POST", ["repos", "acme", "shop", "issues", number, "labels"]:
                self.pulls[int(number) - 1].update(fields)
                return 200, [{"name": name} for name in fields["labels"]], {}
            case "POST", ["repos", "acme", "shop", "pulls", number, "requested_reviewers"]:
                self.pulls[int(number) - 1].update(fields)
                return 201, self.pulls[int(number) - 1], {}
        return 404, {"message": "Not Found"}, {}


class GitLabStandIn(StandIn):
    name, api, variable, body, collection = "gitlab", "/api/v4", "GITLAB_TOKEN", "description", "/merge_requests"
    login = "PRIVATE-TOKEN", "{}"
    # These are among the parameters that GitLab documents for each call.
    published: ClassVar = {
        ("GET", "users"): "username",
        ("GET", "merge_requests"): "state source_branch target_branch",
        ("POST", "merge_requests"): "title description source_branch target_branch target_project_id",
        ("PUT", ""): "title description state_event add_labels reviewer_ids",
    }

    def add(self, branch, owner="acme", **fields):
        number = len(self.pulls) + 1
        pull = {"iid": number, "web_url": f"{self.origin}/-/merge_requests/{number}", "state": "opened"}
        pull |= {"source_branch": branch, "source_project_id": 1 + (owner != "acme"), "sha": "0" * 40}
        self.pulls.append(pull | {"title": "Other", "description": None} | fields)
        return self.pulls[-1]

    def answer(self, method, path, query, fields):
        def having(state, branch):
            return [p for p in self.pulls if state in ("all", p["state"]) and branch in (None, p["source_branch"])]

        if len(fields.get("description", "")) > 1_048_576 or len(fields.get("title", "")) > 255:
            return 400, {"message": {"description": ["is too long"]}}, {}
        match method, path:
            case "GET", ["users"]:
                return 200, [{"id": 7}] * (query["username"] == "bob"), {}
            case "GET", ["projects", "acme%2Fshop" | "ada%2Fshop" as project]:
                is_open = not self.repository["archived"]
                return 200, {"id": 1 + (project != "acme%2Fshop"), "can_create_merge_request_in": is_open}, {}
            case "GET", ["personal_access_tokens", "self"]:
                return 200, {"scopes": self.scopes}, {}
            case "GET", ["projects", "acme%2Fshop", "merge_requests"]:
                return self.page(having(query.get("state", "all"), query.get("source_branch")), query)
            case "POST", ["projects", project, "merge_requests"]:
                owner, branch = project.partition("%2F")[0], fields["source_branch"]
                if any(p["source_project_id"] == 1 + (owner != "acme") for p in having("opened", branch)):
                    return 409, {"message": ["Another open merge request already exists for this source branch"]}, {}
                return 201, self.add(branch, owner, **fields), {}
            case "PUT", ["projects", "acme%2Fshop", "merge_requests", number]:
                self.pulls[int(number) - 1].update(fields, **{"state": "closed"} if "state_event" in fields else {})
                return 200, self.pulls[int(number) - 1], {}
        return 404, {"message": "404 Project Not Found"}, {}
