"""A file that passed its project's formatter and import sorter passes them afterwards."""

import pytest

from codemods.edits.layout import Layout, NewCode
from codemods.workspace.source import SourceFile
from codemods.workspace.style import Formatter, Styles
from tests.support import invoke, write

HOOK = "repos:\n- repo: x\n  rev: {}\n  hooks:\n  - id: {}\n    args: {}\n"
GUARDED = "\n\ndef test_a(f):\n    if f.is_pipe:\n        return  # cannot seek\n    assert f\n"
ASSERTION = "assert compute(first_value) == expected, 'they differ'"


def style_in(root, files):
    write(root, files)
    return Styles(root).of(SourceFile("tests/test_m.py", b""))


@pytest.mark.parametrize(
    ("files", "length", "formatter"),
    [
        ({"setup.cfg": "[isort]\nprofile = black\n"}, 88, Formatter()),
        ({".pre-commit-config.yaml": "repos: ["}, 88, Formatter()),
        (
            {"requirements/dev.txt": "black==24.4.0\r\n", "tests/.flake8": "[flake8]\nmax-line-length=99"},
            88,
            Formatter("black", (24, 4), '"'),
        ),
        (
            {"requirements.txt": "black\n", ".flake8": "[flake8]\nmax-line-length=79", "lint.sh": "black -C --check ."},
            79,
            Formatter("black", None, '"', False),
        ),
        (
            {"requirements.txt": "black\n", ".github/workflows/lint.yml": "run: |\n  black -l 100 --diff .\n"},
            100,
            Formatter("black", None, '"'),
        ),
        (
            {"requirements.txt": "black\n", ".flake8": "[flake8]\nmax-line-length=80\nignore=\n  E203,\n  E501"},
            88,
            Formatter("black", None, '"'),
        ),
        (
            {".pre-commit-config.yaml": HOOK.format("23.10.1", "black", "[-S, -C, -l, 100, -t, py310]")},
            100,
            Formatter("black", (23, 10), "", False, python=10),
        ),
        (
            {
                "ruff.toml": "line-length = 70\n[format]\nquote-style = 'single'",
                "tests/ruff.toml": "extend = '../ruff.toml'",
            },
            70,
            Formatter("ruff", quote="'"),
        ),
    ],
)
def test_the_formatters_settings(root, files, length, formatter):
    style = style_in(root, files)
    assert (style.line_length, style.formatter) == (length, formatter)


@pytest.mark.parametrize(
    ("hook", "version", "first_line"),
    [
        ("black", "25.1.0", "assert ("),
        ("ruff-format", "v0.6.9", "assert ("),
        ("ruff-format", "v0.12.0", f"{ASSERTION[:39]}, ("),
    ],
)
def test_an_assertion_is_wrapped_as_the_pinned_formatter_wraps_it(root, hook, version, first_line):
    style = style_in(root, {".pre-commit-config.yaml": HOOK.format(version, hook, "[]")})
    text = Layout().text(NewCode(ASSERTION, " " * 40, "\n", style))
    assert text.splitlines()[0] == first_line
    assert '"they differ"' in text


@pytest.mark.parametrize(
    ("files", "before", "after"),
    [
        (
            {".isort.cfg": "[settings]\nlength_sort = true"},
            "import toml\nimport requests\n",
            "import toml\nimport pytest\nimport requests\n",
        ),
        (
            {"setup.cfg": "[isort]\nknown_own = pytest\nsections = FUTURE,STDLIB,THIRDPARTY,FIRSTPARTY,OWN"},
            "import torch\n",
            "import torch\n\nimport pytest\n",
        ),
        (
            {"ruff.toml": "[lint]\nselect = ['I']\n[lint.isort]\nfrom-first = true\nforce-to-top = ['pytest']"},
            "import numpy\n",
            "import pytest\nimport numpy\n",
        ),
        (
            {".isort.cfg": "[settings]\nprofile = black"},
            "import toml\nimport attr\n",
            "import pytest\nimport toml\nimport attr\n",
        ),
        ({".isort.cfg": "[settings]\nformatter = anything"}, "import toml\n", "import pytest\nimport toml\n"),
    ],
    ids=["length", "sections", "ruff", "was-not-sorted", "plugin"],
)
def test_imports_are_sorted_as_the_project_sorts_them(root, files, before, after):
    write(root, files | {"test_m.py": before + GUARDED})
    assert invoke(root, "apply", "--unsafe", "-t", "explicit-skips").stderr == ""
    assert (root / "test_m.py").read_text().partition("\n\n\n")[0] + "\n" == after


@pytest.mark.parametrize(("widths", "length"), [([75] * 5, 79), ([75] * 4, 88), ([75] * 5 + [85], 88)])
def test_a_file_whose_lines_stop_just_short_of_80_keeps_to_that(tmp_path, widths, length):
    text = "".join(f'name = "{"x" * (width - 9)}"\n' for width in widths)
    (tmp_path / ".git").mkdir()
    assert Styles(tmp_path).of(SourceFile("test_m.py", text.encode())).line_length == length
