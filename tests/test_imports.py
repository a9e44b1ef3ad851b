"""A needed import goes where the project's sorter would put it, and one made unused goes away."""

import subprocess
import sys

import pytest

from tests.support import invoke, write
from tests.support.samples import apply_both_ways, rewritten

NEEDS_PYTEST = (
    "def test_a(f):\n    if f.is_pipe:\n        return  # no\n    assert f\n",
    'def test_a(f):\n    if f.is_pipe:\n        pytest.skip("no")\n    assert f\n',
)
NEEDS_ASSUME = (
    "@given(...)\ndef test_a(n: int):\n    if n == 0:\n        raise SKIP\n    assert n\n",
    "@given(...)\ndef test_a(n: int):\n    assume(n != 0)\n    assert n\n",
)
LONG = "HealthCheck, Phase, Verbosity, example, given, note, settings"
LONG_ROWS = "".join(f"    {name},\n" for name in LONG.split(", "))


def sides(header):
    """A header is written as a diff: a line that starts with + or - is on one side only."""
    lines = header.splitlines(keepends=True)
    return ["".join(line.removeprefix(own) for line in lines if line[0] != other) for own, other in ("-+", "+-")]


def check(root, header, body, *, sorted_by_ruff=True):
    before, after = (
        (head + ("\n\n" if head else "") + code).encode() for head, code in zip(sides(header), body, strict=True)
    )
    assert rewritten(root, before, "--unsafe").decode() == after.decode()
    if sorted_by_ruff:
        command = [sys.executable, "-m", "ruff", "check", "--no-cache", "--select", "I", "test_m.py"]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "header",
    [
        "+import pytest\n",
        '"""Doc."""\n+\n+import pytest\n',
        "#!/usr/bin/env python\n# Copyright\n+\n+import pytest\n",
        "from __future__ import annotations\n+\n+import pytest\n",
        "import os\n+\n+import pytest\n",
        "import numpy\n+import pytest\nimport torch\n",
        "import os\n\n+import pytest\nfrom numpy import array\n",
        "import os\n\n+import pytest\n+\nimport mylib\n",
        "+import pytest\n+\nfrom . import sibling\n",
        "import numpy  # arrays\n+import pytest\n\n# tensors\nimport torch\n",
        "# Copyright\n+import pytest\nimport torch\n",
        "import os\n+\n+import pytest\n\nos.environ.clear()\n\nimport torch\n",
        "import os\n+\n+import pytest\n\ntry:\n    import yaml\nexcept ImportError:\n    yaml = None\n",
    ],
    ids=ascii,
)
def test_a_new_statement(root, header):
    write(root, {"mylib/__init__.py": ""})
    check(root, header, NEEDS_PYTEST)


@pytest.mark.parametrize(
    ("settings", "header"),
    [
        ("force-sort-within-sections = true", "from numpy import array\n+import pytest\nimport torch\n"),
        ("known-first-party = ['acme']", "+import pytest\n+\nimport acme\n"),
    ],
)
def test_isort_settings(root, settings, header):
    write(root, {"ruff.toml": f"[lint.isort]\n{settings}\n"})
    check(root, header, NEEDS_PYTEST)


def assume_case(root, header, skip="unittest.SkipTest", tail="", **options):
    check(root, header, [code.replace("SKIP", skip) + tail for code in NEEDS_ASSUME], **options)


@pytest.mark.parametrize(
    "header",
    [
        "-from hypothesis import given\n+from hypothesis import assume, given\n",
        "-from hypothesis import Phase, given  # why\n+from hypothesis import Phase, assume, given  # why\n",
        "from hypothesis import (\n    Phase,\n+    assume,\n    # why\n    given,  # and how\n)\n",
        f"-from hypothesis import {LONG}\n+from hypothesis import (\n"
        + "".join(f"+{row}\n" for row in LONG_ROWS.replace("    ex", "    assume,\n    ex").splitlines())
        + "+)\n",
        "-from hypothesis import Phase, Verbosity, example, given, note, settings  # type: ignore\n"
        "+from hypothesis import (  # type: ignore\n"
        + "".join(
            f"+    {name},\n" for name in ("Phase", "Verbosity", "assume", "example", "given", "note", "settings")
        )
        + "+)\n",
    ],
    ids=["one-line", "comment", "parenthesised", "grows-too-long", "keeps-its-pragma"],
)
def test_a_name_joins_its_statement(root, header):
    assume_case(root, "-import unittest\n-\n" + header)


def test_force_single_line(root):
    write(root, {"ruff.toml": "[lint.isort]\nforce-single-line = true\n"})
    assume_case(root, "-import unittest\n-\n+from hypothesis import assume\nfrom hypothesis import given\n")


