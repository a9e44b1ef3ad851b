"""These tests cover what the move to pytest says, and how its steps fit together. The fixtures hold the rewrites."""

import pytest

from tests.support import findings, invoke, read, write

BOTH = ("-t", "pytest-asserts", "-t", "pytest-classes")
SETTINGS = {"pyproject.toml": "[tool.codemods]\n[tool.pytest.ini_options]\n"}
SIGNS = """import unittest


class SignTest(unittest.TestCase):
    def test_abs(self):
        for number, expected in [(1, 1), (-2, 2), (0, 0)]:
            with self.subTest(number=number):
                self.assertEqual(abs(number), expected)
"""
HELD = """import unittest


class TestNamed(unittest.TestCase):
    def test_id(self):
        self.assertIn("id", self.id())

    def test_other(self):
        self.assertEqual(bool(self), True)
"""


def last_line(root, *arguments):
    return invoke(root, "check", *arguments).stdout.splitlines()[-1]


def test_check_mentions_the_move_only_where_pytest_runs_test_cases(root):
    write(root, {"pyproject.toml": "[tool.codemods]\n", "test_a.py": HELD})
    assert "pytest-classes" not in invoke(root, "check").stdout
    write(root, SETTINGS)
    assert invoke(root, "check").stdout.count("-t pytest-asserts -t pytest-classes") == 1
    assert last_line(root).startswith("2 tests are in a TestCase.")


def test_check_ends_with_the_progress(root):
    write(root, {**SETTINGS, "test_a.py": HELD, "test_b.py": SIGNS})
    assert last_line(root, *BOTH).endswith("hold the others are: uses-testcase (2), assertions (1).")
    invoke(root, "apply", "-t", "pytest-asserts")
    assert last_line(root, *BOTH).startswith("3 tests are still in a TestCase, and 1 can leave it now.")


def test_a_script_that_runs_unittest_is_named(root):
    plain = "import unittest\n\n\nclass TestA(unittest.TestCase):\n    def test_a(self):\n        assert self\n"
    write(root, {**SETTINGS, "test_a.py": plain.replace("self\n", "1\n"), "README.md": "python -m unittest\n"})
    assert len(findings(root, "-t", "pytest-classes")["changes"]) == 1
    write(root, {"tox.ini": "[testenv]\ncommands = coverage run -m unittest discover\n"})
    assert findings(root, "-t", "pytest-classes")["changes"] == []
    [change] = findings(root, "-t", "pytest-classes", "--unsafe")["changes"]
    assert "NO LONGER RUN" in change["note"]
    assert "tox.ini:2" in change["note"]


def test_parametrize_follows_in_the_same_run(root):
    write(root, {**SETTINGS, "test_a.py": SIGNS})
    invoke(root, "apply", *BOTH, "-t", "parametrize", "--unsafe")
    assert read(root)["test_a.py"].decode().splitlines()[-4:] == [
        "class TestSign:",
        '    @pytest.mark.parametrize(("number", "expected"), [(1, 1), (-2, 2), (0, 0)])',
        "    def test_abs(self, number, expected):",
        "        assert abs(number) == expected",
    ]


def test_the_user_can_name_the_class(root):
    write(root, {**SETTINGS, "test_a.py": SIGNS.replace("self.assertEqual", "print")})
    [change] = findings(root, "-t", "pytest-classes", "--unsafe")["changes"]
    invoke(root, "apply", "-t", "pytest-classes", "--unsafe", "--rename", f"{change['id']}:TestSign=TestAbs")
    assert b"class TestAbs:" in read(root)["test_a.py"]


def test_a_linter_is_told_that_a_comparison_with_true_is_meant(root):
    test = HELD.replace("bool(self)", "self.flag")
    write(root, {**SETTINGS, "test_a.py": test, ".flake8": "[flake8]\n"})
    assert findings(root, "-t", "pytest-asserts")["changes"] == []
    invoke(root, "apply", "-t", "pytest-asserts", "--unsafe")
    assert b"assert self.flag == True  # noqa: E712\n" in read(root)["test_a.py"]


