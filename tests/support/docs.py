"""The docs' examples are fixtures. Run this module to bring them up to date.

python -m tests.support.docs
"""

import difflib
import re

from tests.support import FIXTURES, REPOSITORY, read

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^(<!-- fixture: (\S+) -->\n```diff\n).*?^```$", re.MULTILINE | re.DOTALL)


def example(name):
    before, after = read(FIXTURES / name / "before"), read(FIXTURES / name / "after")
    assert after, f"the fixture {name} changes nothing"
    lines = []
    for path, data in after.items():
        diff = difflib.unified_diff(before.get(path, b"").decode().splitlines(), data.decode().splitlines(), n=2)
        lines += [f"--- {path}"] * (len(after) > 1)
        lines += ["..." if line.startswith("@@") else line.rstrip() for line in list(diff)[3:]]
    return "\n".join(lines).strip("\n")


def with_current_examples(text):
    return EXAMPLE.sub(lambda hit: f"{hit[1]}{example(hit[2])}\n```", text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_current_examples(page.read_text(encoding="utf-8")), encoding="utf-8")
