"""This module writes a unified diff that `git apply` and `patch -p1` turn into exactly the edited files."""

import os
import re
from collections.abc import Iterator

from codemods.edits.matching_lines import LineMatcher
from codemods.workspace.snapshot import FileEdit

_CONTEXT = 3
_HEADING = re.compile(rb"\s*(class|def|async def) ")


def _lines(data: bytes) -> list[bytes]:
    """To git, only LF ends a line."""
    return re.findall(rb"[^\n]*\n|[^\n]+", data)


def _label(prefix: str, path: str) -> bytes:
    name = os.fsencode(prefix + path)
    if re.search(rb'[\x00-\x1f"\\\x7f]', name):
        return b'"' + re.sub(rb'[\x00-\x1f"\\\x7f]', lambda hit: b"\\%03o" % hit[0][0], name) + b'"'
    return name + b"\t" if b" " in name else name


def _range(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + 1 if end > start else start, end - start)


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield mark + line if line.endswith(b"\n") else mark + line + b"\n\\ No newline at end of file\n"


def unified(edit: FileEdit) -> bytes:
    """There is no `diff --git` line. With one, git takes the paths from its top level and not from our root."""
    old, new = _lines(edit.before or b""), _lines(edit.after)
    out = [b"--- %s\n" % (b"/dev/null" if edit.before is None else _label("a/", edit.path))]
    out.append(b"+++ %s\n" % _label("b/", edit.path))
    for group in LineMatcher(old, new).get_grouped_opcodes(_CONTEXT):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        heading = next((old[i] for i in reversed(range(old_start)) if _HEADING.match(old[i])), b"")
        ranges = b"@@ -%s +%s @@ " % (_range(old_start, old_end), _range(new_start, new_end))
        out.append((ranges + heading.strip().partition(b"\r")[0]).rstrip() + b"\n")
        for tag, i, j, k, m in group:
            if tag == "equal":
                out += _marked(b" ", old[i:j])
            else:
                out += [*_marked(b"-", old[i:j]), *_marked(b"+", new[k:m])]
    return b"".join(out)