def test_tabs_and_windows_line_ends_give_the_same_result(root):
    def as_saved(text):
        return b"\xef\xbb\xbf" + text.replace(b"    ", b"\t").replace(b"\n", b"\r\n")

    test = SIGNS + "\n    def test_int(self):\n        self.addCleanup(print, 1)\n"
    test += '        self.assertRaises(ValueError, int, "a" * 2)\n'
    write(root, {**SETTINGS, "test_a.py": test, "test_b.py": as_saved(test.encode())})
    invoke(root, "apply", *BOTH, "--unsafe")
    after = read(root)
    assert b"unittest" not in after["test_a.py"]
    assert after["test_b.py"] == as_saved(after["test_a.py"])


def test_a_message_still_runs_the_projects_repr(root):
    library = "class Box:\n    def __repr__(self):\n        return 'box'\n"
    test = "import unittest\n\nfrom shop import Box\n\n\nclass TestBox(unittest.TestCase):\n    def test_a(self):\n"
    test += '        box = Box()\n        self.assertTrue(box, f"{box} is empty")\n'
    write(root, {**SETTINGS, "shop/__init__.py": library, "tests/test_a.py": test})
    invoke(root, "apply", "-t", "pytest-asserts")
    assert read(root)["tests/test_a.py"].endswith(b'message = f"{box} is empty"\n        assert box, message\n')


LIBRARY = """import sys

SOLD = []


def sell():
    SOLD.append(1)


class Recorder:
    def __init__(self):
        sys.stdout = self
"""
ASKS = "import unittest\n\n\ndef pytest_runtest_setup(item):\n    print(isinstance(item.instance, unittest.TestCase))\n"


@pytest.mark.parametrize(
    ("imported", "set_up", "test", "conftest", "note"),
    [
        ("gc", "pass", "with self.assertRaises(OSError) as caught: gc.collect()", "", "frames of the traceback"),
        ("warnings", "warnings.simplefilter('error')", "self.assertWarns(Warning, print)", "", "makes errors of them"),
        ("weakref", "self.seen = weakref.WeakSet()", "pass", "", "needs it to be freed"),
        ("logging", "logging.root.handlers = []", "pass", "", "log handlers"),
        ("shop", "self.out = shop.Recorder()", "pass", "", "Recorder may replace a stream"),
        ("shop", "pass", "shop.sell()", "", "share `SOLD`"),
        ("shop", "pass", "pass", ASKS, "tests/conftest.py:5 asks for a TestCase"),
        ("shop", "pass", "pass", "def pytest_generate_tests(metafunc):\n    pass\n", "will now be called"),
    ],
    ids=["frames", "filter", "instance", "handlers", "stream", "library-state", "type-check", "hook"],
)
def test_what_pytest_does_differently_makes_a_change_unsafe(root, imported, set_up, test, conftest, note):
    source = f"import {imported}\nimport unittest\n\n\nclass TestA(unittest.TestCase):\n"
    for name, body in {"setUp": set_up, "test_b": test, "test_a": "pass"}.items():
        source += f"    def {name}(self):\n        {body}\n\n"
    write(root, {**SETTINGS, "shop/__init__.py": LIBRARY, "tests/test_a.py": source, "tests/conftest.py": conftest})
    [change] = findings(root, *BOTH, "--unsafe")["changes"]
    assert change["safety"] == "unsafe"
    assert note in change["note"]


def test_a_count_of_references_stays(root):
    write(
        root, {**SETTINGS, "test_a.py": "import sys\n" + HELD.replace("bool(self), True", "sys.getrefcount(self.x), 2")}
    )
    assert [item["reason"] for item in findings(root, "-t", "pytest-asserts")["declined"]] == ["no-exact-form"]