def test_usort_ignores_case(root):
    write(root, {"pyproject.toml": "[tool.codemods]\n[tool.usort]\n"})
    header = "-from hypothesis import given, Verbosity\n+from hypothesis import assume, given, Verbosity\n"
    assume_case(root, "-import unittest\n-\n" + header, sorted_by_ruff=False)


GIVEN = "\n-from hypothesis import given\n+from hypothesis import assume, given\n"


@pytest.mark.parametrize(
    "header",
    [
        "import os\n-from unittest import SkipTest\n",
        "-from unittest import SkipTest, mock\n+from unittest import mock\n",
        "from unittest import (\n-    SkipTest,\n    mock,  # why\n)\n",
        "from unittest import SkipTest  # noqa: F401\n",
    ],
    ids=["statement", "name", "parenthesised", "noqa"],
)
def test_only_the_import_made_unused_is_removed(root, header):
    assume_case(root, header + GIVEN, "SkipTest")


@pytest.mark.parametrize(
    "tail",
    [
        '\n\nDOC = ">>> SkipTest"\n',
        '\n\nMARK = skipif("SkipTest")\n',
        "\n\nERROR = SkipTest\n",
        '\n\n__all__ = ["SkipTest"]\n',
        '\n\n__all__ = []\n__all__.append("SkipTest")\n',
        '\n\nerror: "SkipTest"\n',
        "\n\nerror = None  # type: SkipTest\n",
        "\n\ndef error(request):\n    return request.module.SkipTest\n",
    ],
)
def test_an_import_that_is_still_used_stays(root, tail):
    assume_case(root, "from unittest import SkipTest\n" + GIVEN, "SkipTest", tail)


@pytest.mark.parametrize("tail", ["del path\n", 'path += ["lib"]\n'])
def test_an_import_that_is_only_deleted_or_added_to_stays(root, tail):
    code = "from sys import path\n\n\ndef test_a():\n    print(path)\n    assert True\n\n\n" + tail
    rule = '[[tool.codemods.rules]]\nname = "quiet"\nfind = "print($A)"\nreplace = ""\n'
    write(root, {"pyproject.toml": rule, "test_m.py": code})
    invoke(root, "apply", "-t", "quiet")
    assert (root / "test_m.py").read_text() == code.replace("    print(path)\n", "")


def test_a_submodule_that_is_imported_for_its_effect_stays(root):
    code = "import app.signals\nimport app.views\n\n\ndef test_a():\n    print(app.views)\n    assert True\n"
    rule = '[[tool.codemods.rules]]\nname = "quiet"\nfind = "print($A)"\nreplace = ""\n'
    write(root, {"pyproject.toml": rule, "test_m.py": code})
    invoke(root, "apply", "-t", "quiet")
    assert (root / "test_m.py").read_text() == "import app.signals\n\n\ndef test_a():\n    assert True\n"


def test_an_import_that_another_module_takes_from_here_stays(root):
    write(root, {"test_other.py": "from test_m import SkipTest\n"})
    assume_case(root, "from unittest import SkipTest\n" + GIVEN, "SkipTest")


def test_the_comment_of_a_removed_import_stays(root):
    header = "import os\nfrom unittest import SkipTest  # why\n\nfrom hypothesis import given\n\n\n"
    after = rewritten(root, header + NEEDS_ASSUME[0].replace("SKIP", "SkipTest"), "--unsafe")
    assert b"# why" in after and b"SkipTest" not in after


def test_a_name_goes_from_between_comments(root):
    header = "from unittest import (mock,  # why\n                      SkipTest)\n\nfrom hypothesis import given\n\n\n"
    after = rewritten(root, header + NEEDS_ASSUME[0].replace("SKIP", "SkipTest"), "--unsafe")
    assert after.startswith(b"from unittest import (mock,  # why\n") and b"SkipTest" not in after


def test_two_changes_add_one_import(root):
    write(root, {"test_m.py": NEEDS_PYTEST[0] + NEEDS_PYTEST[0].replace("test_a", "test_b")})
    after = apply_both_ways(root, "-t", "explicit-skips")["test_m.py"]
    assert (after.count(b"import pytest"), after.count(b"pytest.skip")) == (1, 2)


def test_the_import_comes_before_a_statement_on_the_same_line_as_the_docstring(root):
    after = rewritten(root, '"""Doc."""; x = 1\n\n\n' + NEEDS_PYTEST[0])
    namespace = {}
    exec(after, namespace)
    assert (namespace.get("__doc__"), namespace["pytest"]) == ("Doc.", pytest)


def test_a_new_import_stays_below_the_shebang_and_the_coding_line(root):
    head = b"#!/usr/bin/env python\n# coding: latin-1\n"
    after = rewritten(root, head + NEEDS_PYTEST[0].encode() + b"# \xe9\n")
    assert after.startswith(head) and b"\nimport pytest\n" in after
