"""CODEOWNERS is read by the rules of its forge."""

import pytest

from codemods.forge.codeowners import read_codeowners
from tests.support import write

GITHUB = """\
* @all
tests/* @flat  # Nested files are not meant. @nobody
/tests/api/ @api
**/slow @slow
/tests/api/legacy
tests/[ab].py @range
!tests/test_a.py @negated
my\\ tests/ @spaced
"""
GITLAB = """\
*.py @all
!/vendor/
/vendor/test_a.py @too-late
[Backend][2] @backend
api/
api/test_db.py @db
^[Slow tests]
/tests/* @flat
tests @only-a-file
[BACKEND] @other
/lib/**/test_*.py
"""
GITEA = """\
tests/web/.* @web  # @nobody
.*_db\\\\.py @db
!tests/.* @rest
(unclosed @broken
"""
CASES = {
    "github": (
        GITHUB,
        {
            "tests/test_a.py": "@flat",
            "tests/a.py": "@flat",
            "tests/deep/test_a.py": "@all",
            "lib/tests/test_a.py": "@all",
            "tests/api/v1/test_a.py": "@api",
            "tests/api/slow/v1/test_a.py": "@slow",
            "tests/api/legacy/test_a.py": "",
            "lib/my tests/test_a.py": "@spaced",
        },
    ),
    "gitlab": (
        GITLAB,
        {
            "vendor/test_a.py": "",
            "tests/test_a.py": "@all @flat",
            "tests/api/v1/test_a.py": "@all @backend",
            "tests/api/test_db.py": "@all @db",
            "lib/api/test_a.py": "@all @other",
        },
    ),
    "gitea": (
        GITEA,
        {"tests/web/deep/test_db.py": "@web @db", "tests/test_dbxpy": "", "lib/tests/web/test_a.py": "@rest"},
    ),
}


@pytest.mark.parametrize("is_known", [True, False], ids=["by its forge", "by its folder, with a BOM and CRLF"])
@pytest.mark.parametrize("forge", CASES)
def test_owners(tmp_path, forge, is_known):
    text, expected = CASES[forge]
    saved = text.replace("\n", "\r\n").encode("utf-8-sig")
    write(tmp_path, {"CODEOWNERS": text} if is_known else {f".{forge}/CODEOWNERS": saved})
    owners_of = read_codeowners(tmp_path, forge if is_known else None)
    assert {path: " ".join(owners_of(path)) for path in expected} == expected


@pytest.mark.parametrize(("forge", "owner"), [("github", "@github"), ("gitlab", "@docs"), (None, "@github")])
def test_each_forge_looks_in_its_own_places_first(tmp_path, forge, owner):
    write(tmp_path, {".github/CODEOWNERS": "* @github\n", "docs/CODEOWNERS": "* @docs\n"})
    assert read_codeowners(tmp_path, forge)("test_a.py") == [owner]


def test_sections_tell_that_a_file_is_gitlabs(tmp_path):
    write(tmp_path, {"CODEOWNERS": "[Tests] @testers\ntests/\n"})
    assert read_codeowners(tmp_path, None)("tests/test_a.py") == ["@testers"]
