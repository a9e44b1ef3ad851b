"""The unsafe changes are counted by what they are about, so that a user can choose which to review."""

import re
from collections import Counter
from collections.abc import Iterable

from rich.text import Text

from codemods.model import Change, Report, Safety
from codemods.ui.console import plain

_MOST_TOPICS = 8
_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"")
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]*(?:[-'][a-z]+)*[,;:]?")


def topic_of(change: Change) -> str:
    """The topic is the first sentence of the note, without the code, names and numbers of this one change."""
    sentence = _QUOTED.sub("*", change.note or "").partition(". ")[0].removesuffix(".")
    words = [word if _PLAIN_WORD.fullmatch(word) else "..." for word in sentence.split()]
    return re.sub(r"\.\.\.(?: (?:and )?\.\.\.)+", "...", " ".join(words))


def unsafe_topics(report: Report) -> list[Text]:
    unsafe = [change for change in (*report.changes, *report.need_unsafe) if change.safety is Safety.UNSAFE]
    if not unsafe:
        return []
    topics = Counter((change.transform, topic_of(change)) for change in unsafe).most_common()
    lines = [Text(f"What the {f'{len(unsafe)} unsafe changes are' if len(unsafe) > 1 else 'unsafe change is'} about:")]
    for (transform, topic), number in topics[:_MOST_TOPICS]:
        lines.append(Text.assemble(f"{number:5}  ", plain(transform, "cyan"), plain(f": {topic}")))
    if rest := sum(number for _, number in topics[_MOST_TOPICS:]):
        lines.append(Text(f"{rest:5}  other things"))
    return lines


def by_transform(changes: Iterable[Change]) -> list[Text]:
    numbers = Counter(change.transform for change in changes)
    return [Text.assemble(f"{number:5}  ", plain(name, "cyan")) for name, number in numbers.items()]