def test_a_fixture_that_an_alias_asks_for_still_runs_first(root):
    test = "import unittest\n\nimport pytest\n\nneeds_db = pytest.mark.usefixtures('db')\npytestmark = needs_db\n\n\n"
    test += "class TestA(unittest.TestCase):\n    def setUp(self):\n        self.rows = []\n\n"
    write(root, {**SETTINGS, "test_a.py": test + "    def test_a(self): ...\n"})
    invoke(root, "apply", "-t", "pytest-classes")
    assert b"def set_up(self, db):" in read(root)["test_a.py"]


def test_registering_a_helper_needs_pytest_too(root):
    helper = (
        "import unittest\n\n\nclass Base(unittest.TestCase):\n    def check(self):\n        self.assertTrue(self)\n"
    )
    test = "from tests.base import Base\n\n\nclass TestA(Base):\n    def test_a(self):\n        self.check()\n"
    write(root, {**SETTINGS, "tests/__init__.py": "", "tests/base.py": helper, "tests/test_a.py": test})
    write(root, {"tox.ini": "[testenv]\ncommands = python -m unittest discover\n"})
    [change] = findings(root, "-t", "pytest-asserts", "--unsafe")["changes"]
    assert "will need pytest" in change["note"]


def test_the_word_unit_leaves_a_name_and_a_call_that_fits_takes_one_line(root):
    test = "import unittest\n\n\nclass UnitTestRow(unittest.TestCase):\n    def test_a(self):\n"
    write(root, {**SETTINGS, "test_a.py": test + "        self.assertRaises(TypeError, int,\n            [1])\n"})
    invoke(root, "apply", *BOTH)
    assert b"class TestRow:" in read(root)["test_a.py"]
    assert read(root)["test_a.py"].endswith(b"int([1])\n")


def test_a_raised_skip_with_unpacked_arguments_stays(root):
    test = "    def test_a(self):\n        raise unittest.SkipTest(*WHY)\n"
    write(root, {**SETTINGS, "test_a.py": f"import unittest\nWHY = ['no']\nclass TestA(unittest.TestCase):\n{test}"})
    invoke(root, "apply", "-t", "pytest-classes")
    assert read(root)["test_a.py"].decode().endswith(f"class TestA:\n{test}")


INHERITED = """import unittest


class TestFresh(unittest.TestCase):
    def setUp(self):
        self.items = []

    def test_fill(self):
        self.items.append(1)

    def test_empty(self):
        assert not self.items


class TestShared(TestFresh):
    @classmethod
    def setUpClass(cls):
        cls.items = []

    def setUp(self):
        pass
"""


def test_inherited_tests_share_state_in_one_subclass_only(root):
    write(root, {**SETTINGS, "test_a.py": INHERITED})
    [change] = findings(root, "-t", "pytest-classes", "--unsafe")["changes"]
    assert change["note"].startswith("The tests of TestShared share `self.items`")


def test_only_the_files_of_tools_are_searched_among_data(root):
    command = '{"test": "python -m unittest"}\n'
    plain = "import unittest\n\n\nclass TestA(unittest.TestCase):\n    def test_a(self):\n        assert 1\n"
    write(root, {**SETTINGS, "test_a.py": plain, "data/samples.json": command})
    assert len(findings(root, "-t", "pytest-classes")["changes"]) == 1
    write(root, {"package.json": command})
    assert findings(root, "-t", "pytest-classes")["changes"] == []


def test_a_fixture_that_uses_test_case_makes_a_change_unsafe(root):
    conftest = "import pytest\n\n\n@pytest.fixture(autouse=True)\ndef tidy(request):\n"
    conftest += "    request.instance.addCleanup(print)\n"
    plain = "import unittest\n\n\nclass TestA(unittest.TestCase):\n    def test_a(self):\n        assert 1\n"
    write(root, {**SETTINGS, "test_a.py": plain, "conftest.py": conftest})
    [change] = findings(root, "-t", "pytest-classes", "--unsafe")["changes"]
    assert "conftest.py:6 asks for a TestCase" in change["note"]
