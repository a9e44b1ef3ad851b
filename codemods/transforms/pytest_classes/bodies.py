"""This module converts what the body of a test still asks of unittest: subtests, skips and captured logs."""

import ast
from typing import Any

from codemods.api import Definition, File
from codemods.transforms.pytest_asserts.code import NewCode
from codemods.transforms.pytest_asserts.context import Context, Contexts
from codemods.transforms.pytest_asserts.conversion import Conversion, write_pytest_skip
from codemods.transforms.pytest_asserts.methods import METHODS, KeptError, bind
from codemods.transforms.pytest_asserts.values import names_in
from codemods.transforms.pytest_classes.hierarchy import Access, Hierarchy


def convert_subtests(hierarchy: Hierarchy) -> None:
    accesses = hierarchy.accesses("subTest")
    for access in accesses:
        hierarchy.add(access.file, access.node, access.file.replace(access.node, "subtests.test"))
        hierarchy.doubts.append("The `subtests` fixture needs pytest 9, or the plugin pytest-subtests.")
    _request(hierarchy, accesses, "subtests")


def convert_skips(hierarchy: Hierarchy, contexts: Contexts) -> None:
    for access in hierarchy.accesses("skipTest"):
        call, statement = access.call, access.statement
        if not call or not statement or Context.CATCHES_SKIP in contexts.at(access.file, call):
            raise access.held("uses-testcase", "skipTest is used as a value, or its exception may be caught.")
        code = NewCode(access.file, call)
        try:
            write_pytest_skip(code)
        except KeptError as kept:
            raise access.held("uses-testcase", kept.message) from None
        hierarchy.add(access.file, call, code.replacing(statement, {}))
    for cls in hierarchy.cases:
        for node in ast.walk(cls.node):
            if isinstance(node, ast.Raise):
                _convert_raised_skip(hierarchy, contexts, cls.file, node)


def _convert_raised_skip(hierarchy: Hierarchy, contexts: Contexts, file: File, node: ast.Raise) -> None:
    """pytest knows `unittest.SkipTest` too, so a `raise` that may be caught, or has no other form, can stay."""
    call = node.exc
    if not isinstance(call, ast.Call) or len(call.args) != 1 or not file.refers_to(call.func, "unittest.SkipTest"):
        return
    if contexts.at(file, node) & (Context.CATCHES_SKIP | Context.CALLBACK):
        return
    code = NewCode(file, call)
    try:
        write_pytest_skip(code)
    except KeptError:
        return
    hierarchy.add(file, node, code.replacing(node, {}))


def convert_assertions(hierarchy: Hierarchy, contexts: Contexts) -> None:
    """A check that no `assert` can make still works on a bare `TestCase`. Any other is for `pytest-asserts`."""
    for access in hierarchy.accesses(*METHODS - {"skipTest"}):
        file, node = access.file, access.node
        kept = Conversion(file, contexts, [node]).kept.get(node)
        if not kept or kept.reason != "no-exact-form":
            message = f"{access.cls.name} calls {node.attr}. pytest-asserts converts it first, or says why it cannot."
            raise access.held("assertions", message)
        hierarchy.add(file, node, file.replace(node.value, "unittest.TestCase()", imports=["import unittest"]))
        hierarchy.doubts.append(
            f"{node.attr} has no exact `assert`, and is called on a bare TestCase; you may know one."
        )


def convert_logs(hierarchy: Hierarchy) -> None:
    """`caplog` hears every logger for the whole test, so the new code picks out one logger and one block."""
    accesses = hierarchy.accesses("assertLogs", "assertNoLogs")
    for access in accesses:
        try:
            _convert_log_block(hierarchy, access)
        except KeptError as kept:
            raise access.held("logs", kept.message) from None
        hierarchy.doubts.append("`caplog` hears only loggers that propagate; see that none of these is set not to.")
    _request(hierarchy, accesses, "caplog")


def _convert_log_block(hierarchy: Hierarchy, access: Access) -> None:
    file, call = access.file, access.call
    _, item, block, *_ = file.ancestors(access.node)
    if not (call and isinstance(item, ast.withitem) and isinstance(block, ast.With) and len(block.items) == 1):
        raise KeptError("logs", f"{access.node.attr} does not have a `with` statement to itself.")
    others = (other.node for other in hierarchy.accesses("assertLogs", "assertNoLogs") if other is not access)
    is_left_early = any(isinstance(node, ast.Return | ast.Break | ast.Continue) for node in ast.walk(block))
    if is_left_early or any(block in file.ancestors(node) for node in others):
        raise KeptError("logs", f"The block of {access.node.attr} is left early, or holds another.")
    arguments = bind(call, ["logger", "level"], {"logger", "level"})
    logger = arguments.get("logger")
    if logger and not (isinstance(logger, ast.Constant) and isinstance(logger.value, str)):
        raise KeptError("logs", "The logger's name is not written out.")
    name = str(getattr(logger, "value", ""))
    level = "$LEVEL" if "level" in arguments else file.literal("INFO")
    holes: dict[str, Any] = {"LEVEL": arguments["level"]} if "level" in arguments else {}
    manager = f"caplog.at_level({level}, logger={file.literal(name)})" if name else f"caplog.at_level({level})"
    records = "list(caplog.records)"
    if name not in ("", "root"):
        records = f"list(filter(logging.Filter({file.literal(name)}).filter, caplog.records))"
    imports = ["import logging"] if "logging." in records else []
    hierarchy.add(file, call, file.insert_before(block, "caplog.clear()"))
    if not item.optional_vars:
        check = f"assert {'not ' if access.node.attr == 'assertNoLogs' else ''}{records}"
        hierarchy.add(
            file, call, file.replace(call, manager, **holes), file.insert_after(block, check, imports=imports)
        )
        return
    target = file.code(item.optional_vars)
    for read in _reads_of_records(file, access, block, target):
        hierarchy.add(file, read, file.replace(read, target))
    hierarchy.add(
        file,
        call,
        file.remove(item.optional_vars),
        file.replace(call, manager, **holes),
        file.insert_after(block, f"{target} = {records}\nassert {target}", imports=imports),
    )


def _reads_of_records(file: File, access: Access, block: ast.With, target: str) -> list[ast.Attribute]:
    uses = names_in(access.method.node, target) if access.method else []
    parents = [file.ancestors(name)[0] for name in uses if isinstance(name.ctx, ast.Load)]
    reads = [node for node in parents if isinstance(node, ast.Attribute) and node.attr == "records"]
    if len(reads) + 1 != len(uses) or any(block in file.ancestors(read) for read in reads):
        raise KeptError("logs", f"`{target}` serves for more than its `records` after the block.")
    return reads


def _request(hierarchy: Hierarchy, accesses: list[Access], fixture: str) -> None:
    tests: dict[Definition, None] = {}
    for access in accesses:
        if not (access.method and access.method.is_test and access.call):
            message = f"{access.node.attr} is used outside a test's own body, which cannot ask for `{fixture}`."
            raise access.held("uses-testcase", message)
        tests[access.method] = None
    for test in tests:
        hierarchy.add(test.file, test.node, test.file.request_fixture(test.node, fixture))
