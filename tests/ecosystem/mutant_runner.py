"""Run a test file once for each mutant, in a fork of one pytest process. Needs only pytest and the library.

The argument is a JSON file of jobs, which is overwritten with their outcomes.
"""

import ast
import gc
import importlib
import json
import os
import random
import resource
import signal
import sys
import types
from pathlib import Path

import pytest

CPU_SECONDS = 5
WALL_SECONDS = 60
MEMORY = 4 << 30
FAILED, BROKEN = 1, 2


def code_objects(code):
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield constant
            yield from code_objects(constant)


def live_functions(path):
    """The functions from a file, also those that only a decorator still holds."""
    file = Path(path).resolve()
    module = importlib.import_module(".".join(Path(path).with_suffix("").parts))
    if Path(module.__file__).resolve() != file:
        raise RuntimeError(f"{path} is imported from {module.__file__}")
    functions = [each for each in gc.get_objects() if type(each) is types.FunctionType]
    return [each for each in functions if each.__code__.co_filename == module.__file__]


def install(path, source, functions):
    """Give the functions the code from `source`, so that the library need not be imported again."""
    # The mutant's lines differ from the file's, so functions are paired by their order.
    old, new = (
        code_objects(compile(ast.parse(text), path, "exec", dont_inherit=True))
        for text in (Path(path).read_bytes(), source)
    )
    old, new = ([code for code in codes if "<" not in code.co_qualname] for codes in (old, new))
    replacements = {(was.co_qualname, was.co_firstlineno): now for was, now in zip(old, new, strict=True)}
    for function in functions:
        code = function.__code__
        function.__code__ = replacements.get((code.co_qualname, code.co_firstlineno), code)


def passes(session, job):
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    signal.alarm(WALL_SECONDS)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    random.seed(0)
    if "numpy" in sys.modules:
        importlib.import_module("numpy.random").seed(0)
    try:
        collected = session.perform_collect([job["tests"]])
    except (pytest.UsageError, session.Failed):
        return False
    if not collected:
        raise RuntimeError(f"no tests in {job['tests']}")
    items = [item for item in collected if item.function.__qualname__ not in job["omit"]]
    for item, following in zip(items, [*items[1:], None], strict=False):
        if session.testsfailed:
            break
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
    return not session.testsfailed


def outcome(session, job, functions):
    if not (child := os.fork()):
        status = BROKEN
        try:
            install(job["module"], job["source"], functions)
            status = 0 if passes(session, job) else FAILED
        except BaseException:
            sys.excepthook(*sys.exc_info())
            sys.stderr.flush()
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == BROKEN:
        raise RuntimeError(f"could not run {job['tests']}")
    if status in (-signal.SIGPROF, -signal.SIGALRM):
        return "timeout"
    return "failed" if status else "passed"


class Plugin:
    def __init__(self, exchange):
        self.exchange = exchange
        self.jobs = json.loads(exchange.read_text())
        self.files = sorted({job["tests"] for job in self.jobs})

    def pytest_collection(self):
        return True  # each fork collects, so that a mutant also reaches values computed at import

    def pytest_runtestloop(self, session):
        functions = {path: live_functions(path) for path in {job["module"] for job in self.jobs}}
        gc.freeze()
        self.exchange.write_text(json.dumps([outcome(session, job, functions[job["module"]]) for job in self.jobs]))
        return True


if __name__ == "__main__":
    plugin = Plugin(Path(sys.argv[1]))
    options = ["-qq", "-s", "--tb=no", "--assert=plain", "-p", "no:cacheprovider"]
    status = pytest.main([*options, *plugin.files], plugins=[plugin])
    sys.exit(0 if status == pytest.ExitCode.NO_TESTS_COLLECTED else status)
