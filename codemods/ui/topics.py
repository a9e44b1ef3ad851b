"""The unsafe changes are counted by what they are about, so that a user can choose which to review."""

import re
from collections import Counter
from collections.abc import Iterable

from rich.text import Text

from codemods.model import Change, Safety
from codemods.plan.request import Report
from codemods.ui.console import count, plain

_MOST_TOPICS = 8
# These parts of a note are particular to one change: code, quoted text, and any path, identifier or number.
_PARTICULAR = re.compile(r"`[^`]*`|\"[^\"]*\"|[\w/:.-]*(?:\w[._/]\w|[a-z][A-Z]|\d|_)[\w/:-]*(?:\.\w+)*")


def topic_of(change: Change) -> str:
    """The topic is the first sentence of the note, without the names in it."""
    general = re.sub(r"\*(?:(?:, | and )\*)+", "*", _PARTICULAR.sub("*", change.note or ""))
    return general.partition(". ")[0].removesuffix(".").replace("*", "...")


def unsafe_topics(report: Report) -> list[Text]:
    unsafe = [change for change in (*report.changes, *report.need_unsafe) if change.safety is Safety.UNSAFE]
    if not unsafe:
        return []
    topics = Counter((change.transform, topic_of(change)) for change in unsafe).most_common()
    lines = [Text(f"What the {count(len(unsafe), 'unsafe change')} {'is' if len(unsafe) == 1 else 'are'} about:")]
    for (transform, topic), number in topics[:_MOST_TOPICS]:
        lines.append(Text.assemble(f"{number:5}  ", plain(transform, "cyan"), plain(f": {topic}")))
    if rest := sum(number for _, number in topics[_MOST_TOPICS:]):
        lines.append(Text(f"{rest:5}  other things"))
    return lines


def by_transform(changes: Iterable[Change]) -> list[Text]:
    numbers = Counter(change.transform for change in changes)
    return [Text.assemble(f"{number:5}  ", plain(name, "cyan")) for name, number in numbers.items()]
