"""A marker ends each pull request's text. With the commit's trailer, it is all that we remember between runs."""

import re
from dataclasses import dataclass

REVIEWED_SCOPE = "reviewed"
# It stands on a line of its own, which text from the user's code never does. People and bots may write below it.
_MARKER = re.compile(r"^<!-- codemods (\S+) scope=(\w+) content=(\w+)( pending)? -->\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Marker:
    transform: str
    scope: str  # It stands for the paths and ids that the run was narrowed to, and for --unsafe.
    content: str  # It stands for the changed lines, and is "none" once we have closed the pull request.
    is_pending: bool = False  # The labels and reviewers are yet to be set.

    def __str__(self) -> str:
        pending = " pending" if self.is_pending else ""
        return f"<!-- codemods {self.transform} scope={self.scope} content={self.content}{pending} -->"


def marker_in(body: str) -> Marker | None:
    hit = _MARKER.search(body)
    return Marker(hit[1], hit[2], hit[3], bool(hit[4])) if hit else None


def with_marker(body: str, marker: Marker) -> str:
    return f"{_MARKER.sub('', body).rstrip()}\n\n{marker}"
