"""This module holds what we know about code outside the root."""

import sys
import unittest
from functools import cache

# Always taken to be the real thing, even where the root holds a module of that name.
FRAMEWORKS = frozenset({"pytest", "_pytest", "hypothesis", "parameterized", "ddt", "mock", "unittest2"})

_ALIASES = (
    ("unittest2", "unittest"),
    ("unittest.case", "unittest"),
    ("unittest.async_case", "unittest"),
    ("mock.mock", "unittest.mock"),
    ("mock", "unittest.mock"),
    ("_pytest.outcomes", "pytest"),
    ("hypothesis.core", "hypothesis"),
    ("hypothesis.control", "hypothesis"),
    ("parameterized.parameterized.parameterized", "parameterized.parameterized"),
    ("django.test.testcases", "django.test"),
)

# The names that matter to us among those that `from module import *` brings.
STAR_EXPORTS = {
    module: frozenset(names.split())
    for module, names in {
        "unittest": "TestCase IsolatedAsyncioTestCase SkipTest skip skipIf skipUnless expectedFailure",
        "unittest.mock": "patch",
        "pytest": "approx fail fixture importorskip mark param raises skip warns xfail",
        "parameterized": "parameterized parameterized_class",
        "hypothesis": "assume example given reject seed settings",
        "hypothesis.strategies": "binary booleans composite data dictionaries floats frozensets integers "
        "just lists none one_of sampled_from sets text tuples",
    }.items()
}

TEST_CASE = "unittest.TestCase"
PLAIN_TEST_CASES = frozenset({TEST_CASE, "unittest.IsolatedAsyncioTestCase"})
# These honour skips as `unittest` does, and have set-up of their own.
TEST_CASES = PLAIN_TEST_CASES | {
    "absl.testing.absltest.TestCase",
    "absl.testing.parameterized.TestCase",
    "django.contrib.staticfiles.testing.StaticLiveServerTestCase",
    "django.test.LiveServerTestCase",
    "django.test.SimpleTestCase",
    "django.test.TestCase",
    "django.test.TransactionTestCase",
    "rest_framework.test.APITestCase",
}

UNITTEST_HOOKS = frozenset(
    ["setUp", "tearDown", "asyncSetUp", "asyncTearDown", "setUpClass", "tearDownClass", "setUpTestData"]
)
PYTEST_HOOKS = frozenset(["setup", "teardown", "setup_method", "teardown_method", "setup_class", "teardown_class"])
CLASS_HOOKS = UNITTEST_HOOKS | PYTEST_HOOKS
MODULE_HOOKS = frozenset(
    [
        "setUpModule",
        "tearDownModule",
        "setup_module",
        "teardown_module",
        "setup_function",
        "teardown_function",
    ]
)
CALL_HOOKS = frozenset({"pytest_runtest_call", "pytest_pyfunc_call"})
# A class that defines one of these stands between the runner and its tests.
INTERCEPTORS = frozenset(["run", "__call__", "_callTestMethod", "__getattribute__", "__init_subclass__"])
# `IsolatedAsyncioTestCase` adds these. To ask it would import `asyncio`, which is slow.
_OF_ASYNC_TEST_CASE = frozenset(
    {"asyncSetUp", "asyncTearDown", "addAsyncCleanup", "enterAsyncContext", "loop_factory"}
    | {"_callAsync", "_callMaybeAsync", "_setupAsyncioRunner", "_tearDownAsyncioRunner"}
)


@cache
def canonical(name: str) -> str:
    for alias, real in _ALIASES:
        if name == alias or name.startswith(f"{alias}."):
            return real + name[len(alias) :]
    return name


def is_standard(name: str) -> bool:
    return name.partition(".")[0] in sys.stdlib_module_names


def is_unresolved_base(name: str) -> bool:
    return name not in TEST_CASES and not is_standard(name)


def is_of_test_case(name: str) -> bool:
    return name in _OF_ASYNC_TEST_CASE or hasattr(unittest.TestCase, name)
