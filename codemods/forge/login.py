"""The forge and its token are chosen here, and the forge is asked whether the token will do."""

import contextlib
import os
import subprocess
from collections.abc import Callable, Iterator

import httpx

from codemods.forge.address import Address, parse_address
from codemods.forge.api import Forge
from codemods.forge.client import ApiError
from codemods.forge.gitea import Gitea
from codemods.forge.github import GitHub
from codemods.forge.gitlab import GitLab
from codemods.forge.repository import Repository
from codemods.model import CodemodsError

FORGES: dict[str, type[Forge]] = {"github": GitHub, "gitlab": GitLab, "gitea": Gitea}
_ENTERPRISE_VARIABLES = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")


def log_in(
    repository: Repository,
    target: Address,
    source: Address,
    name: str | None,
    api_url: str | None,
    warn: Callable[[str], None],
) -> Forge | None:
    """Return None for a forge that we do not know."""
    kind = FORGES.get(name or target.forge or "")
    if not kind:
        if api_url:
            raise CodemodsError("--api-url needs --forge here, since the remote's address does not tell the forge")
        if target.host:
            warn(f"{target.host} is not known as a forge, so branches are only pushed. Name it with --forge.")
        return None
    if not api_url and not target.host:
        raise CodemodsError("the remote is a folder on this machine, so --forge needs --api-url")
    url = api_url or kind.api_url(target)
    api = parse_address(url)
    if not api.host or not _is_plain_web_address(url):
        raise CodemodsError("--api-url must be an http or https address, without a user or password")
    variable, token = _token(kind, target, is_named=bool(name or api_url), may_ask_gh=not api_url)
    forge = kind(url, token, target, source)
    forge.client.warn = warn
    try:
        forge.check_access()
        reason = forge.why_cannot_open()
    except ApiError as error:
        forge.client.close()
        if error.status in (401, 403, 404):
            raise CodemodsError(
                f"{api.host} refused the token in {variable}, or it cannot see {source.path}. Set {variable}. ({error})"
            ) from None
        raise
    if reason:
        forge.client.close()
        raise CodemodsError(f"the token in {variable} cannot open pull requests in {target.path}: {reason}")
    if api.origin == target.origin or (api.host == f"api.{target.host}" and target.origin.startswith("https:")):
        repository.offer_token(target.origin, token)
    return forge


def _is_plain_web_address(url: str) -> bool:
    try:
        parts = httpx.URL(url)
    except httpx.InvalidURL:
        return False
    return parts.scheme in ("http", "https") and not parts.userinfo


@contextlib.contextmanager
def tokens_hidden() -> Iterator[None]:
    """The user's tests get no token, since what they report is printed and goes into the pull request."""
    names = [*_ENTERPRISE_VARIABLES, *(name for kind in FORGES.values() for name in kind.token_variables)]
    hidden = {name: os.environ.pop(name) for name in names if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _token(kind: type[Forge], target: Address, *, is_named: bool, may_ask_gh: bool) -> tuple[str, str]:
    variables = list(kind.token_variables)
    if kind is GitHub and not GitHub.is_hosted(target):
        # A token for github.com does not go to a host that only has `github` in its name.
        is_meant = is_named or parse_address(os.environ.get("GITHUB_SERVER_URL", "")).host == target.host
        variables = [*_ENTERPRISE_VARIABLES, *(variables if is_meant else [])]
    found = [(variable, os.environ.get(variable, "").strip()) for variable in variables]
    if kind is GitHub and may_ask_gh and not any(token for _, token in found):
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            command = ["gh", "auth", "token", "--hostname", target.host]
            done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=30)
            found.append((variables[0], done.stdout.strip()))
    variable, token = next(((variable, token) for variable, token in found if token), ("", ""))
    if not token:
        raise CodemodsError(f"there is no token for the forge. Set {' or '.join(variables)}, or use --no-push.")
    if not token.isascii() or not token.isprintable() or " " in token:
        raise CodemodsError(f"{variable} does not hold a token")
    return variable, token
