"""A remote's address tells the host, the repository, and which forge it is."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

_SCP_FORM = re.compile(r"(?:[^@/]+@)?([^:/]{2,}):(?!//)(.+)")
_SSH_HOSTS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}


@dataclass(frozen=True)
class Address:
    host: str  # It is empty for a path on this machine.
    origin: str  # The forge's web pages are there.
    path: str

    @property
    def forge(self) -> str | None:
        words = re.split(r"[.-]", self.host)
        if self.host.endswith(".ghe.com") or "github" in words:
            return "github"
        if "gitlab" in words:
            return "gitlab"
        return "gitea" if {"gitea", "forgejo", "codeberg"}.intersection(words) else None

    @property
    def slug(self) -> str:
        """The slug is `owner/name`. What comes before it is where the forge is mounted."""
        return "/".join(self.path.split("/")[-2:])

    @property
    def mount(self) -> str:
        return "/".join([self.origin, *self.path.split("/")[:-2]])


def parse_address(url: str) -> Address:
    def cleaned(path: str) -> str:
        return path.replace("\\", "/").strip("/").removesuffix(".git").strip("/")

    if scp := _SCP_FORM.fullmatch(url):
        url = f"ssh://{scp[1]}/{scp[2]}"
    try:
        parts = urlsplit(url)
        host = _SSH_HOSTS.get(parts.hostname or "", parts.hostname)
    except ValueError:
        return Address("", "", "")
    if not host:
        return Address("", "", "/".join(cleaned(parts.path).split("/")[-2:]))
    is_web = parts.scheme in ("http", "https")  # An ssh port is not the web server's.
    return Address(
        host,
        f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if is_web else f"https://{host}",
        cleaned(parts.path),
    )


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)
